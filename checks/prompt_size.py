"""Runs the agent against an instant model, and holds its system message and schema to their budgets of tokens."""

import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from .harness.programs import wend_path
from .harness.rpc import Json
from .harness.site import Request, Site
from .harness.tokens import count_tokens
from .harness.workspace import OWN_HOST, Workspace

BUDGETS = {
    "wend run": (["run", "Finish"], 2500),
    "wend agent": (["agent", "about:blank", "Finish"], 2500),
    "--flash-mode": (["run", "Finish", "--flash-mode"], 1200),
}
# A page with a tool of its own, and a button that asks a question.
WIDE_PAGE = """<form toolname=note tooldescription=Note><input name=text></form>
<button onclick="confirm('Sure?')">Ask</button>"""
THOUGHTS = {
    "thinking": "The counter has gone up by one, and it is not at its goal yet, so I click the button again.",
    "evaluation_previous_goal": "The click worked, and the counter shows the next number.",
    "memory": "I am clicking Count until the counter reaches its goal. Every click so far has added exactly one.",
    "next_goal": "Click the Count button once more.",
}


@dataclass
class Turn:
    system: str
    schema: str
    prompt: str
    # Since the model's answer before it.
    waited_ms: float
    memory_kb: int


def resident_kb(pid: int) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))


def run(arguments: list[str], steps: int, script: Sequence[Json] = ()) -> tuple[list[Turn], list[Json]]:
    """Has the model follow `script`, then click until its last step. Returns what it was asked, and the trajectory."""
    turns: list[Turn] = []
    answered = 0.0

    def model(request: Request) -> Json:
        nonlocal answered
        waited_ms = 1000 * (time.perf_counter() - answered)
        question = json.loads(request.body)
        shape = question["response_format"]["json_schema"]
        answer: Json = {"summary": "Count has been clicked many times, and each click added one."}
        if shape["name"] == "agent_output":
            system, prompt = (message["content"] for message in question["messages"])
            schema = json.dumps(shape["schema"], separators=(",", ":"))
            turns.append(Turn(system, schema, str(prompt), waited_ms, resident_kb(child.pid)))
            following = [*script[len(turns) - 1 :], {"click": {"index": 1}}][0]
            action = following if len(turns) < steps else {"done": {"text": "Counted"}}
            answer = THOUGHTS | {"action": [action]}
        answered = time.perf_counter()
        return {"choices": [{"message": {"content": json.dumps(answer)}}]}

    with Workspace() as work, Site(otherwise=model) as site:
        flags = ["--provider", "openai", "--model", "instant", "--api-key", "none", "--base-url", f"{site.origin}/v1"]
        child = work.spawn(wend_path(), *arguments, *flags, "--no-judge", "--max-steps", steps + 1, "--out", "run")
        child.communicate()
        if child.returncode:
            raise SystemExit(work.log.read_text())
        return turns, [json.loads(line) for line in (work.folder / "run/trajectory.jsonl").read_text().splitlines()]


def widest_turn(arguments: list[str]) -> Turn:
    """The turn after a screenshot, a file, a second tab, a page's tool and a dialog have each added their actions."""
    with Site({"/": WIDE_PAGE}) as site:
        script: list[Json] = [
            {"screenshot": {}},
            {"write_file": {"file_name": "notes.md", "content": "Notes"}},
            {"navigate": {"url": site.origin, "new_tab": True}},
            {"click": {"selector": "button"}},
            {"dialog": {"accept": False}},
        ]
        turn = run([*arguments, *OWN_HOST, "--allow", "script"], len(script) + 1, script)[0][-1]
    added = ["switch_tab", "upload_file"] + ([] if "--flash-mode" in arguments else ["page_tool", "drag_path"])
    missing = [name for name in added + (["dialog"] if "run" in arguments else []) if f'"{name}"' not in turn.schema]
    assert not missing, f"{arguments} was not offered {missing}"
    return turn


def fits_budgets() -> bool:
    print(f"{'Tokens':16}{'system':>8}{'schema':>8}{'both':>8}{'widest':>8}{'budget':>8}")
    fits = True
    for mode, (arguments, budget) in BUDGETS.items():
        [turn], _ = run(arguments, 1)
        widest = widest_turn(arguments)
        most = sum(count_tokens([widest.system, widest.schema]))
        system, schema = count_tokens([turn.system, turn.schema])
        print(f"{mode:16}{system:8}{schema:8}{system + schema:8}{most:8}{budget:8}")
        fits &= max(system + schema, most) < budget
    return fits


if __name__ == "__main__" and not fits_budgets():
    raise SystemExit("The system message and the schema are over their budget.")
