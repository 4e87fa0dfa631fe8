"""Plays the widget cases, on the pages that scripts/widgets has bundled."""

import sys

from ..harness.cases import case_parser, cases_in, run_cases
from . import choices, controls, grids

if __name__ == "__main__":
    arguments = case_parser("checks.widgets", __doc__, jobs=2).parse_args()
    sys.exit(run_cases(cases_in(choices, controls, grids), arguments))
