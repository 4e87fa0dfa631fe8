"""Has a model play the provider of `wend run` through a loopback relay, on goals that real apps judge."""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from checks.harness.programs import ROOT, wend_path
from checks.harness.rpc import Json

from .client import call
from .goals import SETS
from .keeper import ADDRESS, BRIEF, REPLAY_TIMEOUT_S, RESULTS

START_TIMEOUT_S = 500


def start(folder: Path, goal_set: str, names: list[str], minutes: float) -> str:
    if folder.exists():
        raise SystemExit(f"{folder} exists. Give each run a new folder.")
    if unknown := set(names) - {goal.name for goal in SETS[goal_set]}:
        raise SystemExit(f"The set {goal_set} has no goal {min(unknown)}.")
    for name in ("runs", "flows"):
        (folder / name).mkdir(parents=True)
    # A build during the run must not change what is measured.
    shutil.copy(wend_path(), folder / "wend")
    command = [sys.executable, "-B", "-m", "benchmarks.relay.keeper", str(folder), goal_set, str(minutes * 60), *names]
    with (folder / "keeper.log").open("wb") as log:
        keeper = subprocess.Popen(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    deadline = time.monotonic() + START_TIMEOUT_S
    while not (folder / BRIEF).exists():
        if keeper.poll() is not None or time.monotonic() > deadline:
            keeper.terminate()
            raise SystemExit(f"The apps have not started. See {folder / 'keeper.log'}.")
        time.sleep(0.2)
    return (folder / BRIEF).read_text()


def requests_of(folder: Path) -> list[Json]:
    file = folder / "requests.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def word_for(result: Json | None) -> str:
    """wend's exit status and the app's data must agree."""
    if not result:
        return "-"
    words = {(True, True): "passed", (True, False): "FALSE SUCCESS", (False, True): "false failure"}
    return words.get((result["status"] == 0, result["is_right"]), "failed")


def score(folder: Path) -> str:
    if (folder / ADDRESS).exists():
        call(folder / ADDRESS, "/score", timeout=REPLAY_TIMEOUT_S * max(map(len, SETS.values())))
    if not (folder / RESULTS).exists():
        return "No goal has ended yet."
    results, requests = json.loads((folder / RESULTS).read_text()), requests_of(folder)
    rows, errors = [["goal", "run", "turns", "other calls", "saved flow"]], []
    for name, result in results.items():
        kinds = [request["kind"] for request in requests if request["goal"] == name]
        turns = kinds.count("agent_output")
        rows.append(
            [name, word_for(result.get("goal")), str(turns), str(len(kinds) - turns), word_for(result.get("flow"))]
        )
        errors += [f"{name}, {part}: {own['error'].splitlines()[0]}" for part, own in result.items() if own["error"]]
    _, runs, each_turns, others, flows = zip(*rows[1:], strict=True)
    passed = [f"{column.count('passed')} of {len(column)}" for column in (runs, flows)]
    rows.append(["all", passed[0], str(sum(map(int, each_turns))), str(sum(map(int, others))), passed[1]])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] + errors)


def transcript(folder: Path) -> str:
    turns = [f"{request['shown']}\n----- answer\n{request['answer']}\n" for request in requests_of(folder)]
    flows = [f"===== {file.name}\n{file.read_text()}" for file in sorted(folder.glob("flows/*.flow"))]
    return "\n".join(turns + flows)


def stop(folder: Path) -> None:
    # The keeper may end before it has answered.
    with contextlib.suppress(FileNotFoundError, ConnectionError):
        call(folder / ADDRESS, "/stop")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.relay", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    begin = commands.add_parser("start", help="start fresh apps and the relay, and print the player's brief")
    begin.add_argument("goals", nargs="*", help="only these goals of the set")
    begin.add_argument("--set", choices=SETS, default="measured", help="the goals (default: %(default)s)")
    begin.add_argument("--out", dest="folder", type=Path, required=True, metavar="DIR", help="a new folder for the run")
    begin.add_argument("--minutes", type=float, default=120, help="when the run ends by itself (default: %(default)s)")
    for name, purpose in {
        "score": "run each saved flow with other values, and print how the goals and the flows did",
        "transcript": "print each request with its answer, and the saved flows",
        "stop": "end the apps, the relay and wend. Score first, since the flows need the apps",
    }.items():
        commands.add_parser(name, help=purpose).add_argument("folder", type=Path, metavar="DIR")
    args = parser.parse_args()
    folder = args.folder.resolve()
    if args.command != "start" and not (folder / BRIEF).exists():
        raise SystemExit(f"{folder} holds no run. Give the folder that `start` had as --out.")
    match args.command:
        case "start":
            print(start(folder, args.set, args.goals, args.minutes), end="")
        case "score":
            print(score(folder))
        case "transcript":
            print(transcript(folder))
        case "stop":
            stop(folder)


if __name__ == "__main__":
    main()
