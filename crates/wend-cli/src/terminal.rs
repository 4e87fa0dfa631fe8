//! What a person reads: data on standard output, everything else on standard error. No text that passes through here
//! can steer a terminal.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use wend_agent::{Error, ErrorKind, Outcome, Progress};
use wend_session::text::{inert, without_passwords};

const DIM: &str = "2";
const RED: &str = "1;31";
const CLEAR_LINE: &str = "\r\x1b[K";

/// `WEND_LOG` picks what is logged, as in `debug` or `cdp=trace`. A session's log goes into its first reply, so it
/// leaves the state of the sandbox to `wend doctor`.
pub fn start_logging(is_session: bool) {
    let usual = if is_session { "wend=warn,wend::sandbox=off" } else { "wend=warn" };
    let chosen = std::env::var("WEND_LOG").ok().and_then(|text| text.parse::<Targets>().ok());
    let log = tracing_subscriber::fmt::layer().with_writer(|| Log);
    let log = match chosen {
        Some(targets) => log.with_timer(tracing_subscriber::fmt::time::uptime()).with_filter(targets).boxed(),
        None => log.without_time().with_target(false).with_filter(usual.parse::<Targets>().unwrap_or_default()).boxed(),
    };
    tracing_subscriber::registry().with(log).init();
}

/// Standard error, for a logger that writes each of its lines at once.
struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(shown(&String::from_utf8_lossy(bytes)).as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn shown(text: &str) -> String {
    inert(&without_passwords(text)).into_owned()
}

fn styled(style: &str, text: &str) -> String {
    let text = shown(text);
    let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if has_colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text }
}

/// A reader that has gone, as `head` does, is no reason to stop the work.
fn write_line(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn say(line: &str) {
    write_line(&shown(line));
}

/// Replaces the line that the cursor is in, and does not end it.
pub fn overwrite(line: &str) {
    let _ = write!(io::stderr(), "{CLEAR_LINE}{}", shown(line));
}

pub fn remark(text: &str) {
    write_line(&styled(DIM, text));
}

/// Prints the error that a run ended with, and where its trajectory is.
pub fn fail_run(error: &Error, outcome: &Outcome) -> ExitCode {
    let status = fail(error);
    if let Some(path) = outcome.trajectory() {
        remark(&format!("trajectory: {}", path.display()));
    }
    status
}

pub fn progress(progress: &Progress) {
    let Some(step) = progress.step else { return remark(&progress.text) };
    let time = styled(DIM, &format!("{:>6} ms", progress.duration.as_millis()));
    let note = if progress.note.is_empty() { String::new() } else { styled(DIM, &format!("  ({})", progress.note)) };
    let mark = if progress.ok { String::new() } else { styled(RED, "  failed") };
    write_line(&format!("{step:>3} {time}  {}{note}{mark}", shown(&progress.text)));
}

/// Writes to standard output. A closed pipe is not an error, but a full disk is.
pub fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(inert(text).as_bytes())
        .and_then(|()| out.flush())
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Writes a result exactly as it is.
pub fn output(text: &str) -> Result<(), Error> {
    print(text).map_err(|error| Error::failed(format!("could not write the result: {error}")))
}

/// Writes a result and ends its line.
pub fn result(text: &str) -> Result<(), Error> {
    output(&format!("{text}\n"))
}

/// Writes a file that the operator has named. A device or a pipe is written to, and anything else replaced atomically.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes).map_err(|error| Error::io("write", path, &error));
    }
    let real = wend_os::file::canonical(path).or_else(|_| std::path::absolute(path));
    wend_session::folder::write_atomically(&real.map_err(|error| Error::io("write", path, &error))?, bytes)
}

pub fn save_base64(path: &Path, text: &str) -> Result<(), Error> {
    let bytes =
        BASE64_STANDARD.decode(text).map_err(|error| Error::failed(format!("the picture is damaged: {error}")))?;
    save(path, &bytes)
}

/// Runs `work` to its end. `None` if Ctrl-C or a signal comes first.
pub async fn until_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        output = work => Some(output),
        () = wend_os::process::interrupted() => None,
    }
}

pub fn status(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Input => 2,
        ErrorKind::Refused => 3,
        _ => 1,
    }
}

/// The inverse of [`status`], for the reply of another process.
pub fn kind_of(status: u8) -> ErrorKind {
    match status {
        2 => ErrorKind::Input,
        3 => ErrorKind::Refused,
        _ => ErrorKind::Failed,
    }
}

/// Prints the error, and returns its exit status.
pub fn fail(error: &Error) -> ExitCode {
    write_line(&format!("{} {}", styled(RED, "error:"), shown(&error.to_string())));
    status(error.kind()).into()
}

/// Reads an argument that names a variant of `T`.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}
