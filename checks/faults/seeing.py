"""A model can act on what a snapshot or a reply says, without a screenshot."""

import re

from ..harness.workspace import Workspace
from .pages import socket_that_answers


def page_is_told_that_it_has_a_mouse(work: Workspace) -> None:
    site = work.site("<script>document.write(matchMedia('(hover:hover) and (pointer:fine)').matches)</script>")
    assert "true" in (snapshot := work.open(site)[1]), snapshot


def parts_fit_what_clients_take(work: Workspace) -> None:
    html = "".join(f"<p>Paragraph {n} of a long manual, with enough words to fill a line." for n in range(4000))
    mcp, _ = work.open(work.site(html))
    assert max(sizes := (len(mcp.call("snapshot", full=True)), len(mcp.call("read")))) < 40_000, sizes


def new_line_that_equals_an_old_one(work: Workspace) -> None:
    card = "<div><h3>%s</h3><p>Mill Lane Pharmacy</p><button>Actions</button></div>"
    html = f"""<button onclick="l.innerHTML='{card % "Zinc"}'">Swap</button><div id=l>{card % "Iron"}</div>"""
    mcp, _ = work.open(work.site(html))
    assert "Mill Lane" in (reply := mcp.call("click", target='"Swap"')), reply


def redrawn_controls_are_not_news(work: Workspace) -> None:
    nav = "<div onclick=0 style=cursor:pointer>Feed</div><div onclick=0 style=cursor:pointer>Jobs</div>"
    app = f"<header>{nav}<span>Seen ${{n++}}</span></header><aside>{nav}</aside><button onclick=draw()>Again</button>"
    script = f"<script>n=0;draw=()=>app.innerHTML=`{app}`;draw()</script>"
    mcp, _ = work.open(work.site("<div id=app></div>" + script))
    assert "Feed" not in (reply := mcp.call("click", target='"Again"')), reply


def drawn_checkbox_shows_its_state(work: Workspace) -> None:
    html = """<style>.box{display:inline-block;width:14px;height:14px;border:1px solid}
        .checked .box{background:#06c}</style>
        <div class=checkbox-item style=cursor:pointer onclick="this.classList.toggle('checked')">
        <span class=box></span> Exploring</div>"""
    mcp, _ = work.open(work.site(html))
    assert re.search("checked|selected", reply := mcp.call("click", target='"Exploring"')), reply


def find_shows_the_button_of_its_own_row(work: Workspace) -> None:
    card = "<div class=card><div>%s</div><div>Daily</div><button>Actions</button></div>"
    mcp, snapshot = work.open(work.site("".join(card % name for name in ("Iron", "Zinc", "Kelp"))))
    refs = re.findall(r"@e\d+", snapshot)
    assert re.findall(r"@e\d+", found := mcp.call("snapshot", find="Zinc")) == [refs[1]], found


def wrapper_and_its_button_are_one_line(work: Workspace) -> None:
    html = """<x-b aria-label=Save style=cursor:pointer;display:inline-block onclick=0></x-b><script>
        customElements.define('x-b',class extends HTMLElement{constructor(){super();
        this.attachShadow({mode:'open',delegatesFocus:true}).innerHTML='<button aria-label=Save>S</button>'}})
        </script>"""
    assert (snapshot := work.open(work.site(html))[1]).count("@e") == 1, snapshot


def named_focusable_block_is_listed(work: Workspace) -> None:
    html = """<figure tabindex=0 role=document aria-label='Block: Image' style='height:150px;border:1px dashed'>
        <div role=group aria-label='Upload an image'><button style=opacity:0;pointer-events:none>Upload</button></div>
        </figure><script>document.addEventListener('focusin',()=>0)</script>"""
    assert re.search(r'"Block: Image" @e', snapshot := work.open(work.site(html))[1]), snapshot


def grid_inside_a_canvas_can_be_read(work: Workspace) -> None:
    site = work.site("""<canvas tabindex=0 style=background:#eee>
        <table role=grid><tr><th>ref<th>total<tr><td>ORD-1<td>853.34</table></canvas>""")
    assert work.run(site, "open /\ncollect table as t").values["t"] == [{"ref": "ORD-1", "total": "853.34"}]


