//! Runs a flow once for each row of a file, with no model: `cargo run --example batch`.

use wend_agent::{Batch, BatchEvent, Flow, RowStatus, Settings, Wend};

const PAGE: &str = r#"<label>Name <input id=n></label> <label>Letters <input id=l readonly></label>
<button onclick="o.value = `Hello, ${n.value}`; l.value = n.value.length">Greet</button> <output id=o></output>"#;
const FLOW: &str = r#"open greet.html
fill "Name" with "{{name}}"
click "Greet"
expect "Hello, {{name}}"
read "Letters" as letters
"#;
const ROWS: &str = "name\nAda\nGrace\nEdsger\n";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    wend_agent::isolate_parsers();
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    for (name, text) in [("greet.html", PAGE), ("greet.flow", FLOW), ("names.csv", ROWS)] {
        std::fs::write(path(name), text)?;
    }

    let batch = Batch::new(Flow::load(path("greet.flow"))?, path("names.csv"), path("out"))
        .on_event(|event| {
            if let BatchEvent::RowEnded { row, result } = event {
                println!("{row}: {} {}", result.status, result.error);
            }
        })
        .stop_on(async { drop(tokio::signal::ctrl_c().await) });
    let wend = Wend::new(Settings::from_environment()?)?;
    // A batch can run as a task of its own.
    let task = tokio::spawn({
        let wend = wend.clone();
        async move { wend.run_batch(batch).await }
    });
    let outcome = task.await?;
    wend.close().await;

    let outcome = outcome?;
    print!("\n{}", std::fs::read_to_string(&outcome.results)?);
    match outcome.rows.iter().find(|row| row.status != RowStatus::Ok) {
        Some(row) => Err(format!("row {} is {}", row.number, row.status).into()),
        None => Ok(()),
    }
}
