"""Holds the results of a run of the peer benchmark against wend's targets."""

import argparse
import json
import re
import sys
from pathlib import Path

SMALL = "todomvc|sqlite-home|admin-dashboard"
MEDIUM = "swagger|admin-form"
LARGE = "python-.*|table-.*"

# The highest ratio to the best peer in the run. The bare browser's own ratio is in the comment.
RATIOS = {
    "cold start ms": 0.68,  # 0.63
    "step ms: instant": 0.45,  # 0.39
    "step ms: 300 ms fetch": 0.95,  # 0.89
    "step tokens: .*": 0.9,
    "form ms": 0.5,  # 0.41
    "form tokens": 0.6,
    f"observe ms: ({SMALL}|{MEDIUM})": 0.4,  # 0.06 to 0.10
    f"observe ms: ({LARGE})": 0.1,  # 0.02 or less
    f"observe tokens: ({SMALL})": 1.2,  # up to 0.99, with twice the visible words of the peer that sets this ratio
    f"observe tokens: ({MEDIUM}|{LARGE})": 0.4,  # 0.05 to 0.29
    "navigate \\+ observe ms: (todomvc|sqlite-home|admin-dashboard|admin-form)": 1.0,  # 0.4 to 0.8
    f"navigate \\+ observe ms: ({LARGE})": 0.5,  # 0.23 to 0.31
    f"whole page ms: ({LARGE})": 0.3,  # 0.05 to 0.06
    "whole page tokens: .*": 0.65,  # 0.37 to 0.46
    "tool \\+ browser PSS MB": 1.1,  # 0.96
    "extra session ms": 0.6,  # 0.40
}
AT_MOST = {
    "step calls: .*": 1,
    "form calls": 3,
    "tools/list tokens": 2200,
    "tool PSS MB": 20,
    "extra session PSS MB": 20,
}
AT_LEAST = {"step first look correct %: .*": 100, "control recall %: .*": 100, "word recall %: .*": 95}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.peers.targets", description=__doc__)
    parser.add_argument("results", type=Path, help="the file that --json has written")
    data = json.loads(parser.parse_args().results.read_text())
    held, missed = 0, [failure for failure in data["failures"] if failure.startswith("wend,")]
    for table, limits, sign in (("ratios", RATIOS, 1), ("medians", AT_MOST, 1), ("medians", AT_LEAST, -1)):
        for metric, row in data[table].items():
            limit = next((limit for pattern, limit in limits.items() if re.fullmatch(pattern, metric)), None)
            if limit is None:
                continue
            if "wend" not in row:
                missed.append(f"{metric}: not measured")
            elif sign * row["wend"] > sign * limit:
                missed.append(f"{metric}: {row['wend']:.4g}, target {limit}")
            else:
                held += 1
    print(*missed, f"{held} targets met, {len(missed)} missed", sep="\n")
    return int(bool(missed) or not held)


if __name__ == "__main__":
    sys.exit(main())
