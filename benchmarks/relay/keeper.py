"""The background process of a run. It holds the apps and the relay, and runs `wend run` on each goal in turn."""

import contextlib
import json
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

from benchmarks.turns.apps import Apps
from checks.apps.app import PASSWORD
from checks.harness.rpc import Json
from checks.harness.site import Response, Site
from checks.harness.workspace import Workspace, stop

from .goals import SETS, Goal
from .relay import Relay

BRIEF, ADDRESS, RESULTS = "brief.txt", "address", "results.json"
MAX_STEPS = 25
# A player may think for far longer than a provider.
PLAYER_TIMEOUT_S = 3600
REPLAY_TIMEOUT_S = 180

BRIEF_TEXT = """You stand in for a language model behind an API. A program sends requests, each with a system
message, a user message and perhaps a JSON schema, and you write the model's answer to each.

To see the first request, or the current one again:

{folder}/turn < /dev/null

To send your answer and see the next request:

{folder}/turn <<'ANSWER'
...
ANSWER

- Answer as the request's own system message says, with JSON that fits its schema. You may leave out a member that may
  be null.
- An API's model has no memory. Answer each request from what it shows and nothing else: use no fact, address or name
  of a control that you know only from an earlier request. The one exception is a system message or a schema that is
  shown as unchanged. When a request asks you to judge, go strictly by what it shows, as if another had done the work.
- A picture is given as a file, which you may view. Read no other file, and run no other command. Use the command once
  in each shell call, wait for its output, and read all of it.
- The requests are about apps of mine that run on this machine. You may sign in to them and change their data as asked.
- Go on until the command says that you are done. Then say what, in the requests, was unclear, missing or in your way.
"""


class Keeper:
    def __init__(self, folder: Path, goals: list[Goal], stack: contextlib.ExitStack) -> None:
        self.folder, self.goals, self.relay = folder, goals, Relay(folder)
        self.apps, self.work = Apps(stack, "first"), stack.enter_context(Workspace())
        self.results: dict[str, Json] = {}
        self.scoring, self.stopped = threading.Lock(), threading.Event()
        self.children: list[subprocess.Popen[bytes]] = []
        routes = {
            "/v1/chat/completions": self.relay.complete,
            "/turn": lambda request: Response(self.relay.turn(request.body) + "\n", kind="text/plain"),
            "/score": lambda _: self.replay_saved(),
            "/stop": lambda _: self.stop(),
        }
        self.site = stack.enter_context(Site(routes))
        stack.callback(self.stop)

    def stop(self) -> Json:
        self.stopped.set()
        self.relay.finish()
        for child in self.children:
            stop(child)
        return {}

    def wend(self, goal: Goal, task: str, *flags: str, replay: bool) -> Json:
        """Runs a goal or its flow, and has the app's data judge it."""
        name = f"{goal.name}{'.replay' * replay}"
        values = {
            **goal.values(replay=replay),
            **({"password": PASSWORD} if "password" in goal.worded(self.apps) else {}),
        }
        command = [str(self.folder / "wend"), "run", task, "--json", f"--out={self.folder / 'runs' / name}", *flags]
        command += [app.grant for app in (self.apps.django, self.apps.gitea, self.apps.nicegui)]
        command += [f"--set={variable}={value}" for variable, value in values.items()]
        with (self.folder / f"runs/{name}.log").open("w") as log:
            child = subprocess.Popen(
                command, env=self.work.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
            )
        self.children.append(child)
        try:
            outcome = json.loads(child.communicate(timeout=REPLAY_TIMEOUT_S if replay else None)[0] or b"{}")
        except subprocess.TimeoutExpired:
            stop(child)
            outcome = {"error": f"stopped after {REPLAY_TIMEOUT_S} s"}
        output = json.dumps(outcome.get("values" if replay else "answer"), ensure_ascii=False)
        is_right = goal.passes(self.apps, output, replay=replay)
        return {"status": child.returncode, "is_right": is_right, "error": outcome.get("error")}

    def flow_of(self, goal: Goal) -> Path:
        return self.folder / f"flows/{goal.name}.flow"

    def pursue_all(self) -> None:
        model = ["--provider=openai", "--model=relay", "--api-key=none", f"--base-url={self.site.origin}/v1"]
        limits = [f"--max-steps={MAX_STEPS}", f"--llm-timeout={PLAYER_TIMEOUT_S}", f"--step-timeout={PLAYER_TIMEOUT_S}"]
        try:
            for goal in self.goals:
                if self.stopped.is_set():
                    break
                self.relay.goal, save = goal.name, f"--save={self.flow_of(goal)}"
                self.note(goal, goal=self.wend(goal, goal.worded(self.apps), *model, *limits, save, replay=False))
        finally:
            self.relay.finish()

    def replay_saved(self) -> Json:
        """Runs each saved flow once, with its other values and no model."""
        with self.scoring:
            for goal in self.goals:
                if self.results.get(goal.name, {}).keys() == {"goal"} and self.flow_of(goal).exists():
                    self.note(goal, flow=self.wend(goal, str(self.flow_of(goal)), replay=True))
        return {}

    def note(self, which: Goal, /, **result: Json) -> None:
        self.results.setdefault(which.name, {}).update(result)
        publish(self.folder / RESULTS, json.dumps({goal.name: self.results.get(goal.name, {}) for goal in self.goals}))


def publish(file: Path, text: str) -> None:
    """Writes a file that another process may be reading, so that it appears whole."""
    draft = file.with_suffix(f".{threading.get_ident()}.draft")
    draft.write_text(text)
    draft.replace(file)


def keep(folder: Path, goals: list[Goal], seconds: float) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    with contextlib.ExitStack() as stack:
        keeper = Keeper(folder, goals, stack)
        publish(folder / ADDRESS, keeper.site.origin)
        stack.callback((folder / ADDRESS).unlink)
        client = shlex.join([sys.executable, "-B", str(Path(__file__).with_name("client.py")), str(folder / ADDRESS)])
        (folder / "turn").write_text(f"#!/bin/sh\nexec {client}\n")
        (folder / "turn").chmod(0o755)
        threading.Thread(target=keeper.pursue_all, daemon=True).start()
        publish(folder / BRIEF, BRIEF_TEXT.format(folder=folder))
        keeper.stopped.wait(seconds)


if __name__ == "__main__":
    _, place, goal_set, limit, *names = sys.argv
    keep(Path(place), [goal for goal in SETS[goal_set] if goal.name in names or not names], float(limit))
