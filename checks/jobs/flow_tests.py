"""A folder of flows runs as tests."""

from ..harness.workspace import Workspace
from . import EXAMPLES, django, django_flags


def setup_signs_in(work: Workspace) -> None:
    work.wend("run", EXAMPLES / "django-sign-in.flow", *django_flags()).output()
    assert django().query("select username from auth_user where last_login is not null") == [("admin",)]
