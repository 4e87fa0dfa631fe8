"""Runs the Windows build under Wine. Its chrome.exe is a relay to this machine's Chromium, which is a Linux program."""

import contextlib
import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from .forms import Shop
from .harness.cdp import spawn
from .harness.programs import browser_path
from .harness.rpc import Mcp
from .harness.site import serve

PATIENCE = 120
FILES_PAGE = """<!doctype html><a href=/nul.txt download>Get</a><label>Scan <input type=file
onchange="this.files[0].text().then(text => out.textContent = text)"></label><p id=out>"""


def for_linux(text: bytes) -> bytes:
    """Wine shows this machine's root as the drive Z."""
    text = re.sub(rb'\bZ:\\[^"\0]*', lambda path: re.sub(rb"\\+", b"/", path[0][2:]), text)
    return text.replace(b"file:///Z:/", b"file:///")


class Browsers(socketserver.ThreadingTCPServer):
    """Starts a Chromium for each relay that connects."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.running = 0
        self.changed = threading.Condition()
        self.program = ""

    def count(self, change: int) -> None:
        with self.changed:
            self.running += change
            self.changed.notify_all()

    def all_end(self) -> bool:
        with self.changed:
            return self.changed.wait_for(lambda: self.running == 0, PATIENCE / 4)

    def finish_request(self, request: socket.socket | tuple[bytes, socket.socket], client_address: object) -> None:
        assert isinstance(request, socket.socket)
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        relay = request.makefile("rb")
        self.program, *switches = for_linux(relay.readline().rstrip()).decode().split("\0")
        switches += ["--no-sandbox"] * (os.geteuid() == 0)
        self.count(1)
        with spawn(browser_path(), *switches) as browser:
            commands, answers = browser.stdin, browser.stdout
            assert commands and answers

            def answer() -> None:
                with contextlib.suppress(OSError, ValueError):
                    while chunk := os.read(answers.fileno(), 1 << 20):
                        request.sendall(re.sub(rb"file:///(?!Z:)", b"file:///Z:/", chunk))
                    request.shutdown(socket.SHUT_RDWR)

            threading.Thread(target=answer, daemon=True).start()
            with contextlib.suppress(OSError):
                unsent = b""
                while chunk := relay.read1():
                    whole, end, unsent = (unsent + chunk).rpartition(b"\0")
                    commands.write(for_linux(whole + end))
                    commands.flush()
        self.count(-1)


class Machine:
    """A new Wine prefix with wend in it."""

    def __init__(self, build: Path, folder: Path) -> None:
        self.build, self.folder, self.browsers = build, folder, Browsers()
        threading.Thread(target=self.browsers.serve_forever, daemon=True).start()
        (folder / "temp").mkdir()
        self.env = os.environ | {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all"}
        self.env |= {"WINEDLLOVERRIDES": "mscoree=;mshtml=", "RELAY": f"127.0.0.1:{self.browsers.server_address[1]}"}
        self.env |= {"WEND_STATE_DIR": self.path("state"), "WEND_NO_DNS": "1"}
        self.env.pop("WEND_CHROME", None)
        self.quietly("wineboot", "--init")
        self.quietly("wineserver", "--wait")
        self.quietly("wineserver", "--persistent")
        for name in ("TMP", "TEMP"):
            self.quietly("wine", "reg", "add", r"HKCU\Environment", "/f", "/v", name, "/d", self.path("temp"))
        # Rust takes its random numbers from a library that Wine has only since 8.14.
        library = folder / "wine/drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            (folder / "random.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            self.quietly("x86_64-w64-mingw32-gcc", "-shared", "-o", str(library), str(folder / "random.def"))

    def path(self, name: str) -> str:
        return f"Z:{self.folder / name}".replace("/", "\\")

    def quietly(self, *command: str) -> None:
        subprocess.run(command, env=self.env, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def install(self, name: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.build / "examples/relay.exe", self.folder / name)

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[bytes]:
        command, pipe = ["wine", str(self.build / "wend.exe"), *arguments], subprocess.PIPE
        with (self.folder / "log").open("w") as log:
            env = self.env | variables
            return subprocess.Popen(command, env=env, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=log)

    def run(self, *arguments: str, status: int = 0, **variables: str) -> str:
        process = self.start(*arguments, **variables)
        said = process.communicate(timeout=PATIENCE)[0].decode() + (self.folder / "log").read_text()
        assert process.returncode == status, f"{arguments} ended with {process.returncode}: {said}"
        return said


def finds_a_browser(machine: Machine) -> None:
    assert r"Google\Chrome\Application\chrome.exe" in machine.run("demo", status=2)
    machine.install("bin/msedge.exe")
    assert "msedge.exe starts" in machine.run("doctor", WINEPATH=machine.path("bin")).lower()
    machine.install("wine/drive_c/Program Files/Google/Chrome/Application/chrome.exe")
    assert "R-1001," in machine.run("demo", WINEPATH=machine.path("bin"))
    assert machine.browsers.program.endswith(r"Application\chrome.exe")
    assert not list((machine.folder / "temp").iterdir())


def keeps_a_session_with_files(machine: Machine) -> None:
    origin = serve(lambda path: FILES_PAGE if path == "/" else "A download" if path == "/nul.txt" else None)
    (machine.folder / "scan.txt").write_text("A scan")
    machine.run("-s", "work", "open", origin, "--downloads-path", "got", "--allow", "file,write")
    assert "A scan" in machine.run("-s", "work", "upload", '"Scan"', machine.path("scan.txt"))
    machine.run("-s", "work", "click", '"Get"')
    assert (machine.folder / "got/_nul.txt").read_text() == "A download"
    assert json.JSONDecoder().raw_decode(machine.run("session", "list"))[0]
    machine.run("session", "stop", "work")
    assert "no session work" in machine.run("session", "stop", "work", status=2)


def keeps_to_its_folder(machine: Machine) -> None:
    (machine.folder / "site").mkdir()
    (machine.folder / "site/index.html").write_text("<p>Inside")
    machine.run("-s", "local", "open", machine.path("site/index.html"))
    for place in (f"file:///Z:{machine.folder}/scan.txt", "file:///C:/windows/win.ini"):
        machine.run("-s", "local", "open", place, status=3)
    machine.run("session", "stop", "local")


def ends_a_hung_browser_when_killed(machine: Machine) -> None:
    with machine.start("mcp", RELAY_IS_DEAF="1") as server:
        assert "Pay later" in Mcp(server).call("browser_navigate", url="data:text/html,<button>Pay later</button>")
        assert machine.browsers.running == 1
        server.kill()


def resumes_a_killed_batch(machine: Machine) -> None:
    shop = Shop(machine.folder)
    shop.write_rows("rows", 12)
    command = ["batch", "order.flow", "rows.csv", "--out", "rows", "--jobs", "2", "--allow-host", "127.0.0.1"]
    with machine.start(*command) as batch:
        shop.await_requests(6, PATIENCE)
        assert "another wend batch" in machine.run(*command, status=2)
        machine.run("report", "rows")
        batch.kill()
    assert machine.browsers.all_end()
    machine.start(*command).communicate(timeout=PATIENCE)
    arrivals = [(row["status"], shop.orders[row["ref"]]) for row in shop.results("rows")]
    assert len(arrivals) == 12 and set(arrivals) <= {("ok", 1), ("needs-review", 0), ("needs-review", 1)}, arrivals


def main() -> None:
    trials = [finds_a_browser, keeps_a_session_with_files, keeps_to_its_folder]
    trials += [ends_a_hung_browser_when_killed, resumes_a_killed_batch]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        machine = Machine(Path(sys.argv[1]).resolve(), Path(scratch))
        try:
            for trial in trials:
                trial(machine)
                assert machine.browsers.all_end(), f"a browser is left by {trial.__name__}"
                print(f"wend.exe {trial.__name__.replace('_', ' ')}")
        finally:
            machine.quietly("wineserver", "--kill")


if __name__ == "__main__":
    main()
