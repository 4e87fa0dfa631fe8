"""A goal succeeds only on evidence, and its model is shown and offered what it needs."""

import json
from dataclasses import dataclass, field

from ..harness import websocket
from ..harness.rpc import Json
from ..harness.site import Request, Response, Site
from ..harness.workspace import OWN_HOST, Ran, Workspace

DONE: Json = {"done": {"text": "Finished"}}
FORM = "<form method=post action=/save><input name=who aria-label=Name><button>Save</button></form>"
CANVAS = """<canvas id=pad width=600 height=400 style="position: absolute; left: 100px; top: 100px"></canvas>
    <script>pad.onpointerup = (event) => fetch(`/up?at=${event.offsetX},${event.offsetY}`)</script>"""


@dataclass
class Model:
    """Takes one action a turn, and is then done. Its judge gives the verdicts in order, and then repeats the last.

    A response in place of a verdict is the provider's error."""

    actions: list[Json]
    verdicts: list[bool | Response] = field(default_factory=lambda: [True])
    turns: list[Json] = field(default_factory=list)
    judged: list[str] = field(default_factory=list)

    def __call__(self, request: Request) -> Json | Response:
        asked = json.loads(request.body)
        answer: Json
        if asked["response_format"]["json_schema"]["name"] == "judge":
            verdict = self.verdicts[min(len(self.judged), len(self.verdicts) - 1)]
            self.judged.append(_text_of(asked))
            if isinstance(verdict, Response):
                return verdict
            answer = {"verdict": verdict, "failure_reason": "Nothing shows it"}
        else:
            answer = {"memory": "", "action": [*self.actions[len(self.turns) :], DONE][:1]}
            self.turns.append(asked)
        return {"choices": [{"message": {"content": json.dumps(answer)}}]}

    def prompt(self, turn: int) -> str:
        return _text_of(self.turns[turn])

    def offers(self, turn: int, action: str) -> bool:
        return f'"required": ["{action}"]' in json.dumps(self.turns[turn]["response_format"])

    def wend(self, work: Workspace, *arguments: object) -> Ran:
        address = f"--base-url={work.site({'/v1/chat/completions': self}).origin}/v1"
        return work.wend(*arguments, *OWN_HOST, "--provider=openai", "--model=scripted", "--api-key=none", address)

    def pursue(self, work: Workspace, site: Site, *flags: str) -> Ran:
        return self.wend(work, "run", f"Do the job at {site.origin}/", *flags)


