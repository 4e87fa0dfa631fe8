//! `wend -s NAME allow FLAGS…`. It is a request of its own to the session's process, so no tool or flow can make it.

use clap::Command;
use wend_agent::Error;

use super::{SessionReply, Sessions};
use crate::raw_settings::RawSettings;

pub const VERB: &str = "allow";
const EXAMPLE: &str = "wend -s shop allow --allow write@shop.example --allow-host localhost:3000";

pub fn command() -> Command {
    Command::new(VERB)
        .about("Add grants to the running session, which keeps its tabs and logins")
        .after_help(format!("Example:\n  {EXAMPLE}"))
        .defer(|command| command.args(crate::flags::grant_flags()))
}

pub async fn run(session: &str, given: RawSettings) -> Result<SessionReply, Error> {
    let grants = given.typed_grants()?;
    if grants.is_empty() {
        return Err(Error::input(format!("name what to allow, with the flag that the refusal gave: {EXAMPLE}")));
    }
    Sessions::new(&given.state()?, given).allow(session, &grants).await?;
    let flags =
        grants.iter().map(|(name, value)| if name == "dev" { "--dev".into() } else { format!("--{name} {value}") });
    let text = format!("The session now has {}", flags.collect::<Vec<_>>().join(" "));
    Ok(SessionReply { text, ..SessionReply::default() })
}
