//! A browser that wend has not launched: connecting to it, and again when the socket drops.

use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::{Browser, handshake};
use crate::cdp::{BROWSER, Connection};
use crate::journal::Event;
use crate::protocol::{BrowserInfo, targets};
use crate::remote::SocketPipes;
use crate::router::Router;
use crate::user_browser::AttachRequest;
use crate::{CloudError, Error, Loss, Options, Result, cloud, health, remote, web};

/// The pause before each attempt to reconnect, in seconds.
const BACKOFF: [u64; 3] = [1, 2, 4];
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(2);

const LIMITS: &str = "it has no proxy of wend's, so the policy holds for its pages' HTTP requests, but not for \
    every WebSocket, for a name that resolves differently there, or while wend is disconnected";

#[derive(Clone)]
struct Reconnector {
    cdp: Connection,
    router: Arc<Router>,
    options: Arc<Options>,
    address: Url,
}

pub async fn attach(options: Arc<Options>, request: &mut AttachRequest) -> Result<Browser> {
    let mut browser = Browser::new(options.clone());
    let socket = if options.attach { Some(request.connect(&options).await?) } else { None };
    let address = match socket.as_ref().map(|socket| socket.url.clone()).or(options.cdp_url.clone()) {
        Some(address) => address,
        None => {
            let made = cloud::create(&options).await?;
            (browser.endpoint.cloud_id, browser.endpoint.live_url) = (Some(made.id), made.live_url);
            made.cdp_url
        }
    };
    let reconnector = Reconnector { cdp: browser.cdp.clone(), router: browser.router.clone(), options, address };
    // From here on a cloud browser is stopped again, even if this future is dropped.
    let ((closing, closed), (connected, is_connected)) = (oneshot::channel(), oneshot::channel());
    let supervisor = reconnector.clone().supervise(browser.endpoint.cloud_id.clone(), is_connected, closed);
    *browser.supervisor.get_mut() = Some((closing, tokio::spawn(supervisor)));
    match reconnector.connect(socket).await {
        Ok((websocket, info)) => {
            (browser.endpoint.websocket, browser.info) = (Some(websocket), info);
            let _ = connected.send(());
            tracing::warn!("attached to {}: {LIMITS}", web::origin(&reconnector.address));
            Ok(browser)
        }
        Err(reason) => {
            browser.close().await;
            Err(Error::Attach { address: web::origin(&reconnector.address), reason })
        }
    }
}

impl Reconnector {
    /// Gives the address of the socket, and what the browser says of itself.
    async fn connect(&self, open: Option<SocketPipes>) -> std::result::Result<(Url, BrowserInfo), String> {
        let limit = self.options.browser_start_timeout_ms.0;
        let connecting = async {
            let socket = match open {
                Some(socket) => socket,
                None => remote::connect(&self.address, &self.options).await?,
            };
            self.cdp.serve(socket.from_browser, socket.to_browser, self.router.clone(), Loss::Dropped);
            match handshake(&self.cdp, &self.options).await {
                Ok(info) => Ok((socket.url, info)),
                Err(Error::Protocol { method, message }) => Err(format!("it rejected {method}: {message}")),
                Err(_) => Err("it hung up or fell silent".into()),
            }
        };
        let connected = timeout(limit, connecting).await;
        let connected = connected.unwrap_or_else(|_| Err(format!("no answer within {} ms", limit.as_millis())));
        connected.inspect_err(|_| self.cdp.disconnect(Loss::Dropped))
    }

    async fn supervise(
        self,
        cloud_id: Option<String>,
        connected: oneshot::Receiver<()>,
        closed: oneshot::Receiver<()>,
    ) {
        let kept_up = async {
            if connected.await.is_ok() {
                self.stay_connected().await;
            }
        };
        tokio::select! {
            () = kept_up => {}
            _ = closed => self.leave().await,
        }
        self.cdp.disconnect(Loss::Unreachable);
        self.router.lose(Loss::Unreachable);
        if let Some(id) = cloud_id {
            match cloud::stop(&self.options, &id).await {
                Ok(()) | Err(Error::Cloud(CloudError::NotFound(_))) => {}
                Err(error) => tracing::warn!("{error}. The browser {id} runs on until its time is up"),
            }
        }
    }

    /// Returns when the browser cannot be reached any more.
    async fn stay_connected(&self) {
        let mut status = self.router.status();
        loop {
            tokio::select! {
                _ = status.wait_for(Option::is_some) => {}
                () = health::frozen(&self.cdp) => self.cdp.disconnect(Loss::Dropped),
            }
            // A person's browser would ask them again at each attempt.
            if self.options.attach || !self.reconnect().await {
                return;
            }
        }
    }

    async fn reconnect(&self) -> bool {
        let since = Instant::now();
        for (attempt, pause) in (1..).zip(BACKOFF) {
            let event = |kind, message: String| {
                let event = Event::new(kind, message).at(&web::origin(&self.address));
                event.detail("attempt", attempt).detail("max_attempts", BACKOFF.len())
            };
            self.router.tell(&event("browser_reconnecting", format!("Reconnecting to the browser, attempt {attempt}")));
            sleep(Duration::from_secs(pause)).await;
            if self.connect(None).await.is_ok()
                && let Ok(targets) = targets(&self.cdp).await
            {
                let downtime = format!("{:.1}", since.elapsed().as_secs_f64());
                let message = format!("Reconnected to the browser after {downtime} s");
                self.router.tell(&event("browser_reconnected", message).detail("downtime_seconds", downtime));
                self.router.restore(&targets);
                return true;
            }
            self.cdp.disconnect(Loss::Dropped);
        }
        false
    }

    /// Takes wend's own contexts along. The browser would keep them, as it does through a dropped socket.
    async fn leave(&self) {
        self.router.dispose_contexts(&self.cdp);
        let _ = timeout(GOODBYE_TIMEOUT, self.cdp.call::<IgnoredAny>(BROWSER, "Browser.getVersion", json!({}))).await;
    }
}
