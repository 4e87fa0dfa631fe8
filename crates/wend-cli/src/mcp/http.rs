//! MCP over streamable HTTP.
//!
//! At `/mcp` each client has browser sessions of its own, which end with its MCP session. Protocol 2026-07-28 has no
//! such session, and nothing else tells its clients apart, so it is spoken only at `/mcp/NAME`, whose callers all share.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::{Method, Request, StatusCode};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use wend_agent::{Error, Toolbox, Wend};

use super::Server;
use crate::rpc::guard::Guard;
use crate::rpc::http::{self, Response};
use crate::rpc::{self, Message};
use crate::terminal;

const MAX_CLIENTS: usize = 256;
const MAX_NAME: usize = 64;
/// How long a session lasts if its client has no open stream and has not ended it.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

type Service = StreamableHttpService<Arc<Server>, LocalSessionManager>;

struct Endpoints {
    wend: Wend,
    own: Service,
    clients: Arc<LocalSessionManager>,
    shared: Mutex<HashMap<String, Service>>,
}

fn clients() -> Arc<LocalSessionManager> {
    let mut clients = LocalSessionManager::default();
    clients.session_config.keep_alive = Some(ABANDONED_AFTER);
    Arc::new(clients)
}

fn service(clients: Arc<LocalSessionManager>, server: impl Fn() -> Arc<Server> + Send + Sync + 'static) -> Service {
    // The guard has checked the host already.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    Service::new(move || io::Result::Ok(server()), clients, config.with_max_request_body_bytes(rpc::MAX_MESSAGE_BYTES))
}

pub async fn serve(wend: &Wend, address: SocketAddr, token: Option<&str>) -> Result<(), Error> {
    let guard = Guard::new(address, token, "Set WEND_MCP_TOKEN").await?;
    let (listener, address) = http::listen(address).await?;
    terminal::result(&format!("http://{address}/mcp"))?;
    let (clients, owner) = (clients(), wend.clone());
    let own = service(clients.clone(), move || Arc::new(Server::new(Toolbox::unstarted(owner.clone()), true)));
    let endpoints = Arc::new(Endpoints { wend: wend.clone(), own, clients, shared: Mutex::default() });
    http::serve(listener, guard, move |request| endpoints.clone().answer(request)).await;
    Ok(())
}

impl Endpoints {
    async fn answer(self: Arc<Self>, request: Request<Bytes>) -> Response {
        let full = || {
            let message = format!("{MAX_CLIENTS} clients are connected, which is the limit");
            http::failure(StatusCode::SERVICE_UNAVAILABLE, "too_many_clients", &message)
        };
        let is_new = !request.headers().contains_key("mcp-session-id");
        let service = match request.uri().path().trim_end_matches('/').split('/').collect::<Vec<_>>()[..] {
            ["", "mcp"] if is_new && self.clients.sessions.read().await.len() >= MAX_CLIENTS => return full(),
            ["", "mcp"] => self.own.clone(),
            ["", "mcp", name] if name.len() <= MAX_NAME => match self.shared(name) {
                Some(service) => service,
                None => return full(),
            },
            _ => return http::failure(StatusCode::NOT_FOUND, "not_found", "MCP is at /mcp"),
        };
        if request.method() == Method::POST
            && let Err(refusal) = Message::parse(request.body())
        {
            return http::reply(StatusCode::BAD_REQUEST, &refusal);
        }
        let is_goodbye = request.method() == Method::DELETE;
        let mut response = service.handle(request.map(Full::new)).await;
        // The official Python client takes 202 for a failure.
        if is_goodbye && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        response
    }

    fn shared(&self, name: &str) -> Option<Service> {
        let mut shared = self.shared.lock();
        if !shared.contains_key(name) && shared.len() < MAX_CLIENTS {
            let server = Arc::new(Server::new(Toolbox::unstarted(self.wend.clone()), false));
            shared.insert(name.into(), service(clients(), move || server.clone()));
        }
        shared.get(name).cloned()
    }
}
