"""Kills a batch, its workers and their NATS server at random, and asks the site how often each row arrived."""

import contextlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from .forms import Shop
from .harness.cases import case_parser, select
from .harness.programs import wend_path
from .harness.site import free_port

GIVE_UP = 1800


class Victim:
    """A process that is started again each time it is killed."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.command, self.folder = command, folder
        self.start()

    def start(self) -> None:
        # What a killed process leaves in its temporary folder goes with the rest.
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, stderr=log, env=os.environ | {"TMPDIR": str(self.folder)})

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def random_moment(shop: Shop, draw: random.Random) -> None:
    """Mostly just after some request has arrived, where the danger is, and sometimes during start-up."""
    if draw.random() < 0.15:
        time.sleep(draw.uniform(0, 0.4))
    else:
        shop.await_requests(draw.randint(1, 6), timeout=10)
        time.sleep(draw.choice([0, draw.uniform(0, 0.15)]))


def is_accounted_for(shop: Shop, name: str, rows: int, kills: Counter[str]) -> bool:
    results = shop.results(name)
    arrivals = Counter((row["status"], shop.orders[row["ref"]]) for row in results)
    print(f"{name}: killed {dict(kills)}")
    for (status, times), count in sorted(arrivals.items()):
        print(f"  {count:5} rows are {status}, and arrived {times} time{'s' * (times != 1)}")
    is_right = set(arrivals) <= {("ok", 1), ("needs-review", 0), ("needs-review", 1)} and len(results) == rows
    if not is_right:
        print((shop.folder / "log").read_text()[-4000:], file=sys.stderr)
    return is_right


def on_one_machine(shop: Shop, times: int, draw: random.Random) -> bool:
    rows, kills = 4 * times + 8, Counter[str]()
    batch = Victim([*shop.batch("local", rows), *shop.grants, "--jobs", "2"], shop.folder)
    for _ in range(times):
        random_moment(shop, draw)
        kills["batch"] += batch.process.poll() is None
        batch.kill()
        batch.start()
    batch.process.wait(GIVE_UP)
    return is_accounted_for(shop, "local", rows, kills)


def on_a_queue(shop: Shop, times: int, draw: random.Random) -> bool:
    rows, kills, port = 4 * times + 8, Counter[str](), free_port()
    nats = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit("Install nats-server.")
    queue = ["--queue", f"nats://127.0.0.1:{port}"]
    work = [wend_path(), "worker", *queue, *shop.grants, "--jobs", "1", "--lease", "3"]
    commands = {
        "server": [nats, "-js", "-a", "127.0.0.1", "-p", str(port), "-sd", str(shop.folder / "nats")],
        "submitter": [*shop.batch("queued", rows), *queue],
        **{f"worker {number}": work for number in (1, 2, 3)},
    }
    with contextlib.ExitStack() as stack:
        victims = {name: Victim(command, shop.folder) for name, command in commands.items()}
        for victim in victims.values():
            stack.callback(victim.kill)

        def revive() -> None:
            """As a service manager would, since a command that starts while the server is down gives up."""
            for victim in victims.values():
                if victim.process.poll() is not None:
                    victim.start()

        for turn in range(times):
            time.sleep(0.3)
            revive()
            random_moment(shop, draw)
            name = list(victims)[turn % len(victims)]
            kills[name.split()[0]] += victims[name].process.poll() is None
            victims[name].kill()
            victims[name].start()
        time.sleep(2)
        revive()
        victims["submitter"].process.wait(GIVE_UP)
        # A row that failed before its write, as when the server was away for its mark, is run by the same command.
        victims["submitter"].start()
        victims["submitter"].process.wait(GIVE_UP)
    return is_accounted_for(shop, "queued", rows, kills)


def main() -> int:
    parser = case_parser("checks.kills", __doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    trials = {"local": on_one_machine, "queued": on_a_queue}
    names = select(trials, arguments)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shop, draw = Shop(Path(scratch)), random.Random(arguments.seed)
        held = [trials[name](shop, arguments.kills, draw) for name in names]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
