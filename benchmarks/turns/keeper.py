"""The background process that holds a run's apps. It judges the tasks on SIGUSR1, and once more before it ends."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys
import time

from checks.harness.processes import family
from checks.harness.programs import ROOT

from .apps import Apps
from .run import Run
from .sets import SETS, brief

START_TIMEOUT_S = 500
JUDGE_TIMEOUT_S = 120
BRIEF, VERDICTS, LOG = "brief.txt", "verdicts.json", "keeper.log"


def start(run: Run, minutes: float) -> str:
    """Returns the player's brief, once the apps are ready."""
    command = [sys.executable, "-B", "-m", "benchmarks.turns.keeper", str(run.folder), str(minutes * 60)]
    with (run.folder / LOG).open("wb") as log:
        keeper = subprocess.Popen(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    run.adopt("keeper", family(keeper.pid)[:1])
    try:
        return wait_for(run, BRIEF, START_TIMEOUT_S)
    except BaseException:
        stop(run)
        raise


def verdicts(run: Run) -> list[bool]:
    """Whether each task passes: now if the apps are running, or else when they ended."""
    for keeper in run.living("keeper"):
        if not (run.folder / BRIEF).exists():
            raise SystemExit(f"The apps of {run.folder} are still starting.")
        (run.folder / VERDICTS).unlink(missing_ok=True)
        keeper.signal(signal.SIGUSR1)
    return list(json.loads(wait_for(run, VERDICTS, JUDGE_TIMEOUT_S)))


def stop(run: Run) -> None:
    run.end("keeper", JUDGE_TIMEOUT_S)
    end_tool(run)


def end_tool(run: Run) -> None:
    run.end("tool", 5)
    shutil.rmtree(run.env["HOME"], ignore_errors=True)


def wait_for(run: Run, name: str, timeout: float) -> str:
    file, deadline = run.folder / name, time.monotonic() + timeout
    while not file.exists() and run.living("keeper") and time.monotonic() < deadline:
        time.sleep(0.1)
    if not file.exists():
        raise SystemExit(f"{file} was not written. See {run.folder / LOG}.")
    return file.read_text()


def judge(run: Run, apps: Apps) -> None:
    answers = {entry["task"]: entry["answer"] for entry in run.entries("answers")}
    passed = [task.passes(apps, answers.get(number, "")) for number, task in enumerate(SETS[run.task_set], 1)]
    run.publish(VERDICTS, json.dumps(passed))


def keep(run: Run, seconds: float) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped while the apps were starting."))
    with contextlib.ExitStack() as stack:
        stack.callback(end_tool, run)
        apps = Apps(stack, run.task_set)
        awaited, deadline = {signal.SIGUSR1, signal.SIGTERM}, time.monotonic() + seconds
        signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        run.publish(BRIEF, brief(run, apps))
        while True:
            received = signal.sigtimedwait(awaited, max(0, deadline - time.monotonic()))
            judge(run, apps)
            if received is None or received.si_signo == signal.SIGTERM:
                return


if __name__ == "__main__":
    keep(Run.load(sys.argv[1]), float(sys.argv[2]))
