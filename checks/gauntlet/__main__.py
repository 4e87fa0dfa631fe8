"""A scripted agent plays each page by the tool's own observations and refs. The page says what really happened."""

import contextlib
import queue
import sys
from collections.abc import Callable
from functools import partial

from ..harness.cases import case_parser, run_cases
from ..harness.rpc import ConnectionLost
from ..harness.workspace import Workspace
from .agent import Agent, Failure
from .agent_browser import AgentBrowser
from .case import Case, load_cases
from .playwright_mcp import PlaywrightMcp
from .site import CaseSite
from .tool import Tool
from .wend import Wend

TOOLS: dict[str, Callable[[Workspace], Tool]] = {
    "wend": Wend,
    "playwright-mcp": PlaywrightMcp,
    "agent-browser": AgentBrowser,
}


def play(case: Case, idle_tools: queue.Queue[Tool], log: Callable[[str], None]) -> None:
    tool = idle_tools.get()
    with CaseSite(case) as site:
        tool.begin(case.name, case.timeout)
        try:
            Agent(tool, site, log).play(case)
        except ConnectionLost as loss:
            tool.kill()
            raise Failure("lost", str(loss)) from None
        except Exception:
            tool.end()
            raise
        else:
            tool.end()
        finally:
            idle_tools.put(tool)


def main() -> int:
    parser = case_parser("checks.gauntlet", __doc__, jobs=1)
    parser.add_argument("--tool", choices=TOOLS, default="wend")
    parser.add_argument("--verbose", action="store_true", help="print every step and reply to stderr")
    arguments = parser.parse_args()

    def log(text: str) -> None:
        if arguments.verbose:
            print(text, file=sys.stderr)

    idle_tools: queue.Queue[Tool] = queue.Queue()
    with contextlib.ExitStack() as stack:
        for _ in range(max(1, arguments.jobs)):
            idle_tools.put(TOOLS[arguments.tool](stack.enter_context(Workspace())))
        return run_cases({name: partial(play, case, idle_tools, log) for name, case in load_cases().items()}, arguments)


if __name__ == "__main__":
    sys.exit(main())
