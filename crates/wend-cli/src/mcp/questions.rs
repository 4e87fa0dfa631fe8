//! Putting the policy's questions to the person behind an MCP client.
//!
//! Until protocol 2026-07-28 the server sends a request of its own. Since then it ends the call with "input required",
//! and the client calls again with the answer. The action waits in between, and is not run twice.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, InputRequest, InputRequiredResult, ProtocolVersion,
    ServerRequest,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use wend_agent::{Answer, Caller, Question, Reply, Toolbox};

const KEY: &str = "permission";

pub enum CallOutcome {
    /// `None` if there is no such tool.
    Done(Option<Reply>),
    NeedsInput(InputRequiredResult),
}

/// A tool call, which stops when this is dropped.
struct RunningCall {
    session: Option<Value>,
    task: JoinSet<Option<Reply>>,
    questions: mpsc::Receiver<(Question, oneshot::Sender<Answer>)>,
}

struct SuspendedCall {
    call: RunningCall,
    question: Question,
    answer: oneshot::Sender<Answer>,
}

/// The calls that wait for their client to come back, by the handle that it was given.
#[derive(Default)]
pub struct Questions(Mutex<HashMap<String, SuspendedCall>>);

impl Questions {
    pub async fn call(
        &self,
        toolbox: &Arc<Toolbox>,
        caller: Caller,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallOutcome, ErrorData> {
        let (name, arguments) = (request.name, request.arguments.unwrap_or_default());
        if let Some(handle) = request.request_state {
            let suspended = self.0.lock().remove(&handle);
            let SuspendedCall { call, question, answer } = suspended
                .ok_or_else(|| ErrorData::invalid_params("that question has lapsed. Make the call anew", None))?;
            let reply = request.input_responses.and_then(|mut responses| responses.remove(KEY));
            let _ = answer.send(read(&question, &reply.unwrap_or_default()));
            return self.follow(call).await;
        }
        // A client that goes on without answering has said no.
        let session = arguments.get("session").cloned();
        self.0.lock().retain(|_, suspended| suspended.call.session != session && !suspended.answer.is_closed());

        let abilities = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        if !abilities.is_some_and(|elicitation| elicitation.supports_form()) {
            return Ok(CallOutcome::Done(toolbox.call_for(caller, &name, arguments).await));
        }
        if context.protocol_version().is_none_or(|version| version < ProtocolVersion::V_2026_07_28) {
            let peer = context.peer.clone();
            let ask = move |question| elicit(peer.clone(), question);
            return Ok(CallOutcome::Done(toolbox.call_for(caller.on_question(ask), &name, arguments).await));
        }
        let (sender, questions) = mpsc::channel(1);
        let ask = move |question| {
            let (answer, answered) = oneshot::channel();
            let _ = sender.try_send((question, answer));
            async { answered.await.unwrap_or(Answer::No) }
        };
        let (toolbox, mut task) = (toolbox.clone(), JoinSet::new());
        task.spawn(async move { toolbox.call_for(caller.on_question(ask), &name, arguments).await });
        self.follow(RunningCall { session, task, questions }).await
    }

    /// Waits for the call's reply or its next question.
    async fn follow(&self, mut call: RunningCall) -> Result<CallOutcome, ErrorData> {
        let (question, answer) = tokio::select! {
            Some(asked) = call.questions.recv() => asked,
            reply = call.task.join_next() => {
                let reply = reply.and_then(Result::ok).ok_or_else(|| ErrorData::internal_error("the call broke off", None));
                return reply.map(CallOutcome::Done);
            }
        };
        let requests = elicitation(&question).map(|form| [(KEY.to_owned(), InputRequest::Elicitation(form))].into());
        let handle = format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
        self.0.lock().insert(handle.clone(), SuspendedCall { call, question, answer });
        Ok(CallOutcome::NeedsInput(InputRequiredResult::new(requests, Some(handle))))
    }
}

async fn elicit(peer: Peer<RoleServer>, question: Question) -> Answer {
    let Some(form) = elicitation(&question) else { return Answer::No };
    match peer.send_request(ServerRequest::ElicitRequest(form)).await {
        Ok(ClientResult::ElicitResult(result)) => read(&question, &json!(result)),
        _ => Answer::No,
    }
}

fn elicitation(question: &Question) -> Option<ElicitRequest> {
    serde_json::from_value(form(question)).ok().map(ElicitRequest::new)
}

/// The parameters of `elicitation/create`.
pub fn form(question: &Question) -> Value {
    let (words, meanings): (Vec<_>, Vec<_>) =
        question.choices().into_iter().map(|(answer, meaning)| (answer.word(), meaning)).unzip();
    let answer = json!({ "type": "string", "title": "Permit it?", "enum": words, "enumNames": meanings });
    json!({
        "mode": "form",
        "message": format!("{question} To permit it without being asked, start wend with {}", question.flag()),
        "requestedSchema": { "type": "object", "properties": { "answer": answer }, "required": ["answer"] },
    })
}

/// Anything but an accepted form with one of the choices is no.
pub fn read(question: &Question, result: &Value) -> Answer {
    let mut choices = question.choices().into_iter().map(|(answer, _)| answer);
    let chosen = choices.find(|answer| result["action"] == "accept" && result["content"]["answer"] == answer.word());
    chosen.unwrap_or(Answer::No)
}
