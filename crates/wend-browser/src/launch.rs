//! The browser's process, with CDP on a pipe. The browser exits when that pipe closes, so it cannot outlive wend,
//! however wend ends.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use url::Url;
use wend_os::process::{ProcessGroup, TEMP_VARIABLE, spawn_piped};
use wend_os::{Piped, Reader, Writer};

use crate::{Error, Options};

/// What the browser prints when it starts and ignores its debugging switches, and what to do about each.
const REFUSALS: [(&str, &str); 2] = [
    (
        "remote debugging requires a non-default data directory",
        "Chrome 136 and later cannot be driven in its default profile. Pass --profile NAME or another \
        --user-data-dir, and sign in there once with --headed",
    ),
    (
        "remote debugging is disallowed by the system admin",
        "a policy of this machine forbids driving it. Run wend install, or name another browser with WEND_CHROME",
    ),
];

pub struct Started {
    pub process: Process,
    pub from_browser: Reader,
    pub to_browser: Writer,
    /// Gives the last lines of the browser's error output, once that has closed.
    pub stderr_tail: JoinHandle<String>,
    /// Gives the browser's WebSocket address, if it opens a debugging port.
    pub endpoint: oneshot::Receiver<Url>,
    /// Says what to do, if the browser refuses to be driven.
    pub refusal: oneshot::Receiver<&'static str>,
}

/// The browser and all that it starts. Dropping it kills them.
pub struct Process {
    child: Child,
    pub family: ProcessGroup,
}

impl Process {
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// Gives the browser `grace` to exit by itself. A helper that is stopped or stuck never would.
    pub async fn end(mut self, grace: Duration) {
        if timeout(grace, self.exited()).await.is_err() {
            let _ = self.child.kill().await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.family.kill();
    }
}

pub fn spawn(executable: &Path, switches: &[String], scratch: Option<&Path>, options: &Options) -> io::Result<Started> {
    let mut command = Command::new(executable);
    command.args(switches).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    command.envs(scratch.map(|folder| (TEMP_VARIABLE, folder))).envs(&options.env);
    let Piped { mut child, family, from_child, to_child } = spawn_piped(command)?;
    let ((listening, endpoint), (refusing, refusal)) = (oneshot::channel(), oneshot::channel());
    Ok(Started {
        stderr_tail: tokio::spawn(last_lines(child.stderr.take(), listening, refusing)),
        process: Process { child, family },
        from_browser: from_child,
        to_browser: to_child,
        endpoint,
        refusal,
    })
}

async fn last_lines(
    stderr: Option<ChildStderr>,
    listening: oneshot::Sender<Url>,
    refusing: oneshot::Sender<&'static str>,
) -> String {
    let Some(stderr) = stderr else { return String::new() };
    let mut lines = BufReader::new(stderr).split(b'\n');
    let (mut kept, mut listening, mut refusing) = (VecDeque::new(), Some(listening), Some(refusing));
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = wend_core::text::clip(&String::from_utf8_lossy(&line), 400);
        if let Some(url) = line.strip_prefix("DevTools listening on ").and_then(|url| url.parse().ok()) {
            let _ = listening.take().map(|listening| listening.send(url));
        } else if line.contains("Cannot start http server for devtools") {
            listening = None;
        } else if let Some(advice) = advice_on_refusal(&line) {
            let _ = refusing.take().map(|refusing| refusing.send(advice));
        }
        // A stack trace would push out the line that says what went wrong.
        if !line.starts_with(['#', ' ']) {
            kept.push_back(line);
        }
        if kept.len() > 8 {
            kept.pop_front();
        }
    }
    Vec::from(kept).join("\n")
}

fn advice_on_refusal(said: &str) -> Option<&'static str> {
    REFUSALS.into_iter().find(|(words, _)| said.contains(words)).map(|(_, advice)| advice)
}

/// Why a launch failed, from the error and the browser's own last words.
pub fn explain(error: &Error, said: &str, options: &Options) -> String {
    if let Some(advice) = advice_on_refusal(said) {
        return advice.into();
    }
    let what = match error {
        Error::Closed(_) => "it exited at once".into(),
        Error::Unresponsive => {
            format!("it did not answer within {} ms", options.browser_start_timeout_ms.0.as_millis())
        }
        other => other.to_string(),
    };
    let advice = match error {
        Error::Io(_) => "",
        Error::Unresponsive => "On a slow machine, raise --browser-start-timeout-ms",
        _ if said.contains("sandbox") && options.chromium_sandbox => {
            "It has no usable sandbox here. Install one (on Debian: chromium-sandbox), or in a container pass --no-chromium-sandbox"
        }
        _ if !options.headless && (said.contains("DISPLAY") || options.user_data_dir.is_none()) => {
            "A window needs a display. Without one, leave out --headed"
        }
        _ if options.user_data_dir.is_some() => "Close any other browser that has this profile open",
        _ => "Check that it is Chromium or Chrome, or name another with WEND_CHROME",
    };
    [what.as_str(), said, advice].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
