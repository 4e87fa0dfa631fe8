//! Leaving out what the job did not need. A step that may have changed anything stays.

use url::Url;
use wend_core::target::{Description, Target};
use wend_core::verb::Verb;

use super::RecordedStep;

impl RecordedStep {
    fn navigates(&self) -> bool {
        match self.step.verb {
            Verb::Open { new_tab, .. } => !new_tab,
            Verb::Back | Verb::Forward => true,
            Verb::Click { .. } => self.from != self.to && self.subject().is_some_and(|print| print.role == "link"),
            _ => false,
        }
    }

    fn is_passive(&self) -> bool {
        let looks = matches!(
            self.step.verb,
            Verb::Expect { .. }
                | Verb::WaitFor { .. }
                | Verb::Hover { .. }
                | Verb::Scroll { .. }
                | Verb::ScrollTo { .. }
        );
        !self.wrote && (self.navigates() || looks)
    }

    /// A click names the role of a field, and a fill does not.
    fn has_target_of(&self, other: &Self) -> bool {
        let target = |recorded: &Self| match recorded.resolved.first()?.target.clone()? {
            Target::Described(own) => Some(Target::Described(Description { role: None, ..own })),
            target => Some(target),
        };
        let role = |recorded: &Self| recorded.subject().map(|print| print.role.clone());
        role(self) == role(other) && target(self).is_some_and(|own| Some(own) == target(other))
    }

    /// Whether `later` replaces this step's value. A list takes several choices, so `select` may add to it.
    fn is_undone_by(&self, later: &Self) -> bool {
        let is_list = self.subject().is_none_or(|print| print.tag != "select");
        let replaces = match (&self.step.verb, &later.step.verb) {
            (Verb::Fill { .. }, Verb::Fill { .. }) | (Verb::Check { .. }, Verb::Check { .. }) => true,
            (Verb::Select { .. }, Verb::Select { .. }) => !is_list,
            _ => false,
        };
        replaces && !self.wrote && self.has_target_of(later)
    }
}

fn have_one_origin(a: &str, b: &str) -> bool {
    matches!((Url::parse(a), Url::parse(b)), (Ok(a), Ok(b)) if a.origin() == b.origin())
}

pub(super) fn prune_steps(steps: &[RecordedStep]) -> Vec<RecordedStep> {
    let mut kept: Vec<RecordedStep> = Vec::new();
    for recorded in steps {
        if recorded.navigates() && !recorded.wrote {
            let start = kept.iter().rposition(|earlier| !earlier.is_passive()).map_or(0, |at| at + 1);
            // The run has come back to where it was, with nothing done on the way.
            let left = kept[start..].iter().position(|earlier| earlier.navigates() && earlier.from == recorded.to);
            let was_filled = |at: usize| kept[..start + at].last().is_some_and(RecordedStep::sets_field);
            if let Some(at) = left.filter(|&at| matches!(recorded.step.verb, Verb::Back) || !was_filled(at)) {
                kept.truncate(start + at);
                continue;
            }
            if matches!(recorded.step.verb, Verb::Open { .. }) {
                // The first page of a site may have set a cookie, so only the wandering after it goes.
                let is_wandering = |earlier: &RecordedStep| have_one_origin(&earlier.from, &recorded.to);
                while kept.len() > start && kept.pop_if(|earlier| is_wandering(earlier)).is_some() {}
            }
        }
        if recorded.sets_field() {
            let focuses = |earlier: &mut RecordedStep| {
                let is_text = earlier.subject().is_some_and(|print| print.role == "textbox");
                matches!(earlier.step.verb, Verb::Click { .. })
                    && is_text
                    && !earlier.sent
                    && earlier.has_target_of(recorded)
            };
            kept.pop_if(focuses);
        }
        kept.push(recorded.clone());
        drop_rejected(&mut kept);
    }
    let is_undone = |at: usize| {
        let mut rest = kept[at + 1..].iter().take_while(|later| later.sets_field() && !later.wrote);
        rest.any(|later| kept[at].is_undone_by(later))
    };
    (0..kept.len()).filter(|&at| !is_undone(at)).map(|at| kept[at].clone()).collect()
}

/// The last step has sent a form again, which was turned down before and has been corrected since.
fn drop_rejected(kept: &mut Vec<RecordedStep>) {
    let Some((last, earlier)) = kept.split_last().filter(|(last, _)| !last.sets_field()) else { return };
    let attempt = earlier.iter().rposition(|recorded| !recorded.sets_field());
    let was_turned_down = |recorded: &RecordedStep| recorded.was_rejected || recorded.marks_a_field;
    if let Some(at) = attempt.filter(|&at| was_turned_down(&earlier[at]) && earlier[at].step.verb == last.step.verb) {
        kept.remove(at);
    }
}
