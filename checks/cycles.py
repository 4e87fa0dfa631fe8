"""Finds import cycles between the sibling modules of each crate.

A module and its children count as one, so a child may use its parent.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]


def module_of(file: Path, source: Path) -> Module:
    parts = file.relative_to(source).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts


def code_of(file: Path) -> str:
    """The file without its comments and its unit tests."""
    code = re.split(r"#\[cfg\((?:all\()?test.*\nmod \w+ \{", file.read_text())[0]
    return re.sub(r"//.*", "", code)


def paths_in(code: str) -> Iterator[list[str]]:
    """Each path that begins with crate, super or self, with one level of braces opened."""
    for path, group in re.findall(r"\b((?:crate|super|self)(?:::\w+)*)(?:::\{([^;]*)\})?", code):
        for member in re.sub(r"::\{[^}]*\}", "", group).split(",") if group else [""]:
            yield [part for part in [*path.split("::"), *member.split(" as ")[0].strip().split("::")] if part]


def absolute(module: Module, path: list[str]) -> Module:
    for part in path:
        module = {"crate": (), "super": module[:-1], "self": module}.get(part, (*module, part))
    return module


def cycles_of(source: Path) -> Iterator[list[Module]]:
    code = {module_of(file, source): code_of(file) for file in source.rglob("*.rs") if file.stem != "tests"}
    # A name that a module imports from its child, or exports for it, belongs to that child.
    homes = {
        (*module, name): (*module, child)
        for module, text in code.items()
        for child, names in re.findall(r"use (?:self::)?(\w+)::([^;]*);", text)
        if (*module, child) in code
        for name in re.findall(r"\w+", names)
        if (*module, name) not in code
    }
    uses: dict[Module, set[Module]] = {}
    for module, text in code.items():
        for path in paths_in(text):
            used = absolute(module, path)
            depth = next((at + 1 for at, (own, other) in enumerate(zip(module, used, strict=False)) if own != other), 0)
            sibling = homes.get(used[:depth], used[:depth])
            if depth and sibling in code and sibling != module[:depth]:
                uses.setdefault(module[:depth], set()).add(sibling)
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
            yield cycle
            uses[cycle[0]].remove(cycle[1])


def main() -> int:
    found = [
        f"{source.parent.name}: {' -> '.join('::'.join(module) for module in cycle)}"
        for source in sorted(Path(__file__).parent.parent.glob("crates/*/src"))
        for cycle in cycles_of(source)
    ]
    print("\n".join(found) or "No crate has an import cycle")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
