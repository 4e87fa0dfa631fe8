//! Asking a vision model where something is.

mod reply;

use crate::{Completion, Detail, Error, Model, Part, Question};

#[derive(Debug, Clone)]
pub struct GroundingResult {
    /// In CSS pixels of the viewport. `None` if the model did not find the element, or pointed outside the image.
    pub point: Option<(f64, f64)>,
    pub completion: Completion,
}

pub async fn locate(
    model: &Model,
    png: &[u8],
    viewport: (f64, f64),
    description: &str,
) -> Result<GroundingResult, Error> {
    let picture = model.picture(png, viewport, None)?;
    let y_first = model.name().to_lowercase().contains("gemini");
    let form = if y_first { r#"{"point": [y, x]}"# } else { r#"{"point_2d": [x, y]}"# };
    // No schema: these models point best in the form that they were trained on, whatever was asked for.
    let text = format!(
        "Find this in the screenshot: {}\nAnswer with its centre as {form}. {} If it is not there, answer: not there",
        serde_json::Value::from(description),
        picture.hint()
    );
    let parts = [Part::Image(picture.image.clone(), Detail::High), Part::Text(text)];
    let completion = model.ask(&Question { parts: &parts, ..Question::default() }, true).await?;
    let point = completion.output.as_ref().ok().and_then(|_| reply::point(&completion.text, y_first));
    Ok(GroundingResult { point: point.and_then(|(x, y)| picture.to_css(x, y)), completion })
}
