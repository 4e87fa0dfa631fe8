//! One small call to the main model, with the system message and the schema that a goal would send.

use std::io::Cursor;

use wend_browser_use::history::ModelOutput;
use wend_browser_use::options::Vision;
use wend_llm::{Completion, Detail, Image, Part, Question, Unusable};
use wend_session::{Session, StepRunner};

use super::Agent;
use super::client::{ModelClient, Purpose};
use super::system_prompt::PromptBuilder;
use crate::settings::Settings;

const TASK: &str = "<user_request>\nThis is a test of the connection, and no page is open. Finish now with done, and the text \"ready\".\n</user_request>\n";
/// In pixels. Some servers reject an image that is much smaller.
const IMAGE_SIDE: u32 = 64;

/// How the model answered, or what went wrong and what to change. No browser is started.
pub async fn probe(session: &mut Session, settings: &Settings) -> Result<String, String> {
    let mut settings = settings.clone();
    // A fallback would answer for a main model that cannot.
    settings.model.fallback = None;
    settings.model.roles.clear();
    let options = settings.agent.options(&Agent::for_goal(TASK, false).defaults).map_err(|error| error.to_string())?;
    let client = ModelClient::new(&mut StepRunner::new(session), &settings, Default::default()).await;
    let client = client.map_err(|error| error.to_string())?;
    let takes_images = client.sees(Purpose::Main);
    let hides_reasoning = client.hides_reasoning(Purpose::Main);
    let prompt = PromptBuilder { takes_images, hides_reasoning, ..PromptBuilder::new(&options, &settings) }.build();
    let parts = Vec::from_iter(blank_image().filter(|_| takes_images && options.use_vision != Vision::Never));
    let question =
        Question { system: &prompt.system, stable: &[TASK.into()], parts: &parts, schema: Some(&prompt.schema) };

    let answered = client.ask(Purpose::Main, &question).await;
    let Completion { output, usage, duration, .. } = answered.map_err(|error| match error.remedy() {
        Some(remedy) => format!("{error}\n{remedy}"),
        None => error.to_string(),
    })?;
    let actions = output.and_then(|answer| ModelOutput::read(&answer, 1).map_err(Unusable::Invalid));
    actions.map_err(|problem| format!("{}\n{}", problem.cause(), problem.remedy()))?;
    let counts = usage.input_tokens.zip(usage.output_tokens);
    let tokens = counts.map(|(input, output)| format!(", for {input} tokens in and {output} out")).unwrap_or_default();
    let manner = client.provided(Purpose::Main).map(wend_llm::Model::describe_call).unwrap_or_default();
    Ok(format!("answered with an action in {:.1} s{tokens}\n{manner}", duration.as_secs_f64()))
}

fn blank_image() -> Option<Part> {
    let mut png = Cursor::new(Vec::new());
    let white = image::RgbImage::from_pixel(IMAGE_SIDE, IMAGE_SIDE, [u8::MAX; 3].into());
    white.write_to(&mut png, image::ImageFormat::Png).ok()?;
    Some(Part::Image(Image::from_bytes(png.get_ref()).ok()?, Detail::Low))
}
