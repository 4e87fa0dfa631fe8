"""Kills a batch, its workers and their NATS servers at random, and asks the site how often each write arrived."""

import contextlib
import json
import random
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Callable

from .harness.cases import case_parser, select
from .harness.programs import wend_path
from .harness.site import Answer, Request, free_port
from .harness.workspace import OWN_HOST, Workspace, read_results
from .once.desk import GATEWAY_TIMEOUT, await_port, nats_server, write_flow
from .once.orders import ENTER, ENTER_WITH_LINES, FIND, FIND_WITH_LINES, SETUP, Orders

GIVE_UP = 1800
# How often the same command may be run after the last kill. A row that fails before it writes waits for the next run.
MAX_LAST_RUNS = 4
WRITES = ("/orders", "/lines", "/release")
WAITING = 6
ROW_FLAGS = [*OWN_HOST, "--timeout=5"]
# Asks no proxy.
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))
VERIFIED = ["--key=Ref", "--verify=find.flow", "--retry=not-found"]


class Victim:
    """A process that is started again each time it is killed."""

    def __init__(self, work: Workspace, *command: object) -> None:
        self.work, self.command = work, list(map(str, command))
        self.start()
        work.callback(self.kill)

    def start(self) -> None:
        with self.work.log.open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.work.folder, env=self.work.env, stderr=log)

    def kill(self) -> bool:
        """Returns whether the process was running."""
        was_running = self.process.poll() is None
        self.process.kill()
        self.process.wait()
        return was_running


class Trial:
    """The job `unverified` has neither --key nor --verify. In `loops`, each order writes three to five times."""

    def __init__(self, work: Workspace, job: str, draw: random.Random) -> None:
        self.work, self.job, self.draw, self.site = work, job, draw, work.enter_context(Orders())
        self.orders: dict[str, list[str]] = {}
        self.kills = Counter[str]()
        enter, find = (ENTER_WITH_LINES, FIND_WITH_LINES) if job == "loops" else (ENTER, FIND)
        for name, flow in {"enter": enter, "find": find, "setup": SETUP}.items():
            write_flow(work.folder / f"{name}.flow", self.site, flow)
        flags = {"unverified": [], "plain": VERIFIED, "loops": [*VERIFIED, "--group-by=Ref"]}[job]
        self.batch = [wend_path(), "batch", "enter.flow", "rows.csv", "--out=out", "--setup=setup.flow", *flags]
        self.batch.append("--stop-after=0")
        self.site.fault = self.misbehave
        self.add_orders()

    def misbehave(self, request: Request, serve: Callable[[], Answer]) -> Answer:
        """Now and then a write is lost or stored late, or every login expires."""
        luck = self.draw.random()
        if self.job == "unverified" or request.route == "/gate" or luck > 0.06:
            return serve()
        if luck < 0.015 and request.route == "/new":
            self.site.sessions.clear()
        if request.command != "POST":
            return serve()
        if luck < 0.03:
            threading.Timer(2, serve).start()
        return GATEWAY_TIMEOUT

    def add_orders(self) -> None:
        """Keeps some orders waiting, so that each kill meets a batch at work. The file is shuffled each time."""
        while sum(not self.site.writes["/orders", ref] for ref in self.orders) < WAITING:
            items = self.draw.sample(["nuts", "oil", "wax", "tape"], self.draw.randint(1, 3))
            self.orders[f"R{len(self.orders)}"] = items if self.job == "loops" else [""]
        rows = [f"{ref},Customer {ref},{item}\n" for ref, items in self.orders.items() for item in items]
        self.draw.shuffle(rows)
        self.work.write("rows.new", "".join(["Ref,Customer,Item\n", *rows])).replace(self.work.folder / "rows.csv")

    def await_moment(self) -> None:
        """Mostly at a write, where the danger is, or on the way to the next. Sometimes during start-up or a look."""
        luck = self.draw.random()
        if luck < 0.1:
            time.sleep(self.draw.uniform(0, 0.4))
        elif luck < 0.25:
            self.site.await_visits(self.draw.randint(1, 4), timeout=10)
        else:
            self.site.await_visits(1, timeout=20, paths=WRITES)
            time.sleep(self.draw.choice([0, self.draw.uniform(0, 0.15), self.draw.uniform(0, 1)]))

    def finish(self, batch: Victim, revive: Callable[[], None] = lambda: None) -> None:
        for _ in range(MAX_LAST_RUNS):
            give_up = time.monotonic() + GIVE_UP
            while batch.process.poll() is None and time.monotonic() < give_up:
                revive()
                time.sleep(0.2)
            left = {row["status"] for row in read_results(self.work.folder / "out")} - {"ok"}
            if not left or (left == {"needs-review"} and self.job == "unverified"):
                return
            self.site.fault = lambda _, serve: serve()
            batch.kill()
            batch.start()

    def report(self, name: str) -> bool:
        results = {row["Ref"]: row for row in read_results(self.work.folder / "out")}
        arrivals = Counter[tuple[str, int]]()
        for ref, items in self.orders.items():
            further = [("/release", ref), *(("/lines", ref, item) for item in items)] if self.job == "loops" else []
            status = results.get(ref, {}).get("status", "absent")
            arrivals.update((status, self.site.writes[write]) for write in [("/orders", ref), *further])
        journal = map(json.loads, (self.work.folder / "out/journal.jsonl").read_text().splitlines())
        looks = Counter(entry["verdict"]["status"] for entry in journal if entry["type"] == "verified")
        print(f"{name}: {len(self.orders)} orders, killed {dict(self.kills)}, looks gave {dict(looks)}")
        for (status, times), count in sorted(arrivals.items()):
            print(f"  {count:5} writes of rows that are {status} arrived {times} time{'s' * (times != 1)}")
        in_doubt = {("needs-review", 0), ("needs-review", 1)} if self.job == "unverified" else set()
        is_right = set(arrivals) <= {("ok", 1), *in_doubt}
        if not is_right:
            print(self.work.log.read_text()[-4000:], file=sys.stderr)
            print(*(row for row in results.values() if row["status"] != "ok"), sep="\n", file=sys.stderr)
        return is_right


