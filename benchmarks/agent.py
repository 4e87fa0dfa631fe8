"""Measures what a long run of the agent costs in time, tokens and memory, against an instant model."""

import statistics

from checks.harness.site import serve
from checks.harness.tokens import count_tokens
from checks.prompt_size import run

STEPS = 200
PAGE = "<!doctype html><button onclick='out.value++'>Count</button><output id=out>0</output>" + "".join(
    f"<p><a href=/{number}>Crate {number}</a> is in bay {number % 7} <button>Open</button>" for number in range(100)
)


def long_run(name: str, arguments: list[str]) -> None:
    turns, trajectory = run(arguments, STEPS)
    clicks = [line["duration_ms"] for line in trajectory if line.get("step", "").startswith("click")]
    added = sorted(turn.waited_ms - click for turn, click in zip(turns[1:], clicks, strict=True))
    starts = [turn.system + turn.schema + turn.prompt.split("</agent_history>")[0] for turn in turns]
    kept = sum(later.startswith(earlier) for earlier, later in zip(starts, starts[1:], strict=False))
    sizes = count_tokens([turn.prompt for turn in turns])
    half = STEPS // 2
    print(f"\n{name}, {STEPS} clicks, no screenshots")
    print(
        f"  a click takes {statistics.median(clicks):.0f} ms, and wend adds {statistics.median(added):.1f} ms", end=""
    )
    print(f" (nine in ten: under {added[len(added) * 9 // 10]:.1f} ms)")
    print(f"  the prompt begins as the one before did at {kept} of {STEPS - 1} steps")
    print(f"  its largest is {max(sizes[:half])} tokens in the first half, and {max(sizes[half:])} in the second")
    marks = ", ".join(f"{turns[step - 1].memory_kb / 1024:.1f} MB at {step}" for step in (10, half, STEPS))
    print(f"  wend's memory is {marks}")


def main() -> None:
    origin = serve(lambda path: PAGE if path == "/" else None)
    long_run("wend run", ["run", f"Count at {origin}"])
    long_run("wend agent", ["agent", origin, "Count", "--no-vision"])


if __name__ == "__main__":
    main()
