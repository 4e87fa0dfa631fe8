"""The commands that a player runs: `turn`, the tool inside a turn, and `answer`. They are the same for every tool."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.peers.host import adopt_orphans, descendants
from checks.harness.programs import ROOT

from .run import Run

TURN_TIMEOUT_S = 540
CALL_TIMEOUT_S = 300
TIMED_OUT = 124
# These commands of the peers download programs, or end the browsers of other runs.
REFUSED = {"install", "install-browser", "upgrade", "kill-all"}


def write_commands(run: Run) -> None:
    for kind, path in {"turn": "turn", "answer": "answer", "call": f"bin/{run.tool}"}.items():
        python = shlex.join([sys.executable, "-B", "-P", "-m", "benchmarks.turns.wrapper", kind, str(run.folder)])
        file = run.folder / path
        file.parent.mkdir(exist_ok=True)
        file.write_text(f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(ROOT))} exec {python} "$@"\n')
        file.chmod(0o755)


def capture(command: list[str], timeout: float, *, merge: bool, **options: Any) -> tuple[int, bytes, bytes]:
    """Returns the exit status and both outputs. They go to files, since a daemon could hold a pipe open."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=out, stderr=out if merge else errors, **options)
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # A turn leads a process group, and a call does not.
            process.kill()
            errors.write(f"Stopped after {timeout} s.\n".encode())
            status = TIMED_OUT
        out.seek(0)
        errors.seek(0)
        return status, out.read(), errors.read()


def task_number(run: Run, words: list[str], count: int, usage: str) -> int:
    if len(words) != count or words[0] not in map(str, range(1, run.task_count + 1)):
        raise SystemExit(f"Usage: {run.folder}/{usage}, where NUMBER is a task from 1 to {run.task_count}.")
    return int(words[0])


def turn(run: Run, words: list[str]) -> int:
    """Reads the whole script before any of it runs, so that nothing in it can be a model's reaction to its output."""
    task = task_number(run, words, 1, "turn NUMBER < SCRIPT")
    script, identity, began = sys.stdin.read(), str(time.time_ns()), time.monotonic()
    status, out, errors = capture(
        ["bash", "-c", script],
        TURN_TIMEOUT_S,
        merge=True,
        stdin=subprocess.DEVNULL,
        cwd=run.folder / "work",
        env=run.env | {"TURN_ID": identity},
        process_group=0,
    )
    output, seconds = (out + errors).decode(errors="replace"), round(time.monotonic() - began, 2)
    run.log("turns", turn=identity, task=task, script=script, status=status, seconds=seconds, output=output)
    run.adopt("tool", descendants())
    sys.stdout.buffer.write(out + errors)
    return status


def call(run: Run, words: list[str]) -> int:
    if not (identity := os.environ.get("TURN_ID")):
        raise SystemExit(f"Run {run.tool} inside {run.folder}/turn.")
    if refused := REFUSED.intersection(words):
        raise SystemExit(f"`{min(refused)}` is not available here. The tool and its browser are installed.")
    status, out, errors = capture([*run.program, *words], CALL_TIMEOUT_S, merge=False)
    run.log("calls", turn=identity, arguments=words, status=status, output=(out + errors).decode(errors="replace"))
    run.adopt("tool", descendants())
    for stream, data in ((sys.stdout, out), (sys.stderr, errors)):
        stream.buffer.write(data)
        stream.flush()
    return status


def answer(run: Run, words: list[str]) -> int:
    run.log("answers", task=task_number(run, words, 2, "answer NUMBER 'ANSWER'"), answer=words[1])
    print("Noted.")
    return 0


def main() -> int:
    kind, folder, *words = sys.argv[1:]
    run = Run.load(Path(folder))
    if not run.living("keeper"):
        raise SystemExit("This run has ended.")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    adopt_orphans()
    return {"turn": turn, "call": call, "answer": answer}[kind](run, words)


if __name__ == "__main__":
    sys.exit(main())
