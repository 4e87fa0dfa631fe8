//! What a run leaves for people to look at: transcripts and a GIF.

use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame};
use wend_browser_use::options::AgentSettings;
use wend_core::secret::{Passwords, Use};
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;

const GIF_WIDTH: u32 = 960;
const FRAME_MS: u32 = 1500;
/// Of 30. A slower search finds little better colours for a web page.
const QUANTISING_SPEED: i32 = 20;
/// A longer run is thinned out evenly.
const MAX_FRAMES: usize = 200;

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

pub async fn write_gif(path: &Path, screenshots: Vec<PathBuf>) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| Error::failed(format!("could not make {}: {error}", path.display()));
    let encoded = tokio::task::spawn_blocking(move || encode(&screenshots)).await;
    write_atomically(path, &encoded.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?)
}

fn encode(screenshots: &[PathBuf]) -> image::ImageResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = GifEncoder::new_with_speed(&mut bytes, QUANTISING_SPEED);
    encoder.set_repeat(Repeat::Infinite)?;
    let mut size = None;
    // Counted from the end, so that the last picture is always among them.
    let kept: Vec<_> = screenshots.iter().rev().step_by(screenshots.len().div_ceil(MAX_FRAMES).max(1)).collect();
    for path in kept.into_iter().rev() {
        let picture = image::open(path)?;
        let width = picture.width().min(GIF_WIDTH);
        let (width, height) = *size.get_or_insert((width, (picture.height() * width / picture.width().max(1)).max(1)));
        let fits = (picture.width(), picture.height()) == (width, height);
        let picture = if fits { picture } else { picture.resize_exact(width, height, image::imageops::Triangle) };
        encoder.encode_frame(Frame::from_parts(picture.into_rgba8(), 0, 0, Delay::from_numer_denom_ms(FRAME_MS, 1)))?;
    }
    drop(encoder);
    Ok(bytes)
}
