"""Counts `o200k_base` tokens, with the tokenizer that `npm ci` installs."""

import json
import subprocess

from .programs import ROOT

SCRIPT = """const { countTokens } = require("gpt-tokenizer/encoding/o200k_base");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => countTokens(text, { disallowedSpecial: new Set() }))));"""


def count_tokens(texts: list[str]) -> list[int]:
    counts = subprocess.check_output(["node", "-e", SCRIPT], input=json.dumps(texts), text=True, cwd=ROOT)
    return list(json.loads(counts))
