"""The case format: a folder `cases/GROUP/NAME` that holds `case.toml`, `index.html` and any further pages."""

import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

FieldKind = Literal["text", "typed", "checkbox", "date", "range"]


@dataclass(frozen=True)
class Step:
    """One move of the agent. `do` names a `do_*` method of `agent.Agent`."""

    do: str

    # The target, as it reads in the tool's observation.
    name: str = ""
    role: str = ""
    after: str = ""  # take the first match at or below the line holding this text
    nth: int = 0
    remembered: bool = False  # use the ref noted by `remember`, without looking again

    # Arguments of single actions.
    value: str = ""  # field value, key, page path, prompt answer or expected text
    values: list[str] = field(default_factory=list)  # option labels
    kind: FieldKind = "text"  # lets an adapter pick the command its tool offers for such a field
    to: str = ""  # name of the drop target
    pane: str = ""  # name of the pane to scroll
    row: str = ""  # part of the name of anything inside that pane, if the pane has no ref
    accept: bool = True

    # What the tool must answer.
    expect: Literal["ok", "error", "any"] = "ok"
    says: str = ""  # text the reply must hold
    within: float = math.inf  # seconds the reply may take
    retry: bool = False  # an error is acceptable once: look again and repeat
    now: bool = False  # no second look: the first observation must do


@dataclass(frozen=True)
class Case:
    directory: Path
    about: str
    steps: list[Step]
    events: list[str]  # everything the pages must report, in any order, and nothing more
    headers: dict[str, str] = field(default_factory=dict)
    timeout: float = 45

    @property
    def name(self) -> str:
        return self.directory.name


def load_case(directory: Path) -> Case:
    data: dict[str, Any] = tomllib.loads((directory / "case.toml").read_text(encoding="utf-8"))
    steps = [Step(**step) for step in data.pop("steps")]
    return Case(directory=directory, steps=steps, **data)


def load_cases() -> dict[str, Case]:
    files = sorted(Path(__file__).with_name("cases").glob("*/*/case.toml"))
    return {f"{file.parent.parent.name}.{file.parent.name}": load_case(file.parent) for file in files}
