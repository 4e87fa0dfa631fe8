//! Each file in `tests/widgets` is one kind of hard widget. Every one is played in five settings.
//!
//! A file is a comment, markup and one script, which finds its elements with `$(id)` and tells the server what really
//! happened with `say`. After the comment's first paragraph, each line is one of:
//!
//! | Line | Meaning |
//! |---|---|
//! | `STEP` | A step that must succeed. `{Name}` is the ref that the first snapshot gave, and `{file}` a file to upload |
//! | `! STEP => TEXT` | A step that must fail, saying this |
//! | `> TEXT` | The last reply holds this |
//! | `see TEXT`, `unseen TEXT` | The whole page holds this, or no snapshot does |
//! | `= TEXT` | What the page must have said, in order, and nothing else |
//!
//! `scripts/test aria-slider` plays one file, and `scripts/test widgets::on_a_page/aria-slider` in one setting.

use serde_json::json;

use crate::harness::{Client, Reply, Site, each, repository};

fn page(markup: &str, script: &str, root: &str) -> String {
    let script = format!("((root, $ = (id) => root.getElementById(id)) => {{{script}}})({root})");
    format!("{markup}<script>{script}</script><span id='loaded'></span>")
}

fn play_line(client: &mut Client, line: &str, first: &Reply, last: &mut String) -> Result<(), String> {
    let check = |holds: bool, text: &str| if holds { Ok(()) } else { Err(format!("{line}\n{text}")) };
    let whole = |client: &mut Client| client.call("snapshot", json!({ "full": true })).text;
    let (step, error) = match line.split_once(' ').unwrap_or_default() {
        ("=", _) => return Ok(()),
        (">", text) => return check(last.contains(text), last),
        ("see", text) => return Some(whole(client)).map_or(Ok(()), |page| check(page.contains(text), &page)),
        ("unseen", text) => {
            return Some(whole(client) + &client.snapshot().text)
                .map_or(Ok(()), |page| check(!page.contains(text), &page));
        }
        ("!", rest) => rest.split_once(" => ").map(|(step, error)| (step, Some(error))).unwrap(),
        _ => (line, None),
    };
    let mut step = step.replace("{file}", &client.home.path("note.txt").to_string_lossy());
    if let Some((_, name)) = step.strip_suffix('}').and_then(|step| step.split_once('{')) {
        step = step.replace(&format!("{{{name}}}"), &first.ref_of(name));
    }
    let reply = client.run(&step);
    *last = reply.text;
    check(error.map_or(reply.ok, |error| !reply.ok && last.contains(error)), last)
}

/// `setting` gives the page for a widget's markup and script.
fn play_all(setting: impl Fn(&Site, &str, &str) -> String) {
    let site = Site::at("127.0.0.1");
    let mut client =
        Client::with(&["--allow-host", "127.0.0.1,localhost", "--available-file-path", "note.txt", "--timeout", "1"]);
    let mut files: Vec<_> = repository()
        .join("crates/wend-cli/tests/widgets")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    assert!(!files.is_empty());
    each(files.iter().map(|file| (file.file_stem().unwrap().to_string_lossy(), file)), |file| {
        let text = std::fs::read_to_string(file).unwrap();
        let (comment, rest) = text.split_once("-->").unwrap();
        let (markup, script) = rest.split_once("<script>").unwrap();
        let lines: Vec<_> = comment.split_once("\n\n").unwrap().1.lines().collect();
        site.page("/", &setting(&site, markup, script.trim_end().trim_end_matches("</script>")));
        client.open(&site.url("/")).ok();
        // A reply does not wait long for a frame, whose process may be slow to start.
        client.call("wait_for", json!({ "selector": "#loaded", "timeout_ms": 30_000 })).ok();
        let (first, mut last) = (client.call("snapshot", json!({ "full": true })), String::new());
        let played = lines.iter().try_for_each(|line| play_line(&mut client, line, &first, &mut last));
        // Taking what the page said comes before any failure, so that none of it is left for the next file.
        let said = site.said();
        if let Err(problem) = played {
            panic!("{problem}");
        }
        let expected: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix("= ")).collect();
        assert_eq!(said, expected, "what the page said");
    });
}

#[test]
fn on_a_page() {
    play_all(|_, markup, script| page(markup, script, "document"));
}

#[test]
fn in_a_scaled_and_turned_cross_site_frame_below_the_fold() {
    play_all(|site, markup, script| {
        site.page("/frame", &page(markup, script, "document"));
        let style = "margin: 900px 40px; width: 700px; height: 500px; padding: 9px; scale: 0.8; rotate: 3deg";
        format!("<iframe src='{}' style='{style}'></iframe>", site.cross_url("/frame"))
    });
}

#[test]
fn in_a_closed_shadow_root() {
    play_all(|_, markup, script| {
        let root =
            format!("Object.assign(host.attachShadow({{ mode: 'closed' }}), {{ innerHTML: {} }})", json!(markup));
        page("<div id='host'></div>", script, &root)
    });
}

#[test]
fn deep_in_a_scroll_pane() {
    play_all(|_, markup, script| {
        let gap = "<div style='height: 700px'></div>";
        page(
            &format!(
                "<div style='position: relative; height: 320px; overflow: auto'>{gap}<div>{markup}</div>{gap}</div>"
            ),
            script,
            "document",
        )
    });
}

#[test]
fn in_a_modal_dialog() {
    play_all(|_, markup, script| {
        let dialog =
            format!("<button>Behind</button><dialog id='modal' style='width: 600px; height: 500px'>{markup}</dialog>");
        page(&dialog, &format!("modal.showModal(); document.activeElement.blur(); {script}"), "document")
    });
}
