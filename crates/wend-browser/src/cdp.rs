//! The transport: numbered calls and raw events over a pipe. The transport knows no CDP domain.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::future::Future;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

use crate::{Error, Loss, Result};

/// The session of the browser itself.
pub const BROWSER: &str = "";

/// A tab that closes never answers the commands that it still had.
const MAX_UNAWAITED: usize = 4096;

type Reply = std::result::Result<Box<RawValue>, String>;

#[derive(Clone)]
pub struct Connection {
    calls: Arc<Mutex<Calls>>,
    /// The longest that a command may take.
    pub timeout: Duration,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Reply>>,
    /// The methods of the commands that nobody waits for.
    unawaited: BTreeMap<u64, &'static str>,
    outgoing: Option<mpsc::UnboundedSender<Vec<u8>>>,
    /// While the connection is open: who hears the events, and the tasks that read and write.
    open: Option<(Arc<dyn Listener>, [AbortHandle; 2])>,
    /// Why the connection last closed.
    loss: Loss,
    /// The traffic may hold secrets, which are cut up and encoded in more ways than can be redacted.
    is_confidential: bool,
}

pub struct CdpEvent<'a> {
    pub session: &'a str,
    pub method: &'a str,
    params: &'a RawValue,
}

impl CdpEvent<'_> {
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get())
            .inspect_err(|error| tracing::debug!(self.method, column = error.column(), "unreadable"))
            .ok()
    }
}

/// Hears of each event before any later reply is handed over, so a caller always finds the state up to date.
pub trait Listener: Send + Sync + 'static {
    fn event(&self, cdp: &Connection, event: &CdpEvent<'_>);
    /// A command that nobody waits for has failed.
    fn rejected(&self, session: &str, method: &'static str, message: String);
    fn closed(&self, loss: Loss);
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

impl Connection {
    pub fn new(timeout: Duration) -> Self {
        Self { calls: Arc::default(), timeout }
    }

    /// The same connection, with another limit for each command.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { calls: self.calls.clone(), timeout }
    }

    /// Opens the connection, for the first time or again. `at_end` is what it means when the other side closes.
    pub fn serve(
        &self,
        reader: impl AsyncRead + Send + Unpin + 'static,
        mut writer: impl AsyncWrite + Send + Unpin + 'static,
        listener: Arc<dyn Listener>,
        at_end: Loss,
    ) {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        let mut calls = self.calls.lock();
        let writing = tokio::spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, 64).await > 0 {
                if writer.write_all(&std::mem::take(&mut batch).concat()).await.is_err() {
                    break;
                }
            }
        });
        let reading = tokio::spawn(self.clone().read(reader, listener.clone(), at_end));
        calls.outgoing = Some(outgoing);
        calls.open = Some((listener, [reading.abort_handle(), writing.abort_handle()]));
    }

    /// Closes the pipe once all is sent, which ends the browser.
    pub fn hang_up(&self) {
        self.calls.lock().outgoing = None;
    }

    /// Closes the connection at once. The commands in flight fail, and none is ever sent again.
    pub fn disconnect(&self, loss: Loss) {
        let mut calls = self.calls.lock();
        let Some((listener, tasks)) = calls.open.take() else { return };
        (calls.outgoing, calls.loss) = (None, loss);
        let waiting = std::mem::take(&mut calls.waiting);
        drop(calls);
        tasks.iter().for_each(AbortHandle::abort);
        listener.closed(loss);
        drop(waiting);
    }

    /// From now on the log names each message, and leaves out its content.
    pub fn keep_confidential(&self) {
        self.calls.lock().is_confidential = true;
    }

    async fn read(self, reader: impl AsyncRead + Unpin, listener: Arc<dyn Listener>, at_end: Loss) {
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        loop {
            let mut bytes = Vec::new();
            if reader.read_until(0, &mut bytes).await.is_err() || bytes.pop() != Some(0) {
                break;
            }
            self.receive(&repair(&String::from_utf8_lossy(&bytes)), &*listener);
        }
        self.disconnect(at_end);
    }

    fn receive(&self, text: &str, listener: &dyn Listener) {
        let message = match serde_json::from_str::<Envelope<'_>>(text) {
            Ok(message) => message,
            Err(error) => {
                // The parser's own words could quote a secret.
                let problem = format!("its message cannot be read at byte {}", error.column());
                return self.answer(leading_id(text), BROWSER, Err(problem), listener);
            }
        };
        let logged = || if self.calls.lock().is_confidential { message.method.unwrap_or("reply") } else { text };
        tracing::trace!(target: "cdp", "< {:.400}", logged());
        let session = message.session_id.unwrap_or(BROWSER);
        match message.method {
            Some(method) => {
                listener.event(self, &CdpEvent { session, method, params: message.params.unwrap_or(RawValue::NULL) })
            }
            None => {
                let failure = || message.error.map_or("its reply is empty".into(), |failure| failure.message);
                self.answer(message.id, session, message.result.map(RawValue::to_owned).ok_or_else(failure), listener);
            }
        }
    }

    fn answer(&self, id: Option<u64>, session: &str, reply: Reply, listener: &dyn Listener) {
        let Some(id) = id else {
            return tracing::warn!("the browser sent what wend cannot use: {}", reply.err().unwrap_or_default());
        };
        let mut calls = self.calls.lock();
        let (caller, method) = (calls.waiting.remove(&id), calls.unawaited.remove(&id));
        drop(calls);
        if let Some(caller) = caller {
            let _ = caller.send(reply);
        } else if let (Some(method), Err(message)) = (method, reply) {
            listener.rejected(session, method, message);
        }
    }

    fn write(&self, session: &str, method: &'static str, params: Value, caller: Option<oneshot::Sender<Reply>>) -> u64 {
        let mut calls = self.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        match caller {
            _ if calls.open.is_none() => {}
            Some(caller) => drop(calls.waiting.insert(id, caller)),
            None => drop(calls.unawaited.insert(id, method)),
        }
        if calls.unawaited.len() > MAX_UNAWAITED {
            calls.unawaited.pop_first();
        }
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if session != BROWSER {
            message["sessionId"] = session.into();
        }
        let mut text = message.to_string();
        tracing::trace!(target: "cdp", "> {:.400}", if calls.is_confidential { method } else { &text });
        text.push('\0');
        let _ = calls.outgoing.as_ref().map(|outgoing| outgoing.send(text.into_bytes()));
        id
    }

    /// Sends a command and does not wait. The listener hears of it if it fails.
    pub fn send(&self, session: &str, method: &'static str, params: Value) {
        self.write(session, method, params, None);
    }

    /// Sends a command at once, before the future is polled, so that several can be in flight in order.
    pub fn call<T: DeserializeOwned>(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let (caller, reply) = oneshot::channel();
        let pending = PendingCall { id: self.write(session, method, params, Some(caller)), calls: self.calls.clone() };
        let timeout = self.timeout;
        async move {
            let pending = pending;
            let reply = tokio::time::timeout(timeout, reply).await.map_err(|_| Error::Unresponsive)?;
            let reply = reply.map_err(|_| Error::Closed(pending.calls.lock().loss))?;
            let result = reply.map_err(|message| Error::Protocol { method, message })?;
            serde_json::from_str(result.get()).map_err(|error| Error::Protocol { method, message: error.to_string() })
        }
    }
}