def app_that_draws_after_a_socket_answers(work: Workspace) -> None:
    html = """<div id=app></div><script>s=new WebSocket('ws://'+location.host+'/ws');s.onopen=()=>s.send('hello');
        s.onmessage=()=>app.innerHTML='<button>Export</button>'</script>"""
    site = work.site({"/": html, "/ws": socket_that_answers("ready", delay=0.8)})
    assert "Export" in (snapshot := work.open(site)[1]), snapshot


def slider_with_a_clipped_input(work: Workspace) -> None:
    html = """<div role=group aria-label=Minimum
        style='position:relative;width:400px;height:30px;border-bottom:3px solid'>
        <div id=t style='position:absolute;width:14px;height:14px;background:red'>
        <div style='clip-path:inset(50%);height:1px;width:1px;overflow:hidden;position:absolute'>
        <input id=r type=range aria-label=Minimum max=900 step=50 value=0></div></div></div><p id=o>Applied: 0</p>
        <script>r.oninput=()=>t.style.left=r.value/9+'%';
        r.onkeyup=t.onpointerup=()=>o.textContent='Applied: '+r.value</script>"""
    ran = work.run(work.site(html), 'open /\nfill slider "Minimum" with "500"\nexpect "Applied: 500"', "--timeout=2")
    assert ran.status == 0, ran


def list_that_needs_control_held(work: Workspace) -> None:
    html = """<div id=l role=listbox aria-multiselectable=true aria-label=Files>
        <div role=option>a.txt</div><div role=option>b.txt</div><div role=option>c.txt</div></div><p id=o></p>
        <script>l.onclick=e=>{for(x of l.children)x.ariaSelected=x==e.target||e.ctrlKey&&x.ariaSelected=='true';
        o.textContent='Chosen: '+l.querySelectorAll('[aria-selected=true]').length}</script>"""
    ran = work.run(work.site(html), 'open /\nselect "a.txt", "c.txt" in "Files"\nexpect "Chosen: 2"', "--timeout=2")
    assert ran.status == 0, ran


def shell_screenshot_obeys_annotate(work: Workspace) -> None:
    shell = work.shell(work.site("<button>One</button><button>Two</button>").origin)
    shell("screenshot", "plain.png")
    shell("screenshot", "marked.png", "--annotate")
    assert (work.folder / "plain.png").read_bytes() != (work.folder / "marked.png").read_bytes()


def uncaught_exception_is_in_the_reply(work: Workspace) -> None:
    mcp, _ = work.open(work.site("<button onclick=cart.total()>Cart</button>"))
    assert "cart is not defined" in (reply := mcp.attempt("click", target='"Cart"').text), reply


def _ref_of(name: str, text: str, number: int = 1) -> str:
    """The ref on the line of that name."""
    refs = re.findall(rf'"{re.escape(name)}" (@e\d+)', text)
    assert len(refs) >= number, text
    return str(refs[number - 1])


def _lines_of(work: Workspace, html: str) -> list[str]:
    """The lines of a page's snapshot, without its header and its refs."""
    return re.sub(r" @e\d+", "", work.open(work.site(html))[1]).splitlines()[1:]


# What the DOM knows


def tick_box_drawn_with_utility_classes(work: Workspace) -> None:
    item = (
        "<div style=cursor:pointer onclick=\"this.firstChild.classList.toggle('bg-6')\"><i class='b %s'></i> %s</div>"
    )
    style = "<style>.b{display:inline-block;width:14px;height:14px;border:1px solid}.bg-6{background:#06c}</style>"
    mcp, snapshot = work.open(work.site(style + item % ("bg-6", "Milk") + item % ("", "Eggs")))
    assert re.search(r'"Milk" @e\d+ checked\n.*"Eggs" @e\d+ unchecked', snapshot), snapshot
    assert re.fullmatch(r'~ clickable "Milk" @e\d+ unchecked', reply := mcp.call("click", target='"Milk"')), reply


def tick_box_drawn_by_a_style_sheet(work: Workspace) -> None:
    html = """<style>div::before{content:'';display:inline-block;width:14px;height:14px;border:1px solid}
        .k7::before{background:#06c}</style><div style=cursor:pointer onclick="className='k7'">Milk</div>"""
    mcp, _ = work.open(work.site(html))
    assert re.fullmatch(r'~ clickable "Milk" @e\d+ checked', reply := mcp.call("click", target='"Milk"')), reply


