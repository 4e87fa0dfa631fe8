"""A real Vite dev server on loopback, with hot reloading on."""

import json
import shutil
import subprocess
from collections.abc import Mapping

from .programs import ROOT
from .site import free_port
from .workspace import Workspace

VERSION = "7.3.8"
FOLDER = ROOT / f"target/vite-{VERSION}"
PROGRAM = FOLDER / "node_modules/vite/bin/vite.js"


def install() -> None:
    if not PROGRAM.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / ".npmrc", FOLDER)
        (FOLDER / "package.json").write_text(json.dumps({"private": True, "dependencies": {"vite": VERSION}}))
        subprocess.run(["npm", "install", "--loglevel=error"], cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)


def serve(work: Workspace, files: Mapping[str, str], api: str) -> str:
    """Serves `files` from the workspace's folder `app`, and passes `/api` on to `api`. Returns the origin."""
    install()
    port = free_port()
    config = {"server": {"host": "127.0.0.1", "port": port, "strictPort": True, "proxy": {"/api": api}}}
    for name, text in {**files, "vite.config.mjs": f"export default {json.dumps(config)};"}.items():
        work.write(f"app/{name}", text)
    server = work.spawn("node", PROGRAM, "app")
    assert server.stdout and any(b"ready in" in line for line in server.stdout), work.log.read_text()
    return f"http://127.0.0.1:{port}"
