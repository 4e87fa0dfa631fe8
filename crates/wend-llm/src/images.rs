//! An image in a question, and making it small enough for a provider.

use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, ImageReader, RgbImage};
use parking_lot::Mutex;

use crate::provider::Id;

/// wend does not try to shrink a larger file.
const MAX_FILE_BYTES: usize = 64 << 20;
/// An image that has too many bytes is tried at each of these qualities before it loses any pixels.
const JPEG_QUALITIES: [u8; 3] = [85, 60, 30];

/// A `data:` URL, or the address of an image that the provider fetches.
#[derive(Clone)]
pub struct Image {
    url: Arc<str>,
    /// Known for the formats that wend can decode.
    size: Option<(u32, u32)>,
    /// The model is told this image's size and points at its pixels, so it must not be resized.
    keeps_size: bool,
    /// The last copy that was made to fit. A sample image is sent on every turn.
    shrunk: Arc<Mutex<Option<(Limits, Image)>>>,
}

/// The largest image that a request may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limits {
    side: u32,
    pixels: u32,
    /// Counted in base64.
    bytes: usize,
}

impl Limits {
    /// Anthropic's limits on a side and on bytes, and less than Groq's on pixels. A gateway may lead to either.
    pub const ONE: Self = Self { side: 8000, pixels: 30_000_000, bytes: 5_000_000 };

    /// The limits for each of `count` images in one request.
    pub fn of(provider: Id, count: usize) -> Self {
        // Groq takes a request of 4 MB, and Gemini one of 20 MB. The rest is for the text.
        let together = if provider == Id::Groq { 3_500_000 } else { 18_000_000 };
        let side = if count > 20 { 2000 } else { Self::ONE.side };
        Self { side, bytes: Self::ONE.bytes.min(together / count.max(1)), ..Self::ONE }
    }

    /// The largest size of the same shape that is within the limits, and no larger than `size`.
    pub fn clamp(self, size: (u32, u32)) -> (u32, u32) {
        let (width, height) = (f64::from(size.0), f64::from(size.1));
        let by_area = (f64::from(self.pixels) / (width * height)).sqrt();
        let scale = by_area.min(f64::from(self.side) / width.max(height));
        if scale >= 1.0 { size } else { ((width * scale).max(1.0) as u32, (height * scale).max(1.0) as u32) }
    }
}

impl Image {
    fn new(url: String, size: Option<(u32, u32)>) -> Self {
        Self { url: url.into(), size, keeps_size: false, shrunk: Arc::default() }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(format!("the image is larger than {} MB. Make it smaller", MAX_FILE_BYTES >> 20));
        }
        match image::guess_format(bytes) {
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP)) => {
                let size = ImageReader::with_format(Cursor::new(bytes), format).into_dimensions().ok();
                Ok(Self::new(format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(bytes)), size))
            }
            _ => Err("this is not a PNG, JPEG, GIF or WebP image".into()),
        }
    }

    pub fn from_url(url: &str) -> Result<Self, String> {
        if url.starts_with("https://") || url.starts_with("http://") {
            return Ok(Self::new(url.into(), None));
        }
        // Providers reject an image whose stated type is wrong, so the type is read from the bytes.
        let bytes =
            split(url).and_then(|(_, data)| BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()).ok());
        Self::from_bytes(&bytes.ok_or("an image's URL must start with https:// or data:image/png;base64,")?)
    }

    pub(crate) fn keeping_size(self) -> Self {
        Self { keeps_size: true, ..self }
    }

    pub(crate) fn is_screenshot(&self) -> bool {
        self.keeps_size
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The media type and the base64 text, unless this is an address.
    pub fn inline(&self) -> Option<(&str, &str)> {
        split(&self.url)
    }

    pub(crate) fn fits(&self, limits: Limits) -> bool {
        self.url.len() <= limits.bytes && self.size.is_none_or(|size| limits.clamp(size) == size)
    }

    /// A copy within the limits. `None` if the image cannot be decoded, or fits only at a size that it must not have.
    pub(crate) fn shrink(&self, limits: Limits) -> Option<Self> {
        let mut shrunk = self.shrunk.lock();
        if shrunk.as_ref().is_none_or(|(made_for, _)| *made_for != limits) {
            *shrunk = self.reencode(limits).map(|image| (limits, image));
        }
        shrunk.as_ref().map(|(_, image)| image.clone())
    }

    fn reencode(&self, limits: Limits) -> Option<Self> {
        let own = self.size?;
        let original = image::load_from_memory(&BASE64_STANDARD.decode(self.inline()?.1).ok()?).ok()?;
        let halved = |&(width, height): &(u32, u32)| (width.min(height) > 1).then_some((width / 2, height / 2));
        let sizes = std::iter::successors(Some(limits.clamp(own)), halved);
        sizes.take_while(|size| *size == own || !self.keeps_size).find_map(|(width, height)| {
            let pixels = on_white(&original.thumbnail_exact(width, height));
            JPEG_QUALITIES.into_iter().find_map(|quality| {
                let mut jpeg = Vec::new();
                JpegEncoder::new_with_quality(&mut jpeg, quality).encode_image(&pixels).ok()?;
                Self::from_bytes(&jpeg).ok().filter(|image| image.fits(limits))
            })
        })
    }
}

