//! Serving one connection of lines. Calls begin in the order they came, and run side by side.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use super::calls::Calls;
use super::{Call, Input, Message, Output, RpcError, request};

/// How one server differs from another.
#[derive(Clone, Copy, Default)]
pub struct ServerOptions {
    /// The end of input stops the calls. Otherwise they are answered first, as `echo … | wend` needs.
    pub cancels_at_end: bool,
    /// A web page can post to a port, so a line of HTTP ends the connection before its body is read.
    pub is_on_a_port: bool,
    /// The method after which nothing more is read, and slow calls are cut off.
    pub last_method: Option<&'static str>,
}

/// The other end of a connection, to put a request to.
pub struct Peer {
    output: Output,
    last_id: AtomicU64,
    /// `None` once no answer can come.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>,
    /// Whether the client has said that it can put a form to a person.
    pub takes_forms: AtomicBool,
}

impl Peer {
    /// Returns the client's result, or null if there is none.
    pub async fn request(&self, method: &str, params: Value) -> Value {
        let (id, (answer, answered)) = (self.last_id.fetch_add(1, Relaxed), oneshot::channel());
        if self.waiting.lock().as_mut().map(|waiting| waiting.insert(id, answer)).is_none() {
            return Value::Null;
        }
        let _ = self.output.send(request(id, method, params)).await;
        answered.await.map(|mut body| body["result"].take()).unwrap_or_default()
    }
}

fn looks_like_http(line: &[u8]) -> bool {
    let last_word = line.trim_ascii().rsplit(|byte| *byte == b' ').next().unwrap_or_default();
    !line.trim_ascii().starts_with(b"{") && last_word.starts_with(b"HTTP/")
}

pub async fn serve<F>(mut input: Input, output: Output, options: ServerOptions, handle: impl Fn(Call) -> F)
where
    F: Future<Output = Result<Value, RpcError>> + Send + 'static,
{
    let waiting = Mutex::new(Some(HashMap::new()));
    let peer = Arc::new(Peer { output: output.clone(), last_id: 1.into(), waiting, takes_forms: false.into() });
    let mut calls = Calls::new(output.clone(), handle);
    loop {
        let line = tokio::select! {
            line = input.next() => line,
            Some(end) = calls.next_end() => {
                calls.ended(end).await;
                continue;
            }
            () = output.broken() => return,
        };
        let bytes = if let Some(Ok(line)) = &line { line.len() } else { 0 };
        let message = match line {
            None if options.cancels_at_end => return,
            None => break,
            Some(Ok(line)) if options.is_on_a_port && looks_like_http(&line) => return,
            Some(Ok(line)) => Message::parse(&line),
            Some(Err(refusal)) => Err(refusal),
        };
        match message {
            Ok(Message::Request { id, method, params }) => {
                let is_last = options.last_method == Some(&method);
                let call = Call { method, params, peer: Some(peer.clone()) };
                if is_last {
                    return calls.end_with(id, call).await;
                }
                calls.add(id, call, bytes).await;
            }
            Ok(Message::Notification { method, params }) if method == "notifications/cancelled" => {
                calls.cancel(&params["requestId"]);
            }
            Ok(Message::Notification { .. }) => {}
            Ok(Message::Response { id, body }) => {
                let answer =
                    peer.waiting.lock().as_mut().zip(id.as_u64()).and_then(|(waiting, id)| waiting.remove(&id));
                drop(answer.map(|answer| answer.send(body)));
            }
            Err(refusal) => drop(output.send(refusal).await),
        }
    }
    *peer.waiting.lock() = None;
    tokio::select! {
        () = calls.finish() => {}
        () = output.broken() => {}
    }
}