def selected_day_is_shown(work: Workspace) -> None:
    """By a class, by the day's cell, and by its colour alone."""
    days = "<td onclick=0>%d<td onclick=0 class=%s>%d<td onclick=0>%d"
    html = f"""<style>td{{cursor:pointer}}.k7{{background:#06c}}</style><table role=grid>
        <tr>{days % (1, "day--selected", 2, 3)}<tr>{days % (4, "k7", 5, 6)}
        <tr><td><button>7</button><td aria-selected=true><button>8</button></table>"""
    marked = [line.strip() for line in _lines_of(work, html) if not line.endswith(('"', "row"))]
    assert marked == ['clickable "2" selected', 'clickable "5" highlighted', 'button "8" selected'], marked


def class_that_only_mentions_a_state_is_none(work: Workspace) -> None:
    html = """<button class=delete-selected>Delete selected</button><p><button class=not-selected>One</button>
        <p><button class='peer-checked:bg-blue active:bg-red'>Two</button><p><button class=unchecked>Three</button>
        <p><button class=active aria-pressed=false>Four</button><p><button class=add-on>Five</button>
        <div onclick=0 style=cursor:pointer><i style='display:inline-block;padding:7px;background:red'></i> Red</div>"""
    assert all(line.endswith('"') for line in _lines_of(work, html)), _lines_of(work, html)


def palette_is_no_series_of_tick_boxes(work: Workspace) -> None:
    swatch = "<i title=%s onclick=0 style='cursor:pointer;display:inline-block;padding:7px;border:1px solid;%s'></i>"
    html = "".join(swatch % (colour, f"background:{colour}") for colour in ("white", "red", "green", "blue"))
    assert all(line.endswith('"') for line in _lines_of(work, html)), _lines_of(work, html)


def order_progress_and_current_step_are_shown(work: Workspace) -> None:
    html = """<table><tr><th aria-sort=descending onclick=0 style=cursor:pointer>Due<th>Ref</table>
        <progress aria-label=Upload value=3 max=8></progress><ol><li>Cart<li aria-current=step>Pay</ol>"""
    wanted = {' clickable "Due" descending', 'progressbar "Upload" ="3 of 8"', '"Pay" current', '"Cart"'}
    assert wanted <= set(lines := _lines_of(work, html)), lines


def dropdown_shows_its_choice_as_its_value(work: Workspace) -> None:
    html = """<label for=f>Depot</label><div onclick=0 style='position:relative;border:1px solid;cursor:pointer'>
        <input id=f role=combobox readonly style='position:absolute;inset:0;opacity:0'><div>Leeds</div>
        <i role=img aria-label=down aria-hidden=true style='position:absolute;right:0;top:0;padding:6px'></i></div>"""
    assert (lines := _lines_of(work, html)) == ['combobox "Depot" ="Leeds"'], lines


def option_under_the_cursor_is_not_selected(work: Workspace) -> None:
    html = """<input role=combobox aria-label=Fruit aria-expanded=true aria-activedescendant=a value='%s'>
        <div role=listbox><div id=a role=option aria-selected=true>Apple</div></div>"""
    assert _lines_of(work, html % "")[-1] == ' option "Apple" highlighted'
    assert _lines_of(work, html % "Apple")[-1] == ' option "Apple" selected'


def tree_inside_a_canvas_is_shown(work: Workspace) -> None:
    html = """<canvas aria-label=Orders>Bare words <p>Get a <a href=/x>newer browser</a></p>
        <table role=grid><tr><th>ref<th>total<tr aria-selected=true><td>ORD-1<td>853.34<tr hidden><td>Old<td>1</table>
        </canvas><canvas width=2 height=2><p role=note>Too small</p></canvas>
        <canvas hidden><p role=note>Not shown</p></canvas>"""
    lines = _lines_of(work, html)
    assert lines[:3] == ['canvas "Orders"', ' row "ref | total"', ' row "ORD-1 | 853.34" selected'], lines
    assert not re.search("Bare|newer|Old|Too small|Not shown", "".join(lines)), lines


