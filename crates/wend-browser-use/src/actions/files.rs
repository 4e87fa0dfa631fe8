//! The actions that name a file beside their step: an upload, a screenshot and the attachments of `done`.

use wend_core::policy::Facts;
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;
use wend_session::error::{Error, Result};
use wend_session::files::Place;
use wend_session::pipeline::with_png_ending;

use super::ActionCall;
use crate::{Action, ActionResult};

/// The most of each attachment that the answer shows.
const MAX_DISPLAYED: usize = 1_000_000;

impl ActionCall<'_, '_, '_> {
    async fn permitted_place(&mut self, name: &str) -> Result<Place> {
        let place = self.session().files()?.place(name)?;
        let url = self.session().page().await?.frame_url(None);
        self.actions.runner.check(Facts::Files { url, paths: vec![place.path().into()] }, &mut self.checks).await?;
        Ok(place)
    }

    pub(super) fn uploadable(&mut self, name: &str) -> Result<String> {
        let place = self.session().files()?.place(name)?;
        if place.path().metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            return Err(Error::failed(format!("{} is empty, so it was not uploaded", Quoted(place.name()))));
        }
        Ok(place.path().to_string_lossy().into())
    }

    pub(super) async fn screenshot(&mut self, action: &Action, name: Option<String>) -> Result<ActionResult> {
        let Some(name) = name else {
            let result = Ok(ActionResult::text("Asked for a screenshot").with("include_screenshot", true));
            return self.record(action, &result).and(result);
        };
        let place = self.session().files()?.place(&with_png_ending(name.trim()))?;
        self.actions.runner.call(Verb::Screenshot { path: place.path().to_string_lossy().into() }).await?;
        Ok(ActionResult::text(format!("Saved screenshot to {}{}", place.name(), place.correction()))
            .attaching(place.path()))
    }

    /// A file that cannot be handed over is named as such, and does not cost the answer.
    pub(super) async fn done(&mut self, text: String, success: bool, files: &[String]) -> Result<ActionResult> {
        let success = Some(success);
        let mut result = ActionResult { is_done: true, include_in_memory: true, success, ..ActionResult::default() };
        let (mut shown, mut missing) = (String::new(), String::new());
        for name in files {
            let Some(place) = self.permitted_place(name).await.ok().filter(|place| place.path().is_file()) else {
                missing += &format!("\n(The file {} could not be attached)", Quoted(&clip(name, 200)));
                continue;
            };
            let text = self.session().files()?.text(&place);
            if let Some(text) = text.filter(|_| self.context.options.display_files_in_done_text) {
                shown += &format!("\n\n{}:\n{}", place.name(), clip(text.trim_end(), MAX_DISPLAYED));
            }
            result = result.attaching(place.path());
        }
        let heading = if shown.is_empty() { "" } else { "\n\nAttachments:" };
        result.extracted_content = Some(format!("{text}{missing}{heading}{shown}"));
        Ok(result)
    }
}
