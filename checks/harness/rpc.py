"""Numbered JSON calls over pipes or a socket, and an MCP client on top of them."""

import contextlib
import json
import os
import select
import subprocess
import time
from typing import IO, Any, NamedTuple

Json = dict[str, Any]
TIMEOUT = 120
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "checks", "version": "1"}}


class ConnectionLost(RuntimeError):
    """The other side has exited, has not answered in time, or has broken the protocol."""


class ToolError(RuntimeError):
    """A tool has reported an error."""


class Channel:
    """Speaks JSON-RPC in lines, or CDP in messages that end with a zero byte."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], *, is_cdp: bool = False) -> None:
        self.reader, self.writer = reader, writer
        self.separator = b"\0" if is_cdp else b"\n"
        self.envelope = {} if is_cdp else {"jsonrpc": "2.0"}
        # The seconds that one reply may take.
        self.timeout: float = TIMEOUT
        # When the latest message was complete, before it was parsed, and its length in bytes.
        self.last_arrival, self.last_size = 0.0, 0
        self._buffer = bytearray()
        self._last_id = 0
        self._replies: dict[int, Json] = {}

    def write(self, message: Json) -> None:
        try:
            self.writer.write(json.dumps(self.envelope | message).encode() + self.separator)
            self.writer.flush()
        except OSError:
            raise ConnectionLost("the other side has exited") from None

    def read(self, deadline: float) -> Json:
        """Returns the next message. A reply is also kept for `reply`."""
        searched = 0
        while (end := self._buffer.find(self.separator, searched)) < 0:
            searched = len(self._buffer)
            if not select.select([self.reader], [], [], max(0, deadline - time.monotonic()))[0]:
                raise ConnectionLost(f"no answer came within {self.timeout:.0f} s")
            if not (chunk := os.read(self.reader.fileno(), 1 << 20)):
                raise ConnectionLost("the other side has exited")
            self._buffer += chunk
        self.last_arrival, self.last_size = time.perf_counter(), end
        text = self._buffer[:end]
        del self._buffer[: end + 1]
        try:
            message = dict(json.loads(text))
        except (ValueError, TypeError):
            raise ConnectionLost(f"a message is not a JSON object: {bytes(text[:80])!r}") from None
        if "id" in message and "method" not in message:
            self._replies[message["id"]] = message
        return message

    def send(self, method: str, params: Json | None = None, **extra: str) -> int:
        """Sends a call without waiting for it, and returns its id."""
        self._last_id += 1
        self.write({"id": self._last_id, "method": method, "params": params or {}, **extra})
        return self._last_id

    def reply(self, call_id: int) -> Json:
        """Returns the whole message that answers a call, which may hold an error."""
        deadline = time.monotonic() + self.timeout
        while call_id not in self._replies:
            self.read(deadline)
        return self._replies.pop(call_id)

    def result(self, call_id: int) -> Json:
        if "error" in (message := self.reply(call_id)):
            raise ConnectionLost(f"a protocol error: {message['error']}")
        return dict(message["result"])

    def call(self, method: str, params: Json | None = None, **extra: str) -> Json:
        return self.result(self.send(method, params, **extra))


def pipes_of(process: subprocess.Popen[bytes], *, is_cdp: bool = False) -> Channel:
    assert process.stdin and process.stdout
    return Channel(process.stdout, process.stdin, is_cdp=is_cdp)


class Reply(NamedTuple):
    ok: bool
    text: str


class Mcp:
    """A client of an MCP server on a process's standard streams. `prefix` goes before each tool's name."""

    def __init__(self, process: subprocess.Popen[bytes], prefix: str = "", timeout: float = TIMEOUT) -> None:
        self.process, self.prefix, self.channel = process, prefix, pipes_of(process)
        self.channel.timeout = timeout
        self.channel.call("initialize", HELLO)
        self.channel.write({"method": "notifications/initialized"})

    def list_tools(self) -> list[Json]:
        page = self.channel.call("tools/list")
        tools = list(page["tools"])
        while page.get("nextCursor"):
            page = self.channel.call("tools/list", {"cursor": page["nextCursor"]})
            tools += page["tools"]
        return tools

    def result(self, tool: str, /, **arguments: object) -> Json:
        try:
            return self.channel.call("tools/call", {"name": self.prefix + tool, "arguments": arguments})
        except ConnectionLost as loss:
            raise ConnectionLost(f"{tool}: {loss}") from None

    def attempt(self, tool: str, /, **arguments: object) -> Reply:
        """Returns whether the call succeeded, and the text that a model would read."""
        result = self.result(tool, **arguments)
        texts = [part["text"] for part in result.get("content", []) if part["type"] == "text"]
        return Reply(not result.get("isError"), "\n".join(texts))

    def call(self, tool: str, /, **arguments: object) -> str:
        """Returns the text of a call that must succeed."""
        reply = self.attempt(tool, **arguments)
        if not reply.ok:
            raise ToolError(f"{tool}: {reply.text}")
        return reply.text

    def close(self) -> None:
        """Ends the server's input, and waits for the server to exit."""
        with contextlib.suppress(OSError):
            self.channel.writer.close()
        self.process.wait(self.channel.timeout)
