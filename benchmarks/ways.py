"""Times the ways in against each other: a warm session command, MCP, the daemon, and nexo's round trips."""

import argparse
import socket
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

from checks.harness.processes import family
from checks.harness.programs import wend_path
from checks.harness.rpc import Channel, pipes_of
from checks.harness.site import serve
from checks.harness.workspace import OWN_HOST, Workspace, first_line, wend_tools

PAGE = "<!doctype html><button onclick='out.value++'>Count</button><output id=out>0</output>"
Job = Callable[[], object]


def race(rounds: int, jobs: dict[str, Job]) -> dict[str, float]:
    """Runs the jobs in turn, and prints what each took. Gives the medians, in milliseconds."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(1000 * (time.perf_counter() - start))
    for name, samples in times.items():
        cuts = statistics.quantiles(samples, n=100, method="inclusive")
        print(f"{name:34}" + "".join(f"{ms:10.3f}" for ms in (statistics.fmean(samples), cuts[49], cuts[94], cuts[98])))
    return {name: statistics.median(samples) for name, samples in times.items()}


def session_against_mcp(work: Workspace, origin: str, rounds: int) -> None:
    shell = work.shell(origin, *OWN_HOST)

    def verb(*words: str) -> None:
        shell(*words).output()

    with wend_tools() as tool:
        tool("navigate", url=origin)
        for name, words, call in [
            ("url", ["url"], partial(tool, "current_url")),
            ("snapshot", ["snapshot"], partial(tool, "snapshot")),
            ("click", ["click", "@e1"], partial(tool, "click", target="@e1")),
        ]:
            # A click ends on a frame, so clicks that took turns would each wait for the other's.
            mcp = race(rounds, {f"mcp {name}": call})
            command = race(rounds, {f"wend -s {name}": partial(verb, *words)})
            print(f"  the command costs {sum(command.values()) - sum(mcp.values()):.1f} ms more")


def daemon(work: Workspace, origin: str, rounds: int) -> None:
    host, port = first_line(work.spawn(wend_path(), "daemon", "--addr", "0", *OWN_HOST)).split(":")
    with socket.create_connection((host, int(port))) as connection:
        channel = Channel(connection.makefile("rb"), connection.makefile("wb"))

        def state() -> None:
            arguments = {"url": origin, "screenshot": False}
            assert not channel.call("tools/call", {"name": "browser_use_state", "arguments": arguments})["isError"]

        state()
        race(10 * rounds, {"daemon ping": partial(channel.call, "ping")})
        race(max(2, rounds // 10), {"daemon one-shot state": state})


def megabytes_under(pid: int) -> float:
    """The proportional memory of all the descendants of a process. Only Linux tells it."""
    return sum(process.pss() for process in family(pid)[1:]) if sys.platform == "linux" else 0


def nexo(work: Workspace, origin: str, rounds: int) -> None:
    work.env |= {"NEXO_PLUGIN_BROWSER_HEADLESS": "1", "NEXO_PLUGIN_BROWSER_USER_DATA_DIR": str(work.state / "nexo")}
    work.env["WEND_ALLOW_HOST"] = "127.0.0.1"
    server = work.spawn(wend_path(), "nexo")
    channel = pipes_of(server)

    def invoke(tool: str, code: int | None = None, agent: str = "a", **args: str) -> None:
        params = {"plugin_id": "browser", "tool_name": f"browser_{tool}", "args": args, "agent_id": agent}
        reply = channel.reply(channel.send("tool.invoke", params))
        assert reply["error"]["code"] == code if code else reply["result"]["ok"], reply

    channel.call("initialize")
    race(50 * rounds, {"nexo rejected call": partial(invoke, "press_key", -33402, key="Hyper")})
    invoke("navigate", url=origin)
    race(rounds, {"nexo current_url": partial(invoke, "current_url")})
    race(rounds, {"nexo snapshot": partial(invoke, "snapshot")})
    race(rounds, {"nexo click": partial(invoke, "click", target="button")})
    first = megabytes_under(server.pid)
    for agent in "bcde":
        invoke("navigate", agent=agent, url=origin)
    if first:
        further = (megabytes_under(server.pid) - first) / 4
        print(f"  the first profile takes {first:.0f} MB, and each further one {further:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = max(2, parser.parse_args().rounds)
    origin = serve(lambda _: PAGE)
    print(f"{'ms':34}{'mean':>10}{'median':>10}{'p95':>10}{'p99':>10}")
    for measure in (session_against_mcp, daemon, nexo):
        with Workspace() as work:
            measure(work, origin, rounds)


if __name__ == "__main__":
    main()
