"""A value is set only once the page has committed it, and a choice is exactly what was asked."""

from ..harness.rpc import Mcp
from ..harness.site import Site
from ..harness.workspace import Workspace

SAY = "<script>say=text=>fetch('/said?'+new URLSearchParams({text,n:say.n=(say.n|0)+1}))</script>"
# The list of a dropdown that is made of `box` and `list`. A click on an option calls `pick`.
DROPDOWN = """<script>box.onclick=()=>{list.hidden=false;box.ariaExpanded=true};
    shut=()=>{list.hidden=true;box.ariaExpanded=false};onkeydown=e=>{e.key=='Escape'&&shut()};
    list.onclick=e=>pick(e.target.closest('[role=option]'))</script>"""


def _site(work: Workspace, html: str) -> Site:
    return work.site({"/": SAY + html, "/said": {}})


def _open(work: Workspace, html: str) -> tuple[Site, Mcp]:
    site = _site(work, html)
    return site, work.open(site)[0]


def _said(site: Site) -> list[str]:
    return [fields["text"] for fields in sorted(site.received("/said"), key=lambda fields: int(fields["n"]))]


def _fill_and_enter(work: Workspace, html: str, name: str, value: str, first: str = "") -> list[str]:
    """Plays the steps as tool calls and as a flow, which must agree. Returns what the page said."""
    site, mcp = _open(work, html)
    if first:
        mcp.call("click", target=f'"{first}"')
    mcp.call("fill", target=f'"{name}"', value=value)
    mcp.call("press_key", key="Enter")
    other, click = _site(work, html), f'click "{first}"\n' * bool(first)
    ran = work.run(other, f'open /\n{click}fill "{name}" with "{value}"\npress Enter')
    assert ran.status == 0, ran
    assert _said(site) == _said(other), (_said(site), _said(other))
    return _said(site)


# The end of an edit


def enter_after_the_edit_has_ended(work: Workspace) -> None:
    html = """<form onsubmit="say('got '+q.value);return false">
        <input id=q aria-label=Name onchange="say('changed')"></form>"""
    assert (said := _fill_and_enter(work, html, "Name", "Ada")) == ["changed", "got Ada"], said


def enter_in_a_dialog_that_keeps_the_focus(work: Workspace) -> None:
    html = """<div id=d role=dialog aria-label=Rename tabindex=-1><button onclick="say('closed')">Close</button>
        <input aria-label=Title onkeydown="event.key=='Enter'&&say(this.value)"></div>
        <script>d.addEventListener('focusout',e=>e.relatedTarget||setTimeout(()=>d.firstChild.focus()))</script>"""
    assert (said := _fill_and_enter(work, html, "Title", "Draft")) == ["Draft"], said


WAITS_FOR_ENTER = """<input aria-label=Level value=5 onblur="this.value=this.defaultValue"
    onkeydown="event.key=='Enter'&&say(this.defaultValue=this.value)">"""


def field_that_waits_for_enter(work: Workspace) -> None:
    assert (said := _fill_and_enter(work, WAITS_FOR_ENTER, "Level", "12")) == ["12"], said


def field_that_never_gets_its_enter(work: Workspace) -> None:
    ran = work.run(_site(work, WAITS_FOR_ENTER), 'open /\nfill "Level" with "12"')
    assert ran.status == 1 and 'holds "5"' in ran.stderr, ran


def editor_that_a_blur_would_cancel(work: Workspace) -> None:
    html = """<button id=b>Rename</button><script>b.onclick=()=>{
        const e=Object.assign(document.createElement('input'),{ariaLabel:'New name'});b.after(e);e.focus();
        e.onblur=()=>e.remove();e.onkeydown=k=>{k.key=='Enter'&&say(e.value)}}</script>"""
    assert (said := _fill_and_enter(work, html, "New name", "Oak", first="Rename")) == ["Oak"], said


