use super::{BATCH, OWN, Running, Trap, batch, column, home_with, order_flow, orders, read, shop};
use crate::goals::script::assert_has;
use crate::harness::{Response, Site, repository};

#[test]
fn each_row_gets_its_own_verdict_and_only_the_unwritten_run_again() {
    let site = shop();
    let home = home_with(&order_flow(&site), "Orders;\n\nREF;Status\n007;=1+1\nbad;a\n;b\nlost;c\n007;d\n");
    let flags = [OWN, "--timeout=1", "--json"];
    let ran = batch(&home, &flags).exits(1, "row 5 (bad): failed");
    assert_eq!(ran.json()["counts"], serde_json::json!({ "ok": 2, "failed": 2, "needs-review": 1 }));
    assert!(read(&home, "out/results.csv").starts_with("REF,Status (input),status,number,error\n007,'=1+1,ok,'=N3,\n"));
    assert_eq!(column(&home, "status"), ["ok", "failed", "failed", "needs-review", "ok"]);
    let errors = column(&home, "error");
    assert!(errors[1].starts_with("The site says: \"No such article: <b>bad\""), "{errors:?}");
    assert_has(&errors[2], &["Ref: Please fill out", "the form was not submitted"]);
    assert_eq!(orders(&site), ["007", "007", "bad", "lost"]);

    // Sorted anew, with the failed rows corrected.
    home.write("rows.csv", "ref\nlost\ngood\n007\nfilled\n007\n");
    batch(&home, &flags).exits(1, "2 of 5 rows to run");
    assert_eq!(column(&home, "status"), ["needs-review", "ok", "ok", "ok", "ok"]);
    assert_eq!(orders(&site), ["007", "007", "bad", "filled", "good", "lost"]);

    // A spreadsheet has dropped the zeros of rows that are done.
    home.write("rows.csv", "ref\n7\n7\n");
    batch(&home, &flags).exits(2, "would be written again");
    assert_eq!(orders(&site).len(), 6);
}

#[test]
fn a_row_that_was_killed_after_its_write_runs_again_only_on_request() {
    let site = shop();
    let (home, trap) = (home_with(&order_flow(&site), "ref\na\nb\nc\n"), Trap::set(&site, "b"));
    let first = Running::start(home.command(&[&BATCH[..], &[OWN, "--jobs=1"]].concat()));
    trap.wait(1);
    batch(&home, &[OWN]).exits(2, "another wend batch is running");
    trap.kill_on_arrival(first);
    let journal = read(&home, "out/journal.jsonl");
    home.write("out/journal.jsonl", journal + "{\"type\":\"res");

    batch(&home, &[OWN]).exits(1, "Only --retry runs 1 row");
    assert_eq!(
        (column(&home, "status"), orders(&site)),
        (["ok", "needs-review", "ok"].map(Into::into).into(), ["a", "b", "c"].map(Into::into).into())
    );
    batch(&home, &[OWN, "--retry", "needs-review"]).ok();
    assert_eq!(orders(&site), ["a", "b", "b", "c"]);
}

#[test]
fn an_interrupt_lets_the_row_in_hand_finish_and_begins_no_other() {
    let site = shop();
    let (home, trap) = (home_with(&order_flow(&site), "ref\na\nb\n"), Trap::set(&site, "a"));
    let mut running = Running::start(home.command(&[&BATCH[..], &[OWN, "--jobs=1"]].concat()));
    trap.wait(1);
    std::process::Command::new("kill").args(["-INT", &running.0.id().to_string()]).status().unwrap();
    running.until("Finishing the rows");
    trap.reach(2);
    running.until("The same command runs 1 row");
    assert_eq!(column(&home, "status"), ["ok", "pending"]);
    assert_eq!(orders(&site), ["a"]);
}

#[test]
fn the_rate_holds_back_a_row_on_the_same_site_and_none_on_another() {
    let site = shop();
    let flow = order_flow(&site).replace("127.0.0.1", "{{site}}.test");
    let home = home_with(&flow, "site,ref\none,a\none,b\ntwo,c\ntwo,d\n");
    let flags = ["--resolve=one.test=127.0.0.1,two.test=127.0.0.1", "--allow=private-network,write", "--rate=1", "-j4"];
    let _running = Running::start(home.command(&[&BATCH[..], &flags].concat()));
    site.await_requests("/orders", 2);
    let requests = site.requests();
    let opened = requests.iter().filter(|request| request.path == "/").map(|request| &request.headers["host"]);
    assert!(matches!(opened.collect::<Vec<_>>()[..], [one, other] if one != other));
}

