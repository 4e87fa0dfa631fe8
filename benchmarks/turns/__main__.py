"""Counts the turns and the output that a model needs for tasks on real apps, through wend and through its peers."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.peers.host import clean_env
from checks.harness.programs import browser_path, write_launcher

from . import keeper, score, tools, wrapper
from .proof import prove
from .run import Run
from .sets import SETS


def create(tool: str, task_set: str, folder: Path) -> Run:
    if folder.exists():
        raise SystemExit(f"{folder} exists. Give each run a new folder.")
    (folder / "work").mkdir(parents=True)
    # The home is not in the run's folder, because the paths of the tools' sockets must be short.
    home = Path(tempfile.mkdtemp(prefix="turns"))
    program, variables = tools.prepare(tool, home, write_launcher(home, browser_path()), folder / "guide")
    env = clean_env(home) | variables | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
    version = subprocess.check_output([*program, "--version"], env=env, text=True, timeout=60).strip()
    run = Run(folder, tool, f"{tool} {version.removeprefix(f'{tool} ')}", task_set, len(SETS[task_set]), program, env)
    run.save()
    wrapper.write_commands(run)
    return run


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.turns", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser("start", help="start fresh apps in the background, and print the player's brief")
    start.add_argument("tool", choices=tools.TOOLS)
    start.add_argument("--set", choices=SETS, required=True, help="the tasks")
    start.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the run")
    start.add_argument("--minutes", type=float, default=120, help="when the run ends by itself (default: %(default)s)")
    for name, purpose in {
        "score": "judge the tasks, and compare the runs",
        "transcript": "print each turn's script, calls and output",
        "stop": "judge the tasks for the last time, and end the apps, daemons and browsers",
    }.items():
        commands.add_parser(name, help=purpose).add_argument("runs", nargs="+", type=Run.load, metavar="DIR")
    proof = commands.add_parser("prove", help="check that each task fails until it is done, and then passes")
    proof.add_argument("--set", choices=SETS, help="default: each in turn")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    match args.command:
        case "start":
            print(keeper.start(create(args.tool, args.set, args.out.resolve()), args.minutes), end="")
        case "score":
            for task_set in SETS:
                if runs := [run for run in args.runs if run.task_set == task_set]:
                    print(score.table(runs))
        case "transcript":
            for run in args.runs:
                print(score.transcript(run))
        case "stop":
            for run in args.runs:
                keeper.stop(run)
        case "prove":
            for task_set in [args.set] if args.set else SETS:
                prove(task_set)


if __name__ == "__main__":
    main()
