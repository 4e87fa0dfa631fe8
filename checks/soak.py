"""Deals faults to a wend that is at work, and checks that it names each loss, does nothing twice, and recovers."""

import argparse
import contextlib
import random
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from .harness.processes import Process, family
from .harness.programs import QUIET_FLAGS, browser_path
from .harness.rpc import TIMEOUT, ConnectionLost
from .harness.site import serve
from .harness.workspace import OWN_HOST, Workspace

PAGE = """<!doctype html><input aria-label=Note id=note> <a href=/file download>File</a> <a href=/ target=_blank>Tab</a>
<button onclick="fetch('/save?' + note.value).then(() => out.value = 'Saved ' + note.value)">Save</button>
<output id=out></output>"""
MARKS: dict[str, Callable[[str], bool]] = {
    "renderer": lambda command: "--type=renderer" in command,
    "network": lambda command: "NetworkService" in command,
    "browser": lambda command: "--user-data-dir" in command and "--type=" not in command,
}
# What the first error after each fault must say.
FAULTS = {
    # Now and then Chromium's own process crashes over the loss of a renderer.
    "kill renderer": "page has crashed|browser has exited",
    "kill network": "network process has failed",
    "kill browser": "browser has exited",
    "stop renderer": "not responding|no answer within",
    "stop network": "network process has failed",
    "stop browser": "browser has stopped answering",
    "drop socket": "connection to the browser has dropped",
    "block folder": "could not write|download of .* failed",
}


class Server(Workspace):
    """A `wend mcp` with a workspace of its own."""

    def __init__(self, *flags: str) -> None:
        super().__init__()
        self.client = self.mcp(*OWN_HOST, *flags)

    def attempt(self, tool: str, **arguments: object) -> tuple[bool, str]:
        try:
            return self.client.attempt(tool, **arguments)
        except ConnectionLost as loss:
            raise RuntimeError(f"wend has hung or exited in {loss}\n{self.log.read_text()[-2000:]}") from None

    def processes(self) -> list[Process]:
        return family(self.client.process.pid)


