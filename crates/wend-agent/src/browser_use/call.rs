//! What each of the tools does in a session.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wend_browser::Scope;
use wend_core::step::Action as Verb;

use super::{Request, Work};
use crate::error::{Error, ErrorKind, Result};
use crate::session::StepOptions;
use crate::{ActionResult, Caller, Reply, Session, Wend};

impl Wend {
    /// Answers in a session of its own, which ends with the call. The reply's `value` is the tool's structured content.
    pub async fn answer_once(&self, caller: Caller, request: &Request) -> Reply {
        let wend = match (&request.work, request.url()) {
            (_, None) => Err(Error::input("a call without session_id needs url")),
            (Work::Agent(task), Some(url)) => task.with_secrets(self, url),
            _ => Ok(self.clone()),
        };
        match wend {
            Ok(wend) => wend.session().answer_in_full(caller, request).await,
            Err(error) => Reply::failed(&error, ""),
        }
    }
}

impl Session {
    /// In a session that goes on afterwards.
    pub(crate) async fn answer(&mut self, caller: Caller, request: &Request) -> Reply {
        if matches!(&request.work, Work::Agent(task) if task.has_secrets()) {
            let message = "a session's secrets are fixed when it starts. Leave out session_id, or have the operator pass --sensitive-data";
            return Reply::failed(&Error::input(message), "");
        }
        self.answer_in_full(caller, request).await
    }

    async fn answer_in_full(&mut self, caller: Caller, request: &Request) -> Reply {
        let (value, error) = match Box::pin(self.work_on(caller, request)).await {
            Ok((value, error)) => (Some(value), error),
            Err(error) => (None, Some(error)),
        };
        let text = error.as_ref().map(|error| self.redact(&error.to_string())).unwrap_or_default();
        self.without_passwords(Reply { text, value, failure: error.map(|error| error.kind()), ..Reply::default() })
    }

    /// The inner error is one that leaves something to show.
    async fn work_on(&mut self, mut caller: Caller, request: &Request) -> Result<(Value, Option<Error>)> {
        self.attend(&mut caller, request.url())?;
        if let Some(url) = request.url() {
            self.visit(url, &caller).await?;
        }
        Ok(match &request.work {
            Work::State => (json!({ "state": self.state_json(request.screenshot).await? }), None),
            Work::Actions(actions) => {
                let results = self.run_actions(actions).await?;
                (json!({ "results": results, "state": self.state_json(request.screenshot).await? }), refusal(&results))
            }
            Work::Replay(history) => {
                let replayed = self.replay(history).await?;
                (json!({ "replay": replayed.to_json() }), replayed.refusal())
            }
            Work::Agent(task) => {
                let (history, error) = self.pursue_for_caller(task, request.url().is_some()).await?;
                (json!({ "history": history }), error)
            }
        })
    }

    /// A page with an error status is a page all the same, and its state tells of the error.
    async fn visit(&mut self, url: &str, caller: &Caller) -> Result<()> {
        self.answer_dialogs(crate::actions::DialogRule::Accept).await.ok();
        self.desk.forget_numbering();
        let options = StepOptions { base: caller.folder.as_deref(), ..self.step_options() };
        let Err(error) = self.step(&Verb::Open { url: url.into(), new_tab: false }.into(), options).await.judged()
        else {
            return Ok(());
        };
        let is_status = error.kind() == ErrorKind::Failed && error.browser().is_none();
        if !is_status || self.page().await?.error_status().is_none() {
            return Err(error);
        }
        self.desk.note_error(error.to_string());
        Ok(())
    }

    async fn state_json(&mut self, with_screenshot: bool) -> Result<Value> {
        let mut state = self.state().await?.to_json();
        if with_screenshot {
            let png = self.page().await?.screenshot(Scope::Viewport, &[]).await?;
            state["screenshot"] = BASE64_STANDARD.encode(png).into();
        }
        Ok(state)
    }
}

fn refusal(results: &[ActionResult]) -> Option<Error> {
    let refused = results.iter().find(|result| result.is_refused())?;
    Some(Error::failed(refused.error.clone()?).with_kind(ErrorKind::Refused))
}
