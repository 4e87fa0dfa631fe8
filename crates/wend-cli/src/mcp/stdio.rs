//! MCP on standard input and output, with the limits and errors of the other servers.

use std::io;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::Value;

use crate::rpc::{self, Input, Message, Output};

const LAST_WRITES: Duration = Duration::from_secs(5);

pub struct Stdio {
    input: Input,
    output: Output,
    /// Kept until it has been sent, since a receive may be dropped at any point.
    refusal: Option<Value>,
}

impl Stdio {
    pub fn new() -> Self {
        let (input, output) = rpc::stdio();
        Self { input, output, refusal: None }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move { output.send(message).await }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            if let Some(refusal) = &self.refusal {
                self.output.send(refusal).await.ok()?;
                self.refusal = None;
            }
            let line = match self.input.next().await? {
                Ok(line) => line,
                Err(refusal) => {
                    self.refusal = Some(refusal);
                    continue;
                }
            };
            self.refusal = match (serde_json::from_slice(&line), Message::parse(&line)) {
                (_, Err(refusal)) => Some(refusal),
                (Ok(message), _) => return Some(message),
                (Err(error), Ok(Message::Request { id, .. })) => {
                    Some(rpc::error_response(id, rpc::INVALID_REQUEST, error.to_string()))
                }
                _ => None,
            };
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(tokio::time::timeout(LAST_WRITES, self.output.flush()).await?)
    }
}
