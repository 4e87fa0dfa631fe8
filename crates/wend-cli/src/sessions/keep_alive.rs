//! `--keep-alive`: a run whose browser stays, as a session.
//!
//! A browser needs the process that holds its proxy and its policy. So the command runs itself again as a child,
//! passes on what that prints, and exits with its status. The child stays on as the session's process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitCode, Stdio};

use parking_lot::Mutex;
use wend_agent::{Error, Session, Settings, Wend};
use wend_os::process::{detach, leave_terminal};

use super::host;
use super::registry::Registry;
use crate::raw_settings::RawSettings;
use crate::terminal;

const CHILD: &str = "WEND_IS_KEEPER";
/// Ends what the child has to say, on both streams. On standard output its status follows.
const END: u8 = 0;

static KEPT: Mutex<Option<(Wend, Session)>> = Mutex::new(None);

fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

pub fn is_wanted(settings: &Settings) -> bool {
    settings.keeps_alive() && !is_child()
}

/// Has the child do the run.
pub fn delegate() -> ExitCode {
    let relay = || {
        let mut command = Command::new(std::env::current_exe()?);
        detach(&mut command).args(std::env::args_os().skip(1)).env(CHILD, "1").stdin(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let remarks = std::thread::spawn(|| {
            let lines = BufReader::new(stderr).lines().map_while(Result::ok);
            for line in lines.take_while(|line| line.as_bytes() != [END]) {
                terminal::say(&line);
            }
        });
        let (mut stdout, mut result, mut status) = (BufReader::new(stdout), Vec::new(), [0]);
        stdout.read_until(END, &mut result)?;
        // "ready" follows the status once the session can be reached.
        let stays = result.pop_if(|last| *last == END).is_some()
            && stdout.read_exact(&mut status).is_ok()
            && stdout.read_line(&mut String::new())? > 0;
        let _ = remarks.join();
        terminal::print(&String::from_utf8_lossy(&result))?;
        io::Result::Ok(if stays { status[0] } else { child.wait()?.code().map_or(1, |code| code as u8) })
    };
    match relay() {
        Ok(status) => status.into(),
        Err(error) => terminal::fail(&Error::failed(format!("could not keep the browser: {error}"))),
    }
}

/// Ends a run: closes the browser, unless it is to stay.
pub async fn close_or_keep(wend: Wend, session: Session) {
    if is_child() && !session.recent_events().is_empty() {
        *KEPT.lock() = Some((wend, session));
    } else {
        wend.close().await;
    }
}

/// Serves the session that the run has kept, if it has kept one, until that is stopped.
pub async fn serve(status: ExitCode, given: RawSettings) -> Result<ExitCode, Error> {
    let kept = KEPT.lock().take();
    let Some((wend, session)) = kept else { return Ok(status) };
    let serving = async {
        let id = format!("kept-{}", std::process::id());
        let registry = Registry::under(&given.settings()?.state()?);
        let (folder, lock) = (registry.folder(&id)?, registry.lock().await?);
        folder.create().map_err(|error| Error::io("make", &folder.file(""), &error))?;
        drop(lock);
        leave_terminal();
        terminal::say(&format!(
            "The browser stays. Go on with: wend -s {id} snapshot. End it with: wend session stop {id}"
        ));
        let _ = io::stderr().write_all(&[END, b'\n']);
        let number = (0..=3_u8).find(|&number| ExitCode::from(number) == status).unwrap_or(1);
        let _ = io::stdout().write_all(&[END, number]).and_then(|()| io::stdout().flush());
        host::serve(folder, &wend, session, given, None).await
    };
    let served = serving.await;
    wend.close().await;
    served.map(|()| ExitCode::SUCCESS)
}
