"""Samples, their medians, and the printed table."""

import statistics
from collections import defaultdict
from collections.abc import Callable

from checks.harness.tokens import count_tokens

Medians = dict[str, dict[str, float]]  # metric, then column


class Results:
    def __init__(self) -> None:
        self.samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.failures: list[str] = []
        self._texts: list[tuple[list[float], str]] = []

    def add(self, metric: str, column: str, value: float | str) -> None:
        """A text stands for its token count, taken later so as not to disturb any timing."""
        samples = self.samples[metric][column]
        if isinstance(value, str):
            self._texts.append((samples, value))
        else:
            samples.append(value)

    def medians(self) -> Medians:
        if texts := list({text for _, text in self._texts}):
            counts = dict(zip(texts, count_tokens(texts), strict=True))
            while self._texts:
                samples, text = self._texts.pop()
                samples.append(counts[text])
        return {
            metric: {column: average(metric)(values) for column, values in row.items()}
            for metric, row in self.samples.items()
        }


def average(metric: str) -> Callable[[list[float]], float]:
    """A median of right-or-wrong samples would hide occasional wrong answers."""
    return statistics.fmean if "correct %" in metric else statistics.median


def ratios(medians: Medians) -> Medians:
    """Each value over the best peer's. Percentages are left as they are."""
    table = {}
    for metric, row in medians.items():
        best = min((value for name, value in row.items() if name != "wend"), default=0)
        if best > 0 and "%" not in metric:
            table[metric] = {name: value / best for name, value in row.items()}
    return table


def render(medians: Medians, columns: list[str], relative: Medians) -> str:
    def cell(metric: str, column: str) -> str:
        if (value := medians[metric].get(column)) is None:
            return "-"
        number = f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
        return f"{number} ({relative[metric][column]:.2f}x)" if metric in relative else number

    # Per-page metrics, "name: page", are grouped by name, in the order first measured.
    groups = list(dict.fromkeys(metric.split(":")[0] for metric in medians))
    metrics = sorted(medians, key=lambda metric: groups.index(metric.split(":")[0]))
    rows = [["", *columns], *([metric, *(cell(metric, column) for column in columns)] for metric in metrics)]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
