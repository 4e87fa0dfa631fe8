//! CDP over a WebSocket, to a browser that someone else has started.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{SinkExt, StreamExt};
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, duplex};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use url::Url;

use crate::{Options, web};

/// A screenshot or a PDF comes as one message.
const MAX_MESSAGE_BYTES: usize = 512 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// The socket, dressed as the pair of pipes that a launched browser has. Dropping either end closes it.
pub struct SocketPipes {
    pub url: Url,
    pub from_browser: DuplexStream,
    pub to_browser: DuplexStream,
}

pub fn headers(options: &Options) -> HeaderMap {
    options.headers.iter().filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?))).collect()
}

pub async fn connect(address: &Url, options: &Options) -> Result<SocketPipes, String> {
    let url =
        if matches!(address.scheme(), "ws" | "wss") { address.clone() } else { look_up(address, options).await? };
    let mut over_http = url.clone();
    let _ = over_http.set_scheme(if url.scheme() == "wss" { "https" } else { "http" });
    let request = web::client(&over_http, Policy::none())?.get(over_http).version(reqwest::Version::HTTP_11);
    let key = BASE64_STANDARD.encode(fastrand::u128(..).to_le_bytes());
    let request = request.header("connection", "Upgrade").header("upgrade", "websocket");
    let request = request.header("sec-websocket-version", "13").header("sec-websocket-key", key);
    let answer = request.headers(headers(options)).send().await.map_err(web::cause)?;
    if answer.status() != 101 {
        return Err(format!("it answered HTTP {}", answer.status().as_u16()));
    }
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let stream = answer.upgrade().await.map_err(web::cause)?;
    let socket = WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await;
    let ((incoming, from_browser), (to_browser, outgoing)) = (duplex(BUFFER_BYTES), duplex(BUFFER_BYTES));
    tokio::spawn(relay(socket, incoming, outgoing));
    Ok(SocketPipes { url, from_browser, to_browser })
}

/// Asks a debugging port for its WebSocket.
async fn look_up(address: &Url, options: &Options) -> Result<Url, String> {
    let mut url = address.clone();
    url.set_path(&format!("{}/json/version", address.path().trim_end_matches('/').trim_end_matches("/json/version")));
    let answer = web::client(&url, Policy::none())?.get(url).headers(headers(options)).send().await;
    let answer = answer.map_err(web::cause)?;
    if !answer.status().is_success() {
        return Err(format!("it answered HTTP {}", answer.status().as_u16()));
    }
    let version = web::json(answer).await.map_err(web::cause)?;
    let told = version["webSocketDebuggerUrl"].as_str().and_then(|url| Url::parse(url).ok());
    let told = told.ok_or("it is no browser's debugging port")?;
    // Behind a tunnel, the browser does not know the host by which it is reached. The headers are for that host alone.
    let mut url = address.clone();
    let _ = url.set_scheme(if address.scheme() == "https" { "wss" } else { "ws" });
    url.set_path(told.path());
    url.set_query(told.query().or(address.query()));
    Ok(url)
}

async fn relay(socket: WebSocketStream<reqwest::Upgraded>, mut incoming: DuplexStream, outgoing: DuplexStream) {
    let (mut sink, mut stream) = socket.split();
    let receive = async {
        while let Some(Ok(message)) = stream.next().await {
            if let Message::Text(text) = message {
                incoming.write_all(text.as_bytes()).await?;
                incoming.write_u8(0).await?;
            }
        }
        std::io::Result::Ok(())
    };
    let send = async {
        let mut messages = BufReader::new(outgoing).split(0);
        while let Ok(Some(message)) = messages.next_segment().await {
            sink.send(Message::text(String::from_utf8_lossy(&message).into_owned())).await?;
        }
        sink.close().await
    };
    tokio::select! {
        _ = receive => {}
        _ = send => {}
    }
}
