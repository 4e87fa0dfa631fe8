//! A `llama-server` process that cannot outlive wend.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ring::rand::{SystemRandom, generate};
use secrecy::{ExposeSecret, SecretString};
use url::Url;
use wend_os::Peers;
use wend_os::process::SupervisedChild;

use crate::error::one_line;
use crate::{Error, http};

/// A large model on a slow disk takes minutes to load.
const START_TIMEOUT: Duration = Duration::from_secs(600);
/// The server has no way to tell that it is ready, and must be asked.
const ASK_EVERY: Duration = Duration::from_millis(50);
const LOG_LINES: usize = 12;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerConfig {
    pub program: PathBuf,
    pub model: PathBuf,
    pub projector: Option<PathBuf>,
    pub context_size: u32,
}

#[derive(Debug)]
pub struct Server {
    pub name: String,
    pub config: ServerConfig,
    pub base_url: Url,
    /// Keeps other users of this machine, and pages in their browsers, away from the prompts.
    pub key: SecretString,
    pub has_vision: bool,
    address: SocketAddr,
    process: Mutex<SupervisedChild>,
    log: Arc<Mutex<Log>>,
}

/// The servers that run, one for each model.
#[derive(Debug, Clone, Default)]
pub struct Servers(pub(crate) Arc<tokio::sync::Mutex<Vec<Arc<Server>>>>);

#[derive(Debug, Default)]
struct Log {
    last_lines: VecDeque<String>,
    has_ended: bool,
}

impl Server {
    pub async fn start(name: String, config: ServerConfig) -> Result<Self, Error> {
        match Self::start_once(name.clone(), config.clone()).await {
            // Another program took the free port before the server did.
            Err(Error::Server(report)) if report.contains("couldn't bind") => Self::start_once(name, config).await,
            started => started,
        }
    }

    async fn start_once(name: String, config: ServerConfig) -> Result<Self, Error> {
        let program = config.program.display().to_string();
        let mut server =
            Self::spawn(name, config).map_err(|error| Error::Server(format!("could not start {program}: {error}")))?;
        let ready = tokio::time::timeout(START_TIMEOUT, server.ready()).await;
        server.has_vision =
            ready.map_err(|_| server.report(&format!("was not ready after {} s", START_TIMEOUT.as_secs())))??;
        Ok(server)
    }

    fn spawn(name: String, config: ServerConfig) -> io::Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let port = address.port();
        let random = generate::<[u8; 16]>(&SystemRandom::new()).map_err(|_| io::Error::other("no random numbers"))?;
        let key = format!("{:032x}", u128::from_le_bytes(random.expose()));
        let (output, written) = io::pipe()?;
        let errors = written.try_clone()?;
        let process = SupervisedChild::spawn(config.program.as_os_str(), |command| {
            command.arg("--model").arg(&config.model).args(["--host", "127.0.0.1", "--port", &port.to_string()]);
            command.args(["--ctx-size", &config.context_size.to_string()]);
            if let Some(projector) = &config.projector {
                command.arg("--mmproj").arg(projector);
            }
            // Unlike flags, variables do no harm to a version that does not know them.
            command.envs([("LLAMA_API_KEY", key.as_str()), ("LLAMA_OFFLINE", "1"), ("LLAMA_ARG_UI", "0")]);
            command.stdout(written).stderr(errors);
        })?;
        let log = Arc::<Mutex<Log>>::default();
        std::thread::spawn({
            let log = log.clone();
            move || keep_last_lines(output, &log)
        });
        let base_url = Url::parse(&format!("http://127.0.0.1:{port}/v1")).map_err(io::Error::other)?;
        Ok(Self { name, config, base_url, key: key.into(), has_vision: false, address, process: process.into(), log })
    }

    /// Waits until the model is loaded, and tells whether it reads images.
    async fn ready(&self) -> Result<bool, Error> {
        let client = http::client(&self.base_url, http::Redirects::Refuse)?;
        let origin = self.base_url.origin().ascii_serialization();
        let ask = |path: &str| {
            http::json(
                client.get(format!("{origin}/{path}")).bearer_auth(self.key.expose_secret()),
                Duration::from_secs(30),
            )
        };
        while ask("health").await.is_err() {
            self.exit_error().map_or(Ok(()), Err)?;
            tokio::time::sleep(ASK_EVERY).await;
        }
        if !self.owns_port().await {
            return Err(Error::Server(format!(
                "another user's program answers at {}, in place of llama-server, so no prompt was sent. Try again, or \
                 for a server that runs as another user pass --base-url",
                self.address
            )));
        }
        let properties = ask("props").await.unwrap_or_default();
        Ok(properties["modalities"]["vision"].as_bool().unwrap_or(self.config.projector.is_some()))
    }

    /// Another user can take the port before the server does, or after it has died. They would get the prompts, and
    /// their replies would drive the browser.
    pub async fn owns_port(&self) -> bool {
        let is_running = matches!(self.process.lock().child.try_wait(), Ok(None));
        match Peers::find().await {
            Some(peers) => is_running && peers.is_own_listener(self.address).await,
            None => is_running,
        }
    }

    /// The error to report, if the process has ended and all of its log is in.
    pub fn exit_error(&self) -> Option<Error> {
        let mut process = self.process.lock();
        let status = process.child.try_wait().ok()??;
        process.kill();
        let has_ended = self.log.lock().has_ended;
        has_ended.then(|| self.report(&format!("has stopped ({status})")))
    }

    fn report(&self, what: &str) -> Error {
        let lines = Vec::from(self.log.lock().last_lines.clone()).join("\n  ").replace(self.key.expose_secret(), "…");
        Error::Server(format!("llama-server {what}. The end of its log:\n  {lines}"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let child = &mut self.process.lock().child;
        let _ = child.kill();
        let _ = child.wait();
    }
}

fn keep_last_lines(output: PipeReader, log: &Mutex<Log>) {
    let mut output = BufReader::new(output);
    let mut line = Vec::new();
    while output.by_ref().take(4096).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let lines = &mut log.lock().last_lines;
        lines.extend(Some(one_line(&String::from_utf8_lossy(&line))).filter(|line| !line.is_empty()));
        lines.drain(..lines.len().saturating_sub(LOG_LINES));
        line.clear();
    }
    log.lock().has_ended = true;
}
