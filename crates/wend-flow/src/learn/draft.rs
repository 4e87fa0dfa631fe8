//! Writing the recorded steps as the text of a flow.

use wend_core::flow::{Line, Variables, escape};
use wend_core::text::{Quoted, clip, fold};
use wend_core::verb::{Condition, Verb};
use wend_session::error::{Error, Result};

use super::confirm::{sign_in_condition, success_condition};
use super::generalise::Generaliser;
use super::{RecordedStep, Recording, prompts, prune};
use crate::flow::Flow;
use crate::lock::Prints;

impl Recording {
    /// The flow, with each of the values in `variables` turned into its placeholder.
    pub(super) fn draft(&self, variables: &Variables) -> Result<(Flow, Vec<String>)> {
        if let Some(reason) = &self.obstacle {
            return Err(Error::failed(format!("{reason}. Do the job again in a new session, without that")));
        }
        let steps = prune::prune_steps(&self.steps);
        if steps.is_empty() {
            return Err(Error::failed("this session has no successful step to save"));
        }
        let mut general = Generaliser::new(variables, self.goal.as_deref().unwrap_or_default(), &steps);
        let (mut text, mut prints, mut warnings) = (String::new(), Vec::<Prints>::new(), Vec::new());
        for (at, recorded) in steps.iter().enumerate() {
            if let Some(words) = &recorded.stand_in {
                let line = format!("do {}", Quoted(&general.goal(words)));
                warnings
                    .push(format!("a flow cannot repeat one step, so it has a line for a model. Replace it: {line}"));
                text += &format!("{line}\n");
                prints.push(Prints::new());
                continue;
            }
            let (line, own) = general.line(recorded);
            if let Some(shown) = prompts::unasked_prompt(&steps[..at], recorded) {
                text += &format!("if {}: ", Quoted(&escape(shown)));
            }
            let is_given = |text: &str| self.goal.as_ref().is_none_or(|goal| fold(goal).contains(&fold(text)));
            if recorded.copied.as_ref().is_some_and(|text| !is_given(text) && line.to_string().contains(text)) {
                warnings.push(format!(
                    "{line} copies what an earlier page showed this time. If that varies, read it there"
                ));
            }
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
                let condition = if recorded.signs_in { sign_in_condition } else { success_condition };
                expected.extend(condition(&recorded.answer, general.variables()));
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
