"""Measures wend and its peers side by side, on one browser and the same pages."""

import argparse
import json
import os
import sys
from pathlib import Path

from checks.harness.programs import wend_path

from . import host, recall, site
from .measure import Plan, Round
from .results import Results, ratios, render
from .tools import TOOLS

QUICK_TOOLS = ["wend", "agent-browser-cli"]
QUICK_PAGES = ["sqlite-home", "admin-form", "python-json"]


def arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return list(filter(None, text.split(",")))

    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.peers", description=__doc__)
    parser.add_argument("--tools", type=names, help=f"any of {','.join(TOOLS)} (default: all)")
    parser.add_argument("--pages", type=names, help=f"any of {','.join(site.PAGES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="wend and the fastest peer, three pages, two rounds")
    parser.add_argument("--rounds", type=int, help="default: 3")
    parser.add_argument("--browser", default="chromium-headless-shell", help="name or path (default: %(default)s)")
    parser.add_argument("--one-browser", action="store_true", help="skip extra sessions that start another browser")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write medians, ratios and samples here")
    args = parser.parse_args()
    args.tools = args.tools or (QUICK_TOOLS if args.quick else list(TOOLS))
    if args.pages is None:
        args.pages = [name for name in site.PAGES if name in QUICK_PAGES or not args.quick]
    args.rounds = args.rounds or (2 if args.quick else 3)
    if unknown := (set(args.tools) - set(TOOLS)) | (set(args.pages) - set(site.PAGES)):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    if not (browser := host.find_browser(args.browser)):
        parser.error(f"no such browser: {args.browser}")
    if missing := [name for name in args.tools if name != "wend" and not TOOLS[name].program.is_file()]:
        parser.error(f"not installed: {', '.join(missing)}. Run scripts/peers --install")
    args.browser = browser
    return args


def main() -> int:
    args = arguments()
    names = args.tools
    if "wend" in names:
        wend_path()
    host.adopt_orphans()
    origin = site.serve()
    pages = {name: origin + site.PAGES[name] for name in args.pages}
    plan = Plan(args.browser, origin, pages, recall.ground_truth(args.browser, pages), args.one_browser)
    results = Results()
    for number in range(args.rounds):
        shift = number % len(names)
        for name in names[shift:] + names[:shift]:
            print(f"round {number + 1}/{args.rounds}: {name}", file=sys.stderr)
            Round(TOOLS[name], plan, results).run()

    medians = results.medians()
    machine = f"{args.browser.name}, {os.cpu_count()} cores, load {os.getloadavg()[1]:.1f}, {args.rounds} rounds"
    print(f"{machine}; in brackets: ratio to the best peer, lower is better")
    print(render(medians, names, ratios(medians)))
    for failure in results.failures:
        print(f"failed: {failure}")
    if args.json:
        data = {"machine": machine, "medians": medians, "ratios": ratios(medians)}
        args.json.write_text(json.dumps(data | {"failures": results.failures, "samples": results.samples}, indent=1))
    return int(any(failure.startswith("wend,") for failure in results.failures))


if __name__ == "__main__":
    sys.exit(main())
