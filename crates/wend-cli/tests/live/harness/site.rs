use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, Uri};
use tokio::runtime::Runtime;

use super::{GIVE_UP, repository};

/// Gives every page `say(text, event)`, which has reached the server by the time it returns.
const SAY: &str = r#"window.say = (text, event) => {
  const request = new XMLHttpRequest();
  request.open("GET", "/say?" + encodeURIComponent(event && !event.isTrusted ? text + " (untrusted)" : text), false);
  request.send();
};"#;

#[derive(Clone, Default)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, kind: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: vec![("content-type", kind.into())], body: body.into() }
    }

    pub fn html(body: &str) -> Self {
        Self::new(200, "text/html; charset=utf-8", format!("<!doctype html><script src=\"/say.js\"></script>{body}"))
    }

    pub fn redirect(to: &str) -> Self {
        Self::new(302, "text/plain", "").header("location", to)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: String,
}

type Handler = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Default)]
struct Shared {
    routes: Mutex<HashMap<String, Handler>>,
    requests: Mutex<Vec<Request>>,
    arrived: Condvar,
    released: tokio::sync::watch::Sender<bool>,
}

/// Beside its routes it serves `/echo?TEXT`, `/npm/FILE`, and `/held?TEXT`, which answers only after [`Site::release`].
pub struct Site {
    pub origin: String,
    pub port: u16,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

impl Site {
    pub fn at(address: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind((address, 0))).unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::<Shared>::default();
        runtime.spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(shared.clone())).into_future(),
        );
        Self { origin: format!("http://{address}:{port}"), port, shared, _runtime: runtime }
    }

    /// A site with this page at `/`.
    pub fn serve(html: &str) -> Self {
        let site = Self::at("127.0.0.1");
        site.page("/", html);
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The same server under another site's name.
    pub fn cross_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    pub fn route(&self, path: &str, handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> &Self {
        self.shared.routes.lock().unwrap().insert(path.into(), Arc::new(handler));
        self
    }

    pub fn respond(&self, path: &str, response: Response) -> &Self {
        self.route(path, move |_| response.clone())
    }

    pub fn page(&self, path: &str, html: &str) -> &Self {
        self.respond(path, Response::html(html))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// What the pages have passed to `say` since this was last asked.
    pub fn said(&self) -> Vec<String> {
        self.shared
            .requests
            .lock()
            .unwrap()
            .extract_if(.., |request| request.path == "/say")
            .map(|request| request.query)
            .collect()
    }

    pub fn await_request(&self, path: &str) {
        self.await_requests(path, 1);
    }

    pub fn await_requests(&self, path: &str, count: usize) {
        let is_missing = |requests: &mut Vec<Request>| requests.iter().filter(|own| own.path == path).count() < count;
        let timed_out = self
            .shared
            .arrived
            .wait_timeout_while(self.shared.requests.lock().unwrap(), GIVE_UP, is_missing)
            .unwrap()
            .1
            .timed_out();
        assert!(!timed_out, "{path} was never requested");
    }

    pub fn release(&self) {
        self.shared.released.send_replace(true);
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> axum::response::Response {
    let query = percent_encoding::percent_decode_str(uri.query().unwrap_or_default()).decode_utf8_lossy().into_owned();
    let request = Request {
        method: method.to_string(),
        path: uri.path().into(),
        query,
        headers,
        body: String::from_utf8_lossy(&body).into(),
    };
    shared.requests.lock().unwrap().push(request.clone());
    shared.arrived.notify_all();
    if request.path == "/held" {
        shared.released.subscribe().wait_for(|released| *released).await.unwrap();
    }
    let handler = shared.routes.lock().unwrap().get(&request.path).cloned();
    let response = match (handler, request.path.as_str()) {
        (Some(handler), _) => handler(&request),
        (_, "/say.js") => Response::new(200, "text/javascript", SAY),
        (_, "/echo" | "/held" | "/say") => {
            Response::new(200, "text/html; charset=utf-8", request.query).header("cache-control", "no-cache")
        }
        (_, path) => match path
            .strip_prefix("/npm/")
            .and_then(|file| std::fs::read(repository().join("node_modules").join(file)).ok())
        {
            Some(file) => Response::new(
                200,
                if path.ends_with(".css") { "text/css" } else { "text/javascript; charset=utf-8" },
                file,
            ),
            None => Response::new(404, "text/html", "<h1>No such page</h1>"),
        },
    };
    let builder = response
        .headers
        .iter()
        .fold(axum::response::Response::builder(), |builder, (name, value)| builder.header(*name, value));
    builder.status(response.status).body(Body::from(response.body)).unwrap()
}
