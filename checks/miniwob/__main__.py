"""Plays MiniWoB++ with the scripted players, through `wend mcp`. The task's own reward is the verdict."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..harness.cases import case_parser, select
from ..harness.programs import ROOT
from ..harness.site import serve
from ..harness.workspace import wend_tools
from . import apps, choosing, forms, pointer, widgets  # noqa: F401
from .game import PLAYERS, Game

REFEREE = (ROOT / "crates/wend-eval/src/miniwob/referee.js").read_text().replace("\nexport ", "\n")


def play(tool: Callable[..., str], origin: str, task: str, seed: int) -> str | None:
    """Returns the transcript, if the episode is lost."""

    def referee(call: str) -> object:
        script = f"(() => {{ {REFEREE}\nreturn referee({json.dumps({'call': call, 'seed': seed})}); }})()"
        return json.JSONDecoder().raw_decode(tool("evaluate", script=script))[0]

    tool("navigate", url=f"{origin}/miniwob/{task}.html")
    game = Game(tool, str(referee("start")))
    try:
        PLAYERS[task][1](game)
    except (RuntimeError, LookupError, ValueError, StopIteration) as error:
        # An error of wend's loses the episode, even one that has had its reward.
        return "\n".join([game.instruction, *game.transcript, repr(error)])
    reward = referee("peek")
    return None if reward == 1 else "\n".join([game.instruction, *game.transcript, f"reward: {reward}"])


def main() -> None:
    parser = case_parser("checks.miniwob", __doc__)
    parser.add_argument("--dir", type=Path, required=True, help="the html folder of MiniWoB++")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0, help="the first of them")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play only every Nth task")
    arguments = parser.parse_args()
    tasks = select(sorted(PLAYERS), arguments)[:: arguments.every]
    # The pages are UTF-8, and do not say so.
    pages = {f"/miniwob/{task}.html": (arguments.dir / f"miniwob/{task}.html").read_text("utf-8") for task in tasks}
    origin = serve(pages.get, arguments.dir)
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    played, won = Counter[str](), Counter[str]()
    with wend_tools() as tool:
        for task in tasks:
            lost = {seed: story for seed in seeds if (story := play(tool, origin, task, seed))}
            played[PLAYERS[task][0]] += 1
            won[PLAYERS[task][0]] += not lost
            for seed in list(lost)[:1]:
                print(f"\n== {task} is lost on the seeds {list(lost)}. With {seed}:\n{lost[seed]}", flush=True)
    for family in sorted(played):
        print(f"{family:16}{won[family]:3} of {played[family]}")
    print(f"Scripted players pass {won.total()} of {played.total()} tasks, on {len(seeds)} seeds each.")
    raise SystemExit(won != played)


if __name__ == "__main__":
    main()
