"""How much of what is in the viewport an observation mentions."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from . import host, site

SCRIPT = Path(__file__).with_name("truth.js").read_text()
NAME_PREFIX = 30  # letters and digits compared; tools may shorten long names


@dataclass(frozen=True)
class Truth:
    controls: list[list[str]]  # each control with every name that it may fairly be given
    words: list[str]

    def control_recall(self, observation: str) -> float:
        text = plain(observation)
        return 100 * sum(any(mentions(text, name) for name in names) for names in self.controls) / len(self.controls)

    def word_recall(self, observation: str) -> float:
        text = plain(observation)
        return 100 * sum(word in text for word in self.words) / len(self.words)


def plain(observation: str) -> str:
    return re.sub(r"\\(u[0-9a-f]{4}|[nt])", " ", observation.lower())


def mentions(text: str, name: str) -> bool:
    """Ignores punctuation and spacing, but "Edit 1" is not found in "Edit 10"."""
    characters = re.findall("[a-z0-9]", name.lower())
    end = "(?![a-z0-9])" if len(characters) <= NAME_PREFIX else ""
    return bool(re.search("(?<![a-z0-9])" + "[^a-z0-9]*".join(characters[:NAME_PREFIX]) + end, text))


def ground_truth(browser: Path, urls: dict[str, str]) -> dict[str, Truth]:
    truths: dict[str, Truth] = {}
    if not urls:
        return truths
    with host.bare_browser(browser) as running:
        tab = running.first_tab()
        for name, url in urls.items():
            tab.open(url)
            time.sleep(site.settle_seconds(name))
            truths[name] = Truth(**tab.evaluate(SCRIPT, tab.isolated_world()))
    return truths
