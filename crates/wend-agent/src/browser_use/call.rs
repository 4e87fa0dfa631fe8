//! What each of the tools does in a session.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wend_browser::Scope;
use wend_browser_use::ActionResult;
use wend_browser_use::actions::{ActionRunner, DialogRule};
use wend_browser_use::state::Purpose;
use wend_core::verb::Verb;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::pipeline::StepOptions;

use super::{Request, Work};
use crate::{Caller, Reply, Session, Wend};

impl Wend {
    /// Answers in a session of its own, which ends with the call. The reply's `value` is the tool's structured content.
    pub async fn answer_once(&self, caller: Caller, request: &Request) -> Reply {
        let wend = match (&request.work, request.url()) {
            (_, None) => Err(Error::input("a call without session_id needs url")),
            (Work::Agent(task), Some(url)) => task.with_secrets(self, url),
            _ => Ok(self.clone()),
        };
        match wend {
            Ok(wend) => reply_to(&mut wend.session(), caller, request).await,
            Err(error) => Reply::failed(&error, ""),
        }
    }
}

/// Answers in a session that goes on afterwards.
pub async fn answer(session: &mut Session, caller: Caller, request: &Request) -> Reply {
    if matches!(&request.work, Work::Agent(task) if task.has_secrets()) {
        let message = "a session's secrets are fixed when it starts. Leave out session_id, or have the operator pass --sensitive-data";
        return Reply::failed(&Error::input(message), "");
    }
    reply_to(session, caller, request).await
}

async fn reply_to(session: &mut Session, caller: Caller, request: &Request) -> Reply {
    let (value, error) = match Box::pin(work_on(session, caller, request)).await {
        Ok((value, error)) => (Some(value), error),
        Err(error) => (None, Some(error)),
    };
    let text = error.as_ref().map(|error| session.core.redact(&error.to_string())).unwrap_or_default();
    let reply = Reply { text, value, failure: error.map(|error| error.kind()), ..Reply::default() };
    reply.without_passwords(session.core.passwords())
}

/// The inner error is one that leaves something to show.
async fn work_on(session: &mut Session, mut caller: Caller, request: &Request) -> Result<(Value, Option<Error>)> {
    let (mut runner, context) = session.runner();
    caller.attend(&mut runner, request.url())?;
    let actions = &mut context.actions(&mut runner);
    if let Some(url) = request.url() {
        visit(actions, url, &caller).await?;
    }
    Ok(match &request.work {
        Work::State => (json!({ "state": state_json(actions, request.screenshot).await? }), None),
        Work::Actions(list) => {
            let results = actions.run_actions(list).await?;
            (json!({ "results": results, "state": state_json(actions, request.screenshot).await? }), refusal(&results))
        }
        Work::Replay(history) => {
            let replayed = wend_browser_use::replay(actions, history).await?;
            (json!({ "replay": replayed.to_json() }), replayed.refusal())
        }
        Work::Agent(task) => {
            let (history, error) = task.pursue(runner, context, request.url().is_some()).await?;
            (json!({ "history": history }), error)
        }
    })
}

/// A page with an error status is a page all the same, and its state tells of the error.
async fn visit(actions: &mut ActionRunner<'_, '_>, url: &str, caller: &Caller) -> Result<()> {
    actions.answer_dialogs(DialogRule::Accept).await.ok();
    actions.state.forget_numbering();
    let options = StepOptions { base: caller.folder.as_deref(), ..actions.runner.session.step_options() };
    let open = Verb::Open { url: url.into(), new_tab: false }.into();
    let Err(error) = actions.runner.step(&open, options).await.judged() else { return Ok(()) };
    let is_status = error.kind() == ErrorKind::Failed && error.cause().is_none();
    if !is_status || actions.runner.session.page().await?.error_status().is_none() {
        return Err(error);
    }
    actions.state.note_error(error.to_string());
    Ok(())
}

async fn state_json(actions: &mut ActionRunner<'_, '_>, with_screenshot: bool) -> Result<Value> {
    let mut state = actions.state(Purpose::Showing).await?.to_json();
    if with_screenshot {
        let png = actions.runner.session.page().await?.screenshot(Scope::Viewport, &[]).await?;
        state["screenshot"] = BASE64_STANDARD.encode(png).into();
    }
    Ok(state)
}

fn refusal(results: &[ActionResult]) -> Option<Error> {
    let refused = results.iter().find(|result| result.is_refused())?;
    Some(Error::failed(refused.error.clone()?).with_kind(ErrorKind::Refused))
}
