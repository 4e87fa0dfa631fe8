//! The actions on files, and the library's view of the managed folder.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wend_browser::Print;
use wend_core::policy::Facts;
use wend_core::step::Action as Verb;
use wend_core::text::{Quoted, clip};

use super::{Action, ActionResult, ActionRunner, ResultImage};
use crate::Session;
use crate::error::{Error, Result};
use crate::folder::write_atomically;
use crate::managed::{self, Files, Place, State, Writing};
use crate::pipeline::{Pipeline, with_png_ending};
use crate::trajectory::Granted;

/// Of each attachment, in the answer.
const MAX_DISPLAYED: usize = 1_000_000;

impl Session {
    fn files_base(&self) -> PathBuf {
        self.wend.settings().agent.file_system.clone().unwrap_or_else(|| self.folder.clone())
    }

    fn adopt_files(&mut self, files: Files) -> &Files {
        self.grant(Granted::Path { path: files.folder().into() });
        self.desk.files.insert(files)
    }

    /// The folder is made when it is first needed.
    pub(crate) fn managed(&mut self) -> Result<&Files> {
        match self.desk.files.take() {
            Some(files) => Ok(self.desk.files.insert(files)),
            None => Files::open(self.wend.clone(), &self.files_base()).map(|files| self.adopt_files(files)),
        }
    }

    pub(crate) async fn refresh_files(&mut self) {
        if let Some(files) = &self.desk.files {
            files.refresh().await;
        }
    }

    pub(crate) async fn put_files_back(&mut self, state: &State) -> Result<()> {
        let files = Files::restore(self.wend.clone(), &self.files_base(), state).await?;
        self.adopt_files(files);
        Ok(())
    }

    /// The names in the managed folder, where the files of actions go.
    pub fn file_names(&mut self) -> Result<Vec<String>> {
        Ok(self.managed()?.names())
    }

    /// What a text file there holds.
    pub fn file_text(&mut self, name: &str) -> Result<Option<String>> {
        let files = self.managed()?;
        let is_listed = files.names().iter().any(|own| own == name);
        Ok(files.place(name, Ok).ok().filter(|_| is_listed).and_then(|place| files.text(&place)))
    }

    /// The folder in browser-use's saved form.
    pub fn save_files(&mut self) -> Result<Value> {
        let saved = json!(self.managed()?.state());
        Ok(self.redacted(saved))
    }

    /// Writes saved files into this session's folder, wherever they were before. Other files there stay.
    pub async fn restore_files(&mut self, saved: &Value) -> Result<()> {
        let state = serde::Deserialize::deserialize(saved);
        self.put_files_back(&state.map_err(|error| Error::input(format!("these are not saved files: {error}")))?).await
    }

    /// Deletes the managed folder, with all that is in it.
    pub fn wipe_files(&mut self) -> Result<()> {
        self.managed()?.nuke()?;
        self.desk.files = None;
        Ok(())
    }
}

impl ActionRunner<'_> {
    /// For a path that a step of the pipeline is about to check.
    fn unchecked(&mut self, name: &str) -> Result<Place> {
        self.session.managed()?.place(name, Ok)
    }

    async fn permit_path(&mut self, path: PathBuf) -> Result<()> {
        let (page, origin, files) = (self.session.page().await?, self.session.step_options(), self.session.files());
        let facts = Facts::Files { url: page.frame_url(None), paths: vec![path] };
        Pipeline::new(&page, origin, &files, &mut self.trace, &mut self.session.questions).vet(facts).await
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
        let step = Verb::Screenshot(place.path().to_string_lossy().into()).into();
        self.session.step(&step, self.session.step_options()).await.judged()?;
        Ok(ActionResult::saying(format!("Saved screenshot to {}{}", place.name(), place.correction()))
            .attaching(place.path()))
    }

    pub(super) async fn save_as_pdf(&mut self, action: &Action) -> Result<ActionResult> {
        let options = Print {
            paper: action.optional("paper_format").unwrap_or("Letter").parse().map_err(Error::input)?,
            landscape: action.flag("landscape", false),
            background: action.flag("print_background", true),
            scale: Some(action.number("scale", 1.0))
                .filter(|scale| (0.1..=2.0).contains(scale))
                .ok_or_else(|| Error::input("the scale must be from 0.1 to 2"))?,
        };
        let page = self.session.page().await?;
        let name = match action.optional("file_name").map(str::trim) {
            Some(name) if name.to_lowercase().ends_with(".pdf") => name.into(),
            Some(name) => format!("{name}.pdf"),
            None => {
                let title = page.tabs().await?.into_iter().find(|tab| tab.current).map(|tab| tab.title);
                managed::pdf_name(&self.session.redact(&title.unwrap_or_default()))
            }
        };
        let place = self.unchecked(&name)?;
        let path = managed::unused(place.path());
        self.permit_path(path.clone()).await?;
        write_atomically(&path, &page.print(&options).await?)?;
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
        self.session.managed()?.write(&place, action.text("content"), writing).await.map(ActionResult::saying)
    }

    pub(super) async fn replace_file(&mut self, action: &Action) -> Result<ActionResult> {
        let place = self.place(action.text("file_name")).await?;
        self.session
            .managed()?
            .replace(&place, action.text("old_str"), action.text("new_str"))
            .map(ActionResult::saying)
    }

    pub(super) async fn read_file(&mut self, action: &Action) -> Result<ActionResult> {
        let place = self.place(action.text("file_name")).await?;
        let reading = self.session.managed()?.read(&place).await?;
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
            if let Some(text) = self.session.managed()?.text(&place).filter(|_| self.options.display_files_in_done_text)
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
