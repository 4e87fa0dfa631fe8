//! Real code editors take a text exactly, long ones too.

use serde_json::json;

use crate::harness::{Client, Site, require};

fn takes_code(setup: &str) {
    require("npm-packages");
    let site = Site::serve(&format!(
        "<div id=host style='height: 300px'></div><button onclick='say(JSON.stringify(window.value()))'>Save</button>{setup}"
    ));
    let mut client = Client::on(&site);
    let loaded = client.call("wait_for", json!({ "text": "old", "timeout_ms": 30_000 }));
    let page = client.snapshot();
    assert!(loaded.ok, "{}\n{}\n{}", loaded.text, page.text, client.call("logs", json!({})).text);
    let line =
        page.text.lines().find(|line| line.trim().starts_with("textbox")).unwrap_or_else(|| panic!("{}", page.text));
    let editor = line.split(' ').find(|word| word.starts_with("@e")).unwrap();
    let long: String = (0..300).map(|n| format!("call({n}, [\n")).collect();
    for code in ["if (a) {\n    say(\"(\");\n}", long.trim_end(), ""] {
        client.call("fill", json!({ "target": editor, "value": code })).ok();
        client.click("Save").ok();
        assert_eq!(site.said(), [json!(code).to_string()]);
    }
}

#[test]
fn codemirror_5() {
    takes_code(
        r#"<link rel=stylesheet href=/npm/codemirror5/lib/codemirror.css><script src=/npm/codemirror5/lib/codemirror.js></script>
        <script>const editor = CodeMirror(host, { value: "old text", lineNumbers: true }); window.value = () => editor.getValue()</script>"#,
    );
}

#[test]
fn codemirror_6() {
    let parts = ["view", "state", "language", "commands", "search", "autocomplete", "lint", "streamparser"]
        .map(|name| format!("@codemirror/{name}"));
    let parts = parts.into_iter().chain(["@lezer/common", "@lezer/highlight", "codemirror"].map(String::from));
    let mut imports: serde_json::Map<_, _> =
        parts.map(|name| (name.clone(), format!("/npm/{name}/dist/index.js").into())).collect();
    for (name, file) in [
        ("style-mod", "src/style-mod.js"),
        ("w3c-keyname", "index.js"),
        ("crelt", "index.js"),
        ("@marijn/find-cluster-break", "src/index.js"),
    ] {
        imports.insert(name.into(), format!("/npm/{name}/{file}").into());
    }
    takes_code(&format!(
        r#"<style>.cm-editor {{ height: 300px }}</style><script type=importmap>{}</script><script type=module>
        import {{ EditorView, basicSetup }} from "codemirror";
        const view = new EditorView({{ doc: "old text", extensions: basicSetup, parent: host }});
        window.value = () => view.state.doc.toString();</script>"#,
        json!({ "imports": imports })
    ));
}

fn monaco(options: &str) {
    // These parts overwrite each other's global variables, so Monaco's loader fails if they arrive in the wrong order.
    // As modules, each has a scope of its own.
    let languages = ["css", "html", "json", "typescript"].map(|name| format!("language/{name}/monaco.contribution"));
    let parts = languages.into_iter().chain(["yaml.contribution.6f43d486".into()]);
    let parts: String =
        parts.map(|part| format!("<script type=module src=/npm/monaco-editor/min/vs/{part}.js></script>")).collect();
    takes_code(&format!(
        r#"<link rel=stylesheet href=/npm/monaco-editor/min/vs/style.css>
        <script src=/npm/monaco-editor/min/vs/loader.js></script>
        <script>require.config({{ paths: {{ vs: "/npm/monaco-editor/min/vs" }} }})</script>{parts}<script type=module>
        require(["vs/editor/editor.main"], () => {{
          const editor = monaco.editor.create(host, {{ value: "old text", language: "rust", {options} }});
          window.value = () => editor.getValue();
        }})</script>"#
    ));
}

#[test]
fn monaco_with_a_hidden_text_area() {
    monaco("editContext: false");
}

#[test]
fn monaco_with_an_edit_context() {
    monaco("editContext: true");
}
