"""Where wend, the browser and the installed tools are."""

import functools
import os
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# scripts/peers fills this folder.
PEERS = ROOT / "target/peers"
BROWSERS = ("chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome")
# A browser with these flags resolves no name but localhost, and makes no request of its own.
QUIET_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.*",
    *["--no-sandbox"] * (os.geteuid() == 0),
)


@functools.cache
def wend_path() -> str:
    """Returns $WEND_BIN. Without that variable the first call builds wend, so make it before starting a clock."""
    if given := os.environ.get("WEND_BIN"):
        if not Path(given).is_file():
            raise SystemExit(f"WEND_BIN is {given}, and there is no such file.")
        return str(Path(given).resolve())
    if subprocess.run(["cargo", "build", "--profile", "bench", "--locked", "-p", "wend-cli"], cwd=ROOT).returncode:
        raise SystemExit("wend could not be built. Mend that, or set WEND_BIN to a binary.")
    return str(ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/wend")


def browser_path() -> str:
    """Returns $WEND_CHROME, or else the first browser on the PATH."""
    names = [given] if (given := os.environ.get("WEND_CHROME")) else BROWSERS
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        raise SystemExit(f"No browser was found as {' or '.join(names)}. Install Chromium, or set WEND_CHROME.")
    return os.path.abspath(found)


def write_launcher(folder: Path, browser: str | Path, *flags: str, first_line: str = "") -> Path:
    """Writes a script that starts the browser with the quiet flags, so that every tool gets the same browser."""
    launcher = folder / Path(browser).name
    launcher.write_text(f'#!/bin/sh\n{first_line}\nexec {shlex.join([str(browser), *QUIET_FLAGS, *flags])} "$@"\n')
    launcher.chmod(0o755)
    return launcher