def unseen_text_over_a_canvas_stays_out(work: Workspace) -> None:
    """Only the first layer describes the canvas."""
    layer = "<div style='position:absolute;inset:0;%s'>%s</div>"
    layers = [
        (
            "color:transparent",
            "<div role=note>Painted line</div><p role=text aria-label='And label' style=height:9px></p>",
        ),
        ("color:transparent", "secret with no structure"),
        ("opacity:0;pointer-events:none;background:#fff", "secret of a closed menu <button>secret</button>"),
        ("opacity:0;width:40px;height:20px", "<p role=note>secret in a corner</p>"),
        ("opacity:0;top:300px;height:150px", "<p role=note>secret beside it</p>"),
        ("", "<button>Pause</button><p role=tooltip style=opacity:0>secret in a layer that shows</p>"),
    ]
    html = f"<div style=position:relative;width:300px><canvas></canvas>{''.join(layer % one for one in layers)}</div>"
    mcp, snapshot = work.open(work.site(html))
    assert "And label" in snapshot, snapshot
    for text in (snapshot, mcp.call("snapshot", full=True), mcp.call("read")):
        assert "Painted line" in text and "secret" not in text, text


# Controls and their names


def helpers_and_handles_are_not_controls(work: Workspace) -> None:
    html = """<input aria-hidden=true tabindex=-1 value=s style=opacity:0><select tabindex=-1 style=opacity:0></select>
        <input type=checkbox aria-hidden=true style=opacity:0><input type=checkbox aria-label=Gift style=opacity:0>
        <div onmousedown=0 style='cursor:col-resize;width:20px;height:40px'></div>
        <div onmousedown=0 style='width:6px;height:40px'></div>
        <div role=tabpanel tabindex=0 aria-label=One>First</div>"""
    assert (lines := _lines_of(work, html)) == ['checkbox "Gift"', '"First"'], lines


def class_is_a_name_only_as_the_last_resort(work: Workspace) -> None:
    icons = {
        "<svg width=9 height=9><use href=#icon-trash /></svg>": "trash",
        "<svg width=9 height=9 aria-hidden=true data-testid=ContentCopyIcon></svg>": "content-copy",
        "<svg width=9 height=9 aria-hidden=true><title>Print</title></svg>": "Print",
        "<i class='icon-sm pi pi-pencil'></i>": "pencil",
        "<i data-bs-title=Share></i>": "Share",
        "<i class=archive-arrow></i>": "archive-arrow",
        "": "btn-icon",
    }
    html = "".join(f"<p><button class=btn-icon style=padding:9px>{icon}</button>" for icon in icons)
    assert (lines := _lines_of(work, html)) == [f'button "{name}"' for name in icons.values()], lines


def control_answers_to_the_names_in_its_markup(work: Workspace) -> None:
    """A saved flow may know a control by its class, or a dropdown by its label and its value."""
    site = work.site("""<button class=btn-icon style=padding:9px onclick="o.innerText+='One'">
        <svg width=9 height=9><use href=#trash /></svg></button><p id=l>Size</p>
        <div id=s role=combobox aria-labelledby='l s' onclick="o.innerText+='Two'">Small</div><p id=o></p>""")
    ran = work.run(site, 'open /\nclick button "btn-icon"\nclick combobox "Size Small"\nexpect "OneTwo"')
    assert ran.status == 0, ran


# Replies


def redrawn_dropdown_and_button_keep_their_refs(work: Workspace) -> None:
    app = """<div><p>${n++} results</p><p id=l>Size</p><div id=s role=combobox aria-labelledby='l s'>S${n}</div>
        <button onclick=draw()>Again</button></div>"""
    mcp, snapshot = work.open(work.site(f"<div id=a></div><script>n=0;draw=()=>a.innerHTML=`{app}`;draw()</script>"))
    for turn in (1, 2):
        reply = mcp.call("click", target=_ref_of("Again", snapshot))
        changed = f'~ combobox "Size" {_ref_of("Size", snapshot)} ="S{turn + 1}"'
        assert reply == f'+ "{turn} results"\n{changed}\n- "{turn - 1} results"', reply


def card_among_others_comes_whole_and_goes_in_one_line(work: Workspace) -> None:
    card = "<div class=card><p>Prescription</p><p>%s</p><p>Mill Lane</p><button>Actions</button></div>"
    html = f"""<button onclick="l.insertAdjacentHTML('afterbegin','{card % "Kelp"}')">Add</button>
        <button onclick=l.lastChild.remove()>Drop</button><div id=l>{card % "Iron"}{card % "Zinc"}</div>"""
    mcp, _ = work.open(work.site(html))
    reply = re.sub(r" @e\d+", "", mcp.call("click", target='"Add"'))
    assert reply == '+ "Prescription"\n+ "Kelp"\n+ "Mill Lane"\n+ button "Actions"', reply
    assert (reply := mcp.call("click", target='"Drop"')) == '- "Zinc"', reply


