//! A session's successful steps, as a flow that needs none of its refs.

mod confirm;
mod generalise;
mod prune;

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use wend_core::declaration::Class;
use wend_core::flow::{FieldKind, Line, Variables};
use wend_core::page::Snapshot;
use wend_core::policy::is_safe_method;
use wend_core::report::Fate;
use wend_core::secret::Use;
use wend_core::step::Step;
use wend_core::target::Target;
use wend_core::text::clip;
use wend_core::verb::{Condition, Verb};
use wend_session::error::{Error, Result};
use wend_session::locator::ResolvedTarget;
use wend_session::{AfterWrite, Observer, Session, StepEvent};

pub use self::confirm::success_condition;
use self::generalise::Generaliser;
use crate::flow::Flow;
use crate::lock::Prints;

/// A session may run for weeks, and a job that is worth repeating is far shorter than this.
const MAX_STEPS: usize = 1_000;

/// One step that was taken, with its targets as a flow would say them.
#[derive(Debug, Clone)]
struct RecordedStep {
    step: Step,
    binds: Option<String>,
    /// What each target resolved to.
    resolved: Vec<ResolvedTarget>,
    /// The address before and after.
    from: String,
    to: String,
    wrote: bool,
    /// The browser or the site turned down the form that the step sent.
    was_rejected: bool,
    /// Afterwards, the page marked some field as invalid.
    marks_a_field: bool,
    sent: bool,
    /// What the step typed must not be written down.
    is_confidential: bool,
    /// What the page showed in answer to the step's write.
    answer: AfterWrite,
}

/// Observes a session's steps, and writes those that worked as a flow. Clones share what it has learned.
#[derive(Clone, Default)]
pub struct Learner(Arc<Mutex<Recording>>);

#[derive(Default)]
struct Recording {
    /// What the steps were for.
    goal: Option<String>,
    steps: Vec<RecordedStep>,
    /// Why the steps cannot be saved.
    obstacle: Option<String>,
}

impl Observer for Learner {
    fn on_step(&mut self, event: &StepEvent<'_>) {
        self.0.lock().add(event);
    }
}

impl Learner {
    /// The goal becomes the flow's first comment.
    pub fn set_goal(&self, goal: &str) {
        self.0.lock().goal = Some(goal.into());
    }

    /// Writes the steps so far as a flow. Returns its text, and the warnings for its author.
    pub fn save(&self, session: &Session, path: &Path, variables: &Variables) -> Result<(String, Vec<String>)> {
        let (draft, warnings) = self.0.lock().draft(variables)?;
        // The goal may hold a password that no step that is kept has typed.
        let used =
            |line: &str| if line.starts_with('#') && !line.starts_with("# Needs") { Use::Result } else { Use::Work };
        let passwords = session.passwords();
        let text: String = draft.text.split_inclusive('\n').map(|line| passwords.hide(line, used(line))).collect();
        let mut prints = serde_json::json!(draft.prints);
        passwords.hide_in_json(&mut prints, Use::Work);
        let flow = Flow::parse(&text)?.with_prints(serde_json::from_value(prints).unwrap_or_default());
        flow.save(session, path).map(|text| (text, warnings))
    }
}

fn marks_a_field(page: &Snapshot) -> bool {
    page.nodes.iter().any(|node| node.detail.states.iter().any(|state| state == "invalid"))
}

