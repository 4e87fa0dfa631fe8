"""The folder of one run: its settings, its logs, and the processes that it has started."""

import json
import signal
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from checks.harness.processes import Process, family


@dataclass(frozen=True)
class Run:
    folder: Path
    tool: str
    version: str
    task_set: str
    task_count: int
    program: list[str]
    env: dict[str, str]
    """The whole environment of a turn."""

    def save(self) -> None:
        settings = {name: value for name, value in asdict(self).items() if name != "folder"}
        (self.folder / "run.json").write_text(json.dumps(settings, indent=1))

    @staticmethod
    def load(folder: str | Path) -> "Run":
        file = Path(folder).resolve() / "run.json"
        if not file.is_file():
            raise SystemExit(f"{folder} holds no run. Give the folder that `start` had as --out.")
        return Run(file.parent, **json.loads(file.read_text()))

    def log(self, name: str, **entry: object) -> None:
        # One unbuffered write keeps the entries of concurrent calls apart.
        with (self.folder / f"{name}.jsonl").open("ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def entries(self, name: str) -> list[dict[str, Any]]:
        file = self.folder / f"{name}.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def publish(self, name: str, text: str) -> None:
        """Writes a file that another process is waiting for, so that it appears whole."""
        draft = self.folder / f"{name}.draft"
        draft.write_text(text)
        draft.replace(self.folder / name)

    def adopt(self, role: str, processes: list[Process]) -> None:
        for process in processes:
            self.log("processes", role=role, pid=process.pid, started=process.started)

    def living(self, role: str) -> list[Process]:
        """The `keeper` holds the apps. A `tool` process is a daemon or a browser that a call left running."""
        known = (Process(one["pid"], one["started"]) for one in self.entries("processes") if one["role"] == role)
        return [process for process in known if process.is_alive()]

    def end(self, role: str, timeout: float) -> None:
        """Asks the processes to end. Then it kills what is left of them and of their descendants."""
        roots = self.living(role)
        everyone = {member for root in roots for member in family(root.pid)}
        for process in roots:
            process.signal(signal.SIGTERM)
        deadline = time.monotonic() + timeout
        while any(process.is_alive() for process in roots) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in everyone:
            process.signal(signal.SIGKILL)