def _text_of(asked: Json) -> str:
    content = asked["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "[picture]") for part in content)


def _run(*lines: str) -> Json:
    return {"run": {"steps": "\n".join(lines)}}


def _form(work: Workspace, answer: Response | str = "Saved") -> Site:
    return work.site({"/": FORM, "/save": answer})


def claim_that_the_judge_rejects_twice_fails_and_saves_nothing(work: Workspace) -> None:
    model = Model([], [False])
    ran = model.pursue(work, _form(work), "--json", "--save=job.flow", "--checkpoint=job.json")
    result = json.loads(ran.stdout)
    assert (ran.status, result["ok"], result["judgement"]["verdict"]) == (1, False, False), ran
    assert len(model.turns) == 2 and "Nothing shows it" in model.prompt(1)
    assert not (work.folder / "job.flow").exists()
    assert Model([], [False]).wend(work, "run", "--resume=job.json").status == 1


def rejection_stands_while_the_judge_cannot_be_asked(work: Workspace) -> None:
    refusal = Response("The key has expired", 401)
    ran = Model([], [False, refusal]).pursue(work, _form(work), "--checkpoint=job.json")
    assert ran.status == 1 and "Nothing shows it" in ran.stderr, ran
    assert Model([], [refusal]).wend(work, "run", "--resume=job.json").status == 1


def judge_gets_less_of_a_case_that_is_too_long_for_it(work: Workspace) -> None:
    long_answer: Json = {"done": {"text": "Word " * 8000}}
    model = Model([long_answer], [Response("Too large", 413), False])
    assert model.pursue(work, _form(work)).status == 1
    assert len(model.judged[1]) < len(model.judged[0]) * 0.6


def model_mends_what_the_judge_found_and_never_learns_the_truth(work: Workspace) -> None:
    site, model = _form(work), Model([DONE, _run('fill "Name" with "Ada"', 'click "Save"')], [False, True])
    assert model.pursue(work, site, "--ground-truth=Ada").status == 0
    assert site.received("/save") == [{"who": "Ada"}]
    assert "NOT ACCEPTED" in model.prompt(1) and "Nothing shows it" not in model.prompt(1)


def do_that_the_judge_rejects_ends_its_flow(work: Workspace) -> None:
    site = _form(work)
    flow = work.write("job.flow", f'open {site.origin}\ndo "fill the form"\nclick "Save"')
    assert Model([], [False]).wend(work, "run", flow).status == 1
    assert not site.received("/save")


def rejected_write_outlasts_telemetry_and_a_resume(work: Workspace) -> None:
    page = """<button onclick="fetch('/save', {method: 'POST'})">Save</button>
        <button onclick="navigator.sendBeacon('/seen')">Details</button>"""
    site = work.site({"/": page, "/save": Response("No", 422), "/seen": ""})
    model = Model([_run('click "Save"'), _run('click "Details"')])
    assert model.pursue(work, site, "--checkpoint=job.json").status == 1
    assert site.received("/seen") and "your last write failed" in model.prompt(3)
    ran = Model([]).wend(work, "run", "--resume=job.json")
    assert ran.status == 1 and "422" in ran.stderr, ran


def judge_has_the_earlier_pages_and_writes_after_a_resume(work: Workspace) -> None:
    site = work.site({"/": "The code is K-17 <a href=/form>Next</a>", "/form": FORM, "/save": "Saved"})
    first = Model([_run('click "Next"'), _run('click "Save"'), {"done": {"text": "Tired", "success": False}}])
    first.pursue(work, site, "--checkpoint=job.json")
    assert "K-17" in first.prompt(2).partition("<earlier_pages>")[2]
    second = Model([])
    assert second.wend(work, "run", "--resume=job.json").status == 0
    assert "K-17" in second.judged[0] and "POST /save was accepted" in second.judged[0], second.judged


def lines_stop_at_a_question_and_actions_come_as_they_apply(work: Workspace) -> None:
    site = work.site({"/": """<button onclick="confirm('Sure?') && fetch('/gone')">Remove</button>""", "/gone": ""})
    model = Model([_run('click "Remove"', "accept dialog"), {"dialog": {"accept": False}}])
    assert model.pursue(work, site).status == 0 and not site.received("/gone")
    assert [model.offers(turn, "dialog") for turn in range(3)] == [False, True, True]
    assert not any(model.offers(2, action) for action in ("switch_tab", "upload_file", "drag_path"))


def excluded_action_is_barred_in_lines_too(work: Workspace) -> None:
    site = _form(work)
    model = Model([_run('click "Save"', f"open {site.origin}/other")])
    model.pursue(work, site, "--exclude-action=navigate")
    assert not site.received("/save") and not site.received("/other") and "excluded" in model.prompt(1)


def points_count_in_the_last_screenshot_and_are_saved_within_their_element(work: Workspace) -> None:
    site = work.site({"/": CANVAS, "/up": ""})
    looks: list[Json] = [{"screenshot": {"annotate": True}}, {"screenshot": {"zoom": "0,0,100,100"}}]
    points: list[Json] = [
        {"drag_path": {"path": "60,60 90,70 150,100"}},
        {"click": {"coordinate_x": 70, "coordinate_y": 80}},
    ]
    model = Model(looks + points)
    ran = model.pursue(work, site, "--viewport=800x600", "--llm-screenshot-size=400x300", "--save=job.flow")
    assert ran.status == 0 and model.prompt(2).count("[picture]") == 2, ran
    assert '{"click":{"coordinate_x":70,"coordinate_y":80}}' in model.prompt(4)
    assert work.wend("run", "job.flow", *OWN_HOST).status == 0
    assert site.received("/up") == [{"at": "200,100"}, {"at": "40,60"}] * 2, site.log


def fact_that_was_read_is_a_variable_of_the_saved_flow(work: Workspace) -> None:
    def order(request: Request) -> str:
        return f"<dl><dt>Owner<dd>Owner of {request.fields['id']}</dl>"

    site = work.site({"/order": order, "/": FORM, "/save": "Saved"})
    typing = _run(f"open {site.origin}/", 'fill "Name" with "Owner of A-17"', 'click "Save"')
    model = Model([_run('read "Owner" as owner'), typing])
    goal = f"Enter the owner of {site.origin}/order?id={{{{id}}}}"
    assert model.wend(work, "run", goal, "--set=id=A-17", "--save=job.flow").status == 0
    assert work.wend("run", "job.flow", "--set=id=B-20", *OWN_HOST).status == 0
    assert site.received("/save") == [{"who": "Owner of A-17"}, {"who": "Owner of B-20"}]


def model_and_judge_see_what_each_line_set_and_no_plan_is_asked_for(work: Workspace) -> None:
    site = _form(work)
    model = Model([_run('fill @e1 with "Ada"')] + [{"snapshot": {}}] * 5 + [_run("click @e2")])
    goal = f"At {site.origin}/ enter {{{{who}}}} of {{{{city}}}}"
    assert model.wend(work, "run", goal, "--set=city=Oslo", "--set=who=Ada", "--save=job.flow").status == 0
    assert '<saved_flow>\nwho: "Ada"\ncity: "Oslo"\n' in model.prompt(0), model.prompt(0)
    for told in (model.prompt(7), model.judged[0]):
        assert 'Line 1: Set textbox "Name" to "Ada"' in told and 'Line 1: Clicked button "Save"' in told, told
    assert not any("no plan" in model.prompt(turn) for turn in range(8))


def field_whose_message_needs_no_answer_brings_no_warning(work: Workspace) -> None:
    heard: list[object] = []

    def socket(request: Request) -> None:
        heard.extend(websocket.accept(request))

    page = """<input aria-label=Name oninput="socket.send(this.value)">
        <script>const socket = new WebSocket(`ws://${location.host}/socket`)</script>"""
    model = Model([_run('fill @e1 with "Ada"'), {"input": {"index": 1, "text": "Ida"}}])
    model.pursue(work, work.site({"/": page, "/socket": socket}))
    assert heard and '"Ida" into' in model.prompt(2) and "no answer" not in model.prompt(2), model.prompt(2)


def saved_flow_tells_facts_from_equal_ones_and_from_the_goal(work: Workspace) -> None:
    def page(request: Request) -> str:
        facts = ["Oslo", "Oslo", "7"] if request.fields["id"] == "A-17" else ["Rome", "Bern", "9"]
        terms = "".join(f"<dt>{name}<dd>{fact}" for name, fact in zip(["Home", "Work", "Stock"], facts, strict=True))
        fields = "".join(f"<input name={name} aria-label={name}>" for name in ["first", "second", "count"])
        return f"<dl>{terms}</dl><form method=post action=/save>{fields}<button>Save</button></form>"

    site = work.site({"/order": page, "/save": "Saved"})
    reading = ['read "Home" as home', 'read "Work" as work', 'read "Stock" as stock']
    typing = ['fill "first" with "{{home}}"', 'fill "second" with "{{work}}"', 'fill "count" with "7"', 'click "Save"']
    goal = f"At {site.origin}/order?id={{{{id}}}} enter both cities, and a count of 7."
    assert Model([_run(*reading, *typing)]).wend(work, "run", goal, "--set=id=A-17", "--save=job.flow").status == 0
    assert work.wend("run", "job.flow", "--set=id=B-20", *OWN_HOST).status == 0
    assert site.received("/save")[1] == {"first": "Rome", "second": "Bern", "count": "7"}, site.log


def history_replays_a_path_from_a_scaled_screenshot(work: Workspace) -> None:
    site, model = work.site({"/": CANVAS, "/up": ""}), Model([{"drag_path": {"path": "60,60 150,100"}}])
    ran = model.wend(work, "agent", site.origin, "Draw", "--viewport=800x600", "--llm-screenshot-size=400x300")
    work.wend("replay", site.origin, work.write("history.json", ran.output()), "--viewport=800x600", *OWN_HOST).output()
    assert site.received("/up") == [{"at": "200,100"}] * 2, site.log


def history_replays_the_lines_that_ran_without_their_refs(work: Workspace) -> None:
    def form(request: Request) -> str:
        return "<input aria-label=Other>" * (len(request.server.received("/")) > 1) + FORM

    site = work.site({"/": form, "/save": "Saved"})
    model = Model([_run('fill @e1 with "Ada"', "click @e2", "click @e99")])
    history = work.write("history.json", model.wend(work, "agent", site.origin, "Save Ada", "--no-vision").output())
    work.wend("replay", site.origin, history, *OWN_HOST).output()
    assert site.received("/save") == [{"who": "Ada"}] * 2, site.log
