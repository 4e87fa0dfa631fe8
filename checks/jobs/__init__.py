"""Back-office jobs. Each plays a flow of examples/ against Django admin or a site of its own, and asks that site.

Every module here is a group, and each of its public functions is a case that takes a `Workspace`.
"""

import atexit
import functools
import json
import subprocess
import threading
from typing import Any

from ..apps.app import PASSWORD, python_with
from ..apps.django_admin import Django
from ..harness.programs import ROOT
from ..harness.workspace import Workspace

EXAMPLES = ROOT / "examples"
_starting = threading.Lock()


@functools.cache
def _start_django() -> Django:
    work = Workspace()
    atexit.register(work.close)
    return Django(work)


def django() -> Django:
    """The one Django admin of all cases, which starts when it is first asked for. Each case uses its own refs."""
    with _starting:
        return _start_django()


def django_flags() -> list[str]:
    """The flags that let a flow work on Django admin, and give it `{{site}}` and `{{password}}`."""
    app = django()
    return [app.grant, f"--set=site={app.origin}", f"--set=password={PASSWORD}"]


@functools.cache
def _python_with(package: str) -> str:
    pins = (ROOT / "checks/requirements.txt").read_text().split()
    return str(python_with(next(pin for pin in pins if pin.startswith(f"{package}=="))))


def ask(package: str, code: str, *arguments: object) -> Any:
    """Runs code that uses a package of requirements.txt as a judge, and returns the JSON that it prints."""
    with _starting:
        command = [_python_with(package), "-c", code, *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
