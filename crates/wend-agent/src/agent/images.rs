//! The images of a prompt that come from the options.

use wend_browser_use::options::{self, ImageUrl, Options, Sample};
use wend_llm::{Detail, Image, Part};
use wend_session::error::{Error, Result};

pub fn detail(detail: options::Detail) -> Detail {
    match detail {
        options::Detail::Auto => Detail::Auto,
        options::Detail::Low => Detail::Low,
        options::Detail::High => Detail::High,
    }
}

pub fn samples(options: &Options) -> Result<Vec<Part>> {
    let part = |sample: &Sample| {
        let (url, asked) = match sample {
            Sample::Text { text } => return Ok(Part::Text(format!("{text}\n"))),
            Sample::ImageUrl { image_url: ImageUrl::Plain(url), detail } => (url, *detail),
            Sample::ImageUrl { image_url: ImageUrl::Wrapped { url, detail: inner }, detail } => {
                (url, inner.or(*detail))
            }
        };
        let image = Image::from_url(url).map_err(|problem| Error::input(format!("sample-image: {problem}")))?;
        Ok(Part::Image(image, detail(asked.unwrap_or(options.vision_detail_level))))
    };
    options.sample_images.iter().map(part).collect()
}
