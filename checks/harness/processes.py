"""Counts, weighs and signals the processes that a check has started. Linux only."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    started: str
    """With the id, this names one process for good."""

    def read(self, file: str) -> str:
        try:
            return Path(f"/proc/{self.pid}/{file}").read_text(errors="replace")
        except OSError:
            return ""

    def is_alive(self) -> bool:
        fields = status(self.pid)
        return bool(fields) and fields[0] != "Z" and fields[19] == self.started

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if self.is_alive():
                os.kill(self.pid, number)

    def megabytes(self, file: str, field: str) -> float:
        return sum(int(line.split()[1]) for line in self.read(file).splitlines() if line.startswith(field)) / 1024

    def pss(self) -> float:
        """The proportional set size, in megabytes."""
        return self.megabytes("smaps_rollup", "Pss:")


def status(pid: int) -> list[str]:
    """The fields of /proc/PID/stat that follow the name."""
    return Process(pid, "").read("stat").rpartition(") ")[2].split()


def family(pid: int) -> list[Process]:
    """The process, and then all that descend from it."""
    everyone = {int(name): fields for name in os.listdir("/proc") if name.isdigit() and (fields := status(int(name)))}
    found = [pid] if pid in everyone else []
    for parent in found:
        found += [child for child, fields in everyone.items() if int(fields[1]) == parent]
    return [Process(member, everyone[member][19]) for member in found]
