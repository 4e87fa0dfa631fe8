//! What a run leaves for people to look at: transcripts and a GIF.

#[cfg(feature = "gif")]
mod gif;

use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use wend_browser_use::options::AgentSettings;
use wend_core::secret::{Passwords, Use};
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;
use wend_session::with_feature;

pub fn write_transcript(settings: &AgentSettings, path: &Path, text: &str) -> Result<()> {
    let encoding = settings.transcript_encoding.unwrap_or(UTF_8);
    let (bytes, _, is_lossy) = encoding.encode(text);
    if is_lossy {
        let lacking = text.chars().find(|c| encoding.encode(c.encode_utf8(&mut [0; 4])).2).unwrap_or_default();
        return Err(Error::input(format!(
            "{} cannot be written in {}, which has no {lacking:?}. Use --save-conversation-path-encoding utf-8",
            path.display(),
            encoding.name()
        )));
    }
    write_atomically(path, &bytes)
}

/// A goal may give a password some turns before it is typed, and so known to be one.
pub fn hide_in_transcripts(settings: &AgentSettings, paths: &[PathBuf], passwords: &Passwords) -> Result<()> {
    for (path, bytes) in paths.iter().filter_map(|path| Some((path, std::fs::read(path).ok()?))) {
        let (text, ..) = settings.transcript_encoding.unwrap_or(UTF_8).output_encoding().decode(&bytes);
        let hidden = passwords.hide(&text, Use::Record);
        if hidden != text {
            write_transcript(settings, path, &hidden)?;
        }
    }
    Ok(())
}

#[cfg_attr(not(feature = "gif"), allow(unused_variables))]
pub async fn write_gif(path: &Path, screenshots: Vec<PathBuf>) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| Error::failed(format!("could not make {}: {error}", path.display()));
    let encode = move || -> std::result::Result<Vec<u8>, String> {
        with_feature!("gif", gif::encode(&screenshots).map_err(|error| error.to_string()))
    };
    let encoded = tokio::task::spawn_blocking(encode).await;
    write_atomically(path, &encoded.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?)
}
