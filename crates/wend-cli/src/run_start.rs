//! What `wend run` and `wend test` start from: variables, a session, and the cookies of a setup flow.

use std::path::Path;

use serde_json::Value;
use wend_agent::{Error, Flow, Run, Session, Wend};

pub fn with_variables(variables: &[(String, String)]) -> Result<Run, Error> {
    variables.iter().try_fold(Run::new(), |run, (name, value)| run.set(name, value))
}

pub fn session_in(wend: &Wend, folder: Option<&Path>) -> Session {
    folder.map_or_else(|| wend.session(), |folder| wend.session_in(folder))
}

/// Runs `setup` in a session of its own, and gives the cookies and storage that it leaves. Its records go under `out`.
pub async fn set_up(wend: &Wend, setup: Option<&Flow>, run: Run, out: Option<&Path>) -> Result<Value, Error> {
    let mut session = session_in(wend, out.map(|out| out.join("setup")).as_deref());
    crate::ask::offer_questions(&mut session);
    if let Some(flow) = setup
        && let Some(error) = session.run_flow(flow, run).await.error()
    {
        return Err(error.clone().reworded(|why| format!("the setup did not succeed, so nothing else ran: {why}")));
    }
    let storage = session.storage_state().await;
    session.close().await;
    storage
}