def suggestions_without_roles_stay_open(work: Workspace) -> None:
    html = """<input id=t aria-label=Town onblur="l.innerHTML=''"
        oninput="l.innerHTML='<div style=padding:8px>Bergen</div><div style=padding:8px>Berlin</div>'">
        <div id=l style='position:absolute;background:#fff;width:200px;cursor:pointer'
        onmousedown="say(event.target.textContent)"></div>"""
    site = _site(work, html)
    ran = work.run(site, 'open /\nfill "Town" with "Ber"\nclick "Berlin"')
    assert (ran.status, _said(site)) == (0, ["Berlin"]), ran


def date_that_the_page_throws_away(work: Workspace) -> None:
    html = """<input aria-label=Due onkeydown=0 onblur="if(isNaN(new Date(this.value)))this.value=''">"""
    _, mcp = _open(work, html)
    assert not (reply := mcp.attempt("fill", target='"Due"', value="2031-14-45")).ok, reply.text
    mcp.call("fill", target='"Due"', value="2031-04-15")


def chip_that_is_made_on_blur(work: Workspace) -> None:
    html = """<p><span id=c></span><input aria-label=Tags
        onblur="if(this.value){c.innerHTML+='<b>'+this.value+'</b>';say(this.value)}this.value=''">"""
    site = _site(work, html)
    ran = work.run(site, 'open /\nfill "Tags" with "oak"')
    assert (ran.status, _said(site)) == (0, ["oak"]), ran


def digits_that_are_lost_are_no_chips(work: Workspace) -> None:
    html = """<p>Box 1 <input aria-label=Weight onkeydown="if(event.key==','){this.value='';return false}">"""
    ran = work.run(_site(work, html), 'open /\nfill "Weight" with "1,5"')
    assert ran.status == 1 and 'holds "5"' in ran.stderr, ran


def editable_text_that_saves_on_blur(work: Workspace) -> None:
    site = _site(work, '<div contenteditable aria-label=Motto onblur="say(this.textContent)">Old</div>')
    ran = work.run(site, 'open /\nfill "Motto" with "New"')
    assert (ran.status, _said(site)) == (0, ["New"]), ran


def button_that_comes_alive_late(work: Workspace) -> None:
    html = "<button id=b>Count</button><script>setTimeout(()=>b.onclick=()=>say('pressed'),700)</script>"
    site = _site(work, html)
    ran = work.run(site, 'open /\nclick "Count"')
    assert (ran.status, _said(site)) == (0, ["pressed"]), ran


def file_picker_with_no_drop_zone(work: Workspace) -> None:
    html = """<button onclick="showOpenFilePicker({multiple:true}).then(async all=>{
        for(const one of all)await say(one.name+' '+await(await one.getFile()).text())})">Import</button>"""
    work.write("a.txt", "first")
    work.write("b.txt", "second")
    site = _site(work, html)
    ran = work.run(site, 'open /\nupload "a.txt", "b.txt" to "Import"')
    assert (ran.status, _said(site)) == (0, ["a.txt first", "b.txt second"]), ran


# Choices


def members_beside_a_picker_are_no_chips(work: Workspace) -> None:
    html = """<div style='border:1px solid;width:400px'><ul id=m><li style='background:#eee;width:100px'>Ann
        <button onclick="say('removed')">×</button></ul><input id=box role=combobox aria-label=Add aria-controls=list>
        </div><ul id=list role=listbox hidden><li role=option>Ann<li role=option>Bob</ul>
        <script>pick=o=>{m.innerHTML+='<li>'+o.textContent;say(o.textContent);shut()}</script>"""
    site = _site(work, html + DROPDOWN)
    ran = work.run(site, 'open /\nselect "Bob" in "Add"')
    assert (ran.status, _said(site)) == (0, ["Bob"]), ran


def single_choice_is_not_two(work: Workspace) -> None:
    html = """<div><button id=box role=combobox aria-label=Size aria-controls=list>None</button></div>
        <ul id=list role=listbox hidden><li role=option>Small<li role=option>Large</ul>
        <script>pick=o=>{box.textContent=o.textContent;shut()}</script>"""
    ran = work.run(_site(work, html + DROPDOWN), 'open /\nselect "Small", "Large" in "Size"')
    assert ran.status == 1 and 'It now shows: "Large"' in ran.stderr, ran


