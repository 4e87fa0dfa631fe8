"""Plays the jobs of examples/, and judges each by its site's data."""

import importlib
import pkgutil
import sys

from ..harness.cases import case_parser, cases_in, run_cases
from . import __path__ as folder

if __name__ == "__main__":
    arguments = case_parser("checks.jobs", __doc__, jobs=1).parse_args()
    names = [module.name for module in pkgutil.iter_modules(folder) if not module.name.startswith("_")]
    groups = [importlib.import_module(f".{name}", __package__) for name in names]
    sys.exit(run_cases(cases_in(*groups), arguments))
