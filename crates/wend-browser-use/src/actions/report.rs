//! What came of an action: the reports of its steps, and its words for a model.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};
use wend_core::pointer::Region;
use wend_core::report::{Failure, StepReport};
use wend_core::secret::each_string;
use wend_session::error::{Cause, Error, ErrorKind};

use crate::{ActionResult, Judgement, ResultImage};

/// What came of one action. A caller sees it as an [`ActionResult`].
#[derive(Debug, Clone, Default)]
pub struct ActionReport {
    pub status: Status,
    /// The report of each step that the action ran, in order.
    pub steps: Vec<StepReport>,
    /// What was done or read. Later lines say what changed.
    pub text: Option<String>,
    /// What later prompts keep of the action.
    pub summary: Option<String>,
    /// The text is shown in the next prompt alone.
    pub is_shown_once: bool,
    pub screenshot: Option<ScreenshotRequest>,
    /// The paths of the files that the action hands over.
    pub attachments: Vec<String>,
    /// The name and the bytes of each picture that the action read.
    pub images: Vec<(String, Vec<u8>)>,
    /// What a structured extraction found, and where.
    pub data: Map<String, Value>,
}

/// How a model wants to see the page at its next turn.
#[derive(Debug, Clone, Copy, Default)]
pub struct ScreenshotRequest {
    pub draws_refs: bool,
    /// A region of the viewport to show enlarged, beside the whole.
    pub zoom: Option<Region>,
}

#[derive(Debug, Clone, Default)]
pub enum Status {
    #[default]
    Ok,
    NoEffect,
    Failed(String),
    Refused(String),
    /// The action was `done`, which claims `success`.
    Done {
        success: bool,
        judgement: Option<Judgement>,
    },
}

/// The pipeline's errors tell a tool's caller what to do next, and some do so in words that actions lack.
fn for_actions(error: &Error) -> String {
    const LOOK_AGAIN: &str = "Use a ref that the page has now";
    match error.cause() {
        Some(Cause::UnknownRef(reference)) => format!("{reference} is not on this page. {LOOK_AGAIN}"),
        Some(Cause::Gone { element }) => {
            format!("{element} is no longer on the page. {LOOK_AGAIN}")
        }
        Some(Cause::Ambiguous { target, count, candidates }) => format!(
            "{target} matches {count} elements, so nothing was done. Give the index of one of these:\n  {}",
            candidates.join("\n  ")
        ),
        _ if error.failure() == Failure::TakesFile => "that field takes a file. Use upload_file".into(),
        _ => error.to_string(),
    }
}

impl ActionReport {
    pub fn error(&self) -> Option<&str> {
        match &self.status {
            Status::Failed(error) | Status::Refused(error) => Some(error),
            _ => None,
        }
    }

    pub fn is_done(&self) -> bool {
        matches!(self.status, Status::Done { .. })
    }

    /// The report of an action that ended with `error`.
    pub fn failed(error: &Error) -> Self {
        let status = if error.kind() == ErrorKind::Refused { Status::Refused } else { Status::Failed };
        Self { status: status(for_actions(error)), ..Self::default() }
    }

    pub(super) fn text(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::with_summary(text.clone(), text)
    }

    pub(super) fn with_summary(text: String, summary: String) -> Self {
        Self { text: Some(text), summary: Some(summary), ..Self::default() }
    }

    pub(super) fn shown_once(text: String, summary: String) -> Self {
        Self { is_shown_once: true, ..Self::with_summary(text, summary) }
    }

    pub(super) fn attaching(mut self, path: &std::path::Path) -> Self {
        self.attachments.push(path.to_string_lossy().into());
        self
    }

    /// Adds lines about what else happened.
    pub(super) fn note(&mut self, lines: &str) {
        let kept = self.text.as_mut().filter(|_| !self.is_shown_once);
        for text in kept.into_iter().chain([self.summary.get_or_insert_default()]) {
            *text = format!("{text}\n{lines}").trim().to_owned();
        }
    }

    /// Passes each text through `edit`.
    pub fn redact(&mut self, edit: impl Fn(&str) -> String) {
        let in_place = |text: &mut String| *text = edit(text);
        if let Status::Failed(error) | Status::Refused(error) = &mut self.status {
            in_place(error);
        }
        let names = self.images.iter_mut().map(|(name, _)| name).chain(&mut self.attachments);
        names.chain(&mut self.text).chain(&mut self.summary).for_each(in_place);
        self.data.values_mut().for_each(|value| each_string(value, &in_place));
        self.steps.iter_mut().for_each(|step| step.redact(&edit));
    }
}

impl From<&ActionReport> for ActionResult {
    fn from(report: &ActionReport) -> Self {
        let image =
            |(name, bytes): &(String, _)| ResultImage { name: name.clone(), data: BASE64_STANDARD.encode(bytes) };
        let mut result = Self {
            extracted_content: report.text.clone(),
            error: report.error().map(Into::into),
            long_term_memory: report.summary.clone(),
            include_extracted_content_only_once: report.is_shown_once,
            attachments: report.attachments.clone(),
            images: report.images.iter().map(image).collect(),
            metadata: report.data.clone(),
            ..Self::default()
        };
        match &report.status {
            Status::Ok | Status::Failed(_) => {}
            Status::NoEffect => result.metadata.extend([("outcome".into(), "no_effect".into())]),
            Status::Refused(_) => result.metadata.extend([("outcome".into(), "refused".into())]),
            Status::Done { success, judgement } => {
                (result.is_done, result.include_in_memory) = (true, true);
                (result.success, result.judgement) = (Some(*success), judgement.clone());
            }
        }
        if report.screenshot.is_some() {
            result.metadata.insert("include_screenshot".into(), true.into());
        }
        result
    }
}

/// Takes from a stored result what an agent needs to go on from it.
impl From<&ActionResult> for ActionReport {
    fn from(result: &ActionResult) -> Self {
        let image = |image: &ResultImage| Some((image.name.clone(), BASE64_STANDARD.decode(&image.data).ok()?));
        Self {
            status: match result.error.clone() {
                Some(error) if result.is_refused() => Status::Refused(error),
                Some(error) => Status::Failed(error),
                None if result.is_done => Status::Done { success: result.success == Some(true), judgement: None },
                None => Status::Ok,
            },
            text: result.extracted_content.clone(),
            summary: result.long_term_memory.clone(),
            is_shown_once: result.include_extracted_content_only_once,
            images: result.images.iter().filter_map(image).collect(),
            screenshot: result.metadata.contains_key("include_screenshot").then(ScreenshotRequest::default),
            ..Self::default()
        }
    }
}
