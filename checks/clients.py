"""Drives wend's servers with MCP's official Python client and, if asked, its conformance suite, which needs Node 22."""

import argparse
import asyncio
import subprocess

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent

from .harness.programs import wend_path
from .harness.site import serve
from .harness.workspace import Workspace, first_line

PAGE = "<!doctype html><button onclick='out.value++'>Count</button><output id=out>0</output>"
SUITE = "@modelcontextprotocol/conformance@0.1.16"
# The suite's other scenarios call tools, prompts and resources that only its own test server has.
SCENARIOS = ("server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection")


def text_of(result: CallToolResult) -> str:
    assert not result.is_error and isinstance(result.content[0], TextContent), result
    return result.content[0].text


async def own_tools(name: str, target: str | StdioServerParameters, origin: str) -> None:
    steps = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        steps.append(message)

    async with Client(target) as client:
        assert "browser_click" in [tool.name for tool in (await client.list_tools()).tools]
        assert 'button "Count" @e1' in text_of(await client.call_tool("browser_navigate", {"url": origin}))
        result = await client.call_tool("browser_run", {"flow": "click @e1\nclick @e1"}, progress_callback=note)
        assert '"2"' in text_of(result) and steps[0] == "click @e1", (result, steps)
        print(f"ok  Python client, {name}, protocol {client.protocol_version}")


async def five_tools(target: StdioServerParameters, origin: str) -> None:
    async with Client(target) as client:
        # The client holds the result against the tool's output schema.
        result = await client.call_tool("browser_use_actions", {"url": origin, "actions": [{"click": {"index": 1}}]})
        assert "Clicked element 1" in text_of(result)
        print(f"ok  Python client, mcp-stdio, protocol {client.protocol_version}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conformance", action="store_true")
    with_suite = parser.parse_args().conformance
    origin = serve(lambda _: PAGE)
    with Workspace() as work:
        work.env["WEND_ALLOW_HOST"] = "127.0.0.1"
        asyncio.run(own_tools("stdio", StdioServerParameters(command=wend_path(), args=["mcp"], env=work.env), origin))
        asyncio.run(five_tools(StdioServerParameters(command=wend_path(), args=["mcp-stdio"], env=work.env), origin))
        url = first_line(work.spawn(wend_path(), "mcp", "--http", "0"))
        asyncio.run(own_tools("/mcp", url, origin))
        asyncio.run(own_tools("/mcp/NAME", f"{url}/team", origin))
        for scenario in SCENARIOS if with_suite else ():
            command = ["npx", "-y", SUITE, "server", "--url", url, "--scenario", scenario]
            subprocess.run(command, cwd=work.folder, check=True)


if __name__ == "__main__":
    main()