def choice_that_a_second_click_would_clear(work: Workspace) -> None:
    html = """<div><button id=box role=combobox aria-label=Size aria-controls=list>Large</button></div>
        <ul id=list role=listbox hidden><li role=option>Small<li role=option>Large</ul>
        <script>pick=o=>{say(box.textContent=box.textContent==o.textContent?'None':o.textContent);shut()}</script>"""
    site = _site(work, html + DROPDOWN)
    ran = work.run(site, 'open /\nselect "Large" in "Size"')
    assert (ran.status, ["Large", *_said(site)][-1]) == (0, "Large"), (ran, _said(site))


def search_that_finds_nothing_is_taken_back(work: Workspace) -> None:
    html = """<input id=box role=combobox aria-label=Town aria-controls=list value=Bergen>
        <ul id=list role=listbox hidden><li role=option>Bergen</ul><button onclick="say(box.value)">Show</button>"""
    site, mcp = _open(work, html + DROPDOWN)
    assert not (reply := mcp.attempt("select", target='"Town"', values=["Oslo"])).ok, reply.text
    mcp.call("click", target='"Show"')
    assert _said(site) == ["Bergen"], _said(site)


def slash_in_a_label_is_no_path(work: Workspace) -> None:
    html = """<div><button id=box role=combobox aria-label=Test aria-controls=list>None</button></div>
        <ul id=list role=listbox hidden><li role=option>A<li role=option>A/B</ul>
        <script>pick=o=>{say(box.textContent=o.textContent);shut()}</script>"""
    site = _site(work, html + DROPDOWN)
    ran = work.run(site, 'open /\nselect "A/B" in "Test"\nselect "A/C" in "Test"')
    assert (ran.status, _said(site)) == (1, ["A/B"]), ran


def path_picks_the_child_of_its_own_branch(work: Workspace) -> None:
    branch = """<li role=treeitem aria-expanded=%s><button tabindex=-1 aria-hidden=true style=width:20px
        onclick="parentNode.ariaExpanded=true;event.stopPropagation()">+</button>%s
        <ul role=group><li role=treeitem data-place=%s>Mill</ul></li>"""
    html = f"""<style>[aria-expanded=false] ul{{display:none}}</style>
        <ul role=tree aria-label=Place onclick="event.target.ariaSelected=true;say(event.target.dataset.place)">
        {branch % ("true", "North", "north")}{branch % ("false", "South", "south")}</ul>"""
    site = _site(work, html)
    ran = work.run(site, 'open /\nselect "South / Mill" in "Place"')
    assert (ran.status, _said(site)) == (0, ["south"]), ran


def tick_boxes_of_a_group(work: Workspace) -> None:
    boxes = "".join(
        f"<label><input type=checkbox value={day} {on}>{day}</label>"
        for day, on in [("Mon", "checked"), ("Tue", ""), ("Wed", "")]
    )
    html = f"""<fieldset><legend>Days</legend>{boxes}</fieldset>
        <button onclick="say([...document.querySelectorAll(':checked')].map(b=>b.value))">Show</button>"""
    site = _site(work, html)
    ran = work.run(site, 'open /\nselect "Tue", "Wed" in "Days"\nclick "Show"')
    assert (ran.status, _said(site)) == (0, ["Tue,Wed"]), ran


def segment_that_ignores_its_click(work: Workspace) -> None:
    html = """<div role=group aria-label=Size><button aria-pressed=true>Small</button>
        <button aria-pressed=false onclick="say('Medium')">Medium</button>
        <button aria-pressed=false onclick="say('Large')">Large</button></div>"""
    site = _site(work, html)
    ran = work.run(site, 'open /\nselect "Large" in "Size"')
    assert (ran.status, _said(site)) == (1, ["Large"]), ran


def drawn_tick_box_is_checked_once(work: Workspace) -> None:
    html = """<style>i{display:inline-block;width:14px;height:14px;border:1px solid}.on i{background:#06c}</style>
        <div style=cursor:pointer onclick="say(this.classList.toggle('on'))"><i></i> Exploring</div>"""
    site = _site(work, html)
    ran = work.run(site, 'open /\ncheck "Exploring"\ncheck "Exploring"\nuncheck "Exploring"')
    assert (ran.status, _said(site)) == (0, ["true", "false"]), ran
