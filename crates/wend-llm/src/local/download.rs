//! Downloading one large file, with progress, resumption and a final checksum.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::header::RANGE;
use reqwest::{RequestBuilder, StatusCode};
use ring::digest::{Context, SHA256};
use tokio::time::timeout;

use crate::http::root_cause;

const STALL: Duration = Duration::from_secs(60);

pub struct RemoteFile {
    pub path: String,
    pub bytes: u64,
    pub sha256: Option<String>,
}

pub fn size(bytes: u64) -> String {
    match bytes as f64 {
        bytes @ 1e9.. => format!("{:.1} GB", bytes / 1e9),
        bytes => format!("{:.0} MB", (bytes / 1e6).ceil()),
    }
}

pub async fn download(request: RequestBuilder, remote: &RemoteFile, target: &Path) -> Result<(), String> {
    let file = wend_os::private::options().create(true).append(true).open(target).map_err(|error| error.to_string())?;
    let have = file.metadata().map_err(|error| error.to_string())?.len();
    if have < remote.bytes {
        receive(request, remote, file, have).await?;
    }
    let path = target.to_owned();
    let found = tokio::task::spawn_blocking(move || measure(&path)).await.map_err(|error| error.to_string())?;
    let (bytes, sha256) = found.map_err(|error| error.to_string())?;
    if bytes < remote.bytes {
        return Err("it ended early".into());
    }
    if bytes > remote.bytes || remote.sha256.as_ref().is_some_and(|expected| *expected != sha256) {
        let _ = fs::remove_file(target);
        return Err("it arrived damaged".into());
    }
    Ok(())
}

async fn receive(request: RequestBuilder, remote: &RemoteFile, mut file: File, mut have: u64) -> Result<(), String> {
    let stalled = |_| format!("nothing came for {} s", STALL.as_secs());
    let failed = |error: reqwest::Error| root_cause(&error.without_url());
    let mut response = timeout(STALL, request.header(RANGE, format!("bytes={have}-")).send())
        .await
        .map_err(stalled)?
        .map_err(failed)?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        StatusCode::OK => have = file.set_len(0).map(|()| 0).map_err(|error| error.to_string())?,
        status => return Err(format!("HTTP {}", status.as_u16())),
    }
    // A terminal gets one line that changes, and a log gets ten.
    let (step, is_terminal) = if io::stderr().is_terminal() { (1, true) } else { (10, false) };
    let mut shown = None;
    while let Some(chunk) = timeout(STALL, response.chunk()).await.map_err(stalled)?.map_err(failed)? {
        file.write_all(&chunk).map_err(|error| error.to_string())?;
        have += chunk.len() as u64;
        if have > remote.bytes {
            break;
        }
        let percent = have * 100 / remote.bytes / step * step;
        if shown.replace(percent) != Some(percent) {
            let end = if is_terminal && percent < 100 { '\r' } else { '\n' };
            let _ = write!(io::stderr(), "{percent:>3}% of {} {}{end}", size(remote.bytes), remote.path);
        }
    }
    file.sync_all().map_err(|error| error.to_string())
}

/// The length and the SHA-256 of a file.
fn measure(path: &Path) -> io::Result<(u64, String)> {
    let mut file = File::open(path)?;
    let mut digest = Context::new(&SHA256);
    let mut buffer = vec![0; 1 << 20];
    while let length @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..length]);
    }
    Ok((file.metadata()?.len(), digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()))
}
