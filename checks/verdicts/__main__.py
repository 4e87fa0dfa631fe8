"""Plays batches against a site that misbehaves at random, and holds each row's status against what the site stored."""

import argparse
import csv
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from ..harness.workspace import Ran, Workspace, read_results
from .scenario import PAIRS, REJECTED, WELL_TREATED, Row, Scenario, Treatment, scenario_of
from .site import OrderSite

GIVE_UP = 300
Result = dict[str, str]


@dataclass
class Outcome:
    scenario: Scenario
    statuses: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def faults_of_row(row: Row, result: Result, site: OrderSite) -> Iterator[str]:
    status, arrivals = result["status"], site.arrivals[row.ref]
    stored = [order for order in site.orders if order.ref == row.ref]
    if arrivals > 1:
        yield f"arrived {arrivals} times"
    if status == "ok" and not stored:
        yield "is ok, and was not stored"
    if status == "ok" and stored:
        order = stored[0]
        if order.customer != row.customer or (site.scenario.reads_number and order.number != result["number"]):
            yield f"is ok as {result}, and was stored as {order}"
    if status in ("failed", "refused", "pending") and stored:
        yield f"is {status}, and was stored"
    if row.treatment in WELL_TREATED and status not in ("ok", "pending"):
        yield f"is {status}, and was treated well"
    if row.treatment in REJECTED and status in ("needs-review", "refused"):
        yield f"is {status}, and was plainly rejected"
    if status != "pending" and not arrivals:
        yield f"is {status}, and never arrived"


def faults_of_batch(ran: Ran, site: OrderSite) -> Iterator[str]:
    rows, results, statuses = site.scenario.rows, ran.rows, ran.statuses
    if " panicked at " in ran.stderr or [result["ref"] for result in results] != [row.ref for row in rows]:
        yield f"wend panicked, or its results lack a row:\n{ran.stderr}"
        return
    if ran.status != int(set(statuses) != {"ok"}):
        yield f"wend exited with {ran.status}, and the rows are {statuses}:\n{ran.stderr}"
    if "pending" in statuses and "needs-review" not in statuses:
        yield f"the batch stopped early with no row to review: {statuses}"
    if strangers := site.arrivals.keys() - {row.ref for row in rows}:
        yield f"rows arrived that are not in the file: {strangers}"
    for row, result in zip(rows, results, strict=True):
        for fault in faults_of_row(row, result, site):
            yield f"{row.ref} ({row.treatment}) {fault}. Its error: {result['error'] or 'none'}"


def run_batch(site: OrderSite, work: Workspace, timeout: float) -> Ran:
    flags = ["--out=out", f"--jobs={site.scenario.jobs}", "--allow-host=127.0.0.1,localhost"]
    flags += [f"--timeout={timeout}", f"--navigation-timeout-ms={round(timeout * 3000)}"]
    ran = work.wend("batch", "order.flow", "rows.csv", *flags, timeout=GIVE_UP)
    ran.rows = read_results(work.folder / "out")
    return ran


def play(scenario: Scenario, timeout: float, keep: Path | None) -> Outcome:
    outcome = Outcome(scenario)
    with Workspace() as work, OrderSite(scenario, timeout) as site:
        work.write("order.flow", scenario.flow(site.origin))
        with (work.folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("ref", "customer"), *((row.ref, row.customer) for row in scenario.rows)])

        # A batch may stop after a first row that nothing confirmed, so each row may take a command of its own.
        # The last command always finds every row finished, and must send nothing.
        for number in range(1, len(scenario.rows) + 2):
            was_finished = bool(outcome.statuses) and "pending" not in outcome.statuses
            try:
                ran = run_batch(site, work, timeout)
            except subprocess.TimeoutExpired:
                outcome.faults = [f"command {number} did not end within {GIVE_UP} s"]
                break
            outcome.statuses = ran.statuses
            outcome.faults = [f"after command {number}, {fault}" for fault in faults_of_batch(ran, site)]
            if outcome.faults or was_finished:
                break
        else:
            outcome.faults = [f"resuming does not finish the batch: {outcome.statuses}"]
        if outcome.faults and keep:
            shutil.copytree(
                work.folder, keep / str(scenario.seed), ignore=shutil.ignore_patterns("tmp"), dirs_exist_ok=True
            )
    return outcome


def print_table(counts: Counter[tuple[Treatment, str]]) -> None:
    statuses = sorted({status for _, status in counts})
    print(f"{'':20}" + "".join(f"{status:>14}" for status in statuses))
    for treatment in Treatment:
        print(f"{treatment:20}" + "".join(f"{counts[treatment, status] or '.':>14}" for status in statuses))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m checks.verdicts", description=__doc__)
    parser.add_argument("--runs", type=int, default=len(PAIRS), help="by default, each fault once by each transport")
    parser.add_argument("--seed", type=int, default=0, help="the first run's; each later run takes the next number")
    parser.add_argument("--jobs", type=int, default=3 * (os.cpu_count() or 1), help="how many runs overlap")
    parser.add_argument("--timeout", type=float, default=3, help="wend's, in seconds; raise it on a busy machine")
    parser.add_argument("--keep", type=Path, help="a folder for the results and trajectories of each run that fails")
    arguments = parser.parse_args()

    scenarios = map(scenario_of, range(arguments.seed, arguments.seed + arguments.runs))
    counts: Counter[tuple[Treatment, str]] = Counter()
    failed_seeds = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for outcome in pool.map(lambda scenario: play(scenario, arguments.timeout, arguments.keep), scenarios):
            counts.update(zip((row.treatment for row in outcome.scenario.rows), outcome.statuses, strict=False))
            if outcome.faults:
                failed_seeds.append(outcome.scenario.seed)
                print(outcome.scenario, *outcome.faults, sep="\n  ", file=sys.stderr, flush=True)

    print_table(counts)
    print(f"{arguments.runs - len(failed_seeds)} of {arguments.runs} runs were right, with {counts.total()} rows")
    if failed_seeds:
        print(f"These seeds failed: {' '.join(map(str, failed_seeds))}")
        print(f"To play one again: {parser.prog} --runs 1 --seed {failed_seeds[0]} --keep target/verdicts")
    return int(bool(failed_seeds))


if __name__ == "__main__":
    sys.exit(main())
