"""Calls a run's keeper. As a program, this is the player's `turn`."""

import sys
import urllib.request
from pathlib import Path


def call(address: Path, route: str, body: str = "", timeout: float = 300) -> str:
    """`address` is the file that holds the keeper's origin while it runs."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(address.read_text() + route, body.encode(), timeout) as response:
        return str(response.read().decode())


if __name__ == "__main__":
    if not Path(sys.argv[1]).exists():
        raise SystemExit("This run has ended.")
    print(call(Path(sys.argv[1]), "/turn", "" if sys.stdin.isatty() else sys.stdin.read()), end="")
