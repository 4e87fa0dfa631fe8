"""Holds wend against the fixtures of browser-use-rs: it reads each sample, and what it writes fits each schema."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator  # type: ignore[import-untyped]

from .harness.rpc import Json
from .harness.site import serve
from .harness.workspace import Workspace

SCHEMAS = {
    "action": "browser_action_schema",
    "agent-output": "agent_output_schema",
    "browser-state": "browser_state_summary_schema",
    "replay-run": "agent_history_replay_run_schema",
}
PAGES = {
    "/form": "<title>Fixture</title><button>Run</button><input aria-label=Name>",
    "/rich": """<iframe src=/form></iframe><select><option>A</select><input type=range><a href=/2 rel=next>Next</a>
        <div style='height:30px;overflow:auto'><p style=height:99px>Long</div><svg width=9 height=9></svg><p id=host>
        <script>host.attachShadow({ mode: 'open' }).innerHTML = '<button>Inside</button>'</script>""",
}


def keys(schema: Json, root: Json, path: str = "", seen: tuple[str, ...] = ()) -> Iterator[str]:
    """The path of each property."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in seen:
            yield from keys(root["definitions"][name], root, path, (*seen, name))
        return
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        if isinstance(inner, dict):
            yield from keys(inner, root, f"{path}.{key}", seen)
    choices = [one for way in ("oneOf", "anyOf", "allOf") for one in schema.get(way, [])]
    for inner in (*choices, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from keys(inner, root, path, seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fixtures", type=Path, help="crates/browser-use-conformance/fixtures of browser-use-rs")
    folder = parser.parse_args().fixtures.resolve()
    origin = serve(PAGES.get)

    def sample(name: str) -> Any:
        return json.loads((folder / f"{name}.json").read_text())

    with Workspace() as work:
        work.env["WEND_ALLOW_HOST"] = "127.0.0.1"

        def wend(*words: str | Path) -> Any:
            return json.loads(work.wend(*words).output())

        ours = {contract: wend("schema", contract) for contract in SCHEMAS}

        def fits(contract: str, what: str, *values: object) -> None:
            for value in values:
                Draft7Validator(sample(SCHEMAS[contract])).validate(value)
                Draft7Validator(ours[contract]).validate(value)
            print(f"ok  {what}: both {contract} schemas")

        for contract, name in SCHEMAS.items():
            Draft7Validator.check_schema(ours[contract])
            lacking = set(keys(sample(name), sample(name))) - set(keys(ours[contract], ours[contract]))
            assert not lacking, f"{contract} lacks {sorted(lacking)}"
        fits("action", "the sample actions", *sample("simple_action_sequence"))
        runs = [sample("agent_history_replay_run"), sample("agent_history_replay_recapture_run")]
        fits("replay-run", "the sample runs", *runs)
        states = [sample("rich_browser_state_summary"), *(run["current_state"] for run in runs)]
        for name in ("frame_shadow_state", "mixed_interactive_state"):
            states.append({"url": "", "title": "", "dom_state": sample(name)})
        fits("browser-state", "the sample states", *states)

        fits("browser-state", "wend open", wend("open", f"{origin}/rich"))
        acted = wend("actions", f"{origin}/form", folder / "simple_action_sequence.json")
        fits("browser-state", "wend actions", acted["state"])
        for result, expected in zip(acted["results"], sample("simple_action_results"), strict=True):
            assert result.keys() >= expected.keys() and result["extracted_content"].startswith(
                expected["extracted_content"]
            )

        # A history is the way in for a state, so each sample state is read as a step of one.
        history = sample("simple_agent_history")
        history["items"][1:1] = [{"result": sample("simple_action_results"), "state": own} for own in states]
        written = work.write("history.json", json.dumps(history))
        for file in (folder / "simple_agent_history.json", written):
            replayed = wend("replay", f"{origin}/form", file)
            assert replayed["execution"]["stop"]["reason"] == "done", replayed["execution"]
            fits("replay-run", f"wend replay {file.name}", replayed)


if __name__ == "__main__":
    main()
