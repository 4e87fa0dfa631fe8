//! A running browser, launched or attached to, and shared by any number of contexts.

mod attach;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{Mutex, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use url::Url;

use crate::cdp::{BROWSER, Connection};
use crate::health::{self, NetworkProcess};
use crate::journal::Event;
use crate::launch::{self, Process};
use crate::profile::Profile;
use crate::protocol::BrowserInfo;
use crate::router::Router;
use crate::state::Shared;
use crate::{AttachRequest, Error, Loss, Options, Result, discover, gate, install, print, programs, switches};

const EXIT_TIMEOUT: Duration = Duration::from_secs(3);
/// A profile that lasts has its cookies and storage to write out.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Browser {
    pub(crate) cdp: Connection,
    pub(crate) router: Arc<Router>,
    pub(crate) options: Arc<Options>,
    pub(crate) info: BrowserInfo,
    pub endpoint: Endpoint,
    /// Some context has the browser's own profile.
    pub(crate) is_profile_taken: AtomicBool,
    pub(crate) profile_proxy: Option<ProfileProxy>,
    pub(crate) network: Option<NetworkProcess>,
    /// Dropping the sender tells the task that looks after the browser to let go of it.
    supervisor: Mutex<Option<(oneshot::Sender<()>, JoinHandle<()>)>>,
}

#[derive(Debug, Clone, Default)]
pub struct Endpoint {
    pub process_id: Option<u32>,
    pub profile: Option<PathBuf>,
    pub websocket: Option<Url>,
    pub cloud_id: Option<String>,
    pub live_url: Option<String>,
}

/// Where the browser's own profile sends its connections, among them those that the browser makes for itself.
pub(crate) enum ProfileProxy {
    /// A port that is bound, and never listened on.
    DeadEnd { _socket: TcpSocket },
    /// A port that the context which has the profile serves.
    Open(Arc<TcpListener>),
}

impl Browser {
    /// `request` is to be the same at each start, since it holds what a person has been asked.
    pub async fn start(options: Arc<Options>, request: &mut AttachRequest) -> Result<Arc<Self>> {
        let browser =
            if options.is_attached() { attach::attach(options, request).await } else { Self::launch(options).await };
        browser.map(Arc::new)
    }

    /// A browser that is not connected yet.
    fn new(options: Arc<Options>) -> Self {
        Self {
            cdp: Connection::new(options.command_timeout_ms.0),
            router: Arc::new(Router::new(options.is_attached())),
            options,
            info: BrowserInfo::default(),
            endpoint: Endpoint::default(),
            is_profile_taken: AtomicBool::new(false),
            profile_proxy: None,
            network: None,
            supervisor: Mutex::new(None),
        }
    }

    async fn launch(options: Arc<Options>) -> Result<Self> {
        if discover::takes_shell(&options) {
            install::on_demand(&options).await;
        }
        let path = discover::find_browser(&options)?;
        let failed = |reason: String| Error::Launch { path: path.clone(), reason };
        let start = || {
            let profile = options.user_data_dir.as_deref().map_or_else(Profile::temporary, Profile::lasting)?;
            programs::block_in(&profile.path.join(&options.profile_directory))?;
            let socket = TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            let is_root = wend_os::process::is_root();
            if is_root && options.chromium_sandbox {
                tracing::warn!(target: "wend::sandbox", "Chromium's sandbox is off, since it cannot run as root");
            }
            let switches = switches::plan(&options, &profile.path, socket.local_addr()?.port(), is_root);
            let proxy = match options.shares_profile() {
                true => ProfileProxy::Open(Arc::new(socket.listen(1024)?)),
                false => ProfileProxy::DeadEnd { _socket: socket },
            };
            std::io::Result::Ok((launch::spawn(&path, &switches, profile.scratch(), &options)?, profile, proxy))
        };
        let (started, profile, proxy) = start().map_err(|error| failed(error.to_string()))?;
        let mut browser = Self::new(options.clone());
        browser.cdp.serve(started.from_browser, started.to_browser, browser.router.clone(), Loss::Exited);
        browser.profile_proxy = Some(proxy);
        browser.network = Some(NetworkProcess::of(started.process.family.clone()));
        browser.endpoint.process_id = started.process.id();
        browser.endpoint.profile = Some(profile.path.clone());
        let (closing, closed) = oneshot::channel();
        let supervisor = supervise(started.process, profile, browser.cdp.clone(), browser.router.clone(), closed);
        *browser.supervisor.get_mut() = Some((closing, tokio::spawn(supervisor)));

        let greeted = async {
            let info = tokio::select! {
                info = handshake(&browser.cdp, &options) => info?,
                Ok(advice) = started.refusal => {
                    // The browser runs on, and would never hear that it is to close.
                    browser.cdp.disconnect(Loss::Exited);
                    return Err(Error::Io(advice.into()));
                }
            };
            browser.info = info;
            if let Some(port) = options.remote_debugging_port {
                let endpoint = timeout(EXIT_TIMEOUT, started.endpoint).await.ok().and_then(|url| url.ok());
                let taken = || Error::Io(format!("port {port} is taken. Name another, or 0 for any that is free"));
                browser.endpoint.websocket = Some(endpoint.ok_or_else(taken)?);
            }
            Ok(())
        };
        let Err(error) = greeted.await else { return Ok(browser) };
        browser.close().await;
        let said = timeout(EXIT_TIMEOUT, started.stderr_tail).await.ok().and_then(|lines| lines.ok());
        Err(failed(launch::explain(&error, &said.unwrap_or_default(), &options)))
    }