def on_one_machine(trial: Trial, times: int) -> None:
    batch = Victim(trial.work, *trial.batch, *ROW_FLAGS, "--jobs=2")
    while trial.kills.total() < times:
        trial.await_moment()
        trial.kills["batch"] += batch.kill()
        trial.add_orders()
        batch.start()
    trial.finish(batch)


def among_workers(
    trial: Trial, times: int, servers: list[Victim], flags: list[str], pick: Callable[[], Victim]
) -> None:
    """Kills the submitter, each of three workers and the server that `pick` names in turn."""
    workers = [Victim(trial.work, wend_path(), "worker", *flags, *ROW_FLAGS, "--jobs=1", "--lease=3") for _ in range(3)]
    submitter = Victim(trial.work, *trial.batch, *flags)

    def revive(victims: list[Victim]) -> None:
        """As a service manager would, since a command that starts while the server is down gives up."""
        for victim in victims:
            if victim.process.poll() is not None:
                victim.start()

    turns = [("submitter", submitter), ("server" if len(servers) == 1 else "leader", None)]
    turns += [("worker", worker) for worker in workers]
    while trial.kills.total() < times:
        trial.add_orders()
        revive([*servers, submitter, *workers])
        trial.await_moment()
        kind, victim = turns[trial.kills.total() % len(turns)]
        trial.kills[kind] += (victim or pick()).kill()
        # The rest of a cluster must go on without its leader, which comes back later.
        if kind == "leader":
            trial.site.await_visits(3, timeout=15)
    submitter.kill()
    revive([*servers, submitter, *workers])
    trial.finish(submitter, lambda: revive([*servers, *workers]))


def on_a_queue(trial: Trial, times: int) -> None:
    port = free_port()
    server = Victim(trial.work, nats_server(), "-js", "-a", "127.0.0.1", "-p", port, "-sd", "nats")
    await_port(port)
    among_workers(trial, times, [server], [f"--queue=nats://127.0.0.1:{port}"], lambda: server)


def on_a_cluster(trial: Trial, times: int) -> None:
    ports = {f"n{number}": (free_port(), free_port(), free_port()) for number in (1, 2, 3)}
    routes = ",".join(f"nats://127.0.0.1:{route}" for _, route, _ in ports.values())
    servers = {}
    for name, (client, route, monitor) in ports.items():
        own = ["-n", name, "-sd", name, "-a", "127.0.0.1", "-p", client, "-m", monitor]
        cluster = ["--cluster_name", "trial", "--cluster", f"nats://127.0.0.1:{route}", "--routes", routes]
        servers[name] = Victim(trial.work, nats_server(), "-js", *own, *cluster)

    def leaders() -> list[str]:
        """The leaders of the cluster and of each of its streams, as the servers that answer have them."""
        names = []
        for _, _, monitor in ports.values():
            with (
                contextlib.suppress(OSError),
                LOCAL.open(f"http://127.0.0.1:{monitor}/jsz?streams=1", timeout=5) as page,
            ):
                state = json.load(page)
                streams = [
                    own for account in state.get("account_details", []) for own in account.get("stream_detail", [])
                ]
                groups = [state.get("meta_cluster", {}), *(stream.get("cluster", {}) for stream in streams)]
                names += [group["leader"] for group in groups if group.get("leader")]
        return names

    def leader() -> Victim:
        give_up = time.monotonic() + 60
        while not (names := leaders()) and time.monotonic() < give_up:
            time.sleep(0.2)
        return servers[trial.draw.choice(names)]

    leader()
    queue = ",".join(f"nats://127.0.0.1:{client}" for client, _, _ in ports.values())
    among_workers(trial, times, list(servers.values()), [f"--queue={queue}", "--queue-replicas=3"], leader)


def main() -> int:
    parser = case_parser("checks.kills", __doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    places = {"local": on_one_machine, "queued": on_a_queue, "cluster": on_a_cluster}
    held = []
    for name in select([f"{place}.{job}" for place in places for job in ("unverified", "plain", "loops")], arguments):
        place, job = name.split(".")
        with Workspace() as work:
            trial = Trial(work, job, random.Random(arguments.seed))
            places[place](trial, arguments.kills)
            held.append(trial.report(name))
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
