use serde_json::json;

use super::{order_flow, read, shop};
use crate::goals::script::{assert_has, model_taking, run_in};
use crate::harness::{Client, Home, Response, Site, repository};

const MARKUP: &str = "</pre></title><img src=/say?loaded onerror=say('ran')><script>say('ran')</script>";

#[test]
fn a_report_shows_what_went_wrong_and_keeps_page_text_as_text() {
    let (site, home) = (shop(), Home::new());
    site.page("/odd", &format!("<p>{}</p><button>Go</button>", MARKUP.replace('<', "&lt;")));
    home.flow(
        &format!("open {}\nclick \"Go\"\nexpect \"{MARKUP}!\"", site.url("/odd")),
        &["--out=run", "--timeout=0.2", "--screenshots"],
    )
    .exits(1, "");
    let model = model_taking(json!([[{ "click": { "description": "Go" } }]]));
    run_in(&home, &["run", &format!("Go on {} {MARKUP}", site.url("/odd"))], &model, &["--out=goal"]).ok();
    home.write("order.flow", order_flow(&site));
    home.write("rows.csv", "ref\na\nbad\nlost\n");
    home.run(&["batch", "order.flow", "rows.csv", "--out=rows", "--allow-host=127.0.0.1", "--timeout=1"]).exits(1, "");

    let pages = Site::at("127.0.0.1");
    let mut client = Client::new();
    let mut look = |folder: &str| {
        assert_eq!(home.run(&["report", folder]).ok().stdout, format!("{folder}/report.html\n"));
        pages.respond("/", Response::new(200, "text/html", read(&home, &format!("{folder}/report.html"))));
        client.open(&pages.origin).ok()
    };
    look("run").says("Step 3 failed").says("<script>say('ran')").says("What the page showed");
    assert_eq!(read(&home, "run/report.html").matches("<img ").count(), 3);
    look("goal").says("Finished").says("100 tokens in, 10 out").says("<script>say('ran')");
    look("rows").says("2 rows need a person").says("row 4 may have been saved lost");
    let rows = read(&home, "rows/report.html");
    assert_has(&rows, &["No such article: &lt;b&gt;bad", ">nothing was saved<", ">saved<"]);
    assert_eq!(rows.matches("class=\"cause\"").count(), 2);
    assert!(pages.requests().iter().all(|request| ["/", "/favicon.ico"].contains(&request.path.as_str())));
}

#[test]
fn an_old_or_cut_trajectory_has_a_report_and_other_files_have_an_error() {
    let home = Home::new();
    let sample =
        std::fs::read_to_string(repository().join("crates/wend-cli/tests/formats/trajectory-1.jsonl")).unwrap();
    home.write("outside.png", b"\x89PNG");
    home.write("old/trajectory.jsonl", sample.replace("step-3-bf0f42.png", "../outside.png"));
    home.write("cut/trajectory.jsonl", &sample[..sample.find("Stop").unwrap()]);
    for (folder, says) in
        [("old", ["Step 3 failed", "outside.png is missing"]), ("cut", ["The record ends here", "no effect"])]
    {
        home.run(&["report", folder]).ok();
        assert_has(&read(&home, &format!("{folder}/report.html")), &says);
    }
    home.run(&["report", "outside.png"]).exits(2, "is not a trajectory");
    home.run(&["report", "nowhere"]).exits(2, "holds no run or batch");
}
