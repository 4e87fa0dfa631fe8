//! The actions on files.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use wend_browser::PdfOptions;
use wend_core::policy::Facts;
use wend_core::step::Action as Verb;
use wend_core::text::{Quoted, clip};
use wend_session::error::{Error, Result};
use wend_session::files::{self, Place, Writing};
use wend_session::folder::write_atomically;
use wend_session::pipeline::with_png_ending;

use super::ActionList;
use crate::{Action, ActionResult, ResultImage};

/// Of each attachment, in the answer.
const MAX_DISPLAYED: usize = 1_000_000;

impl ActionList<'_, '_, '_> {
    /// For a path that a step of the pipeline is about to check.
    fn unchecked(&mut self, name: &str) -> Result<Place> {
        self.actions.runner.session.files()?.place(name, Ok)
    }

    async fn permit_path(&mut self, path: PathBuf) -> Result<()> {
        let facts = Facts::Files { url: self.actions.runner.session.page().await?.frame_url(None), paths: vec![path] };
        self.actions.runner.check(facts, &mut self.checks).await
    }

    async fn place(&mut self, name: &str) -> Result<Place> {
        let place = self.unchecked(name)?;
        self.permit_path(place.path().into()).await.map(|()| place)
    }

    pub(super) async fn uploadable(&mut self, name: &str) -> Result<String> {
        let place = self.unchecked(name)?;
        if place.path().metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            return Err(Error::failed(format!("{} is empty, so it was not uploaded", Quoted(place.name()))));
        }
        Ok(place.path().to_string_lossy().into())
    }

    pub(super) async fn screenshot(&mut self, action: &Action) -> Result<ActionResult> {
        let Some(name) = action.optional("file_name") else {
            return Ok(ActionResult::saying("Asked for a screenshot").with("include_screenshot", true));
        };
        let place = self.unchecked(&with_png_ending(name.trim()))?;
        self.actions.runner.call(Verb::Screenshot(place.path().to_string_lossy().into())).await?;
        Ok(ActionResult::saying(format!("Saved screenshot to {}{}", place.name(), place.correction()))
            .attaching(place.path()))
    }

    pub(super) async fn save_as_pdf(&mut self, action: &Action) -> Result<ActionResult> {
        let options = PdfOptions {
            paper: action.optional("paper_format").unwrap_or("Letter").parse().map_err(Error::input)?,
            landscape: action.flag("landscape", false),
            background: action.flag("print_background", true),
            scale: Some(action.number("scale", 1.0))
                .filter(|scale| (0.1..=2.0).contains(scale))
                .ok_or_else(|| Error::input("the scale must be from 0.1 to 2"))?,
        };
        let page = self.actions.runner.session.page().await?;
        let name = match action.optional("file_name").map(str::trim) {
            Some(name) if name.to_lowercase().ends_with(".pdf") => name.into(),
            Some(name) => format!("{name}.pdf"),
            None => {
                let title = page.context().tabs().await?.into_iter().find(|tab| tab.current).map(|tab| tab.title);
                files::pdf_name(&self.actions.runner.session.redact(&title.unwrap_or_default()))
            }
        };
        let place = self.unchecked(&name)?;
        let path = files::unused(place.path());
        self.permit_path(path.clone()).await?;
        write_atomically(&path, &page.pdf(&options).await?)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(ActionResult::saying(format!("Saved page as PDF: {name}{}", place.correction())).attaching(&path))
    }

    pub(super) async fn write_file(&mut self, action: &Action) -> Result<ActionResult> {
        let place = self.place(action.text("file_name")).await?;
        let writing = Writing {
            append: action.flag("append", false),
            leading_newline: action.flag("leading_newline", false),
            trailing_newline: action.flag("trailing_newline", true),
        };
        self.actions
            .runner
            .session
            .files()?
            .write(&place, action.text("content"), writing)
            .await
            .map(ActionResult::saying)
    }

    pub(super) async fn replace_file(&mut self, action: &Action) -> Result<ActionResult> {
        let place = self.place(action.text("file_name")).await?;
        self.actions
            .runner
            .session
            .files()?
            .replace(&place, action.text("old_str"), action.text("new_str"))
            .map(ActionResult::saying)
    }

    pub(super) async fn read_file(&mut self, action: &Action) -> Result<ActionResult> {
        let place = self.place(action.text("file_name")).await?;
        let reading = self.actions.runner.session.files()?.read(&place).await?;
        let image =
            reading.image.map(|bytes| ResultImage { name: place.name().into(), data: BASE64_STANDARD.encode(bytes) });
        Ok(ActionResult {
            images: image.into_iter().collect(),
            ..ActionResult::shown_once(reading.content, reading.memory)
        })
    }

    /// A file that cannot be handed over is named as such, and does not cost the answer.
    pub(super) async fn done(&mut self, action: &Action) -> Result<ActionResult> {
        let success = Some(action.flag("success", true));
        let mut result = ActionResult { is_done: true, include_in_memory: true, success, ..ActionResult::default() };
        let (mut shown, mut missing) = (String::new(), String::new());
        for name in action.texts("files_to_display") {
            let Some(place) = self.place(name).await.ok().filter(|place| place.path().is_file()) else {
                missing += &format!("\n(The file {} could not be attached)", Quoted(&clip(name, 200)));
                continue;
            };
            if let Some(text) =
                self.actions.runner.session.files()?.text(&place).filter(|_| self.options.display_files_in_done_text)
            {
                shown += &format!("\n\n{}:\n{}", place.name(), clip(text.trim_end(), MAX_DISPLAYED));
            }
            result = result.attaching(place.path());
        }
        let heading = if shown.is_empty() { "" } else { "\n\nAttachments:" };
        result.extracted_content = Some(format!("{}{missing}{heading}{shown}", action.text("text")));
        Ok(result)
    }
}