def ref_never_moves_to_another_row(work: Workspace) -> None:
    """Each list shows the next record in place of its first, in the same elements or in new ones."""
    rows: dict[str, tuple[str, ...]] = {
        "<li>${v} <button>Take</button></li>": ("09:00", "09:30", "10:00"),
        "<li>Bolt <b>${v}</b> <button>Take</button></li>": ("1.50", "2.50", "3.50"),
        "<li><input aria-label=Item value=${v}> <button>Take</button></li>": ("Iron", "Zinc", "Kelp"),
        "<li><button>${v}</button> <button>Take</button></li>": ("Iron", "Zinc", "Kelp"),
        "<li data-id=${v}>Untitled <button>Take</button></li>": ("7", "8", "9"),
    }
    cards = ("<h3>${v}</h3><button>Take</button>", "<div><p>${v}</p><button>Take</button></div>")
    recycle = """const copy=(a,b)=>{if(a.nodeType==3)return a.data=b.data;if(b.dataset.id)a.dataset.id=b.dataset.id;
        if(a.localName=='input')a.value=b.value;a.childNodes.forEach((c,i)=>copy(c,b.childNodes[i]))};
        const next=l.cloneNode();next.innerHTML=html(1);copy(l,next)"""
    redraw = "l.innerHTML=html(1)"
    lists = [(row, values, 2, swap) for row, values in rows.items() for swap in (recycle, redraw)]
    lists += [(card, ("Iron", "Zinc"), 1, redraw) for card in cards]
    page = """<h1>Shop</h1><button id=b>Later</button><div id=l onclick="fetch('/took')"></div><script>
        html=n=>%s.slice(n,n+%d).map(v=>`%s`).join('');l.innerHTML=html(0);b.onclick=()=>{%s}</script>"""
    pages = {f"/{at}": page % (list(values), shown, row, swap) for at, (row, values, shown, swap) in enumerate(lists)}
    site = work.site({"/": "", "/took": {}, **pages})
    mcp, _ = work.open(site, "--timeout=0.3")
    for path, html in pages.items():
        first = _ref_of("Take", mcp.call("navigate", url=site.origin + path))
        mcp.call("click", target='"Later"')
        assert not mcp.attempt("click", target=first).ok and not site.received("/took"), html


def redrawn_row_keeps_its_refs_through_a_badge_and_an_amount(work: Workspace) -> None:
    row = "<li><b>%s</b> %s <button onclick=n++;draw()>More</button>"
    rows = row % ("Nut", "<i>${n}.50 EUR</i> ${n>1?'<u>bulk</u>':''}") + row % ("Bolt", "<i>1.50 EUR</i>")
    app = f"<ul>{rows}</ul><div><p>Total: ${{n}}.50 EUR</p><button>Pay</button></div>"
    mcp, snapshot = work.open(work.site(f"<div id=a></div><script>n=1;draw=()=>a.innerHTML=`{app}`;draw()</script>"))
    for turn in (2, 3):
        reply = mcp.call("click", target=_ref_of("More", snapshot))
        assert f'+ "Nut {turn}.50 EUR bulk"' in reply and "button" not in reply, reply


def ref_survives_typing_in_its_row(work: Workspace) -> None:
    row = """<li><input aria-label=Count value=%d oninput=this.nextSibling.innerText=this.value*2.5><b>%s</b>
        <button onclick="o.innerText='Kept '+this.parentNode.firstChild.value">Keep</button>"""
    mcp, snapshot = work.open(work.site(f"<ul>{row % (1, '2.5')}{row % (3, '7.5')}</ul><p id=o></p>"))
    field, button = _ref_of("Count", snapshot), _ref_of("Keep", snapshot)
    reply = mcp.call("run", flow=f'fill {field} with "5"\nfill {field} with "7"\nclick {button}')
    assert "Kept 7" in reply and "Keep" not in reply, reply


def half_typed_text_is_no_brief_message(work: Workspace) -> None:
    html = """<input aria-label=Town onkeydown=0 oninput="setTimeout(()=>0,300);e.innerText='Looking for '+value">
        <p id=e></p><p id=t></p><button id=b>Ask</button><script>b.onclick=()=>{let n=0;
        const write=()=>{t.innerText='It is raining'.slice(0,n+=5);n<13&&setTimeout(write,30)};write()}</script>"""
    mcp, _ = work.open(work.site(html))
    replies = mcp.call("fill", target='"Town"', value="Leeds") + mcp.call("click", target='"Ask"')
    assert "for Leeds" in replies and "It is raining" in replies and "briefly" not in replies, replies


