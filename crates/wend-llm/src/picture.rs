//! A screenshot as a model gets it, and the way back from its coordinates to the page's.

use std::io::Cursor;

use image::{ImageFormat, ImageReader};

use crate::images::Limits;
use crate::{Coordinates, Error, Image};

/// The side of the square that Qwen2.5-VL reads as one token.
const PATCH: f64 = 28.0;
/// The numbers of patches that no common server scales up or down.
const PATCHES: (f64, f64) = (100.0, 1280.0);
/// The largest area and side that hosted models take as they are.
const MAX_AREA: f64 = 1_150_000.0;
const MAX_SIDE: f64 = 1568.0;

impl Coordinates {
    /// The operator's choice, or else the convention that the model was trained on.
    pub(crate) fn of(model: &str, chosen: Option<Self>) -> Self {
        // Each host spells a model's name with its own dots and dashes.
        let name: String = model.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let is = |families: &[&str]| families.iter().any(|family| name.contains(family));
        match chosen {
            Some(chosen) => chosen,
            None if is(&["qwen25vl", "uitars15"]) => Self::Resized,
            None if is(&["qwen2vl", "qwen3", "uitars", "gemini", "doubao"]) => Self::Thousandths,
            None => Self::Pixels,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Picture {
    pub image: Image,
    size: (u32, u32),
    viewport: (f64, f64),
    coordinates: Coordinates,
}

impl Picture {
    /// `viewport` is what the screenshot shows, in CSS pixels. Without a `size`, the picture has one pixel for each of
    /// those, or fewer where a server would otherwise shrink it and the model's pixels would be unknown.
    pub fn new(
        png: &[u8],
        viewport: (f64, f64),
        size: Option<(u32, u32)>,
        coordinates: Coordinates,
    ) -> Result<Self, Error> {
        let damaged =
            |error: &dyn std::fmt::Display| Error::Configuration(format!("the screenshot cannot be sent: {error}"));
        let reader = || ImageReader::new(Cursor::new(png)).with_guessed_format().map_err(|error| damaged(&error));
        let own = reader()?.into_dimensions().map_err(|error| damaged(&error))?;
        let wanted = size.map_or(viewport, |(width, height)| (width.into(), height.into()));
        let size = match (coordinates, size) {
            (Coordinates::Resized, _) => in_patches(wanted),
            (_, Some(size)) => Limits::ONE.clamp(size),
            (_, None) => within_limits(wanted),
        };
        let mut resized = Cursor::new(Vec::new());
        if size != own {
            let pixels = reader()?.decode().map_err(|error| damaged(&error))?;
            let pixels = pixels.resize_exact(size.0, size.1, image::imageops::FilterType::Triangle);
            pixels.write_to(&mut resized, ImageFormat::Png).map_err(|error| damaged(&error))?;
        }
        let image =
            Image::from_bytes(if size == own { png } else { resized.get_ref() }).map_err(|error| damaged(&error))?;
        Ok(Self { image: image.keeping_size(), size, viewport, coordinates })
    }

    /// A point that the model gave, in CSS pixels. A point outside the picture is a miss, and is never moved inside.
    pub fn to_css(&self, x: f64, y: f64) -> Option<(f64, f64)> {
        let (width, height) = match self.coordinates {
            Coordinates::Thousandths => (1000.0, 1000.0),
            _ => (f64::from(self.size.0), f64::from(self.size.1)),
        };
        let is_inside = (0.0..width).contains(&x) && (0.0..height).contains(&y);
        is_inside.then(|| (x * self.viewport.0 / width, y * self.viewport.1 / height))
    }

    /// Tells the model how to count.
    pub fn hint(&self) -> String {
        match (self.coordinates, self.size) {
            (Coordinates::Thousandths, _) => "Coordinates run from 0 to 1000 on each axis of the screenshot.".into(),
            (_, (width, height)) => format!("Coordinates are pixels of the screenshot, which is {width}x{height}."),
        }
    }
}

fn within_limits((width, height): (f64, f64)) -> (u32, u32) {
    let scale = (MAX_AREA / (width * height)).sqrt().min(MAX_SIDE / width.max(height)).min(1.0);
    ((width * scale).max(1.0) as u32, (height * scale).max(1.0) as u32)
}

fn in_patches((width, height): (f64, f64)) -> (u32, u32) {
    let sides = [width, height].map(|side| (side / PATCH).max(1.0));
    let [columns, rows] = sides.map(f64::round);
    let scaled = |patches: f64| sides.map(|side| side * (patches / (sides[0] * sides[1])).sqrt());
    let [columns, rows] = match columns * rows {
        patches if patches > PATCHES.1 => scaled(PATCHES.1).map(f64::floor),
        patches if patches < PATCHES.0 => scaled(PATCHES.0).map(f64::ceil),
        _ => [columns, rows],
    };
    ((columns.max(1.0) * PATCH) as u32, (rows.max(1.0) * PATCH) as u32)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn picture(size: Option<(u32, u32)>, coordinates: Coordinates) -> Picture {
        let mut png = Cursor::new(Vec::new());
        image::GrayImage::new(80, 40).write_to(&mut png, ImageFormat::Png).unwrap();
        Picture::new(png.get_ref(), (40.0, 20.0), size, coordinates).unwrap()
    }

    #[test]
    fn the_convention_comes_from_the_name() {
        let families = [
            (Coordinates::Resized, &["Qwen/Qwen2.5-VL-7B-Instruct", "qwen2.5vl:7b", "bytedance/ui-tars-1.5-7b"][..]),
            (Coordinates::Thousandths, &["Qwen2-VL-7B", "qwen3-vl-plus", "UI-TARS-7B-DPO", "google/gemini-2.5-pro"]),
            (Coordinates::Pixels, &["gpt-6.2-sol", "claude-sonnet-5-6"]),
        ];
        for (expected, names) in families {
            for name in names {
                assert_eq!(Coordinates::of(name, None), expected, "{name}");
            }
        }
        assert_eq!(Coordinates::of("qwen3-vl", Some(Coordinates::Pixels)), Coordinates::Pixels);
    }

    #[test]
    fn points_go_back_to_css_pixels() {
        assert_eq!(picture(None, Coordinates::Pixels).to_css(10.0, 5.0), Some((10.0, 5.0)));
        assert_eq!(picture(Some((100, 100)), Coordinates::Pixels).to_css(50.0, 25.0), Some((20.0, 5.0)));
        assert_eq!(picture(None, Coordinates::Thousandths).to_css(250.0, 500.0), Some((10.0, 10.0)));
    }

    #[test]
    fn a_point_outside_is_a_miss() {
        let picture = picture(None, Coordinates::Pixels);
        assert_eq!([(40.0, 5.0), (-1.0, 5.0), (5.0, f64::NAN)].map(|(x, y)| picture.to_css(x, y)), [None; 3]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_server_has_nothing_to_resize(width in 100.0..10_000.0, height in 100.0..10_000.0) {
            let (width, height) = in_patches((width, height));
            prop_assert_eq!((width % 28, height % 28), (0, 0));
            prop_assert!((100..=1280).contains(&(width / 28 * height / 28)));
        }
    }
}
