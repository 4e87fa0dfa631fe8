"""What the apps have in common."""

import contextlib
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from ..harness.programs import ROOT
from ..harness.site import free_port
from ..harness.workspace import Workspace, read_results

TOOLS = ROOT / "target/real-apps"
FLOWS = ROOT / "checks/flows"
PASSWORD = "local-test-pw"


def python_with(requirement: str) -> Path:
    """Installs a package into the apps' virtual environment, and returns that environment's interpreter."""
    python = TOOLS / "python/bin/python"
    if not python.with_name("pip").exists():
        subprocess.run([sys.executable, "-m", "venv", TOOLS / "python"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", requirement], check=True)
    return python


class App:
    """A subclass installs, seeds and starts its app when it is made. The app ends with the workspace."""

    def __init__(self, work: Workspace) -> None:
        self.work, self.folder, self.port = work, work.folder, free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.grant = f"--allow-host=127.0.0.1:{self.port}"

    def listen(self, command: list[str | Path], **options: Any) -> None:
        """Starts the app's server, and waits until it takes connections."""
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
        self.work.enter_context(server)
        self.work.callback(server.kill)
        give_up = time.monotonic() + 60
        while server.poll() is None and time.monotonic() < give_up:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        raise RuntimeError(f"the app has not started: {command}")

    def play(self, flow: str, *flags: str, **values: object) -> str:
        variables = {"site": self.origin, "password": PASSWORD, **values}
        settings = [f"--set={name}={value}" for name, value in variables.items()]
        return self.work.wend("run", FLOWS / f"{flow}.flow", self.grant, *flags, *settings, timeout=300).output()

    def batch(self, flow: Path, *flags: str) -> list[dict[str, str]]:
        """Runs the flow over the folder's orders.csv, and returns the results."""
        self.work.wend("batch", flow, "orders.csv", "--out=orders", self.grant, *flags, timeout=900)
        return read_results(self.folder / "orders")
