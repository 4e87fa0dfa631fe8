"""Plays the widget cases, on the pages that scripts/widgets has bundled."""

import sys

from ..harness.cases import case_parser, cases_in, run_cases
from . import choices, controls, grids
from .libraries import blueprint, element_plus, fluent, mantine, naive, primereact, vaadin, vuetify

if __name__ == "__main__":
    arguments = case_parser("checks.widgets", __doc__, jobs=2).parse_args()
    libraries = (element_plus, mantine, primereact, vuetify, fluent, blueprint, vaadin, naive)
    sys.exit(run_cases(cases_in(choices, controls, grids, *libraries), arguments))
