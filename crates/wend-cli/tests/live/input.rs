//! Input is sent once and keeps to its target, a form goes out with the values that were set, and no placeholder is typed.

use serde_json::json;

use crate::harness::{Client, Home, Site};

fn show(client: &mut Client, site: &Site, html: &str) {
    site.page("/", html);
    client.open(&site.url("/")).ok();
}

/// Passes each edit of the field `t` on to `line`, and leaves the field empty.
const PASS_ON: &str = "<button onclick='say(line)'>Tell</button><script>let line = '';
    t.oninput = (event) => { line += event.data ?? ''; t.value = '' };
    t.onpaste = (event) => { line += event.clipboardData.getData('text/plain'); event.stopPropagation() };</script>";

#[test]
fn a_text_that_the_page_has_heard_is_not_sent_again() {
    let (site, mut client) = (Site::serve(""), Client::new());
    let terminal = "<div style='position: relative; height: 90px; cursor: text'><div>$</div>
        <textarea id=t aria-label=Terminal style='position: absolute; top: 0; opacity: 0; width: 8px; height: 16px'
        onkeydown='line += `[${event.key}]`'></textarea></div>";
    show(&mut client, &site, &format!("{terminal}{PASS_ON}"));
    client.run(r#"fill "Terminal" with "touch a""#).says("could not be read back");
    client.run(r#"fill "Terminal" with "\nls""#).says("could not be read back");
    client.click("Tell").ok();
    assert_eq!(site.said(), ["touch a\nls"]);

    show(&mut client, &site, &format!("<input id=t aria-label=Command>{PASS_ON}"));
    client.run(r#"fill "Command" with "touch b""#).fails("The page may have used it");
    client.click("Tell").ok();
    assert_eq!(site.said(), ["touch b"]);

    let tags = "<p id=tags></p><input id=t aria-label=Tags><button onclick='say(tags.textContent)'>Tell</button><script>
        t.oninput = () => { const parts = t.value.split(','); t.value = parts.pop(); tags.append(parts.join('+')) }</script>";
    show(&mut client, &site, tags);
    client.run(r#"fill "Tags" with "a,b,c""#).fails("holds \"c\"");
    client.click("Tell").ok();
    assert_eq!(site.said(), ["a+b"]);

    let keys_only = "<input id=t aria-label=Code><button onclick='say(t.value)'>Tell</button>
        <script>t.onbeforeinput = (event) => event.data?.length > 1 ? event.preventDefault() : true</script>";
    show(&mut client, &site, keys_only);
    client.run("fill \"Code\" with \"1234\"\nclick \"Tell\"").ok();
    assert_eq!(site.said(), ["1234"]);
}

#[test]
fn a_fill_keeps_to_its_block_or_says_what_has_gone() {
    let (site, mut client) = (Site::serve(""), Client::new());
    let editor = |first: &str, script: &str| {
        format!(
            "<div id=doc><p {first}>Keep</p><p contenteditable aria-label=Second>old</p>
            <p contenteditable aria-label=Third></p></div>
            <button onclick='say([...doc.children].map((p) => p.innerHTML).join(`|`))'>Tell</button><script>{script}</script>"
        )
    };
    // Select All and Backspace in an empty block both reach the other blocks.
    let widening = "doc.onkeydown = ({ key, ctrlKey, metaKey, target }) => {
        if ((key === 'a' && (ctrlKey || metaKey)) || (key === 'Backspace' && !target.textContent)) doc.firstChild.remove() }";
    show(&mut client, &site, &editor("contenteditable", widening));
    client
        .run("fill \"Third\" with \"\"\nfill \"Third\" with \"c\"\nfill \"Second\" with \"a\\nb\"\nclick \"Tell\"")
        .ok();
    assert_eq!(site.said(), ["Keep|a<br>b|c"]);

    show(&mut client, &site, &editor("", &format!("doc.lastChild.remove(); {widening}")));
    client.run("fill \"Second\" with \"b\"\nclick \"Tell\"").ok();
    assert_eq!(site.said(), ["Keep|b"]);

    show(&mut client, &site, &editor("contenteditable", "doc.oninput = ({ data }) => (doc.textContent = data)"));
    client.run(r#"fill "Second" with "b""#).fails("other content has gone with its old text: \"Keep\"");
}

/// An order form that reports its amount when it is sent. `script` runs with its fields at hand.
fn order(tag: &str, script: &str) -> String {
    format!(
        "<{tag} id=order onsubmit='event.preventDefault(); say(amount.value)'>
        <label>Amount <input id=amount></label><label>Ref <input id=ref></label>
        <label>Plan <select id=plan><option>Free<option>Gold</select></label>
        <label><input type=checkbox id=gift> Gift</label>
        <label><input type=radio name=by> Post</label><label><input type=radio name=by> Van</label>
        <button type=button id=extra>Extra</button><button type=reset>Reset</button>
        <button onclick='this.form || say(amount.value)'>Save</button></{tag}><script>{script}</script>"
    )
}

const FILL: &str = "fill \"Amount\" with \"5\"\nfill \"Ref\" with \"A-1\"";

#[test]
fn a_form_is_not_sent_once_the_page_has_overwritten_a_field() {
    let (site, mut client) = (Site::serve(""), Client::new());
    for (tag, event, send) in [
        ("form", "oninput", "click \"Save\""),
        ("div", "oninput", "click \"Save\""),
        ("form", "oninput", "press Enter"),
        ("form", "onblur", "click \"Save\""),
        ("form", "onchange", "press Enter"),
    ] {
        show(&mut client, &site, &order(tag, &format!("ref.{event} = () => {{ amount.value = 99 }}")));
        client.run(&format!("{FILL}\n{send}")).fails("was set to \"5\", and now holds \"99\"");
        assert!(site.said().is_empty(), "{tag} {event} {send}");
        client.run(send).ok();
        assert_eq!(site.said(), ["99"], "{tag} {event} {send}");
    }

    show(&mut client, &site, &order("form", "ref.oninput = () => { plan.value = 'Free'; gift.checked = false }"));
    let reply = client.run(&format!("select \"Gold\" in \"Plan\"\ncheck \"Gift\"\n{FILL}\nclick \"Save\""));
    reply.fails("was set to \"Gold\", and now holds \"Free\"").fails("was checked, and is now unchecked");

    let mut client = Client::with(&["--allow-host", "127.0.0.1", "--allow", "credential"]);
    show(
        &mut client,
        &site,
        &order("form", "amount.type = 'password'; ref.oninput = () => { amount.value = 'other' }"),
    );
    let reply = client.run("fill \"Amount\" with \"hunter2\"\nfill \"Ref\" with \"A-1\"\nclick \"Save\"");
    reply.fails("no longer holds what was entered").lacks("hunter2").lacks("other");
    assert!(site.said().is_empty());
}

#[test]
fn a_form_is_sent_if_its_fields_were_respelled_or_changed_on_purpose() {
    let (site, mut client) = (Site::serve(""), Client::new());
    let suggest = "amount.oninput = () => order.insertAdjacentHTML('beforeend',
        '<p role=option onclick=\"amount.value = 500\">Five hundred</p>')";
    for (script, steps, sent) in [
        ("amount.onblur = () => { amount.value = '5.00' }", "", &["5.00"][..]),
        (
            "amount.onchange = () => { amount.value = amount.value.replace('2031-03-14', '14 Mar 2031') }",
            "fill \"Amount\" with \"2031-03-14\"",
            &["14 Mar 2031"],
        ),
        ("ref.oninput = () => { amount.value = 99 }", "fill \"Amount\" with \"6\"", &["6"]),
        ("", "fill \"Amount\" with \"56\"\npress Backspace", &["5"]),
        (suggest, "fill \"Amount\" with \"50\"\nclick \"Five hundred\" number 1", &["500"]),
        ("extra.onclick = () => { amount.value = '' }", "click \"Extra\"", &[""]),
        ("ref.oninput = () => { amount.value = 99 }", "click \"Reset\"", &[""]),
        ("order.addEventListener('submit', () => order.reset())", "click \"Save\"", &["5", ""]),
        ("", "check \"Post\"\ncheck \"Van\"\nclick \"Post\"\ncheck \"Gift\"\nclick \"Gift\"", &["5"]),
    ] {
        show(&mut client, &site, &order("form", script));
        client.run(&format!("{FILL}\n{steps}\nclick \"Save\"")).ok();
        assert_eq!(site.said(), sent, "{script} {steps}");
    }
}

const NOTE: &str = "<label>Note <input id=note></label><p id=status></p>
    <button onclick='say(note.value); this.previousElementSibling.append(`Saved`)'>Save</button>";

fn note_flow(site: &Site, value: &str, expected: &str) -> String {
    format!("open {}\nfill \"Note\" with \"{value}\"\nclick \"Save\"\nexpect \"{expected}\"", site.url("/"))
}

#[test]
fn a_variable_has_any_name_and_is_never_typed_without_a_value() {
    let (site, home) = (Site::serve(NOTE), Home::new());
    let flow = note_flow(&site, r"{{Amount (€)}} {{Amount ($)}} {{#}} \{{x}}", "{{Sign/ok}}");
    let set = ["--set", "Amount (€)=5", "--set", "Amount ($)=6", "--set", "#=7", "--allow-host", "127.0.0.1"];
    home.flow(&flow, &set[2..]).exits(2, "{{Amount (€)}} has no value");
    home.flow(&flow, &[&set[..], &["--set", "Sign/ok= "]].concat()).exits(2, "{{Sign/ok}} is empty");
    assert!(site.said().is_empty());

    let batch = ["batch", "test.flow", "rows.csv", "--out", "out", "--allow-host", "127.0.0.1"];
    home.write("rows.csv", "#,Amount ($),Amount (£),Sign/ok\n7,6,5,Saved\n");
    home.run(&batch).exits(2, "no column \"Amount (€)\"");
    home.write("rows.csv", "#,Amount ($),Amount (€),Sign/ok\n7,6,5,Saved\n");
    home.run(&batch).ok();
    assert_eq!(site.said(), ["5 6 7 {{x}}"]);
}

#[test]
fn braces_that_an_agent_typed_are_literal_in_its_saved_flow() {
    let site = Site::serve(NOTE);
    let mut client = Client::on(&site);
    client.run(r#"fill "Note" with "{{user.name}}""#).fails("{{user.name}} has no value");
    client.call("fill", json!({ "target": "\"Note\"", "value": r"Dear {{x}}, CORP\Hal Moss" })).ok();
    client.click("Save").ok();
    let saved = client.call("save_flow", json!({ "name": "note", "variables": { "Name (full)": "Hal Moss" } })).ok();
    let flow = saved.text.lines().skip(1).filter(|line| !line.starts_with("Warning")).collect::<Vec<_>>().join("\n");
    Home::new().flow(&flow, &["--set", "Name (full)=Ida", "--allow-host", "127.0.0.1"]).ok();
    assert_eq!(site.said(), [r"Dear {{x}}, CORP\Hal Moss", r"Dear {{x}}, CORP\Ida"]);
}