#[test]
fn a_write_that_no_request_shows_is_recorded_too() {
    let site = Site::serve(
        "<button>Plain</button><button onclick=\"say('get')\">Get</button>
         <button onclick=\"new WebSocket(location.origin.replace('http', 'ws')); this.remove()\">Socket</button>",
    );
    let flow = |step| format!("open {}\n{step}\nexpect url \"/never\"", site.origin);
    let home = home_with(&flow("click \"{{name}}\"\nif \"Socket\": click \"Plain\""), "name\nPlain\nSocket\n");
    batch(&home, &[OWN, "--timeout=0.3"]).exits(1, "The same command runs 1 row");
    let home = home_with(&flow("write: click \"{{name}}\""), "name\nGet\n");
    batch(&home, &[OWN, "--timeout=0.3"]).exits(1, "Only --retry runs 1 row");
    batch(&home, &[OWN]).exits(1, "0 of 1 row to run");
    assert_eq!(site.said(), ["get"]);
}

#[test]
fn a_flow_without_an_expect_is_not_ok_when_its_write_is_turned_down() {
    let site = shop();
    site.route("/orders", |request| match request.body.as_str() {
        "ref=a" => Response::html("<p role=alert>Order saved"),
        "ref=b" => Response::new(422, "text/html", "<p>Out of stock"),
        _ => Response::html(
            "<ul class=errorlist id=e><li>Too long</ul><input aria-label=Ref aria-invalid=true aria-describedby=e>",
        ),
    });
    let home = home_with(order_flow(&site).split("expect").next().unwrap(), "ref\nb\nc\na\n");
    batch(&home, &[OWN]).exits(1, "expect \"Order saved\"");
    assert_eq!(column(&home, "status"), ["failed", "failed", "needs-review"]);
    assert_has(&column(&home, "error").join("\n"), &["\"Out of stock\"", "HTTP 422", "\"Ref: Too long\""]);
}

#[test]
fn rows_share_the_setup_and_nothing_else() {
    let site = Site::serve(
        "<script>document.write(`<p>Holds: ${document.cookie} ${localStorage.key1} ${localStorage.seen}`); localStorage.seen = 1</script>",
    );
    site.page("/login", "<script>say('login'); document.cookie = 'user=ida'; localStorage.key1 = 'k'</script>");
    let home = home_with(&format!("open {}\nread \"Holds\" as holds", site.origin), "n\n1\n2\n");
    home.write("login.flow", format!("open {}", site.url("/login")));
    batch(&home, &["--setup=login.flow", "--jobs=1"]).ok();
    assert_eq!(column(&home, "holds"), ["user=ida k undefined"; 2]);
    assert_eq!(site.said(), ["login"]);
}

#[test]
fn a_cell_grants_nothing_and_a_refused_row_runs_once_it_is_permitted() {
    let site = shop();
    let flow = order_flow(&site).replace(&site.origin, "{{page}}");
    let home = home_with(&flow, &format!("page,ref\n{},<secret>pw</secret>\n", site.origin));
    let secret = "--sensitive-data=pw=hunter2-hunter2";
    batch(&home, &[secret]).exits(3, "refused (private-network)");
    assert!(site.requests().is_empty());
    batch(&home, &[secret, OWN]).ok();
    assert!(orders(&site).len() == 1 && !orders(&site)[0].contains("hunter2"));
}

#[test]
fn faults_are_named_before_a_browser_is_looked_for() {
    let home = home_with("open http://127.0.0.1:1/{{ref}}/{{due date}}/{{total}}", "Ref,Due\n1,2\n");
    let run = |flags: &[&str]| batch(&home, &[flags, &["--executable-path=/nowhere"]].concat());
    run(&[]).exits(2, "no column \"due date\", \"total\"");
    assert!(!home.path("out").exists());
    run(&["--set=total=1", "--set=due_date=2"]).exits(2, "there is no browser");
    assert_eq!(column(&home, "status"), ["pending"]);
    run(&["--retry=ok"]).exits(2, "needs-review, failed or refused");
}

#[test]
fn a_journal_of_each_version_is_still_understood() {
    for version in 1..=3 {
        let home = home_with("open http://127.0.0.1:1/{{ref}}", "ref\na\nb\n");
        let sample = repository().join(format!("crates/wend-cli/tests/formats/journal-{version}.jsonl"));
        home.write("out/journal.jsonl", std::fs::read(sample).unwrap());
        for _ in 0..2 {
            batch(&home, &[]).exits(1, "0 of 2 rows to run");
            assert_eq!(column(&home, "status"), ["ok", "needs-review"]);
        }
        home.write("rows.csv", "ref\na\nB\n");
        batch(&home, &[]).exits(2, "row 3 (b) may have been written");
    }
}
