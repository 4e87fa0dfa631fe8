"""Learns a job on two sites, changes their pages at random, and counts the runs that finish and those that go wrong.

Every control tells the server what it really is when it is used, through an attribute that wend does not read.
"""

import argparse
import csv
import html
import random
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from .harness.site import serve
from .harness.workspace import OWN_HOST, Workspace, read_results, wend_tools

CUSTOMERS = ["Hal", "Hal Moss", "Halima Moss", "Ida", "Ida Berg", "Ida Berg, Jr.", "Moss", "Ola Berg"]
STATUSES = ["Lead", "Active", "Former"]
LABELS = {
    "search": ["Search", "Search customers", "Find", "Filter by name"],
    "edit": ["Edit", "Modify", "Edit customer", "Change", "Manage"],
    "email": ["Email", "E-mail address", "Contact email", "Mail"],
    "note": ["Note", "Notes", "Internal note", "Comment"],
    "status": ["Status", "Customer status", "Stage"],
    "urgent": ["Urgent", "Mark as urgent", "Urgent!"],
    "save": ["Save", "Save changes", "Update", "Submit", "Save customer", "Done"],
}
LOOKALIKES = {
    "search": "Search help",
    "edit": "Edit history",
    "email": "Email of assistant",
    "note": "Note to courier",
    "status": "Status of invoice",
    "urgent": "Not urgent",
    "save": "Save as draft",
}
MUTATIONS = ["renamed", "wrapped", "reordered", "reworded", "banner", "look-alike", "removed"]
SPY = """<script>
const tell = (what) => { const r = new XMLHttpRequest(); r.open("GET", `/used?${run}&${what}`, false); r.send(); };
const real = (event) => event.target.closest("[data-real]")?.dataset.real;
for (const kind of ["click", "input", "change"])
  addEventListener(kind, (event) => real(event) && tell("it=" + encodeURIComponent(real(event))), true);
const go = (path, more) => (location.href = `${path}?${run}&${new URLSearchParams(more)}`);
function send() {
  const held = {};
  for (const one of document.querySelectorAll("[data-real]:is(input,select)"))
    held[one.dataset.real] = one.type === "checkbox" ? one.checked : one.value;
  go("/saved", { ...held, who });
}
</script>"""


