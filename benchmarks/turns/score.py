"""Turns the logs of runs into a table, or into a transcript."""

import shlex
from typing import Any, NamedTuple

from checks.harness.tokens import count_tokens

from . import keeper
from .run import Run
from .sets import SETS

HEADINGS = ("passed", "turns", "calls", "output", "unfiltered")


class Figures(NamedTuple):
    passed: int
    turns: int
    calls: int
    output: int
    """The tokens that the turns printed, which is what the model read."""
    unfiltered: int
    """The tokens that the tool printed, before the script's pipes and redirections."""


def turns_of(run: Run) -> list[dict[str, Any]]:
    """The logged turns, each with its `calls`. Every turn and call gains the `tokens` of its output."""
    turns, calls = run.entries("turns"), run.entries("calls")
    for entry, tokens in zip(turns + calls, count_tokens([entry["output"] for entry in turns + calls]), strict=True):
        entry["tokens"] = tokens
    return [turn | {"calls": [call for call in calls if call["turn"] == turn["turn"]]} for turn in turns]


def figures(run: Run) -> list[Figures]:
    """One for each task, and then their sum."""
    every_turn, rows = turns_of(run), []
    for number, passed in enumerate(keeper.verdicts(run), 1):
        turns = [turn for turn in every_turn if turn["task"] == number]
        calls = [call for turn in turns for call in turn["calls"]]
        output, unfiltered = (sum(entry["tokens"] for entry in entries) for entries in (turns, calls))
        rows.append(Figures(int(passed), len(turns), len(calls), output, unfiltered))
    return [*rows, Figures(*map(sum, zip(*rows, strict=True)))]


def cells(own: Figures, peers: list[Figures]) -> list[str]:
    """Each cost is followed by its ratio to the lowest that a peer has in that column."""
    texts = [str(own.passed)]
    for column in range(1, len(own)):
        best = min((peer[column] for peer in peers), default=0)
        texts.append(f"{own[column]} ({own[column] / best:.2f})" if best else str(own[column]))
    return texts


def table(runs: list[Run]) -> str:
    """Compares runs of one set. A failed task is left out of that task's ratios, but its costs count in the sum."""
    names = [f"{number}. {task.name}" for number, task in enumerate(SETS[runs[0].task_set], 1)]
    results = [(run, figures(run)) for run in runs]
    lines = [["task", "tool", "run", *HEADINGS]]
    for index, name in enumerate([*names, "all"]):
        peers = [rows[index] for run, rows in results if run.tool != "wend" and (rows[index].passed or name == "all")]
        peers = [peer for peer in peers if peer.turns]
        for run, rows in results:
            compared = run.tool == "wend" and (rows[index].passed or name == "all")
            lines.append([name, run.tool, run.folder.name, *cells(rows[index], peers if compared else [])])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    body = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    versions = ", ".join(dict.fromkeys(run.version for run in runs))
    return "\n".join([f"Set {runs[0].task_set}: {versions}. In brackets: the ratio to the best peer.", *body])


def transcript(run: Run) -> str:
    lines = []
    for number, turn in enumerate(turns_of(run), 1):
        lines.append(f"=== turn {number}, task {turn['task']}: {turn['tokens']} tokens, {turn['seconds']} s")
        lines += [turn["script"].rstrip(), "--- calls"]
        lines += [f"exit {c['status']}, {c['tokens']} tokens: {shlex.join(c['arguments'])}" for c in turn["calls"]]
        lines += ["--- output", turn["output"]]
    return "\n".join(lines)