/// JPEG has no transparency, and dark text on a transparent ground would be lost on black.
fn on_white(image: &DynamicImage) -> RgbImage {
    let source = image.to_rgba8();
    RgbImage::from_fn(source.width(), source.height(), |x, y| {
        let [red, green, blue, alpha] = source.get_pixel(x, y).0.map(u16::from);
        [red, green, blue].map(|channel| (255 - (255 - channel) * alpha / 255) as u8).into()
    })
}

fn split(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix("data:")?.split_once(";base64,")
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({:.40})", self.url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(pixel: impl FnMut(u32, u32) -> image::Rgba<u8>) -> Image {
        let mut png = Cursor::new(Vec::new());
        image::RgbaImage::from_fn(120, 60, pixel).write_to(&mut png, ImageFormat::Png).unwrap();
        Image::from_bytes(png.get_ref()).unwrap()
    }

    fn noise() -> Image {
        let mut random = fastrand::Rng::with_seed(1);
        png(|_, _| [random.u8(..), random.u8(..), random.u8(..), 255].into())
    }

    fn size_within(image: &Image, limits: Limits) -> Option<(u32, u32)> {
        assert!(!image.fits(limits));
        image.shrink(limits).inspect(|shrunk| assert!(shrunk.fits(limits)))?.size
    }

    #[test]
    fn an_image_loses_quality_before_pixels_and_keeps_its_shape() {
        let (image, bytes) = (noise(), |bytes| Limits { bytes, ..Limits::ONE });
        assert_eq!(size_within(&image, bytes(12_000)), Some((120, 60)));
        assert_eq!(size_within(&image, bytes(2000)), Some((60, 30)));
        assert_eq!(size_within(&image, Limits { side: 30, ..Limits::ONE }), Some((30, 15)));
        assert_eq!(size_within(&image, Limits { pixels: 1800, ..Limits::ONE }), Some((60, 30)));
        assert_eq!(size_within(&image, bytes(10)), None);
    }

    #[test]
    fn an_image_that_is_pointed_at_is_never_resized() {
        let (image, bytes) = (noise().keeping_size(), |bytes| Limits { bytes, ..Limits::ONE });
        assert_eq!([12_000, 2000].map(|limit| size_within(&image, bytes(limit))), [Some((120, 60)), None]);
    }

    #[test]
    fn what_was_transparent_is_white() {
        let shrunk = png(|_, _| [0; 4].into()).shrink(Limits { side: 30, ..Limits::ONE }).unwrap();
        let pixels = image::load_from_memory(&BASE64_STANDARD.decode(shrunk.inline().unwrap().1).unwrap()).unwrap();
        assert!(pixels.to_rgb8().iter().all(|channel| *channel > 250));
    }

    #[test]
    fn images_share_the_request_s_limit() {
        assert_eq!(Limits::of(Id::Anthropic, 1), Limits::ONE);
        assert!(2 * Limits::of(Id::Groq, 2).bytes < 4_000_000);
        assert_eq!([20, 21].map(|count| Limits::of(Id::Anthropic, count).side), [8000, 2000]);
    }
}
