//! The actions that name a file beside their step: an upload, a screenshot and the attachments of `done`.

use wend_core::pointer::Region;
use wend_core::policy::Facts;
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;
use wend_session::error::{Error, Result};
use wend_session::files::ResolvedFile;
use wend_session::pipeline::with_png_ending;

use super::{ActionCall, ActionReport, ScreenshotRequest, Status};
use crate::Action;

/// The most of each attachment that the answer shows.
const MAX_DISPLAYED: usize = 1_000_000;

impl ActionCall<'_, '_, '_> {
    async fn permitted_file(&mut self, name: &str) -> Result<ResolvedFile> {
        let file = self.session().files()?.resolve(name)?;
        let url = self.session().page().await?.frame_url(None);
        self.actions.runner.check(Facts::Files { url, paths: vec![file.path().into()] }, &mut self.checks).await?;
        Ok(file)
    }

    pub(super) fn uploadable(&mut self, name: &str) -> Result<String> {
        let file = self.session().files()?.resolve(name)?;
        if file.path().metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            return Err(Error::failed(format!("{} is empty, so it was not uploaded", Quoted(file.name()))));
        }
        Ok(file.path().to_string_lossy().into())
    }

    /// A region of the model's screenshot, in CSS pixels. It may reach to the far edges, which no point does.
    fn region_in_css(&self, Region { x, y, width, height }: Region) -> Result<Region> {
        let ((left, top), (across, down)) = (self.in_css(x, y)?, self.in_css(1.0, 1.0)?);
        Ok(Region { x: left, y: top, width: width * across, height: height * down })
    }

    pub(super) async fn screenshot(
        &mut self,
        action: &Action,
        draws_refs: bool,
        zoom: Option<Region>,
        name: Option<String>,
    ) -> Result<ActionReport> {
        let Some(name) = name else {
            let zoom = zoom.map(|region| self.region_in_css(region)).transpose()?;
            let screenshot = Some(ScreenshotRequest { draws_refs, zoom });
            let result = Ok(ActionReport { screenshot, ..ActionReport::text("Asked for a screenshot") });
            return self.record(action, &result).and(result);
        };
        if draws_refs || zoom.is_some() {
            return Err(Error::input("a file gets the plain screenshot. Give file_name alone, or leave it out"));
        }
        let file = self.session().files()?.resolve(&with_png_ending(name.trim()))?;
        self.call(Verb::Screenshot { path: file.path().to_string_lossy().into() }).await?;
        Ok(ActionReport::text(format!("Saved screenshot to {}{}", file.name(), file.correction()))
            .attaching(file.path()))
    }

    /// A file that cannot be handed over is named as such, and does not cost the answer.
    pub(super) async fn done(&mut self, text: String, success: bool, files: &[String]) -> Result<ActionReport> {
        let mut result = ActionReport { status: Status::Done { success, judgement: None }, ..ActionReport::default() };
        let (mut shown, mut missing) = (String::new(), String::new());
        for name in files {
            let Some(file) = self.permitted_file(name).await.ok().filter(|file| file.path().is_file()) else {
                missing += &format!("\n(The file {} could not be attached)", Quoted(&clip(name, 200)));
                continue;
            };
            let text = self.session().files()?.text(&file);
            if let Some(text) = text.filter(|_| self.context.options.display_files_in_done_text) {
                shown += &format!("\n\n{}:\n{}", file.name(), clip(text.trim_end(), MAX_DISPLAYED));
            }
            result = result.attaching(file.path());
        }
        let heading = if shown.is_empty() { "" } else { "\n\nAttachments:" };
        result.text = Some(format!("{text}{missing}{heading}{shown}"));
        Ok(result)
    }
}
