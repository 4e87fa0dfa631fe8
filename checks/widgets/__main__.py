"""Plays the widget cases, on the pages that scripts/widgets has bundled."""

import importlib
import pkgutil
import sys

from ..harness.cases import case_parser, cases_in, run_cases
from . import choices, controls, grids, libraries, readings

if __name__ == "__main__":
    arguments = case_parser("checks.widgets", __doc__, jobs=2).parse_args()
    found = pkgutil.iter_modules(libraries.__path__, f"{libraries.__name__}.")
    further = [importlib.import_module(module.name) for module in found]
    sys.exit(run_cases(cases_in(choices, controls, grids, readings, *further), arguments))