class Remote:
    """A browser to attach to, behind a relay whose connections can be dropped."""

    def __init__(self, profile: Path) -> None:
        flags = [*QUIET_FLAGS, "--headless", "--disable-gpu", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
        self.child = subprocess.Popen([browser_path(), *flags, "about:blank"], stderr=subprocess.PIPE, text=True)
        assert (lines := self.child.stderr)
        self.port = next(int(found[1]) for line in lines if (found := re.search(r"ws://127.0.0.1:(\d+)", line)))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.connections: list[socket.socket] = []
        for work in (lines.read, self.relay):
            threading.Thread(target=work, daemon=True).start()

    def relay(self) -> None:
        def copy(source: socket.socket, sink: socket.socket) -> None:
            with contextlib.suppress(OSError):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while chunk := source.recv(1 << 16):
                    sink.sendall(chunk)
                sink.shutdown(socket.SHUT_RDWR)

        while True:
            ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
            self.connections += ends
            for pair in (ends, ends[::-1]):
                threading.Thread(target=copy, args=pair, daemon=True).start()

    def drop(self) -> None:
        while self.connections:
            with contextlib.suppress(OSError):
                self.connections.pop().shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        for process in family(self.child.pid):
            process.signal(signal.SIGKILL)
        self.child.wait()


@dataclass
class Tally:
    dealt: Counter[str] = field(default_factory=Counter)
    noticed: Counter[str] = field(default_factory=Counter)
    longest: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    received: Counter[str] = field(default_factory=Counter)
    confirmed: list[str] = field(default_factory=list)
    notes: Iterator[int] = field(default_factory=count)


class Worker:
    """One wend that has launched its browser and one that is attached, each with a session that lasts."""

    def __init__(self, home: Path, origin: str, patience: int, seed: str, tally: Tally) -> None:
        self.origin, self.tally, self.chance = origin, tally, random.Random(seed)
        flags = ["--command-timeout-ms", str(patience), "--navigation-timeout-ms", str(patience)]
        self.remote = Remote(home / "remote")
        self.launched = Server(*flags)
        self.attached = Server(*flags, "--cdp-url", self.remote.url)
        self.server, self.fault = self.launched, ""
        self.seen: set[Process] = set()
        for server in (self.launched, self.attached):
            server.client.call("navigate", url=origin)

    def attempt(self, tool: str, **arguments: object) -> tuple[bool, str]:
        began = time.monotonic()
        result = self.server.attempt(tool, **arguments)
        self.tally.longest[self.fault] = max(self.tally.longest.get(self.fault, 0), time.monotonic() - began)
        return result

    def save(self) -> tuple[bool, str]:
        """Each note is clicked for once, so the server must never get one twice."""
        note = f"n{next(self.tally.notes)}x"
        succeeded, reply = self.attempt("run", flow=f'fill "Note" with "{note}"\nclick "Save"')
        if f"Saved {note}" in reply:
            self.tally.confirmed.append(note)
        return succeeded, reply

    def navigate(self) -> tuple[bool, str]:
        return self.attempt("navigate", url=f"{self.origin}/?{next(self.tally.notes)}")

    def step(self) -> tuple[bool, str]:
        flows = ['screenshot "page.png"', 'download "File" as file', 'click "Tab"\nclose tab']
        match self.chance.randrange(7):
            case 0:
                return self.navigate()
            case 1:
                return self.attempt("snapshot")
            case 2 | 3 | 4 as number:
                return self.attempt("run", flow=flows[number - 2])
            case _:
                return self.save()

    def strike(self, victims: Callable[[], list[Process]]) -> None:
        verb, what = self.fault.split()
        if verb == "drop":
            self.remote.drop()
        elif verb == "block":
            # Permissions do not bind root. A file in the folder's place binds everyone.
            self.server.state.rename(self.server.state.with_name("aside"))
            with contextlib.suppress(IsADirectoryError):
                self.server.state.touch()
        else:
            for process in victims():
                if MARKS[what](process.read("cmdline")):
                    process.signal(signal.SIGKILL if verb == "kill" else signal.SIGSTOP)

    def mend_folder(self) -> None:
        state = self.server.state
        if state.is_dir():
            state.rename(state.with_name(f"raced-{next(self.tally.notes)}"))
        state.unlink(missing_ok=True)
        state.with_name("aside").rename(state)

    def round(self, fault: str) -> None:
        self.fault, self.server = fault, self.attached if fault == "drop socket" else self.launched
        self.seen.update(self.server.processes())
        timer = threading.Timer(self.chance.uniform(0, 0.4), self.strike, [self.server.processes])
        timer.start()
        succeeded, reply, afterwards = True, "", 0
        while succeeded and afterwards < 3:
            afterwards += not timer.is_alive()
            succeeded, reply = self.step()
        timer.join()
        self.seen.update(self.server.processes())
        if fault == "block folder":
            self.mend_folder()
        # A fault that no step has met yet may be met by this navigation.
        if succeeded:
            succeeded, reply = self.navigate()
        self.tally.dealt[fault] += 1
        self.tally.noticed[fault] += not succeeded
        if not succeeded and not re.search(FAULTS[fault], reply):
            self.tally.problems.append(f"{fault}: the error does not say what happened: {reply}")
        for work in (self.navigate, self.save):
            succeeded, reply = work()
            if not succeeded or "Still pending" in reply:
                self.tally.problems.append(f"{fault}: no recovery by the next navigation: {reply}")
                break
        # A step that was cut off may have left its second tab open.
        for tab in re.findall(r"^tab (\w+) .*(?<! current)$", self.attempt("tabs", action="list")[1], re.MULTILINE):
            self.attempt("tabs", action="close", tab=tab)
        if len(profiles := list(self.server.temporary.glob("wend-profile-*"))) > 1:
            self.tally.problems.append(f"{fault}: an old profile is left among {profiles}")

    def close(self) -> None:
        for server in (self.launched, self.attached):
            self.seen.update(server.processes())
            server.client.close()
            if "panicked" in (log := server.log.read_text()):
                self.tally.problems.append(f"a panic: {log}")
            self.tally.problems += [f"left behind: {path}" for path in server.temporary.iterdir()]
            server.close()
        self.remote.close()
        give_up = time.monotonic() + TIMEOUT / 10
        while (orphans := [process for process in self.seen if process.is_alive()]) and time.monotonic() < give_up:
            time.sleep(0.05)
        for orphan in orphans:
            self.tally.problems.append(f"an orphan: {orphan.read('cmdline')[:200]}")
            orphan.signal(signal.SIGKILL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=512)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=4, help="most of the time goes on waiting for stopped processes")
    parser.add_argument("--patience-ms", type=int, default=6000, help="the timeout of a command and of a navigation")
    parser.add_argument("--only", choices=FAULTS, action="append", help="deal only this kind")
    options = parser.parse_args()
    tally, kinds = Tally(), options.only or list(FAULTS)
    faults = [kinds[number % len(kinds)] for number in range(options.faults)]
    random.Random(options.seed).shuffle(faults)

    def page(path: str) -> str:
        if path.startswith("/save?"):
            tally.received[path.removeprefix("/save?")] += 1
        return PAGE

    origin = serve(page)

    def work(number: int) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            worker = Worker(Path(home), origin, options.patience_ms, f"{options.seed} {number}", tally)
            with contextlib.closing(worker):
                for fault in faults[number :: options.workers]:
                    worker.round(fault)

    with ThreadPoolExecutor(options.workers) as pool:
        list(pool.map(work, range(options.workers)))
    tally.problems += [f"{note} was sent {times} times" for note, times in tally.received.items() if times > 1]
    tally.problems += [f"{note} was reported, and never sent" for note in tally.confirmed if not tally.received[note]]

    print(f"{'fault':16}{'dealt':>7}{'failed a step':>15}{'longest call, s':>17}")
    for fault in sorted(tally.dealt, key=kinds.index):
        print(f"{fault:16}{tally.dealt[fault]:7}{tally.noticed[fault]:15}{tally.longest[fault]:17.1f}")
    print(f"{len(tally.received)} saves reached the server. Problems: {len(tally.problems)}", *tally.problems, sep="\n")
    raise SystemExit(bool(tally.problems))


if __name__ == "__main__":
    main()