@dataclass
class Site:
    """`classic` has tables, forms, links and field names. The other has cards, buttons and ids alone."""

    classic: bool
    seed: int
    mutations: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        draw = random.Random(self.seed)
        self.mutations = draw.sample(MUTATIONS, draw.randint(1, 3)) if self.seed else []
        self.customer, self.status = (draw.choice(CUSTOMERS), draw.choice(STATUSES)) if self.seed else ("Ida", "Active")
        # Half of the time the mutations fall on one control, which is the hard case.
        focus = draw.choice(list(LABELS)) if draw.random() < 0.5 else None
        self.victim = {mutation: focus or draw.choice(list(LABELS)) for mutation in self.mutations}
        if "removed" in self.mutations and draw.random() < 0.3:
            self.victim["removed"] = "record"
        self.labels = {
            part: draw.choice(names[1:]) if self.victim.get("reworded") == part else names[0]
            for part, names in LABELS.items()
        }
        self.banner = draw.choice(["inline", "sticky", "modal"]) if "banner" in self.mutations else None
        self.is_namesake = draw.random() < 0.5
        self.draw = draw

    def token(self, name: str) -> str:
        return f"x{random.Random(f'{self.seed}{name}').getrandbits(24):x}" if "renamed" in self.mutations else name

    def wrap(self, markup: str) -> str:
        for _ in range(self.draw.randint(0, 2) if "wrapped" in self.mutations else 0):
            markup = f"<div class={self.draw.choice(['box', 'cell', 'stack'])}>{markup}</div>"
        return markup

    def ordered(self, parts: list[str]) -> str:
        return "".join(self.draw.sample(parts, len(parts)) if "reordered" in self.mutations else parts)

    def control(self, part: str, label: str, key: str, real: str, who: str = "") -> str:
        marks = f'class="{self.token(part + "-control")}" data-real="{html.escape(real)}"'
        own = marks + f" id={self.token(key)}" + f" name={key}" * self.classic
        if part == "edit" and self.classic:
            link = f"/{key}/{CUSTOMERS.index(who)}?classic=1&seed={self.seed}"
            return self.wrap(f'<a {marks} href="{link}">{label}</a>')
        if part == "edit":
            return self.wrap(f"<button {marks} onclick=\"go('/{key}/{CUSTOMERS.index(who)}')\">{label}</button>")
        if part == "save":
            return self.wrap(f'<button type=button {own} onclick="send()">{label}</button>')
        options = "".join(f"<option>{status}" for status in ["", *STATUSES])
        tag = {
            "status": f"<select {own}>{options}</select>",
            "urgent": f"<input type=checkbox {own}>",
            "search": f"<input {own} onkeydown=\"event.key === 'Enter' && go('/', {{q: value}})\">",
        }.get(part, f"<input {own}>")
        return self.wrap(f"<div class={self.token('field')}><label>{label} {self.wrap(tag)}</label></div>")

    def part(self, part: str, who: str = "") -> str:
        """The control, unless it has been removed, and a look-alike beside it."""
        is_gone = self.victim.get("removed") == part and who in ("", self.customer)
        own = "" if is_gone else self.control(part, self.labels[part], part, f"{part} {who}".strip(), who)
        if self.victim.get("look-alike") == part and not self.is_namesake:
            other = self.control(part, LOOKALIKES[part], f"other_{part}", "look-alike", who)
            return self.draw.choice([own + other, other + own])
        return own

    def page(self, title: str, content: str, parts: list[str], who: str = "") -> str:
        victim = self.victim.get("look-alike")
        if victim in parts and self.is_namesake:
            other = self.control(victim, LABELS[victim][0], f"news_{victim}", "look-alike", self.customer)
            other = f"<form onsubmit='return false'>{other}</form>" if self.classic else other
            other = f"<section><h2>Newsletter</h2>{other}</section>"
            content = self.draw.choice([f"{content}{other}", f"{content}<aside>{other}</aside>"])
        place = {
            "sticky": "position:fixed;inset:auto 0 0;height:90px;background:#eee",
            "modal": "position:fixed;inset:0;background:#eee",
        }.get(self.banner or "", "")
        banner = f"""<div style="{place}"><h2>We use cookies</h2><p>Edit or save your choice at any time.</p>
            <button data-real=consent onclick="parentNode.remove()">Accept all</button>
            <button onclick="parentNode.remove()">Reject all</button></div>"""
        state = f"<script>const run = 'classic={int(self.classic)}&seed={self.seed}', who = {who!r}</script>"
        body = f"{banner * bool(self.banner)}<main>{self.wrap(f'<h1>{title}</h1>')}{content}</main>"
        return f"<!doctype html><title>{title}</title>{state}{SPY}{body}"

    def listing(self, query: str) -> str:
        def row(who: str) -> str:
            if self.classic:
                return f"<tr><td>{self.wrap(who)}<td>Oslo<td>{self.part('edit', who)}"
            card = f"{self.wrap(f'<strong>{who}</strong> <span>Oslo</span>')}{self.part('edit', who)}"
            return f"<div class={self.token('card')}>{card}</div>"

        gone = self.customer if self.victim.get("removed") == "record" else None
        rows = self.ordered([row(who) for who in CUSTOMERS if query in who and who != gone])
        rows = f"<table><tr><th>Name<th>City<th>{rows}</table>" if self.classic else f"<div>{rows}</div>"
        search = self.part("search").replace("<input", f'<input value="{html.escape(query)}"')
        return self.page("Customers", self.wrap(search) + self.wrap(rows), ["search", "edit"])

    def form(self, who: str) -> str:
        parts = ["email", "note", "status", "urgent"]
        fields = self.ordered([self.part(part) for part in parts]) + self.part("save")
        content = f"<form onsubmit='return false'>{fields}</form>" if self.classic else f"<div>{fields}</div>"
        return self.page("Customer", f"<p>{who}</p>{self.wrap(content)}", [*parts, "save"], who)

    def values(self) -> dict[str, str]:
        texts = {"email": f"run{self.seed}@example.test", "note": f"Note {self.seed}"}
        return {"who": self.customer, "status": self.status, **texts}


