//! The screenshots of a run as an animated GIF.

use std::path::PathBuf;

use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame};

const GIF_WIDTH: u32 = 960;
const FRAME_MS: u32 = 1500;
/// The speed is out of 30. A slower search finds little better colours for a web page.
const QUANTISING_SPEED: i32 = 20;
/// A longer run is thinned out evenly.
const MAX_FRAMES: usize = 200;

pub fn encode(screenshots: &[PathBuf]) -> image::ImageResult<Vec<u8>> {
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
