use serde_json::json;

use super::read;
use crate::goals::script::{Asked, asked, assert_has, model_with, run_in, saying};
use crate::harness::{Home, Site, repository};

fn page(label: &str, button: &str, rest: &str) -> String {
    format!(
        "<h1>Order</h1><form onsubmit=\"say(due.value); return false\"><label>{label} <input name=due></label>{button}</form>{rest}"
    )
}

#[test]
fn the_lock_follows_a_control_that_is_reworded_and_never_takes_its_look_alike() {
    let (site, home) = (Site::serve(&page("Due", "<button>Save</button>", "")), Home::new());
    let flow = format!("open {}\nfill \"Due\" with \"May\" # the month\nclick button \"Save\"\n", site.origin);
    home.flow(&flow, &["--save=test.flow", "--allow=write"]).ok();
    let sample = std::fs::read_to_string(repository().join("crates/wend-cli/tests/formats/flow-1.flow.lock")).unwrap();
    assert_eq!((read(&home, "test.flow"), site.said()), (flow.clone(), vec!["May".into()]));
    home.write("test.flow.lock", sample);

    let news = "<section><h2>News</h2><input aria-label=Due><button onclick=\"say('news')\">Save</button></section>";
    let banner = "<div style='position:fixed;inset:0;background:white'><p>We use cookies</p><button onclick=\"say('accepted')\">Accept all</button>
        <button onclick='parentNode.remove()'>Reject all</button></div>";
    site.page("/", &page("Deadline", "<button>Update order</button>", &format!("{news}{banner}")));
    let ran = home.run(&["run", "test.flow", "--timeout=0.5", "--save=new.flow", "--allow=write"]).ok();
    let diff = [
        "-fill \"Due\"",
        "+fill \"Deadline\" with \"May\" # the month",
        "+click button \"Update order\"",
        ": click button \"Reject all\"",
    ];
    assert_has(&ran.stderr, &diff);
    assert!(!home.run(&["run", "new.flow", "--allow=write"]).ok().stderr.contains("repaired"));
    assert_eq!((site.said(), read(&home, "test.flow")), (vec!["May".to_owned(); 2], flow));

    site.page("/", &page("Due", "<button name=draft>Save as draft</button>", news));
    home.run(&["run", "test.flow", "--timeout=0.3", "--allow=write"]).exits(1, "not the control in the flow's lock");
    assert!(site.said().is_empty());
    home.write("test.flow.lock", "{");
    home.run(&["run", "test.flow"]).exits(2, "Delete it");
}

#[test]
fn the_model_repairs_one_step_and_cannot_change_its_record() {
    let row = |name| format!("<tr><td>{name}<td><button onclick=\"say('{name}')\">Dispatch</button>");
    let site = Site::serve(&format!(
        "<button onclick=\"say('first')\">Start</button><table>{}{}</table>",
        row("Hal"),
        row("Hal Moss")
    ));
    // This model always points at the first row.
    let point = |asked: &Asked| {
        let text = asked.text();
        let reference =
            text.split("<page>").nth(1).unwrap().split("\"Dispatch\" ").nth(1).unwrap().split_whitespace().next();
        saying(json!({ "reason": "it ships", "ref": reference }))
    };
    let (model, home) = (model_with(|_, _| unreachable!(), point), Home::new());
    home.write(
        "test.flow",
        format!("open {}\nclick \"Start\"\nclick button \"Ship\" near \"{{{{who}}}}\"\n", site.origin),
    );
    let run =
        |requester| run_in(&home, &["run", "test.flow"], &model, &["--heal", "--json", "--timeout=0.3", requester]);

    let ran = run("--set=who=Hal")
        .exits(0, "-click button \"Ship\" near \"{{who}}\"\n+click button \"Dispatch\" near \"{{who}}\"");
    assert_eq!((&ran.json()["usage"]["calls"], asked(&model).len()), (&json!(1), 1));
    assert_eq!(site.said(), ["first", "Hal"]);
    run("--set=who=Hal Moss").exits(1, "nothing shows to be of the same record");
    assert_eq!(site.said(), ["first"]);
}
