"""A provider of OpenAI's Chat Completions, which passes each request to the player and waits for its answer."""

import base64
import json
import threading
from dataclasses import dataclass
from pathlib import Path

from checks.harness.rpc import Json
from checks.harness.site import Request

from .schema import fits

# The shell of a model's harness gives up on a command after some minutes.
WAIT_S = 100
WAITING = "No request has come yet. Run the command again, with no answer."
FINISHED = "There are no more requests. You are done."


@dataclass
class Asked:
    shown: str
    schema: Json
    answer: str | None = None


class Relay:
    def __init__(self, folder: Path) -> None:
        self.folder, self.changed = folder, threading.Condition()
        self.asked: Asked | None = None
        self.is_finished = False
        self.goal = ""
        self.count = 0
        # For each kind of request, the system message and the schema of the last one.
        self.last: dict[tuple[str, str], str] = {}

    def complete(self, request: Request) -> Json | None:
        """wend's side."""
        body = json.loads(request.body)
        shape = body.get("response_format", {}).get("json_schema", {})
        with self.changed:
            self.count += 1
            asked = self.asked = Asked(self.show(body["messages"], shape), shape.get("schema", {}))
            self.changed.notify_all()
            self.changed.wait_for(lambda: asked.answer is not None or self.is_finished)
        entry = {"goal": self.goal, "kind": shape.get("name", "text"), "shown": asked.shown, "answer": asked.answer}
        with (self.folder / "requests.jsonl").open("a") as log:
            print(json.dumps(entry), file=log)
        if asked.answer is None:
            return None
        return {"choices": [{"message": {"role": "assistant", "content": asked.answer}, "finish_reason": "stop"}]}

    def turn(self, answer: str) -> str:
        """The player's side: takes the answer, if there is one, and returns the next request."""
        with self.changed:
            if answer.strip() and self.asked:
                if problem := fault_in(answer, self.asked.schema):
                    return f"Not sent: {problem}. Answer the same request again."
                self.asked.answer, self.asked = answer.strip(), None
                self.changed.notify_all()
            self.changed.wait_for(lambda: self.asked or self.is_finished, WAIT_S)
            return FINISHED if self.is_finished else self.asked.shown if self.asked else WAITING

    def finish(self) -> None:
        with self.changed:
            self.is_finished = True
            self.changed.notify_all()

    def show(self, messages: list[Json], shape: Json) -> str:
        kind = shape.get("name", "text")

        def unless_repeated(part: str, text: str) -> str:
            is_same, self.last[kind, part] = self.last.get((kind, part)) == text, text
            return f"(unchanged from the last {kind} request)" if is_same else text

        lines = [f"===== request {self.count}: {kind}"]
        for message in messages:
            text = self.text_of(message["content"])
            lines += [
                f"----- {message['role']}",
                text if message["role"] == "user" else unless_repeated("system", text),
            ]
        schema = json.dumps(shape["schema"], separators=(",", ":")) if shape else "(none: answer in plain text)"
        return "\n".join([*lines, "----- schema", unless_repeated("schema", schema)])

    def text_of(self, content: str | list[Json]) -> str:
        if isinstance(content, str):
            return content
        return "".join(part.get("text") or self.save_picture(part, at) for at, part in enumerate(content))

    def save_picture(self, part: Json, at: int) -> str:
        header, _, data = part["image_url"]["url"].partition(";base64,")
        file = self.folder / f"pictures/{self.count}-{at}.{header.rpartition('/')[2]}"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(base64.b64decode(data))
        return f"[picture: {file}]\n"


def fault_in(answer: str, schema: Json) -> str | None:
    try:
        return None if not schema or fits(json.loads(answer), schema, schema) else "it does not fit the schema"
    except json.JSONDecodeError as error:
        return f"it is not JSON ({error})"