    /// Waits while the connection is being restored, and says why the browser is of no more use, if it is not.
    pub async fn loss(&self) -> Option<Loss> {
        self.check_network_process();
        let mut status = self.router.status();
        status.wait_for(|loss| *loss != Some(Loss::Dropped)).await.map_or(Some(Loss::Exited), |loss| *loss)
    }

    /// Ends a launched browser and deletes its temporary profile, stops a cloud browser, and leaves any other as it is.
    pub async fn close(&self) {
        if let Some((closing, supervisor)) = self.supervisor.lock().await.take() {
            self.router.tell(&Event::close_requested());
            drop(closing);
            let _ = supervisor.await;
        }
    }

    /// Closes a context that is not the browser's own profile.
    pub(crate) fn dispose(&self, context: &Shared) {
        self.router.remove(context.id());
        self.cdp.send(BROWSER, "Target.disposeBrowserContext", json!({ "browserContextId": context.id() }));
    }

    pub(crate) fn check_network_process(&self) {
        if self.network.as_ref().is_some_and(NetworkProcess::has_died) {
            self.cdp.disconnect(Loss::Network);
        }
    }

    /// Plain text as a PDF, wrapped and paginated.
    pub async fn typeset(&self, title: &str, text: &str) -> Result<Vec<u8>> {
        print::typeset(&self.cdp, title, text).await
    }
}

/// Takes control of a browser that has just been connected to.
async fn handshake(cdp: &Connection, options: &Options) -> Result<BrowserInfo> {
    let cdp = cdp.with_timeout(options.browser_start_timeout_ms.0);
    let gate = gate::enable(&cdp, options.is_attached() || options.shares_profile());
    if !options.is_attached() {
        crate::certificates::ask_about_errors(&cdp, BROWSER, options);
    }
    // New pages stay paused until the router has configured them.
    let filter = ["page", "shared_worker", "service_worker"].map(|kind| json!({ "type": kind }));
    let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
    let attached = cdp.call::<IgnoredAny>(BROWSER, "Target.setAutoAttach", attach);
    let version = cdp.call::<Value>(BROWSER, "Browser.getVersion", json!({}));
    let (_, _, version) = tokio::try_join!(gate, attached, version)?;
    let own = options.user_agent.as_deref().or(version["userAgent"].as_str()).unwrap_or_default();
    Ok(BrowserInfo {
        user_agent: format!("{own} wend/{}", env!("CARGO_PKG_VERSION")),
        is_headless_shell: version["product"].as_str().is_some_and(|product| product.starts_with("HeadlessChrome")),
    })
}

/// Sees to it that the process ends and a temporary profile goes, whatever happens.
async fn supervise(
    mut process: Process,
    profile: Profile,
    cdp: Connection,
    router: Arc<Router>,
    closed: oneshot::Receiver<()>,
) {
    let mut status = router.status();
    let (loss, grace) = tokio::select! {
        biased;
        _ = status.wait_for(Option::is_some) => (Loss::Exited, Duration::ZERO),
        _ = closed => (Loss::Exited, if profile.is_temporary { EXIT_TIMEOUT } else { FLUSH_TIMEOUT }),
        () = process.exited() => (Loss::Exited, Duration::ZERO),
        () = health::frozen(&cdp) => (Loss::Frozen, Duration::ZERO),
    };
    if !profile.is_temporary {
        cdp.send(BROWSER, "Browser.close", json!({}));
    } else if !grace.is_zero() {
        cdp.hang_up();
    }
    if grace.is_zero() {
        cdp.disconnect(loss);
    }
    process.end(grace).await;
    cdp.disconnect(loss);
}
