"""Runs the CrewAI runner with real CrewAI, against a scripted model and a stand-in for the benchmark's server."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from .harness.programs import ROOT, browser_path, wend_path
from .harness.rpc import Json
from .harness.site import Request, Response, Site

PAGE = (ROOT / "crates/wend-cli/tests/puzzles.html").read_bytes()
SUBMIT = ("browser_click", {"target": 'button "Submit"'})
# The model's turns on each puzzle. After them it claims success.
SCRIPT = {
    "Count/0.png": [("browser_fill", {"target": '"Answer"', "value": "3"}), SUBMIT],
    "Count/1.png": [("browser_fill", {"target": '"Answer"', "value": "4"}), SUBMIT, SUBMIT],
    "Count/2.png": [],
}
received: dict[str, list[Json]] = {}


def completion(request: Json) -> Json:
    messages = request["messages"]
    script = next(turns for puzzle, turns in SCRIPT.items() if f"Solve {puzzle}" in json.dumps(messages[1]))
    message: Json = {"role": "assistant", "content": "Solved"}
    if (turn := sum(message["role"] == "tool" for message in messages)) < len(script):
        function = {"name": script[turn][0], "arguments": json.dumps(script[turn][1])}
        message = {"role": "assistant", "tool_calls": [{"id": f"c{turn}", "type": "function", "function": function}]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {"id": "1", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage}


def answer(name: str, query: dict[str, str], body: Json) -> Json:
    match name:
        case "types":
            return {"types": ["Count"]}
        case "get_puzzle":
            puzzle = f"Count/{int(query['puzzle_index']) % 3}.png"
            return {"puzzle_type": "Count", "puzzle_id": puzzle, "prompt": f"Solve {puzzle}", "input_type": "text"}
        case "check_answer":
            return {"correct": body["answer"] == "3", "user_answer": body["answer"], "correct_answer": "3"}
        case "completions":
            return completion(body)
        case _:
            return {"has_result": False}


def route(request: Request) -> Json | Response:
    name, body = request.route.rpartition("/")[2], json.loads(request.body or "{}")
    received.setdefault(name, []).append(body)
    return answer(name, request.fields, body) if name else Response(PAGE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", type=Path, required=True, help="one that has CrewAI")
    python = parser.parse_args().python.absolute()
    with Site(otherwise=route) as site, tempfile.TemporaryDirectory() as home:
        host = site.address
        command = [str(python), str(ROOT / "integrations/crewai/run.py"), "--wend", wend_path(), "--run-id", "r"]
        command += ["--url", f"http://{host}", "--allow-host", host, "--puzzles", "Count:4", "--disable-thinking"]
        command += [
            "--llm",
            "vllm",
            "--model",
            "scripted",
            "--base-url",
            f"http://{host}/v1",
            "--api-key",
            "sk-private",
        ]
        variables = {"PATH": os.environ["PATH"], "HOME": home, "WEND_NO_DNS": "1", "WEND_CHROME": browser_path()}
        variables |= {name: value for name, value in os.environ.items() if name == "WEND_NO_CHROMIUM_SANDBOX"}
        subprocess.run(command, cwd=home, env=variables, stdin=subprocess.DEVNULL, check=True)

        lines = [json.loads(line) for line in Path(home, "benchmark_results_r.json").read_text().splitlines()]
        verdicts = [(line["correct"], line["user_answer"]) for line in lines]
        assert verdicts == [(True, "3"), (False, "4"), (False, "NO_SUBMIT_OTHER_ERROR")], lines
        assert lines[0]["agent_framework"] == "crewai" and len(received["check_answer"]) == 2
        logs = Path(home, "llm_logs/r_vllm_scripted")
        summary = json.loads((logs / "summary.json").read_text())
        assert (summary["total_llm_calls"], summary["total_tokens"], summary["unknown_puzzles"]) == (5, 550, 1), summary
        for name in ("steps.jsonl", "log.jsonl", "trajectory.jsonl", "screenshots/step_002.jpg"):
            assert (logs / "puzzles/Count_0_png" / name).stat().st_size, name
        assert not any(b"sk-private" in path.read_bytes() for path in logs.rglob("*.*"))
        first, _, third, *_ = received["completions"]
        tools = [tool["function"]["name"] for tool in first["tools"]]
        assert "browser_drag" in tools and "browser_evaluate" not in tools and "browser_navigate" not in tools
        assert "data:image/png" in json.dumps(first) and first["chat_template_kwargs"] == {"enable_thinking": False}
        assert "On earlier puzzles" in json.dumps(third) and "On earlier puzzles" not in json.dumps(first)


if __name__ == "__main__":
    main()
