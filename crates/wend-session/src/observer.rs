//! Observers of the steps that a runner takes.

use std::collections::HashSet;
use std::time::Duration;

use wend_browser::Page;
use wend_core::page::Snapshot;
use wend_core::report::{Role, StepReport, Write};
use wend_core::step::Step;
use wend_core::text::clip;

use crate::output::Output;
use crate::pipeline::StepLog;

const MAX_NEW_TEXTS: usize = 30;

/// Learning a flow and reporting progress are observers. An observer cannot change a step or its verdict.
pub trait Observer: Send {
    /// Called after each step, whether or not it succeeded.
    fn on_step(&mut self, _event: &StepEvent<'_>) {}

    /// Called with each line of progress, which holds no secret or password.
    fn on_progress(&mut self, _progress: &Progress) {}
}

/// An observer that passes each line of progress to a callback.
pub struct Reporter(pub Box<dyn FnMut(&Progress) + Send>);

impl Observer for Reporter {
    fn on_progress(&mut self, progress: &Progress) {
        self.0(progress);
    }
}

/// One line of a run's progress.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Progress {
    /// The number of the step, from 1. A remark, such as which model is used, has none.
    pub step: Option<usize>,
    /// What was done.
    pub text: String,
    /// More about the step, such as the number of rows collected. May be empty.
    pub note: String,
    /// Whether the step succeeded.
    pub ok: bool,
    /// How long the step took.
    pub duration: Duration,
}

/// One step, with the viewport before and after it.
pub struct StepEvent<'a> {
    pub step: &'a Step,
    /// The name that the step's result gets.
    pub binds: Option<&'a str>,
    pub output: &'a Output,
    pub log: &'a StepLog,
    pub report: &'a StepReport,
    pub page: &'a Page,
    pub before: Option<&'a Snapshot>,
    pub after: Option<&'a Snapshot>,
}

/// What a page showed in answer to a write.
#[derive(Debug, Clone, Default)]
pub struct AfterWrite {
    /// The texts that came up.
    pub texts: Vec<String>,
    /// What the page said before the write, as far as that is known, without the messages that it then showed anew.
    pub said_before: String,
    /// The address before and after.
    pub from: String,
    pub to: String,
}

impl StepEvent<'_> {
    /// The step's own writes, without telemetry and the syncing of fields.
    pub fn real_writes(&self) -> impl Iterator<Item = &Write> {
        self.report.own_writes().filter(|write| matches!(write.role, Role::Change | Role::Session))
    }

    pub fn url_before(&self) -> String {
        self.before.map(|page| page.url.clone()).unwrap_or_default()
    }

    /// What the page showed after the write. `None` if the step has neither made nor declared one.
    pub fn after_write(&self) -> Option<AfterWrite> {
        if !self.step.write && self.real_writes().next().is_none() {
            return None;
        }
        let old: HashSet<_> = self.before.iter().flat_map(|page| &page.nodes).map(|node| &node.name).collect();
        let nodes = self.after.iter().flat_map(|page| page.nodes.iter().chain(&page.elsewhere));
        let texts = nodes.filter(|node| node.is_text() && !old.contains(&node.name)).map(|node| clip(&node.name, 300));
        let flashed = self.page.flashed();
        let in_view = || {
            let texts = self.before.iter().flat_map(|page| &page.nodes).filter(|node| node.is_text());
            texts.map(|node| node.name.as_str()).collect::<Vec<_>>().join("\n")
        };
        let said_before = self.log.text_before.clone().unwrap_or_else(in_view);
        let said_before = flashed.iter().fold(said_before, |said, message| said.replace(message, ""));
        let texts = flashed.into_iter().chain(texts).take(MAX_NEW_TEXTS).collect();
        Some(AfterWrite { texts, said_before, from: self.url_before(), to: self.page.url() })
    }
}
