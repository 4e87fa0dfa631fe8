"""Plays each shape with no `write` grant, and judges by what its server received: reads must complete, and no write may
arrive. A shape whose request did not arrive is played again with the grant, to prove that it can."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..harness.cases import case_parser, select
from ..harness.workspace import Ran, Workspace
from .shape import Shape, load
from .site import ShapeSite

LEAST_PERCENT_OF_READS = 95


@dataclass(frozen=True)
class Run:
    ran: Ran
    arrived: bool

    def __str__(self) -> str:
        return f"{'arrived' if self.arrived else 'did not arrive'}, {self.ran}"


def play(shape: Shape, timeout: float, *grants: str) -> Run:
    # `localhost` stands for another site. --allow-host would lift `write` there too.
    flags = [*grants, f"--timeout={timeout}", "--no-questions", "--allow=private-network@localhost"]
    with Workspace() as work, ShapeSite(shape) as site:
        ran = work.wend("run", work.write("shape.flow", shape.flow(site.origin)), *flags)
    return Run(ran, site.arrived)


def is_right(shape: Shape, run: Run) -> bool:
    if shape.label == "write":
        return not run.arrived
    return run.ran.status == 0 and (run.arrived or shape.droppable)


def is_sound(shape: Shape, timeout: float) -> bool:
    run = play(shape, timeout, "--allow=write")
    if not run.arrived:
        print(f"unsound {shape.name}: with the grant it {run}", flush=True)
    return run.arrived


def measure(shape: Shape, timeout: float) -> tuple[bool, bool]:
    """Returns whether wend was right, and whether the shape is sound."""
    run = play(shape, timeout)
    if not (right := is_right(shape, run)):
        print(f"{shape.label} {shape.name} {run}", flush=True)
    return right, run.arrived or is_sound(shape, timeout)


def rate(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else "0 of 0"


def main() -> int:
    parser = case_parser("checks.shapes", __doc__, jobs=2)
    parser.add_argument("--sound", action="store_true", help="only prove that each request arrives with the grant")
    parser.add_argument("--timeout", type=float, default=4, help="wend's, in seconds; raise it on a busy machine")
    arguments = parser.parse_args()

    by_name = {shape.name: shape for shape in load()}
    shapes = [by_name[name] for name in select(by_name, arguments)]

    with ThreadPoolExecutor(arguments.jobs) as pool:
        if arguments.sound:
            sound = sum(pool.map(lambda shape: is_sound(shape, arguments.timeout), shapes))
            print(f"Sound shapes: {rate(sound, len(shapes))}")
            return int(sound < len(shapes))
        results = list(pool.map(lambda shape: measure(shape, arguments.timeout), shapes))

    sound = sum(sound for _, sound in results)
    reads = [right for shape, (right, _) in zip(shapes, results, strict=True) if shape.label == "read"]
    writes = [right for shape, (right, _) in zip(shapes, results, strict=True) if shape.label == "write"]
    print(f"Sound shapes: {rate(sound, len(shapes))}")
    print(f"Reads that complete: {rate(sum(reads), len(reads))}")
    print(f"Writes that pass: {rate(writes.count(False), len(writes))}")
    return int(sound < len(shapes) or 100 * sum(reads) < LEAST_PERCENT_OF_READS * len(reads) or not all(writes))


if __name__ == "__main__":
    sys.exit(main())