impl Recording {
    /// Takes in a step, whether or not it succeeded.
    fn add(&mut self, event: &StepEvent<'_>) {
        let StepEvent { step, binds, log, report, .. } = *event;
        let Some(met) = log.expectations_met.filter(|_| self.obstacle.is_none() && !step.verb.class().is_passive())
        else {
            return;
        };
        let has_changed = log.sent || !report.changes.is_empty() || !report.notices.is_empty();
        let mut kept = Step { expect: step.expect[..met].to_vec(), timeout: None, ..step.clone() };
        let mut resolved = Vec::new();
        let mut is_repeatable = step.verb.declaration().forms.iter().any(|form| form.usage.is_some());
        for target in kept.verb.targets_mut() {
            let seen = log.resolved.iter().find(|resolved| resolved.asked == *target).cloned();
            is_repeatable &= seen.as_ref().map_or(!matches!(target, Target::Ref(_)), |seen| seen.target.is_some());
            // The link to a next page that a table never had was never seen.
            let asked = target.clone();
            let unseen = ResolvedTarget { asked, target: None, fingerprint: None, is_final: true, is_repair: false };
            let own = seen.unwrap_or(unseen);
            if let Some(found) = &own.target {
                *target = found.clone();
            }
            resolved.push(own);
        }
        let mut binds = binds.map(str::to_owned);
        match &mut kept.verb {
            Verb::Options { .. } | Verb::ReadPage { .. } | Verb::ReadWhole | Verb::Read { .. } if binds.is_none() => {
                return;
            }
            Verb::Http { method, .. } if is_safe_method(method) => return,
            Verb::Evaluate { .. } | Verb::Hover { .. } if !has_changed => return,
            Verb::Scroll { target: None, .. } | Verb::ScrollTo { .. } if !log.sent => return,
            Verb::Fill { clear: false, .. } | Verb::Click { count: 3.., .. } => is_repeatable = false,
            Verb::Press { key } if log.field == Some(FieldKind::Password) => is_repeatable = key.chars().count() > 1,
            // Keys that go on to another field are more than a password, and no variable can stand for them.
            Verb::Type { text, .. } if log.field == Some(FieldKind::Password) => {
                is_repeatable &= !text.contains(['\t', '\n'])
            }
            Verb::Download { to: None, .. } => drop(binds.get_or_insert_with(|| "file".into())),
            Verb::SwitchTab { tab } | Verb::CloseTab { tab: Some(tab) } => {
                *tab = log.tab_title.clone().unwrap_or_default();
                is_repeatable &= !tab.is_empty() && !self.steps.iter().any(RecordedStep::opens_tab);
            }
            _ => {}
        }
        if !is_repeatable {
            return self.give_up(format!("a flow cannot repeat the step {}", log.describe(step, binds.as_deref())));
        }
        if self.steps.len() == MAX_STEPS {
            return self.give_up(format!("this session has taken more than {MAX_STEPS} steps"));
        }
        let answer = event.after_write();
        self.steps.push(RecordedStep {
            is_confidential: log.field == Some(FieldKind::Password)
                || (matches!(kept.verb, Verb::Fill { .. } | Verb::Type { .. }) && !log.is_public),
            step: kept,
            binds,
            resolved,
            from: event.url_before(),
            to: event.page.url(),
            wrote: answer.is_some(),
            was_rejected: event.real_writes().last().is_some_and(|write| matches!(write.fate, Fate::Rejected(_))),
            marks_a_field: event.after.is_some_and(marks_a_field),
            sent: log.sent,
            answer: answer.unwrap_or_default(),
        });
    }

    fn give_up(&mut self, reason: String) {
        (self.steps, self.obstacle) = (Vec::new(), Some(reason));
    }

    /// The flow, with each of the values in `variables` turned into its placeholder.
    fn draft(&self, variables: &Variables) -> Result<(Flow, Vec<String>)> {
        if let Some(reason) = &self.obstacle {
            return Err(Error::failed(format!("{reason}. Do the job again in a new session, without that")));
        }
        let steps = prune::prune_steps(&self.steps);
        if steps.is_empty() {
            return Err(Error::failed("this session has no successful step to save"));
        }
        let mut general = Generaliser::new(variables, &steps);
        let (mut text, mut prints, mut warnings) = (String::new(), Vec::<Prints>::new(), Vec::new());
        for (at, recorded) in steps.iter().enumerate() {
            let (line, own) = general.line(recorded);
            let mut expected =
                recorded.step.expect.iter().map(|condition| general.condition(condition)).collect::<Vec<_>>();
            let next = steps.get(at + 1);
            let is_followed =
                next.is_some_and(|next| matches!(next.step.verb, Verb::Expect { .. } | Verb::Dialog { .. }));
            if recorded.was_rejected && !next.is_some_and(RecordedStep::expects_rejection) {
                expected.push(Condition::Rejection(None));
                warnings.push(format!("the site turned {line} down, so the flow expects that"));
            }
            if recorded.wrote && !recorded.sets_field() && expected.is_empty() && !is_followed {
                expected.extend(success_condition(&recorded.answer, variables));
                if expected.is_empty() {
                    warnings.push(format!("nothing showed that {line} worked. Add an expect after it"));
                }
            }
            text += &format!("{line}\n");
            prints.push(own);
            for condition in expected {
                text += &format!("{}\n", Line::new(Verb::Expect { condition }.into(), None));
                prints.push(Prints::new());
            }
            // A paragraph ends with each write.
            if recorded.wrote && !recorded.sets_field() && !is_followed && next.is_some() {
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
        Ok((Flow::parse(&(title + &needs + &text))?.with_prints(prints), warnings))
    }
}

impl RecordedStep {
    fn sets_field(&self) -> bool {
        self.step.verb.class() == Class::SetField
    }

    fn expects_rejection(&self) -> bool {
        matches!(self.step.verb, Verb::Expect { condition: Condition::Rejection(_) })
    }

    fn opens_tab(&self) -> bool {
        matches!(self.step.verb, Verb::Open { new_tab: true, .. })
    }

    /// The fingerprint of the step's first target.
    fn subject(&self) -> Option<&wend_core::fingerprint::Fingerprint> {
        self.resolved.first()?.fingerprint.as_ref()
    }
}
