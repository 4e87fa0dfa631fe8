//! The background process of one session.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::task::JoinSet;
use tokio::time::Instant;
use wend_agent::browser_use::{self, Request};
use wend_agent::{Error, Session, Settings, Toolbox, Wend};
use wend_os::socket::Listener;

use super::registry::{Endpoint, Registry, SessionFolder, SessionRecord};
use super::{Asker, CallRequest, MAX_MESSAGE_BYTES, Requester, SessionReply, StartRequest};
use crate::raw_settings::RawSettings;
use crate::rpc::{self, Call, Input, Output, Peer, RpcError, ServerOptions, WriteTimeout};
use crate::terminal;

/// How often the process checks that its folder is still there. Without the folder nobody could reach or stop it.
const FOLDER_CHECK: Duration = Duration::from_secs(5);

struct Host {
    folder: SessionFolder,
    given: RawSettings,
    /// The flags that `allow` has added.
    granted: parking_lot::Mutex<Vec<(String, String)>>,
    wend: Wend,
    toolbox: Toolbox,
    calls: AtomicUsize,
    has_opened: AtomicBool,
    is_recorded: AtomicBool,
    is_ending: AtomicBool,
}

/// `wend session serve ID`, which only wend runs.
pub async fn run(id: &str) -> Result<(), Error> {
    let StartRequest { given, idle_seconds } = serde_json::from_reader(std::io::stdin().lock())
        .map_err(|_| Error::input("this command is wend's own. Use wend session start"))?;
    // The terminal's signals are for the command that started this process.
    wend_os::process::leave_terminal();
    let mut settings = given.settings()?;
    let folder = Registry::under(&settings.state()?).folder(id)?;
    settings.lend_profile_folder(folder.file("profile"));
    let wend = Wend::new(settings)?;
    serve(folder, &wend, wend.session(), given, idle_seconds.map(Duration::from_secs)).await
}

pub(super) async fn serve(
    folder: SessionFolder,
    wend: &Wend,
    session: Session,
    given: RawSettings,
    idle: Option<Duration>,
) -> Result<(), Error> {
    let bound = folder.claim().and_then(|claim| Ok((claim, Listener::bind(&folder.file("socket"))?)));
    let (_claim, mut listener) = bound.map_err(|error| Error::io("listen on", &folder.file("socket"), &error))?;
    let process_id = Some(std::process::id());
    let user_data_dir = folder.file("profile");
    folder.write(&SessionRecord { id: folder.id.clone(), user_data_dir, process_id, ..SessionRecord::default() })?;
    let mut interrupted = std::pin::pin!(crate::interrupted());
    let _ = terminal::print("ready\n");

    let toolbox = Toolbox::around(wend.clone(), session);
    let host = Arc::new(Host {
        folder,
        given,
        granted: Default::default(),
        toolbox,
        calls: 0.into(),
        wend: wend.clone(),
        has_opened: false.into(),
        is_recorded: false.into(),
        is_ending: false.into(),
    });
    let (mut connections, mut last_used) = (JoinSet::new(), Instant::now());
    let mut checks = tokio::time::interval(FOLDER_CHECK);
    loop {
        let idle_until = idle.and_then(|idle| last_used.checked_add(idle)).filter(|_| connections.is_empty());
        tokio::select! {
            biased;
            Ok((reader, writer)) = listener.accept(), if connections.len() < rpc::MAX_CONNECTIONS => {
                let host = host.clone();
                let (input, output) = (Input::new(reader, MAX_MESSAGE_BYTES), Output::new(WriteTimeout::new(writer)));
                let options = ServerOptions { cancels_at_end: true, ..ServerOptions::default() };
                connections.spawn(rpc::serve(input, output, options, move |call| host.clone().answer(call)));
            }
            Some(_) = connections.join_next() => match host.is_ending.load(Relaxed) {
                true => break,
                false => last_used = Instant::now(),
            },
            () = tokio::time::sleep_until(idle_until.unwrap_or(last_used)), if idle_until.is_some() => break,
            () = &mut interrupted => break,
            _ = checks.tick() => if !host.owns_folder() { break },
        }
    }
    drop(listener);
    connections.shutdown().await;
    wend.close().await;
    if host.owns_folder() { host.folder.remove() } else { Ok(()) }
}

