"""Installs each tool, and gives it what it needs to launch the system's browser and nothing more."""

import shutil
import subprocess
from pathlib import Path

from benchmarks.peers.tools import AgentBrowser
from checks.harness.programs import PEERS, ROOT, wend_path

INSTALLED = ROOT / "target/turns"
MODULES = INSTALLED / "node_modules"
TOOLS = ("wend", "agent-browser", "playwright-cli")


def install_peers() -> None:
    wanted, stamp = Path(__file__).with_name("package.json"), INSTALLED / "installed.json"
    if stamp.exists() and stamp.read_bytes() == wanted.read_bytes():
        return
    INSTALLED.mkdir(parents=True, exist_ok=True)
    # .npmrc turns install scripts off, which would download browsers and report the install.
    for file in (wanted, ROOT / ".npmrc"):
        shutil.copy(file, INSTALLED)
    command = ["npm", "install", "--no-package-lock", "--loglevel=error"]
    subprocess.run(command, cwd=INSTALLED, check=True, stdout=subprocess.DEVNULL, timeout=600)
    shutil.copy(wanted, stamp)


def prepare(tool: str, home: Path, browser: Path, guide: Path) -> tuple[list[str], dict[str, str]]:
    """Puts the tool's own skill into the folder `guide`, and returns the tool's command and its variables."""
    if tool == "wend":
        # The run has its own copy, so that a build cannot change the binary halfway.
        program = shutil.copy(wend_path(), home / "wend")
        guide.mkdir()
        (guide / "SKILL.md").write_bytes(subprocess.check_output([program, "skill"], timeout=60))
        return [str(program)], {"WEND_CHROME": str(browser), "WEND_NO_DNS": "1"}
    install_peers()
    if tool == "agent-browser":
        # Its installed skill is a stub that says to run `skills get core`, which prints this one.
        shutil.copytree(MODULES / "agent-browser/skill-data/core", guide)
        program = INSTALLED / AgentBrowser.program.relative_to(PEERS)
        program.chmod(0o755)
        return [str(program)], {"AGENT_BROWSER_EXECUTABLE_PATH": str(browser), "AGENT_BROWSER_NO_VERSION_CHECK": "1"}
    shutil.copytree(MODULES / "@playwright/cli/skills/playwright-cli", guide)
    env = {"PLAYWRIGHT_MCP_BROWSER": "chromium", "PLAYWRIGHT_MCP_EXECUTABLE_PATH": str(browser)}
    return ["node", str(MODULES / "@playwright/cli/playwright-cli.js")], env | {"NO_UPDATE_NOTIFIER": "1"}
