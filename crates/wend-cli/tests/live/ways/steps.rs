//! The library's typed steps, their reports and their errors.

use serde_json::json;
use wend_agent::{Category, Cause, Condition, Failure, Fate, Step, Target};

use crate::goals::library::with_session;
use crate::harness::{Home, Response, Site};

const FORM: &str = "<form method=post action=/orders><label>Ref <input name=ref></label><button>Save</button></form>\
    <table><tr><th>Ref<th>Total<tr><td>A-1<td>10</table>";

fn shop() -> Site {
    let site = Site::serve(FORM);
    site.route("/orders", |request| match &*request.body {
        "ref=bad" => Response::html("<p role=alert>No such article</p>").status(422),
        _ => Response::html("<p>Order saved</p>"),
    });
    site
}

fn save() -> Step {
    Step::click(Target::role("button", "Save"))
}

#[test]
fn a_step_reports_its_write_and_a_rejected_write_is_an_error() {
    let site = shop();
    with_session(&Home::new(), &[("allow-host", "127.0.0.1")], async |session| {
        session.step(Step::open(&site.origin)).await.unwrap();
        let table = session.step("collect table as rows".parse::<Step>().unwrap()).await.unwrap();
        assert_eq!(table.value, json!([{ "Ref": "A-1", "Total": "10" }]));
        session.step(Step::fill(Target::named("Ref"), "A-2")).await.unwrap();
        let report = session.step(save().expecting(Condition::Text("Order saved".into()))).await.unwrap().report;
        assert!(report.changes.contains("Order saved"), "{report:?}");
        assert_eq!(report.writes.iter().map(|write| &write.fate).collect::<Vec<_>>(), [&Fate::Accepted]);

        session.step(Step::open(&site.origin)).await.unwrap();
        session.step(Step::fill("textbox \"Ref\"".parse().unwrap(), "bad")).await.unwrap();
        assert_eq!(session.step(save()).await.unwrap_err().failure(), Failure::Rejected);
    });
    assert_eq!(site.bodies("/orders"), ["ref=A-2", "ref=bad"]);
}

#[test]
fn a_step_grants_nothing_and_its_refusal_is_typed() {
    let site = shop();
    let category = |error: wend_agent::Error| match error.cause() {
        Some(Cause::Refused { category, .. }) => *category,
        _ => panic!("{error}"),
    };
    with_session(&Home::new(), &[], async |session| {
        assert_eq!(category(session.step(Step::open(&site.origin)).await.unwrap_err()), Category::PrivateNetwork);
    });
    assert!(site.requests().is_empty());
    with_session(&Home::new(), &[("allow", "private-network")], async |session| {
        session.step(Step::open(&site.origin)).await.unwrap();
        assert_eq!(category(session.step(save()).await.unwrap_err()), Category::Write);
    });
    assert!(site.bodies("/orders").is_empty());
}

#[test]
fn neither_a_report_nor_an_error_holds_a_secret() {
    let site = Site::serve(
        "<p>Key s3cr3t-value <button>Twin</button><p>Key s3cr3t-value too <button>Twin</button>\
         <button onclick=\"fetch('/s3cr3t-value', { method: 'POST' }); this.after('Sent s3cr3t-value')\">Send</button>",
    );
    site.page("/s3cr3t-value", "");
    let secret = format!("{}=key=s3cr3t-value", site.origin);
    let settings = [("allow-host", "127.0.0.1"), ("sensitive-data-domain", &secret), ("timeout", "0")];
    with_session(&Home::new(), &settings, async |session| {
        let opened = session.step(Step::open(&site.origin)).await.unwrap();
        let sent = session.step(Step::click(Target::named("Send"))).await;
        let twins = session.step(Step::click(Target::named("Twin"))).await.unwrap_err();
        assert!(matches!(twins.cause(), Some(Cause::Ambiguous { count: 2, .. })), "{twins}");
        for shown in [format!("{opened:?}"), format!("{sent:?}"), format!("{twins:?}")] {
            assert!(shown.contains("<secret>key</secret>") && !shown.contains("s3cr3t"), "{shown}");
        }
    });
}
