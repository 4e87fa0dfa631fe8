//! A session's successful steps, as a flow that needs none of its refs.

mod confirm;
mod generalise;
mod prune;

use std::collections::HashSet;

use wend_browser::Context;
use wend_core::flow::{FieldKind, Line, Variables};
use wend_core::page::Page;
use wend_core::policy::is_safe_method;
use wend_core::report::{Fate, Role, StepReport};
use wend_core::step::{Action, Condition, Step};
use wend_core::text::clip;

pub use self::confirm::Answer;
use self::generalise::Generaliser;
use super::lock::Prints;
use super::{Flow, LocatorDetail, ResolvedTarget};
use crate::error::{Error, Result};
use crate::pipeline::Trace;

/// A session may run for weeks, and a job that is worth repeating is far shorter than this.
const MAX_LESSONS: usize = 1_000;
const MAX_FRESH: usize = 30;

/// One step that was taken, with its targets as a flow would say them.
#[derive(Debug, Clone)]
struct RecordedStep {
    step: Step,
    binds: Option<String>,
    /// One for each target.
    sightings: Vec<ResolvedTarget>,
    /// The address before and after.
    from: String,
    to: String,
    wrote: bool,
    /// The browser or the site turned down the form that it sent.
    was_rejected: bool,
    /// Afterwards, the page marked some field as invalid.
    marks_a_field: bool,
    sent: bool,
    /// What it typed must not be written down.
    is_confidential: bool,
    /// What the page showed in answer to its write.
    answer: Answer,
}

/// The page around one step.
pub struct BeforeAfter<'a> {
    pub page: &'a Context,
    pub before: Option<&'a Page>,
    pub after: Option<&'a Page>,
    pub report: &'a StepReport,
}

#[derive(Default)]
pub struct Learned {
    pub study: LocatorDetail,
    /// What the steps were for.
    pub goal: Option<String>,
    /// The steps come from a flow, which needs no lessons.
    pub is_written: bool,
    steps: Vec<RecordedStep>,
    /// Why the steps cannot be saved.
    obstacle: Option<String>,
    /// The targets of the latest step, and whether any of its input was sent.
    pub latest: Vec<ResolvedTarget>,
    pub has_acted: bool,
    /// The kind of field that it met.
    pub field: Option<FieldKind>,
    /// What the page showed in answer to the latest write.
    pub answer: Answer,
}

/// A flow that has been learned, and what its author should know.
pub struct Draft {
    pub flow: Flow,
    pub warnings: Vec<String>,
}

impl BeforeAfter<'_> {
    fn fresh(&self) -> Vec<String> {
        let old: HashSet<_> = self.before.iter().flat_map(|page| &page.nodes).map(|node| &node.name).collect();
        let nodes = self.after.iter().flat_map(|page| page.nodes.iter().chain(&page.elsewhere));
        let texts = nodes.filter(|node| node.is_text() && !old.contains(&node.name)).map(|node| clip(&node.name, 300));
        self.page.flashed().into_iter().chain(texts).take(MAX_FRESH).collect()
    }

    fn answer(&self) -> Answer {
        Answer {
            texts: self.fresh(),
            from: self.before.map(|page| page.url.clone()).unwrap_or_default(),
            to: self.page.url(),
        }
    }

    fn marks_a_field(&self) -> bool {
        let mut nodes = self.after.iter().flat_map(|page| &page.nodes);
        nodes.any(|node| node.detail.states.iter().any(|state| state == "invalid"))
    }
}

