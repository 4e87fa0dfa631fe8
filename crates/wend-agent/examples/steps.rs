//! Takes typed steps, and acts on a typed error: `cargo run --example steps`.

use wend_agent::{Cause, Condition, Error, Session, Settings, Step, Target, Wend};

const PAGE: &str = "data:text/html,<label>Name <input id=n></label>\
    <button onclick='o.value=`Hello, ${n.value}`'>Greet</button><output id=o></output>\
    <dialog id=d><form method=dialog>We use cookies <button>Decline</button></form></dialog>\
    <script>n.oninput = () => d.showModal()</script>";

async fn greet(session: &mut Session) -> Result<(), Box<dyn std::error::Error>> {
    session.step(Step::open(PAGE)).await?;
    session.step(Step::fill(Target::named("Name"), "Ada")).await?;

    let click = Step::click(Target::role("button", "Greet")).expecting(Condition::Text("Hello, Ada".into()));
    let mut done = session.step(click.clone()).await;
    if let Some(Cause::Covered { element, cover }) = done.as_ref().err().and_then(Error::cause) {
        println!("{element} is under {cover}");
        // A step also parses from a line of a flow.
        session.step(r#"click button "Decline""#.parse::<Step>()?).await?;
        done = session.step(click).await;
    }
    let report = done?.report;
    println!("{:?}, with {} writes:\n{}", report.effect, report.writes.len(), report.changes);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wend = Wend::new(Settings::from_environment()?)?;
    let result = greet(&mut wend.session()).await;
    wend.close().await;
    result
}
