use super::*;
use crate::page::Detail;
use crate::target::Ref;

/// Each line is `ROLE NAME`. A leading space is a level of depth, and `nav:` marks a landmark.
fn page(url: &str, lines: &[&str]) -> Snapshot {
    let node = |(at, line): (usize, &&str)| {
        let bare = line.trim_start();
        let (role, name) = bare.trim_start_matches("nav:").split_once(' ').unwrap_or((bare, ""));
        let is_control = !matches!(role, "text" | "heading" | "row");
        Node {
            depth: u8::try_from(line.len() - bare.len()).unwrap(),
            role: role.into(),
            name: name.into(),
            reference: is_control.then(|| format!("@e{}", at + 1).parse::<Ref>().unwrap()),
            detail: Detail { landmark: bare.starts_with("nav:"), group: role == "row", ..Detail::default() },
        }
    };
    let nodes = lines.iter().enumerate().map(node).collect();
    Snapshot { url: url.into(), title: "Orders | Acme".into(), nodes, ..Snapshot::default() }
}

fn body(lines: &[&str]) -> String {
    Reader::default().summary(&page("https://a.test/", lines)).split_once('\n').unwrap().1.into()
}

#[test]
fn like_rows_name_their_controls_once() {
    let rows = ["A-1", "A-2", "A-3"]
        .map(|id| ["row".into(), format!(" checkbox Select {id}"), format!(" link {id}"), " text Paid".into()]);
    let lines: Vec<_> = rows.iter().flatten().map(String::as_str).chain(["row A-4 | Void"]).collect();
    assert_eq!(
        body(&lines),
        "each with checkbox \"Select\":\n \"[A-1] Paid\"\n \"[A-2] Paid\"\n \"[A-3] Paid\"\n\"A-4 | Void\""
    );
}

#[test]
fn only_a_control_that_its_name_does_not_find_has_a_ref() {
    let text = body(&["button Save", "button Copy", "button Edit", "button Edit", "textbox"]);
    assert_eq!(text, "button \"Save\", \"Copy\"\nbutton \"Edit\" @e3\nbutton \"Edit\" @e4\ntextbox @e5");
}

#[test]
fn navigation_is_shown_once_and_content_and_pagers_every_time() {
    let lines = ["nav:link Home", "link A", "link B", "link C", "link D", "heading List", "link Home", "nav:link Next"];
    let mut reader = Reader::default();
    reader.note(&page("https://a.test/1", &lines));
    let again = reader.summary(&page("https://a.test/2", &lines));
    assert_eq!(again, "page \"Orders\" /2\nheading \"List\"\n\"[Home] [Next]\"\n(navigation as before)");
    let other_results = ["link A", "link B", "link C", "link E", "heading List"];
    assert!(reader.summary(&page("https://a.test/3", &other_results)).contains("[A] [B] [C] [E]"));
    assert!(reader.summary(&page("https://b.test/", &lines)).contains("https://b.test/\n\"[Home] [A]"));
}

#[test]
fn no_name_is_lost_and_none_leaves_its_quotes() {
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..500 {
        let line = |at: usize| {
            let role =
                random.choice(["text", "link", "button", "heading", "row", " link", " text", " button", "textbox"]);
            format!("{} w{at}w{}", role.unwrap(), random.choice(["", "\"", "\n@e9", "]"]).unwrap())
        };
        let lines: Vec<_> = (0..7).map(line).collect();
        let text = body(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        assert!((0..7).all(|at| text.contains(&format!("w{at}w"))), "{lines:?}\n{text}");
        let outside = regex!(r#""(\\.|[^"\\\n])*""#).replace_all(&text, "");
        assert!(!regex!(r#"w\dw|@e9|[\]"]"#).is_match(&outside), "{text}");
    }
}

#[test]
fn a_match_comes_with_its_row() {
    let nodes = page("", &["text Intro", "row", " link A-1", " text Paid", "row", " link A-2", " text New"]).nodes;
    assert_eq!(matches(&nodes, "paid"), "1 line with \"paid\"\n\"[A-1] Paid\"");
    let nodes = page("", &["listbox Free", " option A", "listbox Chosen", " option B"]).nodes;
    assert!(matches(&nodes, "B").ends_with("\nlistbox \"Chosen\"\n option \"B\""));
}
