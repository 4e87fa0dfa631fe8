//! `wend mcp-stdio` and `wend daemon`: the five tools on standard input, a TCP port or HTTP.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use hyper::body::Bytes;
use hyper::{Method, Request, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{self, AsyncWriteExt};
use tokio::net::TcpStream;
use wend_agent::Error;

use super::protocol;
use super::tools::Tools;
use crate::rpc::guard::{Client, Guard, OWNER_ONLY};
use crate::rpc::{self, Call, Input, Message, Output, ServerOptions, WriteTimeout, http};
use crate::terminal;

/// How long another user has to read why they are refused.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Arguments {
    /// Where to listen. Port 0 is any free one
    #[arg(long, default_value = "127.0.0.1:8765", value_parser = http::address)]
    addr: SocketAddr,
    /// JSON-RPC in lines, or by POST to /rpc
    #[arg(long, value_enum, default_value = "tcp")]
    transport: Transport,
    /// The bearer token for http, which is required off loopback. Without one, only you are served. Other users can
    /// read a command line, so prefer the variable
    #[arg(long, value_name = "TOKEN", env = "WEND_DAEMON_TOKEN", hide_env_values = true)]
    auth_token: Option<String>,
    /// Write the process id here, until it exits
    #[arg(long, value_name = "FILE")]
    pid_file: Option<PathBuf>,
    /// Write the address here as JSON once it listens, until it exits
    #[arg(long, value_name = "FILE")]
    ready_file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Transport {
    Tcp,
    Http,
}

/// A file that shows that the daemon is up. Dropping this removes the file.
struct StatusFile(PathBuf);

impl StatusFile {
    fn write(path: Option<&PathBuf>, line: String) -> Result<Option<Self>, Error> {
        path.map(|path| terminal::save(path, format!("{line}\n").as_bytes()).map(|()| Self(path.clone()))).transpose()
    }
}

impl Drop for StatusFile {
    fn drop(&mut self) {
        if self.0.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let _ = std::fs::remove_file(&self.0);
        }
    }
}

pub async fn on_stdio(tools: Tools) -> Result<(), Error> {
    let (tools, (input, output)) = (Arc::new(tools), rpc::stdio());
    let serving = rpc::serve(input, output, ServerOptions::default(), |call| protocol::answer(tools.clone(), call));
    terminal::until_interrupted(serving).await;
    tools.close().await;
    Ok(())
}

pub async fn run(arguments: &Arguments, tools: Tools) -> Result<(), Error> {
    let Arguments { addr, transport, auth_token, pid_file, ready_file } = arguments;
    let token = auth_token.clone().or_else(|| std::env::var("BROWSER_USE_RS_DAEMON_TOKEN").ok());
    if *transport == Transport::Tcp && (token.is_some() || !addr.ip().to_canonical().is_loopback()) {
        return Err(Error::input(
            "tcp serves only the user who starts it, so it takes no token and stays on loopback. Add --transport http",
        ));
    }
    let guard = Guard::new(*addr, token.as_deref(), "Set WEND_DAEMON_TOKEN, and use --transport http").await?;
    let tools = Arc::new(tools);
    let (interrupted, (listener, address)) = (crate::interrupted(), http::listen(*addr).await?);
    let ready = json!({ "ready": true, "pid": std::process::id(), "addr": address, "transport": transport });
    let _pid = StatusFile::write(pid_file.as_ref(), ready["pid"].to_string())?;
    let _ready = StatusFile::write(ready_file.as_ref(), format!("{ready:#}"))?;
    terminal::result(&address.to_string())?;

    let shared = tools.clone();
    let serving = async {
        match transport {
            Transport::Tcp => {
                let guard = Arc::new(guard);
                http::accept(listener, |stream| on_connection(guard.clone(), shared.clone(), stream)).await;
            }
            Transport::Http => http::serve(listener, guard, move |request| on_request(shared.clone(), request)).await,
        }
    };
    tokio::select! {
        () = serving => {}
        () = interrupted => {}
    }
    tools.close().await;
    Ok(())
}

async fn on_connection(guard: Arc<Guard>, tools: Arc<Tools>, stream: TcpStream) {
    match guard.identify(&stream).await {
        Some(Client::Owner) => {
            let (reader, writer) = stream.into_split();
            let input = Input::new(reader, rpc::MAX_MESSAGE_BYTES);
            let options = ServerOptions { is_on_a_port: true, ..ServerOptions::default() };
            let answer = move |call| protocol::answer(tools.clone(), call);
            rpc::serve(input, Output::new(WriteTimeout::new(writer)), options, answer).await;
        }
        Some(_stranger) => drop(tokio::time::timeout(LINGER, refuse(stream)).await),
        None => {}
    }
}

/// Closing a socket that has unread bytes would reset it, and the client could lose the reason.
async fn refuse(mut stream: TcpStream) -> io::Result<u64> {
    let refusal = rpc::error_response(Value::Null, rpc::REFUSED, OWNER_ONLY);
    stream.write_all(format!("{refusal}\n").as_bytes()).await?;
    stream.shutdown().await?;
    io::copy(&mut stream, &mut io::sink()).await
}

async fn on_request(tools: Arc<Tools>, request: Request<Bytes>) -> http::Response {
    if request.method() != Method::POST || request.uri().path() != "/rpc" {
        return http::failure(StatusCode::NOT_FOUND, "not_found", "use POST /rpc or GET /healthz");
    }
    match Message::parse(request.body()) {
        Ok(Message::Request { id, method, params }) => {
            let outcome = protocol::answer(tools, Call { method, params, peer: None }).await;
            http::reply(StatusCode::OK, &rpc::response(id, outcome))
        }
        Ok(_) => http::reply(StatusCode::ACCEPTED, &json!({ "accepted": true })),
        Err(refusal) => http::reply(StatusCode::OK, &refusal),
    }
}