def control_that_reads_as_before_is_no_change(work: Workspace) -> None:
    html = (
        """<button onclick="w.ariaLabel='Filters'">Name it</button><div id=w role=group><input aria-label=Town></div>"""
    )
    mcp, _ = work.open(work.site(html))
    assert (reply := mcp.call("click", target='"Name it"')) == '+ group "Filters"', reply


def parts_come_from_one_walk(work: Workspace) -> None:
    """The page loses its first lines between two parts. One of its lines is longer than a part."""
    lines = "".join(f"<p>Line {n}, with enough words to fill it." for n in range(1500))
    button = "<button onclick=\"for(n=0;n<50;n++)document.querySelector('p').remove()\">Prune</button>"
    site = work.site(f"{button}{lines}<p>{'many words ' * 6000}")
    mcp, _ = work.open(site)
    for tool, more in (("snapshot", {"full": True}), ("read", {})):
        mcp.call("navigate", url=site.origin)
        parts = [mcp.call(tool, **more)]
        total = re.search(r"\(Part 1 of (\d+)", parts[0])
        assert total, parts[0][-200:]
        mcp.call("click", target='"Prune"')
        parts += [mcp.call(tool, part=number, **more) for number in range(2, int(total[1]) + 1)]
        text = "\n".join(parts)
        assert re.findall(r"Line (\d+),", text) == [str(n) for n in range(1500)], tool
        assert text.count("many") == 6000 and max(map(len, parts)) < 40_000, list(map(len, parts))
        assert "before the latest action" in parts[1] and "Line 0," not in mcp.call(tool, **more), parts[1][-200:]


def matches_and_logs_fit_what_clients_take(work: Workspace) -> None:
    row = "<tr><td>Crate" + f"<td><button>{'Open wide ' * 19}</button>" * 14
    script = "<script>for(n=0;n<200;n++)console.error('Fault '+n+' x'.repeat(200))</script>"
    mcp, _ = work.open(work.site(f"<table>{row * 40}</table>{script}"))
    found, log = mcp.call("snapshot", find="Crate"), mcp.call("logs")
    assert max(len(found), len(log)) < 40_000 and "are shown" in found and "Fault 199" in log, (len(found), len(log))


def option_and_its_radio_are_one_control(work: Workspace) -> None:
    option = "<label role=option><input type=radio name=colour readonly> %s</label>"
    mcp, snapshot = work.open(work.site(f"<div role=listbox>{option % 'Red'}{option % 'Blue'}</div>"))
    assert "option" not in snapshot, snapshot
    assert re.fullmatch(r'~ radio "Blue" @e\d+ checked', reply := mcp.call("click", target='"Blue"')), reply


def chips_stand_under_their_dropdown(work: Workspace) -> None:
    html = """<label for=f>Fruit</label><div style='border:1px solid;display:flex'>
        <div>Pear</div><button>Remove Pear</button><input id=f role=combobox style=border:0></div>"""
    assert (lines := _lines_of(work, html)) == ['combobox "Fruit"', ' "Pear"', ' button "Remove Pear"'], lines


def squares_of_a_chart_do_not_crowd_out_the_page(work: Workspace) -> None:
    square = "<i class=square onclick=0 style='cursor:pointer;display:inline-block;padding:5px;background:red'></i>"
    mcp, snapshot = work.open(work.site(f"{square * 365}<button>Export</button>"))
    assert snapshot.count("@e") == 4 and "362 more alike" in snapshot, snapshot
    assert (whole := mcp.call("snapshot", full=True)).count("@e") == 366, whole


def cells_of_a_grid_that_listens_read_as_rows(work: Workspace) -> None:
    cell = "<span role=gridcell tabindex=-1 onclick=0 style=display:inline-block>%s</span>"
    html = f"<div role=grid><div role=row>{cell % 'S1004'}{cell % 'Washers'}{cell % 31}</div></div>"
    assert (lines := _lines_of(work, html)) == ['row "S1004 | Washers | 31"'], lines


def level_line_is_listed(work: Workspace) -> None:
    html = "<svg><line role=button aria-label=Cable x1=9 y1=9 x2=200 y2=9 stroke=teal stroke-width=6 /></svg>"
    assert (lines := _lines_of(work, html)) == ['button "Cable"'], lines
