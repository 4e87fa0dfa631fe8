"""`wend mcp`, and the benchmark's server."""

import json
import subprocess
import threading
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# The task and the scoring script are those of `wend eval puzzles`.
SHARED = Path(__file__).resolve().parents[2] / "crates/wend-eval/src/puzzles"
TASK = (SHARED / "task.txt").read_text().strip()
REFEREE = (SHARED / "referee.js").read_text().replace("\nexport ", "\n")


class Browser:
    def __init__(self, command: list[str]) -> None:
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.lock = threading.Lock()
        self.calls = 0
        client = {"name": "crewai", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.child.stdin, flush=True)

    def request(self, method: str, params: Json) -> Json:
        with self.lock:
            self.calls += 1
            self.send({"id": self.calls, "method": method, "params": params})
            for line in self.child.stdout or []:
                if (message := json.loads(line)).get("id") == self.calls:
                    return dict(message.get("result") or {"isError": True, "content": [{"text": line}]})
        raise SystemExit("wend has exited.")

    def call(self, tool: str, **arguments: object) -> tuple[bool, str, str | None]:
        """Whether it worked, its reply, and its image in base64."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(part["text"] for part in result["content"] if "text" in part)
        return (
            not result.get("isError"),
            text,
            next((part["data"] for part in result["content"] if "data" in part), None),
        )

    def referee(self, call: str) -> Json | None:
        """Raises LookupError if the page has gone."""
        script = f"(() => {{ {REFEREE}\nreturn referee({{ call: '{call}' }}); }})()"
        worked, text, _ = self.call("browser_evaluate", script=script)
        if not worked:
            raise LookupError(text)
        return json.JSONDecoder().raw_decode(text)[0] or None

    def close(self) -> None:
        self.child.communicate()


class Server:
    def __init__(self, url: str) -> None:
        self.base = url.partition("?")[0]

    def ask(self, name: str, body: Json | None = None, **query: str) -> Json:
        url = urllib.parse.urljoin(self.base, f"/api/{name}?{urllib.parse.urlencode(query)}".rstrip("?"))
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=30) as answer:
            return dict(json.load(answer))

    def page(self, kind: str, index: int, seed: int) -> str:
        seed += index if kind in ("Red_Dot", "Static_Jigsaw") else 0
        return f"{self.base}?{urllib.parse.urlencode({'type': kind, 'puzzle_index': index, 'seed': seed})}"
