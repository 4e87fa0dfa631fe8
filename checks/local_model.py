"""Runs the agent on a real llama-server. It shows the protocol and nothing more: the model is too weak for a task."""

import argparse
import json
import os
import shlex
from pathlib import Path

from .harness.rpc import Json
from .harness.site import serve
from .harness.workspace import Workspace

CALLS = 10
GIVE_UP = 1800
# The model tends to copy the index of the prompt's example, so there is a button for whichever it gives.
PAGE = (
    "<!doctype html><output id=out>0</output>" + "<button onclick='out.value++; fetch(`/clicked`)'>Count</button>" * 12
)
# With only these two, whatever the model says stays on the page.
KEPT = ("click", "done")
OFFERED = (
    "input select_dropdown_option send_keys scroll search_page extract navigate go_back switch_tab upload_file wait"
)


def run(server: Path, model: Path, origin: str, steps: int) -> list[Json]:
    """Returns the run's calls to the model, once its server has been seen to start and to stop."""
    with Workspace() as work:
        wrapper = work.folder / "llama-server"
        wrapper.write_text(f'#!/bin/sh\necho $$ > "$0.pid"\nexec {shlex.quote(str(server.resolve()))} "$@"\n')
        wrapper.chmod(0o755)
        command = ["agent", origin, "Click the Count button.", "--provider", "local", "--model", str(model.resolve())]
        command += ["--llama-server", str(wrapper), "--context-size", "4096", "--temperature", "0", "--flash-mode"]
        command += ["--max-steps", str(steps), "--max-failures", str(steps), "--max-actions-per-step", "1"]
        command += ["--exclude-action", ",".join(OFFERED.split()), "--no-judge", "--out", "run"]
        print(work.wend(*command, timeout=GIVE_UP).stderr, end="")
        try:
            os.kill(int(wrapper.with_suffix(".pid").read_text()), 0)
        except ProcessLookupError:
            lines = map(json.loads, (work.folder / "run/trajectory.jsonl").read_text().splitlines())
            return [line for line in lines if line["type"] == "model"]
        raise SystemExit("The server has outlived wend.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True)
    arguments = parser.parse_args()
    requests: list[str] = []

    def page(path: str) -> str:
        requests.append(path)
        return PAGE

    origin = serve(page)
    calls: list[Json] = []
    while len(calls) < CALLS:
        if not (more := run(arguments.server, arguments.model, origin, max(CALLS - len(calls), 2))):
            raise SystemExit("The model was not called.")
        calls += more
    for call in calls:
        print(call["error"] or json.dumps(call["output"]))
    valid = sum(not call["error"] and next(iter(call["output"]["action"][0])) in KEPT for call in calls)
    print(f"{valid} of {len(calls)} answers fit the schema, and the page got {requests.count('/clicked')} clicks.")
    if valid < len(calls) or "/clicked" not in requests:
        raise SystemExit("Every answer must fit, and one at least must act.")


if __name__ == "__main__":
    main()
