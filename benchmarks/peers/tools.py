"""One adapter per contender: the fewest calls that its own tools offer for each job."""

import json
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

from checks.harness.cdp import HEIGHT, WIDTH
from checks.harness.programs import PEERS, wend_path
from checks.harness.rpc import ConnectionLost, Json, Mcp, ToolError

from . import host, site

MODULES = PEERS / "node_modules"
VIEWPORT = f"{WIDTH}x{HEIGHT}"
TIMEOUT_S = 60


class Tool:
    """Methods that return text return what the agent has in front of it afterwards."""

    name: str
    program: Path  # of a peer
    ref_pattern: str
    whole_page = "option"  # or "default", or "absent"
    sessions = "context"  # or "browser" (one browser each), or "absent"

    def __init__(self, home: Path, browser: Path) -> None:
        self.home, self.browser = home, browser
        self.replies: list[str] = []

    def command(self) -> list[str]:
        raise NotImplementedError

    def env(self) -> dict[str, str]:
        return {}

    def start(self) -> None:
        env, pipe, log = host.clean_env(self.home) | self.env(), subprocess.PIPE, self.home / "stderr.log"
        with log.open("wb") as errors:
            server = subprocess.Popen(self.command(), env=env, cwd=self.home, stdin=pipe, stdout=pipe, stderr=errors)
        try:
            self.client = Mcp(server, timeout=TIMEOUT_S)
        except ConnectionLost as loss:
            raise ToolError(f"{loss}: {log.read_text(errors='replace')[-200:]}") from None

    def catalogue(self) -> list[Json]:
        return self.client.list_tools()

    def send(self, tool: str, arguments: Json) -> str:
        return self.client.call(tool, **arguments)

    def call(self, tool: str, /, **arguments: Any) -> str:
        self.replies.append(self.send(tool, arguments))
        return self.replies[-1]

    def ref(self, observation: str, role: str, name: str) -> str:
        for line in observation.splitlines():
            if role in line and f'"{name}"' in line and (found := re.search(self.ref_pattern, line)):
                return found[1]
        raise ToolError(f'no {role} "{name}" in the observation')

    def open(self, url: str) -> str:
        raise NotImplementedError

    def open_session(self, session: str, url: str) -> None:
        raise NotImplementedError

    def observe(self) -> str:
        raise NotImplementedError

    def observe_whole_page(self) -> str:
        raise NotImplementedError

    def click(self, ref: str) -> str:
        raise NotImplementedError

    def wait_for(self, text: str) -> str:
        raise NotImplementedError

    def fill_form(self, observation: str) -> None:
        raise NotImplementedError


class Wend(Tool):
    name = "wend"
    ref_pattern = r"(@e\d+)"

    def command(self) -> list[str]:
        return [wend_path(), "mcp", "--allow-host", "127.0.0.1"]

    def env(self) -> dict[str, str]:
        return {"WEND_CHROME": str(self.browser), "WEND_NO_DNS": "1"}

    def open(self, url: str) -> str:
        return self.call("browser_navigate", url=url)

    def open_session(self, session: str, url: str) -> None:
        self.call("browser_navigate", url=url, session=session)

    def observe(self) -> str:
        return self.call("browser_snapshot")

    def observe_whole_page(self) -> str:
        parts = [self.call("browser_snapshot", full=True)]
        count = re.search(r"Part 1 of (\d+)", parts[0])
        parts += [self.call("browser_snapshot", full=True, part=n) for n in range(2, int(count[1]) + 1 if count else 0)]
        return "\n".join(parts)

    def click(self, ref: str) -> str:
        return self.call("browser_click", target=ref)

    def wait_for(self, text: str) -> str:
        reply = self.call("browser_wait_for", text=text)
        return reply if text in reply else self.observe()

    def fill_form(self, observation: str) -> None:
        steps = [f'fill {self.ref(observation, "textbox", k)} with "{v}"' for k, v in site.TEXT_FIELDS.items()]
        label, value = site.SELECT_FIELD
        steps.append(f'select "{value}" in {self.ref(observation, "combobox", label)}')
        steps.append(f"check {self.ref(observation, 'checkbox', site.CHECK_FIELD)}")
        self.call("browser_run", flow="\n".join(steps))


