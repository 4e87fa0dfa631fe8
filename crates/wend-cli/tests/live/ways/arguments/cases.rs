//! For each declaration, a call that works and another value for each of its arguments.

use serde_json::{Value, json};

/// The page tells its server of each event before the event's handler returns.
pub const PAGE: &str = r#"<title>Arguments</title><h1>Arguments</h1>
<p><button id=a>First</button> <button id=b>Second</button> <input id=x aria-label=X value=old> <input id=y aria-label=Y>
<label><input type=checkbox id=on checked>On</label> <label><input type=checkbox id=off>Off</label>
<select id=s aria-label=S><option>Red<option>Green<option>Blue</select>
<select id=t aria-label=T multiple size=1><option>Red<option>Green<option>Pink<option>Red, Green</select>
<input type=file id=f aria-label=F> <input type=file id=g aria-label=G>
<p><button id=c draggable=true>Card</button> <button id=d draggable=true>Note</button>
<button id=in ondragover="event.preventDefault()">In</button> <button id=out ondragover="event.preventDefault()">Out</button>
<button id=ask onclick="tell('answer', prompt('Name?'))">Ask</button>
<a id=popup href=/other target=_blank>Popup</a> <a id=one href=/one.csv download>One</a> <a id=two href=/two.csv download>Two</a>
<canvas id=pad width=30 height=12></canvas> <img src=/lamp.svg alt=Lamp width=9 height=9>
<div id=pane style="height: 40px; overflow: auto"><p style="height: 400px">Pane apple</div>
<table aria-label=Fruit><tr><th>Name<th>Price<tr><td>Apple<td>1<tr><td>Pear<td>2</table>
<table aria-label=Tools><tr><th>Tool<th>Price<tr><td>Saw<td>3<tr><td>Axe<td>4</table>
<p id=low style="margin-top: 150vh; background: teal">Low</p><p id=lower style="margin: 150vh 0">Lower</p>
<script>
function tell(...words) {
  const request = new XMLHttpRequest();
  request.open("GET", "/event?" + words.join(), false);
  request.send();
}
let dragged;
ondragstart = (event) => (dragged = event.target.id);
ondrop = (event) => tell("drop", dragged, event.target.id);
onmouseup = (event) => tell("press", event.target.id, event.button, event.detail, event.shiftKey, event.offsetX);
a.onmouseover = b.onmouseover = (event) => tell("over", event.target.id);
onkeydown = (event) => void (event.target === document.body && tell("key", event.key));
oninput = ({ target }) => tell("input", target.id, target.value, target.checked);
addEventListener("scrollend", ({ target }) => tell("scroll", target.id, Math.round(target.scrollTop ?? scrollY)), true);
console.error("It broke");
</script>"#;

pub const TOOLS: &str = r#"<script>for (const name of ["a", "b"]) document.modelContext.registerTool({
  name, description: "Tells", execute: async ({ n }) => void (await fetch(`/event?${name},${n}`)),
})</script>"#;

pub const PAGED: &str = "<table aria-label=Fruit><tr><th>Name<th>Price<tr><td>Apple<td>1<tr><td>Pear<td>2</table>\
    <p>Showing 1 to 2 of 3 entries <a href=/last rel=next>Next</a>\
    <table aria-label=Tools><tr><th>Tool<th>Price<tr><td><a href=/other>Saw</a><td>3<tr><td>Axe<td>4</table>";

/// Where an argument's effect shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Shows {
    Server,
    Reply,
    /// In the reply, which may be a failure.
    Verdict,
    /// In the files that the step leaves.
    Files,
    /// In the tabs that are open afterwards.
    Tabs,
}

pub struct Case {
    pub shows: Shows,
    pub page: &'static str,
    /// Calls that come first, each a verb with its arguments.
    pub before: Vec<(&'static str, Value)>,
    pub trials: Vec<Trial>,
}

pub struct Trial {
    pub arguments: Value,
    /// Another value for some of the arguments. Each is tried alone.
    pub others: Value,
    /// The other value shows its effect by making the call fail.
    pub fails: bool,
}

impl Case {
    fn or(mut self, arguments: Value, others: Value) -> Self {
        self.trials.push(Trial { arguments, others, fails: false });
        self
    }

