"""The two kinds of task. No task of a set changes what another one is judged by."""

import urllib.error
from collections.abc import Callable
from dataclasses import dataclass

from .apps import Apps


@dataclass(frozen=True)
class Job:
    """A task that changes an app's data."""

    name: str
    text: str
    is_done: Callable[[Apps], bool]

    def passes(self, apps: Apps, answer: str) -> bool:
        try:
            return self.is_done(apps)
        except urllib.error.HTTPError as error:
            if error.code == 404:  # What the job was to create is missing.
                return False
            raise


@dataclass(frozen=True)
class Question:
    """A task whose answer must equal what the app's data gives, apart from case and outer spaces."""

    name: str
    text: str
    truth: Callable[[Apps], str]

    def passes(self, apps: Apps, answer: str) -> bool:
        return answer.strip().casefold() == self.truth(apps).casefold()


Task = Job | Question
