//! The five tools of browser-use-rs, and the schemas of its formats. Its commands are calls of these tools too.

mod task;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wend_browser::Scope;
use wend_browser_use::actions::{ActionRunner, DialogRule};
pub use wend_browser_use::schema::{Contract, check, is_tool, tools};
use wend_browser_use::state::Purpose;
use wend_browser_use::{Action, ActionResult, Replay};
use wend_core::verb::Verb;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::folder::read_text_within;
use wend_session::pipeline::StepOptions;

use self::task::Task;
use crate::{Caller, Reply, Session, Wend};

/// The commit of browser-use whose behaviour wend is compatible with.
pub const VERSION_TARGET: &str = "157779338afdcc03023010ec3c24ad63d820453c";
const MAX_FILE_BYTES: usize = 200 << 20;

/// A call of `browser_use_state`, `_actions`, `_replay` or `_agent`, whose arguments have been read and found valid.
pub struct Request {
    url: Option<String>,
    screenshot: bool,
    work: Work,
}

enum Work {
    State,
    Actions(Vec<Action>),
    Replay(Replay),
    Agent(Box<Task>),
}

impl Request {
    /// Reads the arguments of `tool`. `session_id` is left to whoever keeps the sessions.
    pub fn new(tool: &str, arguments: &Value) -> Result<Self> {
        check(tool, arguments)?;
        let work = match tool {
            "browser_use_state" => Work::State,
            "browser_use_actions" => {
                let read = |(at, json)| Action::new(json).map_err(|why| Error::input(format!("action {at}: {why}")));
                let listed = arguments["actions"].as_array().into_iter().flatten();
                Work::Actions((1..).zip(listed).map(read).collect::<Result<_>>()?)
            }
            "browser_use_replay" => Work::Replay(Replay::new(&arguments["history"])?),
            "browser_use_agent" => Work::Agent(Box::new(Task::read(arguments)?)),
            _ => return Err(Error::input(format!("{tool} does not act on a page"))),
        };
        let url = arguments["url"].as_str().filter(|url| !url.trim().is_empty()).map(Into::into);
        Ok(Self { url, screenshot: arguments["screenshot"] != false, work })
    }

    /// The page that the request opens first.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }
}

/// Reads a file of actions or a history. An error names the line and column.
pub fn read_json(path: impl AsRef<Path>) -> Result<Value> {
    let path = path.as_ref();
    serde_json::from_str(&read_text_within(path, MAX_FILE_BYTES)?)
        .map_err(|error| Error::input(format!("{} is not JSON: {error}", path.display())))
}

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
pub(crate) async fn answer(session: &mut Session, caller: Caller, request: &Request) -> Reply {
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

/// Returns the structured content, and any error that still left some content to show.
async fn work_on(session: &mut Session, mut caller: Caller, request: &Request) -> Result<(Value, Option<Error>)> {
    let (mut runner, context) = session.runner();
    caller.begin_call(&mut runner, request.url())?;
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
            let (history, error) = task.run(runner, context, request.url().is_some()).await?;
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
