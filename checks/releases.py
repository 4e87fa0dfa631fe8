"""Plays a history of changes in a scratch repository, and checks which version each would release."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = str(Path("packaging/release.py").resolve())
MANIFESTS = ("Cargo.toml", "Cargo.lock")
# A file that is changed, its commit's message, and the release that follows.
HISTORY = [
    (".github/workflows/ci.yml", "Tune CI", ""),
    ("crates/wend-cli/tests/live/new.rs", "Add a test", ""),
    ("crates/wend-cli/src/main.rs", "Fix a fault", "7.3.2"),
    ("benchmarks/scale.py", "Measure more", ""),
    ("docs/new.md", "Add a feature with a page of its own", "7.4.0"),
    ("docs/new.md", "Reword it", "7.4.1"),
    ("crates/wend-cli/src/main.rs", "Add a feature\n\nRelease: minor", "7.5.0"),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str) -> str:
            return subprocess.check_output(command, cwd=folder, text=True).strip()

        def commit(message: str) -> None:
            run("git", "add", "-A")
            run("git", "-c", "user.name=check", "-c", "user.email=check@example.invalid", "commit", "-qm", message)

        def release(version: str) -> None:
            run(sys.executable, RELEASE, "--set", version)
            commit(f"Release {version}")
            run("git", "tag", f"v{version}")
            assert run(sys.executable, RELEASE, "--next", "auto") == ""

        for name in (*MANIFESTS, *(name for name, _, _ in HISTORY)):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        for name in MANIFESTS:
            shutil.copy(name, Path(folder, name))
        run("git", "init", "-q", "-b", "main")
        release("7.3.1")
        for name, message, wanted in HISTORY:
            Path(folder, name).write_text(message)
            commit(message)
            assert (version := run(sys.executable, RELEASE, "--next", "auto")) == wanted, (message, version)
            if version:
                release(version)
        assert run(sys.executable, RELEASE, "--next", "major") == "8.0.0"
        crates = len(list(Path("crates").iterdir()))
        assert [Path(folder, name).read_text().count("7.5.0") for name in MANIFESTS] == [crates, crates]


if __name__ == "__main__":
    main()