class AgentBrowser(Tool):
    name = "agent-browser"
    program = MODULES / f"agent-browser/bin/agent-browser-linux-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
    ref_pattern = r"ref=(e\d+)"
    sessions = "browser"

    def command(self) -> list[str]:
        return [str(self.program), "mcp"]

    def env(self) -> dict[str, str]:
        return {"AGENT_BROWSER_EXECUTABLE_PATH": str(self.browser), "AGENT_BROWSER_NO_VERSION_CHECK": "1"}

    def ref(self, observation: str, role: str, name: str) -> str:
        return "@" + super().ref(observation, role, name)

    def open(self, url: str) -> str:
        self.call("agent_browser_open", url=url)
        return self.observe()

    def open_session(self, session: str, url: str) -> None:
        self.call("agent_browser_open", url=url, session=session)
        self.call("agent_browser_snapshot", interactive=True, session=session)

    def observe(self) -> str:
        return self.call("agent_browser_snapshot", interactive=True)

    def observe_whole_page(self) -> str:
        return self.call("agent_browser_snapshot", interactive=False)

    def click(self, ref: str) -> str:
        self.call("agent_browser_click", selector=ref)
        return self.observe()

    def wait_for(self, text: str) -> str:
        self.call("agent_browser_wait_for_text", text=text)
        return self.observe()

    def fill_form(self, observation: str) -> None:
        for label, value in site.TEXT_FIELDS.items():
            self.call("agent_browser_fill", selector=self.ref(observation, "textbox", label), text=value)
        label, value = site.SELECT_FIELD
        self.call("agent_browser_select", selector=self.ref(observation, "combobox", label), values=[value])
        self.call("agent_browser_check", selector=self.ref(observation, "checkbox", site.CHECK_FIELD))


class AgentBrowserCli(AgentBrowser):
    """The same calls as shell commands, which is this peer's main and faster interface."""

    name = "agent-browser-cli"

    def start(self) -> None:
        pass

    def catalogue(self) -> list[Json]:
        return []

    def send(self, tool: str, arguments: Json) -> str:
        verb = tool.removeprefix("agent_browser_")
        words = ["wait", "--text"] if verb == "wait_for_text" else [verb]
        words += [arguments[key] for key in ("url", "selector", "text") if key in arguments]
        words += arguments.get("values", []) + (["-i"] if arguments.get("interactive") else [])
        command = [str(self.program), "--session", arguments.get("session", "default"), *words]
        env = host.clean_env(self.home) | self.env()
        try:
            done = subprocess.run(command, env=env, cwd=self.home, capture_output=True, text=True, timeout=TIMEOUT_S)
        except subprocess.TimeoutExpired:
            raise ToolError(f"no reply within {TIMEOUT_S} s") from None
        if done.returncode:
            raise ToolError(f"{verb}: {done.stderr[:200]}")
        return done.stdout


class Playwright(Tool):
    """Its action replies only name a snapshot file, so seeing the page takes another call."""

    name = "playwright"
    program = MODULES / "@playwright/mcp/cli.js"
    ref_pattern = r"ref=(\w+)"
    whole_page = "default"
    sessions = "absent"

    def command(self) -> list[str]:
        browser = ["--executable-path", str(self.browser), "--viewport-size", VIEWPORT]
        return ["node", str(self.program), "--headless", "--isolated", *browser]

    def open(self, url: str) -> str:
        self.call("browser_navigate", url=url)
        return self.observe()

    def observe(self) -> str:
        return self.call("browser_snapshot")

    def click(self, ref: str) -> str:
        self.call("browser_click", target=ref)
        return self.observe()

    def wait_for(self, text: str) -> str:
        self.call("browser_wait_for", text=text)
        return self.observe()

    def fill_form(self, observation: str) -> None:
        fields = [
            {"target": self.ref(observation, role, label), "name": label, "type": role, "value": value}
            for role, label, value in form_entries()
        ]
        self.call("browser_fill_form", fields=fields)


class PlaywrightTuned(Playwright):
    """Without the fixed pause after actions, unread snapshot files and echoed code."""

    name = "playwright-tuned"

    def command(self) -> list[str]:
        return [*super().command(), "--timeout-settle", "0", "--snapshot-mode", "none", "--codegen", "none"]