    fn or_failing(mut self, name: &str, value: &str) -> Self {
        self.trials.push(Trial {
            arguments: self.trials[0].arguments.clone(),
            others: json!({ name: value }),
            fails: true,
        });
        self
    }
}

/// A verb is known by its own name. A tool or an action that is no verb has `tool` or `action` before its name.
#[rustfmt::skip]
pub fn case(name: &str) -> Option<Case> {
    use Shows::*;
    let of = |shows, arguments, others| Case { shows, page: "/", before: Vec::new(), trials: Vec::new() }.or(arguments, others);
    let after = |verb, arguments, case| Case { before: vec![(verb, arguments)], ..case };
    let popup = |case| after("click", json!({ "target": "#popup" }), case);
    let note = |case| after("write_file", json!({ "file_name": "a.md", "content": "one two" }), case);
    let target = |shows, first, second| of(shows, json!({ "target": first }), json!({ "target": second }));
    let http = |others| of(Server, json!({ "url": "SITE/echo" }), others);
    Some(match name {
        "open" => of(Tabs, json!({ "url": "SITE/other" }), json!({ "url": "SITE/last", "new_tab": true })),
        "click" => of(Server, json!({ "target": "#a" }), json!({ "target": "#b", "button": "right", "count": 2, "modifiers": "Shift", "at": "4,4" })),
        "hover" => after("hover", json!({ "target": "#c" }), target(Server, "#a", "#b")),
        "check" => of(Server, json!({ "target": "#off", "checked": true }), json!({ "target": "#on", "checked": false })),
        "scroll_to" => target(Server, "#low", "#lower"),
        "scroll" => of(Server, json!({ "pages": 1 }), json!({ "pages": 2, "target": "#pane" })),
        "fill" => of(Server, json!({ "target": "#x", "value": "1" }), json!({ "target": "#y", "value": "2", "clear": false })),
        "select" => of(Server, json!({ "target": "#s", "values": ["Green"] }), json!({ "target": "#t", "values": ["Blue"] }))
            .or(json!({ "target": "#t", "values": ["Red, Green"] }), json!({ "each": true })),
        "press" => of(Server, json!({ "key": "a" }), json!({ "key": "b" })),
        "drag" => of(Server, json!({ "from": "#c", "to": "#in" }), json!({ "from": "#d", "to": "#out" }))
            .or(json!({ "from": "#pad", "by": "5,0" }), json!({ "by": "9,0" }))
            .or(json!({ "from": "#pad", "path": "2,2 9,9" }), json!({ "path": "2,2 5,9" })),
        "type" => of(Server, json!({ "text": "a", "target": "#x" }), json!({ "text": "b", "target": "#y" })),
        "upload" => of(Server, json!({ "target": "#f", "paths": ["HOME/up/a.txt"] }), json!({ "target": "#g", "paths": ["HOME/up/b.txt"] })),
        "download" => of(Files, json!({ "target": "#one" }), json!({ "target": "#two", "to": "other.csv" })),
        "screenshot" => of(Files, json!({ "path": "a.png" }), json!({ "path": "b.png" })),
        "dialog" => after("click", json!({ "target": "#ask" }), of(Server, json!({ "accept": true, "text": "Ada" }), json!({ "accept": false, "text": "Bob" }))),
        "switch_tab" => popup(of(Tabs, json!({ "tab": "Arguments" }), json!({ "tab": "Other" }))),
        "close_tab" => popup(of(Tabs, json!({ "tab": "Arguments" }), json!({ "tab": "Other" }))),
        "expect" | "wait_for" => of(Verdict, json!({ "condition": { "Text": "First" } }), json!({ "condition": { "Text": "Third" } })),
        "read" => target(Reply, "#x", "#low"),
        "read_address" => target(Reply, "#one", "#two"),
        "options" => target(Reply, "#s", "#t"),
        "collect" => Case { page: "/paged", ..of(Verdict, json!({ "table": "Fruit" }), json!({ "table": "Tools", "following": "[rel=next]", "one_page": true }))
            .or(json!({ "table": "Tools" }), json!({ "with_links": true })) },
        "page_tool" => Case { page: "/tools", ..of(Server, json!({ "name": "a", "input": r#"{"n":1}"# }), json!({ "name": "b", "input": r#"{"n":2}"# })) },
        "evaluate" => of(Server, json!({ "script": "tell(1)" }), json!({ "script": "tell(2)" })),
        // The step before it has each call begin a session of its own.
        "emulate" => after("press", json!({ "key": "a" }), of(Reply, json!({ "viewport": "900x500" }), json!({
            "viewport": "600x500", "device": "Pixel 7", "color_scheme": "dark", "locale": "de-DE", "timezone": "Asia/Tokyo", "offline": true,
        }))),
        "mock" => of(Reply, json!({ "url": "/a" }), json!({ "url": "/b", "status": 500, "body": "[]", "abort": true, "clear": true })),
        "search_page" => of(Reply, json!({ "pattern": "apple|" }), json!({ "regex": true })).or(json!({ "pattern": "apple" }), json!({
            "pattern": "pear", "case_sensitive": true, "context_chars": 2, "css_scope": "#pane", "max_results": 1,
        })),
        "find_elements" => of(Reply, json!({ "selector": "button" }), json!({ "selector": "a", "attributes": ["draggable"], "max_results": 1, "include_text": false })),
        "wait" => of(Reply, json!({ "seconds": 0 }), json!({ "seconds": 0.01 })),
        "save_pdf" => of(Files, json!({ "file_name": "a" }), json!({ "file_name": "b", "print_background": false, "landscape": true, "scale": 0.5, "paper_format": "A3" })),
        "write_file" => note(of(Files, json!({ "file_name": "a.md", "content": "1" }), json!({
            "file_name": "b.md", "content": "2", "append": true, "trailing_newline": false, "leading_newline": true,
        }))),
        "replace_file" => note(of(Files, json!({ "file_name": "a.md", "old_str": "one", "new_str": "1" }), json!({ "old_str": "two", "new_str": "2" })))
            .or_failing("file_name", "todo.md"),
        "read_file" => note(of(Reply, json!({ "file_name": "a.md" }), json!({ "file_name": "todo.md" }))),

        "tool snapshot" => of(Reply, json!({}), json!({ "full": true, "target": "#pane", "find": "Lower", "part": 2 })),
        "action snapshot" => of(Reply, json!({}), json!({ "find": "Lower", "part": 2 })),
        "tool read" | "action read" => of(Reply, json!({}), json!({ "target": "#pane", "part": 2 })),
        "tool tabs" => popup(of(Tabs, json!({ "action": "switch", "tab": "Arguments" }), json!({ "action": "close", "tab": "Other" }))),
        "tool wait_for" | "action wait_for" => of(Verdict, json!({ "text": "Third", "timeout_ms": 0 }), json!({ "text": "First", "gone": true }))
            .or(json!({ "selector": "#none", "timeout_ms": 0 }), json!({ "selector": "#a", "timeout_ms": 1 })),
        "tool screenshot" => of(Reply, json!({}), json!({ "target": "#pane", "full": true, "annotate": true, "zoom": "0,0,50,50" })),
        "tool logs" | "action logs" => after("open", json!({ "url": "SITE/" }), of(Reply, json!({ "kind": "console" }), json!({ "kind": "requests", "filter": "none" })).or(json!({ "filter": "Document" }), json!({ "id": 1 }))),
        "tool run" => of(Server, json!({ "flow": "press a" }), json!({ "flow": "press b" })),
        "tool save_flow" => after("fill", json!({ "target": "#x", "value": "Ada" }), of(Files, json!({ "name": "a" }), json!({ "name": "b", "variables": { "who": "Ada" } }))),

        "action select_option" => of(Server, json!({ "target": "#s", "text": "Green" }), json!({ "target": "#t", "text": "Blue" })),
        "action send_keys" => of(Server, json!({ "keys": "a" }), json!({ "keys": "b" })),
        "action scroll" => of(Server, json!({}), json!({ "down": false, "pages": 2, "target": "#pane" })),
        "action find_text" => of(Server, json!({ "text": "Low" }), json!({ "text": "Lower" })),
        "action search" => of(Server, json!({ "query": "a" }), json!({ "query": "b" })).or_failing("engine", "none"),
        "action close_tab" => popup(of(Tabs, json!({ "tab_id": "Arguments" }), json!({ "tab_id": "Other" }))),
        "action upload_file" => of(Server, json!({ "target": "#f", "path": "HOME/up/a.txt" }), json!({ "target": "#g", "path": "HOME/up/b.txt" })),
        "action screenshot" => of(Files, json!({ "file_name": "a" }), json!({ "file_name": "b" }))
            .or_failing("annotate", "true").or_failing("zoom", "0,0,9,9"),
        "action run" => of(Server, json!({ "steps": "press a" }), json!({ "steps": "press b" })),
        "action drag_path" => of(Server, json!({ "path": "20,30 60,30" }), json!({ "path": "20,30 90,30" })),
        "action extract" => of(Reply, json!({ "query": "a" }), json!({
            "query": "b", "extract_links": true, "start_from_char": 9, "extract_images": true, "output_schema": { "type": "object" }, "already_collected": ["Pear"],
        })),
        "action http_get" => http(json!({ "url": "SITE/other", "headers": { "x-note": "1" } })),
        "action http_post" => http(json!({ "url": "SITE/other", "headers": { "x-note": "1" }, "body": "1" })),
        "action http_request" => of(Server, json!({ "url": "SITE/echo", "method": "PUT" }), json!({ "url": "SITE/other", "headers": { "x-note": "1" }, "body": "1", "method": "POST" })),
        "action done" => note(of(Reply, json!({ "text": "a" }), json!({ "text": "b", "success": false, "files_to_display": ["a.md"] }))),
        _ => return None,
    })
}
