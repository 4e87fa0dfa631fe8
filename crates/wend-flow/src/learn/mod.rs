//! A session's successful steps, as a flow that needs none of its refs.

mod confirm;
mod draft;
mod generalise;
mod prompts;
mod prune;
mod shown;

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use wend_core::declaration::Class;
use wend_core::flow::{FieldKind, Variables};
use wend_core::page::{Label, Snapshot};
use wend_core::pointer::Offset;
use wend_core::policy::is_safe_method;
use wend_core::report::{Fate, Role};
use wend_core::secret::Use;
use wend_core::step::Step;
use wend_core::target::Target;
use wend_core::verb::{Condition, Verb};
use wend_session::error::Result;
use wend_session::locator::{ResolvedTarget, is_distinctive};
use wend_session::output::Output;
use wend_session::{AfterWrite, Observer, Session, StepEvent};

pub use self::confirm::success_condition;
use self::shown::ShownTexts;
use crate::flow::Flow;

/// A session may run for weeks, and a job that is worth repeating is far shorter than this.
const MAX_STEPS: usize = 1_000;

/// One step that was taken, with its targets as a flow would say them.
#[derive(Debug, Clone)]
struct RecordedStep {
    step: Step,
    binds: Option<String>,
    /// The text that the step has read as `binds`.
    value: Option<String>,
    /// A flow cannot repeat the step, and has these words for a model in its place.
    stand_in: Option<String>,
    /// A text of the dialog that the step has closed.
    closed_dialog: Option<String>,
    /// What each target resolved to.
    resolved: Vec<ResolvedTarget>,
    /// The address before and after.
    from: String,
    to: String,
    wrote: bool,
    /// The step's only write signs in or out.
    signs_in: bool,
    /// What the step entered, if an earlier page showed that.
    copied: Option<String>,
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
    shown: ShownTexts,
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
        let text: String =
            draft.whole_text().split_inclusive('\n').map(|line| passwords.hide(line, used(line))).collect();
        let mut prints = serde_json::json!(draft.prints);
        passwords.hide_in_json(&mut prints, Use::Work);
        let flow = Flow::parse(&text)?.with_prints(serde_json::from_value(prints).unwrap_or_default());
        flow.save(session, path).map(|text| (text, warnings))
    }
}

fn marks_a_field(page: &Snapshot) -> bool {
    page.nodes.iter().any(|node| node.detail.states.iter().any(|state| state == "invalid"))
}

/// The values that a verb puts into a field.
fn entered(verb: &Verb) -> std::slice::Iter<'_, String> {
    match verb {
        Verb::Fill { value, .. } | Verb::Type { text: value, .. } => std::slice::from_ref(value).iter(),
        Verb::Select { values, .. } => values.iter(),
        _ => [].iter(),
    }
}

/// Turns a point of the viewport into a place within the element there. Returns whether the verb can say that.
fn aim_within(verb: &mut Verb, resolved: &[ResolvedTarget]) -> bool {
    match (verb, resolved.first().and_then(|first| first.offset)) {
        (Verb::Click { at, .. }, Some(offset)) => *at = Some(offset),
        (Verb::Drag { path: Some(path), .. }, Some(Offset(x, y))) => {
            for Offset(right, down) in &mut path.0 {
                (*right, *down) = ((x + *right).round(), (y + *down).round());
            }
        }
        // The path counts from that point, and a flow's would count from the element's corner.
        (Verb::Drag { path: Some(_), .. }, None) => {
            return resolved.iter().all(|target| !matches!(target.asked, Target::Point { .. }));
        }
        _ => return resolved.iter().all(|target| target.offset.is_none()),
    }
    true
}

/// The step as its record has it, with what its refs and points stood for.
fn in_words(event: &StepEvent<'_>) -> String {
    let labels = event.log.found.iter().filter(|(target, _)| matches!(target, Target::Ref(_) | Target::Point { .. }));
    let unnumbered = |label: &Label| Label { reference: None, ..label.clone() }.in_context();
    let labels: String = labels.map(|(target, label)| format!(", where {target} was {}", unnumbered(label))).collect();
    event.log.describe(event.step, None) + &labels
}

impl Recording {
    /// Takes in a step, whether or not it succeeded.
    fn add(&mut self, event: &StepEvent<'_>) {
        let StepEvent { step, binds, log, report, .. } = *event;
        let Some(met) = log.expectations_met.filter(|_| self.obstacle.is_none() && !step.verb.class().is_passive())
        else {
            return;
        };
        if let Some(before) = event.before {
            self.shown.add(before);
        }
        let has_changed = log.sent || !report.changes.is_empty() || !report.notices.is_empty();
        let mut kept = Step { expect: step.expect[..met].to_vec(), timeout: None, ..step.clone() };
        let mut resolved = Vec::new();
        let mut is_repeatable = step.verb.declaration().forms.iter().any(|form| form.usage.is_some());
        for target in kept.verb.targets_mut() {
            let seen = log.resolved.iter().find(|resolved| resolved.asked == *target).cloned();
            is_repeatable &= seen.as_ref().map_or(!matches!(target, Target::Ref(_)), |seen| seen.target.is_some());
            // The link to a next page that a table never had was never seen.
            let asked = target.clone();
            let unseen = ResolvedTarget {
                asked,
                target: None,
                fingerprint: None,
                is_final: true,
                is_repair: false,
                offset: None,
            };
            let own = seen.unwrap_or(unseen);
            if let Some(found) = &own.target {
                *target = found.clone();
            }
            resolved.push(own);
        }
        is_repeatable &= aim_within(&mut kept.verb, &resolved);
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
        // No words stand for what went into a password field.
        if !is_repeatable && log.field == Some(FieldKind::Password) {
            return self.give_up(format!("a flow cannot repeat the step {}", log.describe(step, binds.as_deref())));
        }
        if self.steps.len() == MAX_STEPS {
            return self.give_up(format!("this session has taken more than {MAX_STEPS} steps"));
        }
        let mut answer = event.after_write();
        // Where the whole page was not read, what has been in view stands in for it. A message that an earlier write
        // brought up may have gone since, and is then news again.
        if let Some(answer) = answer.as_mut().filter(|_| log.text_before.is_none()) {
            let is_message = |text: &String| {
                self.steps.iter().any(|earlier| earlier.answer.texts.contains(text) && !earlier.signs_in)
            };
            let said = self.shown.said_on_this_page().filter(|text| !is_message(text));
            answer.said_before.extend(said.flat_map(|text| ["\n", text.as_str()]));
        }
        self.steps.push(RecordedStep {
            is_confidential: log.field == Some(FieldKind::Password)
                || (matches!(kept.verb, Verb::Fill { .. } | Verb::Type { .. }) && !log.is_public),
            signs_in: event.real_writes().next().is_some()
                && event.real_writes().all(|write| write.role == Role::Session),
            copied: entered(&kept.verb)
                .find(|text| is_distinctive(text) && self.shown.was_on_earlier_page(text))
                .cloned(),
            stand_in: (!is_repeatable).then(|| in_words(event)),
            value: if let (Output::Text(text), Some(_)) = (event.output, &binds) { Some(text.clone()) } else { None },
            closed_dialog: prompts::closed_dialog(event),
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