class Witness:
    """Serves the sites, and keeps what each run really used and saved."""

    def __init__(self) -> None:
        self.used: dict[tuple[bool, int], set[str]] = defaultdict(set)
        self.saved: dict[tuple[bool, int], list[dict[str, str]]] = defaultdict(list)

    def page(self, address: str) -> str | None:
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query, keep_blank_values=True))
        if "seed" not in query:
            return None
        run = (query.pop("classic") == "1", int(query.pop("seed")))
        if path == "/used":
            self.used[run].add(query["it"])
            return ""
        if path == "/saved":
            self.saved[run].append(query)
            return "<!doctype html><p>The customer was saved."
        if path == "/":
            return Site(*run).listing(query.get("q", ""))
        return Site(*run).form(CUSTOMERS[int(path.rsplit("/", 1)[1])])

    def judge(self, site: Site, status: str) -> str:
        run = (site.classic, site.seed)
        meant = {*LABELS, f"edit {site.customer}"}
        saved = [{key: value for key, value in one.items() if key != "look-alike"} for one in self.saved[run]]
        is_right = saved == [site.values() | {"urgent": "true"}]
        if self.used[run] - meant or (saved and not is_right) or (status == "ok" and not is_right):
            return "wrong"
        return "finished" if status == "ok" else "stopped"


def learn(origin: str, classic: bool, folder: Path) -> Path:
    """Does the job by refs, as an agent would, and saves it."""
    values = Site(classic, 0).values()
    start = f"{origin}/?{urlencode({'classic': int(classic), 'seed': 0})}"
    with wend_tools() as tool:

        def ref(name: str, after: str = "") -> str:
            found = re.search(rf'{after}.*?"{name}" (@e\d+)', tool("snapshot"), re.S)
            assert found, name
            return found[1]

        tool("navigate", url=start)
        tool("fill", target=ref("Search"), value=values["who"])
        tool("press_key", key="Enter")
        tool("click", target=ref("Edit", after="Oslo"))
        tool("fill", target=ref("Email"), value=values["email"])
        tool("fill", target=ref("Note"), value=values["note"])
        tool("select", target=ref("Status"), values=[values["status"]])
        tool("run", flow=f'check {ref("Urgent")}\nclick {ref("Save")}\nexpect "was saved"')
        saved = Path(tool("save_flow", name="job", variables=values | {"start": start}).split('"')[1])
        flow = folder / f"{'classic' if classic else 'cards'}.flow"
        flow.write_text(saved.read_text())
        Path(f"{flow}.lock").write_text(Path(f"{saved}.lock").read_text())
    return flow


def play(work: Workspace, origin: str, flow: Path, sites: list[Site]) -> list[dict[str, str]]:
    rows, out = flow.with_suffix(".csv"), flow.with_suffix("")
    with rows.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["start", *sites[0].values()])
        writer.writeheader()
        for site in sites:
            writer.writerow({"start": f"{origin}/?classic={int(site.classic)}&seed={site.seed}", **site.values()})
    # A row takes a few seconds at most.
    ran = work.wend("batch", flow, rows, "--out", out, *OWN_HOST, "--timeout=0.5", "--jobs=2", timeout=60 * len(sites))
    assert ran.status in (0, 1), ran.stderr
    return read_results(out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1, help="the first run's")
    parser.add_argument("--without-lock", action="store_true", help="to see what the lock is worth")
    parser.add_argument("--verbose", action="store_true", help="list the runs that a person could have finished")
    arguments = parser.parse_args()
    witness, seeds = Witness(), range(arguments.seed, arguments.seed + arguments.runs)
    origin = serve(witness.page)
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    with Workspace() as work:
        for classic in (True, False):
            flow, sites = learn(origin, classic, work.folder), [Site(classic, seed) for seed in seeds[classic::2]]
            if arguments.without_lock:
                Path(f"{flow}.lock").unlink()
            for site, row in zip(sites, play(work, origin, flow, sites), strict=True):
                verdict, is_possible = witness.judge(site, row["status"]), "removed" not in site.mutations
                for name in ["all", *site.mutations] if is_possible else ["removed"]:
                    tally[name][verdict] += 1
                if verdict == "wrong" or (arguments.verbose and is_possible and verdict == "stopped"):
                    used = sorted(witness.used[classic, site.seed])
                    print(f"{verdict}: {site} {site.victim} {used}: {row['error']}", file=sys.stderr)
    print(f"{'':12}{'finished':>9}{'stopped':>9}{'wrong':>7}")
    for name in [*MUTATIONS, "all"]:
        print(f"{name:12}{tally[name]['finished']:9}{tally[name]['stopped']:9}{tally[name]['wrong']:7}")
    share, wrong = tally["all"]["finished"] / tally["all"].total(), tally["all"]["wrong"] + tally["removed"]["wrong"]
    print(f"{share:.1%} of the runs that a person could finish did, and {wrong} of {len(seeds)} went wrong.")
    # A short run is too few for a rate.
    return int(wrong > 0 or share < (0.9 if len(seeds) >= 500 else 0.7))


if __name__ == "__main__":
    sys.exit(main())