impl Host {
    fn owns_folder(&self) -> bool {
        self.folder.record().is_some_and(|record| record.process_id == Some(std::process::id()))
    }

    async fn answer(self: Arc<Self>, Call { method, params, peer }: Call) -> Result<Value, RpcError> {
        let reply = match method.as_str() {
            "stop" => self.ending(SessionReply::default()),
            "allow" => {
                let flags: Result<Vec<_>, _> = serde_json::from_value(params["flags"].clone());
                let flags = flags.map_err(|error| RpcError::new(rpc::INVALID_PARAMS, error.to_string()))?;
                let allowed = self.toolbox.allow(&flags).await.map(|()| self.granted.lock().extend(flags));
                allowed.map_or_else(SessionReply::from, |()| SessionReply::default())
            }
            "call" => {
                let request = serde_json::from_value(params);
                let request = request.map_err(|error| RpcError::new(rpc::INVALID_PARAMS, error.to_string()))?;
                self.calls.fetch_add(1, Relaxed);
                let reply = self.call(request, peer).await.unwrap_or_else(SessionReply::from);
                if reply.status == 0 && !self.is_recorded.swap(true, Relaxed) {
                    self.record_browser().await;
                }
                // Otherwise the same command, with the grant that it was told to add, would find its grants fixed.
                if reply.status != 0 && self.is_unused().await { self.ending(reply) } else { reply }
            }
            _ => return Err(RpcError::no_method(&method)),
        };
        Ok(json!(reply))
    }

    async fn call(&self, request: CallRequest, peer: Option<Arc<Peer>>) -> Result<SessionReply, Error> {
        let CallRequest { tool, arguments, given, typed_in, can_ask } = request;
        let given = given.without(&self.granted.lock(), &self.given);
        if let Some(setting) = given.conflict(&self.given, tool == "browser_use_agent") {
            let id = &self.folder.id;
            if Settings::declared().any(|own| own.name == setting && own.is_grant()) {
                return Err(Error::input(format!(
                    "the session {id} was started with another --{setting}. Leave that out, or first add it with: wend -s {id} allow --{setting} …"
                )));
            }
            return Err(Error::input(format!(
                "the session {id} was started with another --{setting}, and its settings are fixed. Leave that out, use another session, or first run: wend session stop {id}"
            )));
        }
        let opens = arguments["url"].is_string() || super::lines::opens_first(&tool, &arguments);
        let is_start = opens && !self.has_opened.swap(true, Relaxed);
        let caller = Requester { ask: peer.filter(|_| can_ask).map(Asker::Client), typed_in }.into_caller(is_start);
        let (tool, caller) = super::lines::as_tool(tool, caller);
        if browser_use::is_tool(&tool) {
            return Ok(self.toolbox.answer(caller, &Request::new(&tool, &arguments)?).await.into());
        }
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Map::new() };
        let reply = self.toolbox.call_for(caller, &tool, arguments).await;
        reply.map(SessionReply::from).ok_or_else(|| Error::input(format!("this session has no tool {tool}")))
    }

    /// Adds to the record what only a browser that has started can tell.
    async fn record_browser(&self) {
        let (Ok(browser), Some(mut record)) = (self.wend.browser_info().await, self.folder.record()) else { return };
        record.endpoint = Endpoint { http_url: browser.http_url, websocket_url: browser.websocket_url };
        record.user_data_dir = browser.user_data_dir.unwrap_or(record.user_data_dir);
        if let Err(error) = self.folder.write(&record) {
            tracing::warn!("{error}");
        }
    }

    /// Whether the session has had just one call, which opened no page, and has asked no person's browser for leave.
    async fn is_unused(&self) -> bool {
        !self.wend.has_asked_to_attach()
            && self.calls.load(Relaxed) == 1
            && !self.toolbox.has_page().await
            && self.calls.load(Relaxed) == 1
    }

    /// The process ends once the reply has been taken. Nobody else gets in meanwhile.
    fn ending(&self, reply: SessionReply) -> SessionReply {
        self.is_ending.store(true, Relaxed);
        let _ = std::fs::remove_file(self.folder.file("socket"));
        SessionReply { is_last: true, ..reply }
    }
}