/// Forgets a call that was cancelled.
struct PendingCall {
    id: u64,
    calls: Arc<Mutex<Calls>>,
}

impl Drop for PendingCall {
    fn drop(&mut self) {
        self.calls.lock().waiting.remove(&self.id);
    }
}

/// The browser begins each reply with its id, which can be read even if the rest cannot.
fn leading_id(text: &str) -> Option<u64> {
    text.strip_prefix("{\"id\":")?.split([',', '}']).next()?.trim().parse().ok()
}

/// Replaces the escapes of lone surrogates, which pages produce by cutting an emoji in half and JSON parsers reject.
pub fn repair(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return Cow::Borrowed(json);
    }
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        repaired.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, is_lone) = match unit(rest) {
            Some(0xd800..0xdc00) if matches!(unit(&rest[6..]), Some(0xdc00..0xe000)) => (12, false),
            Some(0xd800..0xe000) => (6, true),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        repaired.push_str(if is_lone { "\\ufffd" } else { &rest[..length] });
        rest = &rest[length..];
    }
    Cow::Owned(repaired + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Heard(Mutex<Vec<String>>);

    impl Listener for Heard {
        fn event(&self, _: &Connection, event: &CdpEvent<'_>) {
            self.0.lock().push(event.method.into());
        }

        fn rejected(&self, _: &str, method: &'static str, message: String) {
            self.0.lock().push(format!("{method}: {message}"));
        }

        fn closed(&self, _: Loss) {}
    }

    #[test]
    fn no_reply_or_event_is_lost_for_being_odd() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(async {
            let (cdp, heard) = (Connection::new(Duration::from_secs(60)), Arc::<Heard>::default());
            let (mut browser, reader) = tokio::io::duplex(1 << 20);
            cdp.serve(reader, tokio::io::sink(), heard.clone(), Loss::Exited);
            cdp.send(BROWSER, "sent", json!({}));
            let [broken, deep, halved] =
                ["broken", "deep", "halved"].map(|name| cdp.call::<Value>(BROWSER, name, json!({})));
            let nested = "[".repeat(50_000) + &"]".repeat(50_000);
            for message in [
                r#"{"id":1,"error":{"message":"No"}}"#,
                r#"{"id":2,"result":{"cut"#,
                "not JSON",
                r#"{"method":"bare"}"#,
                &format!(r#"{{"method":"nested","params":{nested}}}"#),
                &format!(r#"{{"id":3,"result":{nested}}}"#),
                r#"{"id":4,"result":"\ud83d"}"#,
            ] {
                browser.write_all(format!("{message}\0").as_bytes()).await.unwrap();
            }
            assert!(broken.await.unwrap_err().to_string().contains("cannot be read"));
            assert!(deep.await.unwrap_err().to_string().contains("recursion limit"));
            assert_eq!(halved.await.unwrap(), "\u{fffd}");
            assert_eq!(*heard.0.lock(), ["sent: No", "bare", "nested"]);
        });
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(repair(r#""\ud83d\ude00 \ud83d \ude00 \\ud83d""#), r#""\ud83d\ude00 \ufffd \ufffd \\ud83d""#);
    }
}