impl Learned {
    /// Takes in a step, whether or not it succeeded.
    pub fn add(&mut self, step: &Step, binds: Option<&str>, trace: &Trace, scene: &BeforeAfter<'_>) {
        let real = || scene.report.own_writes().filter(|write| matches!(write.role, Role::Change | Role::Session));
        let wrote = step.write || real().next().is_some();
        let has_changed = trace.sent || !scene.report.changes.is_empty() || !scene.report.notices.is_empty();
        (self.latest, self.has_acted, self.field) = (trace.sightings.clone(), trace.acted, trace.field);
        if wrote {
            self.answer = scene.answer();
        }
        let Some(met) = trace.expectations_met.filter(|_| !self.is_written && self.obstacle.is_none()) else { return };
        let mut kept = Step { expect: step.expect[..met].to_vec(), timeout: None, ..step.clone() };
        let mut sightings = Vec::new();
        let mut is_repeatable = true;
        for target in kept.action.targets_mut() {
            // The link to a next page that a table never had was never seen.
            let unseen = ResolvedTarget {
                asked: target.clone(),
                target: None,
                fingerprint: None,
                is_final: true,
                is_repair: false,
            };
            let sighting = trace.sightings.iter().find(|sighting| sighting.asked == *target);
            match sighting.map(|sighting| &sighting.target) {
                Some(Some(found)) => *target = found.clone(),
                Some(None) => is_repeatable = false,
                None => is_repeatable &= !matches!(target, wend_core::target::Target::Ref(_)),
            }
            sightings.push(sighting.cloned().unwrap_or(unseen));
        }
        let mut binds = binds.map(str::to_owned);
        match &mut kept.action {
            Action::Options(_) | Action::ReadPage(_) | Action::ReadWhole | Action::Read(_) if binds.is_none() => return,
            Action::Http(call) if is_safe_method(&call.method) => return,
            Action::Evaluate(_) if !has_changed => return,
            Action::Hover(_) if !has_changed => return,
            Action::Scroll { target: None, .. } | Action::ScrollTo(_) if !trace.sent => return,
            Action::Evaluate(_)
            | Action::Http(_)
            | Action::Type(_)
            | Action::Fill { append: true, .. }
            | Action::Click { count: 3.., .. } => is_repeatable = false,
            Action::Press(key) if trace.field == Some(FieldKind::Password) => is_repeatable = key.chars().count() > 1,
            Action::Download(_) => drop(binds.get_or_insert_with(|| "file".into())),
            Action::SwitchTab(tab) | Action::CloseTab(Some(tab)) => {
                *tab = trace.tab_title.clone().unwrap_or_default();
                is_repeatable &= !tab.is_empty() && !self.steps.iter().any(RecordedStep::opens_tab);
            }
            _ => {}
        }
        if !is_repeatable {
            return self.give_up(format!("a flow cannot repeat the step {}", trace.describe(step, binds.as_deref())));
        }
        if self.steps.len() == MAX_LESSONS {
            return self.give_up(format!("this session has taken more than {MAX_LESSONS} steps"));
        }
        self.steps.push(RecordedStep {
            is_confidential: trace.field == Some(FieldKind::Password)
                || (matches!(kept.action, Action::Fill { .. }) && !trace.is_public),
            step: kept,
            binds,
            sightings,
            from: scene.before.map(|page| page.url.clone()).unwrap_or_default(),
            to: scene.page.url(),
            wrote,
            was_rejected: real().last().is_some_and(|write| matches!(write.fate, Fate::Rejected(_))),
            marks_a_field: scene.marks_a_field(),
            sent: trace.sent,
            answer: if wrote { self.answer.clone() } else { Answer::default() },
        });
    }

    fn give_up(&mut self, reason: String) {
        (self.steps, self.obstacle) = (Vec::new(), Some(reason));
    }

    /// The flow, with each of the values in `variables` turned into its placeholder.
    pub fn draft(&self, variables: &Variables) -> Result<Draft> {
        if let Some(reason) = &self.obstacle {
            return Err(Error::failed(format!("{reason}. Do the job again in a new session, without that")));
        }
        let steps = prune::shortest_way(&self.steps);
        if steps.is_empty() {
            return Err(Error::failed("this session has no successful step to save"));
        }
        let mut general = Generaliser::new(variables, &steps);
        let (mut text, mut prints, mut warnings) = (String::new(), Vec::<Prints>::new(), Vec::new());
        for (at, recorded) in steps.iter().enumerate() {
            let (line, own) = general.line(recorded);
            let mut expected =
                recorded.step.expect.iter().map(|condition| general.condition(condition)).collect::<Vec<_>>();
            let is_followed = matches!(
                steps.get(at + 1).map(|next| &next.step.action),
                Some(Action::Expect(_) | Action::Dialog { .. })
            );
            if recorded.was_rejected && !steps.get(at + 1).is_some_and(RecordedStep::expects_rejection) {
                expected.push(Condition::Rejection(None));
                warnings.push(format!("the site turned {line} down, so the flow expects that"));
            }
            if recorded.wrote && !recorded.sets_field() && expected.is_empty() && !is_followed {
                expected.extend(recorded.answer.sign_of_success(variables));
                warnings.extend(
                    expected.is_empty().then(|| format!("nothing showed that {line} worked. Add an expect after it")),
                );
            }
            text += &format!("{line}\n");
            prints.push(own);
            for condition in expected {
                text += &format!("{}\n", Line::new(Action::Expect(condition).into(), None));
                prints.push(Prints::new());
            }
            // A paragraph ends with each write.
            if recorded.wrote && !recorded.sets_field() && !is_followed && at + 1 < steps.len() {
                text.push('\n');
            }
        }
        let inputs = Flow::parse(&text)?.inputs();
        let unused = variables.names().filter(|name| !inputs.iter().any(|own| own == name));
        warnings
            .extend(unused.map(|name| format!("no step uses the value of {name}, so the flow has no {{{{{name}}}}}")));
        let comment = |text: &str| format!("# {}\n", clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), 300));
        let title = self.goal.as_deref().map(|goal| comment(&general.prose(goal))).unwrap_or_default();
        let needs = if inputs.is_empty() { String::new() } else { comment(&format!("Needs: {}", inputs.join(", "))) };
        Ok(Draft { flow: Flow::parse(&(title + &needs + &text))?.with_prints(prints), warnings })
    }
}

impl RecordedStep {
    fn sets_field(&self) -> bool {
        matches!(self.step.action, Action::Fill { .. } | Action::Select { .. } | Action::Check { .. })
    }

    fn expects_rejection(&self) -> bool {
        matches!(self.step.action, Action::Expect(Condition::Rejection(_)))
    }

    fn opens_tab(&self) -> bool {
        matches!(self.step.action, Action::Open { new_tab: true, .. })
    }

    /// Its first target.
    fn subject(&self) -> Option<&wend_core::fingerprint::Fingerprint> {
        self.sightings.first()?.fingerprint.as_ref()
    }
}
