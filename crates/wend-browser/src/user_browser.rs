//! `--attach`: finding the browser that a person has running, and waiting for them to allow the connection.
//!
//! With `chrome://inspect/#remote-debugging` on, the browser writes its port and its socket's path into its user data
//! folder. It holds each handshake while it asks the person.

use std::io::Read;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::Url;

use crate::options::{Channel, Options};
use crate::remote::{self, SocketPipes};

const PORT_FILE: &str = "DevToolsActivePort";
const MAX_PORT_FILE_BYTES: u64 = 1024;
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// Each browser's user data folder on Linux, macOS and Windows, under that system's folder for them.
#[rustfmt::skip]
const FOLDERS: &[(Option<Channel>, [&str; 3])] = &[
    (Some(Channel::Chrome), ["google-chrome", "Google/Chrome", "Google/Chrome/User Data"]),
    (Some(Channel::ChromeBeta), ["google-chrome-beta", "Google/Chrome Beta", "Google/Chrome Beta/User Data"]),
    (Some(Channel::ChromeDev), ["google-chrome-unstable", "Google/Chrome Dev", "Google/Chrome Dev/User Data"]),
    (Some(Channel::ChromeCanary), ["google-chrome-canary", "Google/Chrome Canary", "Google/Chrome SxS/User Data"]),
    (Some(Channel::Chromium), ["chromium", "Chromium", "Chromium/User Data"]),
    (Some(Channel::Msedge), ["microsoft-edge", "Microsoft Edge", "Microsoft/Edge/User Data"]),
    (Some(Channel::MsedgeBeta), ["microsoft-edge-beta", "Microsoft Edge Beta", "Microsoft/Edge Beta/User Data"]),
    (Some(Channel::MsedgeDev), ["microsoft-edge-dev", "Microsoft Edge Dev", "Microsoft/Edge Dev/User Data"]),
    (Some(Channel::MsedgeCanary), ["microsoft-edge-canary", "Microsoft Edge Canary", "Microsoft/Edge SxS/User Data"]),
    (None, ["BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser/User Data"]),
];

#[derive(Debug, Clone, thiserror::Error)]
pub enum UserBrowserError {
    #[error(
        "no running browser has remote debugging on{}. In Chrome, Edge or Brave (144 or later), open \
         chrome://inspect/#remote-debugging and turn it on. For a user data folder elsewhere, add --user-data-dir",
        .0.as_ref().map(|folder| format!(" in {}", folder.display())).unwrap_or_default()
    )]
    NotFound(Option<PathBuf>),
    #[error(
        "the browser of {} is asking its user whether to allow remote debugging. Press Allow there, and try again",
        .0.display()
    )]
    Unanswered(PathBuf),
    #[error(
        "the browser of {} did not allow remote debugging ({reason}). wend asks only once: to be asked again, start \
         wend anew, or close this wend -s session",
        folder.display()
    )]
    Declined { folder: PathBuf, reason: String },
}

/// The one request to connect. It outlives a call that has stopped waiting, so that the person is asked only once.
#[derive(Default)]
pub struct AttachRequest(Stage);

#[derive(Default)]
enum Stage {
    #[default]
    NotMade,
    Open(PathBuf, JoinSet<Result<SocketPipes, String>>),
    Declined(UserBrowserError),
}

impl AttachRequest {
    /// The request is still open, or has been declined.
    pub fn is_outstanding(&self) -> bool {
        !matches!(self.0, Stage::NotMade)
    }

    pub(crate) async fn connect(&mut self, options: &Arc<Options>) -> Result<SocketPipes, UserBrowserError> {
        loop {
            match &mut self.0 {
                Stage::NotMade => {
                    let (folder, address) = find(options).await?;
                    tracing::warn!("waiting for you to allow remote debugging in the browser of {}", folder.display());
                    let (mut handshake, options) = (JoinSet::new(), options.clone());
                    handshake.spawn(async move { remote::connect(&address, &options).await });
                    self.0 = Stage::Open(folder, handshake);
                }
                Stage::Open(folder, handshake) => {
                    let answer = timeout(options.browser_start_timeout_ms.0, handshake.join_next()).await;
                    let answer = answer.map_err(|_| UserBrowserError::Unanswered(folder.clone()))?;
                    match answer.and_then(Result::ok).unwrap_or_else(|| Err("the request broke off".into())) {
                        Ok(socket) => {
                            self.0 = Stage::NotMade;
                            return Ok(socket);
                        }
                        Err(reason) => {
                            self.0 = Stage::Declined(UserBrowserError::Declined { folder: folder.clone(), reason });
                        }
                    }
                }
                Stage::Declined(error) => return Err(error.clone()),
            }
        }
    }
}

fn folders(options: &Options) -> Vec<PathBuf> {
    if let Some(folder) = &options.user_data_dir {
        return vec![folder.clone()];
    }
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let at_home = |path| std::env::home_dir().map(|home| home.join(path));
    let (base, system) = match std::env::consts::OS {
        "windows" => (variable("LOCALAPPDATA"), 2),
        "macos" => (at_home("Library/Application Support"), 1),
        _ => (variable("XDG_CONFIG_HOME").or_else(|| at_home(".config")), 0),
    };
    let wanted = FOLDERS.iter().filter(|(channel, _)| options.channel.is_none() || options.channel == *channel);
    wanted.filter_map(|(_, names)| Some(base.as_ref()?.join(names[system]))).collect()
}

/// Of the browsers that listen, the one that began to last.
async fn find(options: &Options) -> Result<(PathBuf, Url), UserBrowserError> {
    let written = |folder: &PathBuf| folder.join(PORT_FILE).metadata().and_then(|file| file.modified()).ok();
    let mut folders = folders(options);
    folders.sort_by_cached_key(|folder| std::cmp::Reverse(written(folder)));
    for folder in folders {
        // A browser that has ended leaves its file behind. A connection with no handshake asks the person nothing.
        if let Some((port, address)) = read_address(&folder)
            && matches!(timeout(PROBE_TIMEOUT, TcpStream::connect((Ipv4Addr::LOCALHOST, port))).await, Ok(Ok(_)))
        {
            return Ok((folder, address));
        }
    }
    Err(UserBrowserError::NotFound(options.user_data_dir.clone()))
}

fn read_address(folder: &Path) -> Option<(u16, Url)> {
    let mut text = String::new();
    std::fs::File::open(folder.join(PORT_FILE)).ok()?.take(MAX_PORT_FILE_BYTES).read_to_string(&mut text).ok()?;
    let mut lines = text.lines().map(str::trim);
    let port = lines.next()?.parse().ok()?;
    let path = lines.next().filter(|path| path.starts_with("/devtools/browser"))?;
    Some((port, Url::parse(&format!("ws://127.0.0.1:{port}{path}")).ok()?))
}
