"""Plays the fault cases. Each public function of a group's module is one case."""

import sys

from ..harness.cases import case_parser, cases_in, run_cases
from . import (
    aiming,
    cells,
    debugging,
    defaults,
    goals,
    learning,
    own_machine,
    reads,
    seeing,
    setting,
    steps,
    turns,
    writes,
)

if __name__ == "__main__":
    arguments = case_parser("checks.faults", __doc__, jobs=2).parse_args()
    sys.exit(
        run_cases(
            cases_in(
                writes,
                reads,
                defaults,
                debugging,
                seeing,
                setting,
                cells,
                learning,
                own_machine,
                turns,
                aiming,
                goals,
                steps,
            ),
            arguments,
        )
    )