class DevTools(Tool):
    name = "devtools"
    program = MODULES / ".bin/chrome-devtools-mcp"
    ref_pattern = r"uid=(\w+)"
    whole_page = "default"

    def command(self) -> list[str]:
        browser = ["--executablePath", str(self.browser), "--viewport", VIEWPORT]
        quiet = ["--no-usage-statistics", "--no-performance-crux"]
        return ["node", str(self.program), "--headless", "--isolated", *browser, *quiet]

    def env(self) -> dict[str, str]:
        return {"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1"}

    def open(self, url: str) -> str:
        self.call("navigate_page", pageId=1, url=url)
        return self.observe()

    def open_session(self, session: str, url: str) -> None:
        pages = self.call("new_page", url=url, isolatedContext=session)
        self.call("take_snapshot", pageId=max(map(int, re.findall(r"^(\d+):", pages, re.MULTILINE))))

    def observe(self) -> str:
        return self.call("take_snapshot", pageId=1)

    def click(self, ref: str) -> str:
        return self.call("click", pageId=1, uid=ref, includeSnapshot=True)

    def wait_for(self, text: str) -> str:
        return self.call("wait_for", pageId=1, text=[text])

    def fill_form(self, observation: str) -> None:
        elements = [
            {"uid": self.ref(observation, role, label), "value": value} for role, label, value in form_entries()
        ]
        self.call("fill_form", pageId=1, elements=elements)


class BrowserUse(Tool):
    name = "browser-use"
    program = PEERS / "python/bin/browser-use"
    whole_page = "absent"
    sessions = "absent"

    def command(self) -> list[str]:
        return [str(self.program), "--mcp"]

    def env(self) -> dict[str, str]:
        profile = {
            "id": "bench",
            "default": True,
            "headless": True,
            "executable_path": str(self.browser),
            "enable_default_extensions": False,  # they are downloaded at start
            "viewport": {"width": WIDTH, "height": HEIGHT},
        }
        config = self.home / "config.json"
        config.write_text(json.dumps({"browser_profile": {"bench": profile}, "llm": {}, "agent": {}}))
        off = ("ANONYMIZED_TELEMETRY", "BROWSER_USE_CLOUD_SYNC", "BROWSER_USE_VERSION_CHECK")
        return dict.fromkeys(off, "false") | {
            "BROWSER_USE_CONFIG_PATH": str(config),
            "BROWSER_USE_DISABLE_EXTENSIONS": "1",
        }

    def ref(self, observation: str, role: str, name: str) -> str:
        for element in json.loads(observation)["interactive_elements"]:
            if element["tag"] == role and element["text"] == name:
                return str(element["index"])
        raise ToolError(f'no {role} "{name}" in the observation')

    def open(self, url: str) -> str:
        self.call("browser_navigate", url=url)
        return self.observe()

    def observe(self) -> str:
        return self.call("browser_get_state")

    def click(self, ref: str) -> str:
        self.call("browser_click", index=int(ref))
        return self.observe()

    def wait_for(self, text: str) -> str:
        """It has no waiting tool, so an agent looks again."""
        for _ in range(20):
            if text in (observation := self.observe()):
                break
        return observation

    def fill_form(self, observation: str) -> None:
        """Its observation gives the fields no labels, so they are taken in page order."""
        elements = json.loads(observation)["interactive_elements"]
        fields = [element["index"] for element in elements if element["tag"] in ("input", "select")]
        for index, (role, _, value) in zip(fields, form_entries(), strict=False):
            if role == "checkbox":
                self.call("browser_click", index=index)
            else:
                self.call("browser_type", index=index, text=value)


def form_entries() -> list[tuple[str, str, str]]:
    """Role, label and value of each field, in page order."""
    entries = [("textbox", label, value) for label, value in site.TEXT_FIELDS.items()]
    return [*entries, ("combobox", *site.SELECT_FIELD), ("checkbox", site.CHECK_FIELD, "true")]


TOOLS: dict[str, type[Tool]] = {
    tool.name: tool for tool in (Wend, AgentBrowser, AgentBrowserCli, Playwright, PlaywrightTuned, DevTools, BrowserUse)
}
