"""Gitea: custom dropdowns, a drop zone, a native date field and downloads. Its API is the judge."""

import base64
import json
import os
import shutil
import subprocess
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

from ..harness.workspace import Workspace
from ..nuisance import Tally, browse
from .app import PASSWORD, TOOLS, App

CONFIG = """[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


class Gitea(App):
    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        if not (program := TOOLS / "gitea/bin/gitea").exists():
            package = ["-c", "conda-forge", "gitea=1.25.5"]
            subprocess.run(["micromamba", "create", "-qy", "-p", TOOLS / "gitea", *package], check=True)
        config = work.write("gitea/app.ini", CONFIG.format(port=self.port))
        home = config.parent
        command: list[str | Path] = [shutil.copy(program, home), "-w", home, "-c", config]
        options: dict[str, Any] = {
            "env": {"HOME": str(home), "PATH": os.environ["PATH"], "USER": os.environ.get("USER", "")},
            "cwd": home,
        }
        if os.geteuid() == 0:  # Gitea refuses to run as root.
            self.folder.chmod(0o755)
            for path in (home, config):
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "group": "nogroup", "extra_groups": []}
            options["env"] |= {"USER": "nobody", "PATH": "/usr/bin:/bin"}
        user = [
            "--admin",
            "--username",
            "dev",
            "--password",
            PASSWORD,
            "--email",
            "dev@example.invalid",
            "--must-change-password=false",
        ]
        for arguments in (["migrate"], ["admin", "user", "create", *user]):
            subprocess.run([*command, *arguments], check=True, stdout=subprocess.DEVNULL, **options)
        self.listen([*command, "web"], **options)
        self.api("user/repos", name="demo", auto_init=True, readme="Default", issue_labels="Default")

    def api(self, path: str, method: str | None = None, /, **body: object) -> Any:
        """Without a method, a request with a body is a POST and any other a GET."""
        headers = {
            "Authorization": "Basic " + base64.b64encode(f"dev:{PASSWORD}".encode()).decode(),
            "Content-Type": "application/json",
        }
        request = urllib.request.Request(
            f"{self.origin}/api/v1/{path}", json.dumps(body).encode() if body else None, headers, method=method
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def upload_file(self, turn: int) -> None:
        file = self.folder / f"note-{turn}.txt"
        file.write_text(f"Note {turn}")
        self.play("gitea-upload", "--available-file-path", str(file), file=file)
        assert base64.b64decode(self.api(f"repos/dev/demo/contents/{file.name}")["content"]) == file.read_bytes()

    def edit_issue(self, turn: int) -> None:
        number = self.api("repos/dev/demo/issues", title=f"Issue {turn}")["number"]
        label, due = ["bug", "help wanted", "wontfix"][turn % 3], f"2031-05-{turn % 28 + 1:02}"
        self.play("gitea-issue", issue=number, label=label, due=due)
        issue = self.api(f"repos/dev/demo/issues/{number}")
        assert ([one["name"] for one in issue["labels"]], issue["due_date"][:10]) == ([label], due), issue

    def download_zip(self, _: int) -> None:
        with zipfile.ZipFile(self.play("gitea-zip").strip()) as archive:
            files = {Path(name).name for name in archive.namelist() if not name.endswith("/")}
        assert files == {entry["name"] for entry in self.api("repos/dev/demo/contents")}, files

    def read_without_a_grant(self, tally: Tally) -> None:
        # The flow opens the first issue, which is missing if this case runs alone.
        if not self.api("repos/dev/demo/issues"):
            self.api("repos/dev/demo/issues", title="Issue 0")
        browse("gitea", self.origin, tally, PASSWORD)
