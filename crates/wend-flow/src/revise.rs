//! What a run finds out about its own flow: repairs and fingerprints, as a new flow and as a diff.

use std::collections::BTreeMap;

use wend_core::flow::{Instruction, Line, Variables, escape};
use wend_core::target::Target;
use wend_core::verb::Slot;
use wend_session::error::Result;
use wend_session::locator::{ResolvedTarget, is_distinctive};

use crate::flow::Flow;
use crate::lock::{Prints, stable_fingerprint};

/// The changes to a flow, by the position of the step.
#[derive(Default)]
pub struct Revision(BTreeMap<usize, Change>);

#[derive(Default)]
struct Change {
    /// A step to put before this one.
    inserted: Option<Line>,
    source: Option<String>,
    prints: Prints,
}

pub fn targets_of(line: &mut Line) -> Vec<&mut Target> {
    match &mut line.instruction {
        Instruction::Step(step) => step.verb.targets_mut(),
        Instruction::Do(_) => Vec::new(),
    }
}

/// `new` as the flow should have it, with the variables that `written` had.
fn as_written(new: &Target, written: &Target, bound: &Target, variables: &Variables) -> Target {
    let mut new = new.clone();
    if let Target::Described(new) = &mut new {
        let distinctive = variables.only(|_, value| is_distinctive(value));
        match (written, bound) {
            (Target::Described(written), Target::Described(bound)) if bound.whole.name => {
                new.name.clone_from(&written.name)
            }
            _ => new.name = distinctive.abstract_from(&new.name, Slot::Text),
        }
        new.near = match written {
            Target::Described(written) if written.near.is_some() => written.near.clone(),
            _ => new.near.as_deref().map(|near| distinctive.abstract_from(near, Slot::Text)),
        };
    }
    new
}

impl Revision {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert_before(&mut self, at: usize, mut line: Line) {
        line.edit_texts(&mut |_, text| *text = escape(text));
        self.0.entry(at).or_default().inserted = Some(line);
    }

    /// Takes in what the targets of the step at `at` turned out to be. Returns a line for each that was repaired.
    pub fn note(
        &mut self,
        at: usize,
        written: &Line,
        resolved: &[ResolvedTarget],
        variables: &Variables,
    ) -> Vec<String> {
        let (Ok(mut bound), mut line) = (written.bind(variables), written.clone()) else { return Vec::new() };
        let (change, mut remarks) = (self.0.entry(at).or_default(), Vec::new());
        let mut source = Some(written.source.clone());
        change.prints.clear();
        for (target, bound) in targets_of(&mut line).into_iter().zip(targets_of(&mut bound)) {
            let resolution = resolved.iter().find(|resolution| resolution.asked == *bound);
            let names_record = matches!(bound, Target::Described(own) if own.whole.name);
            let print = resolution.and_then(|resolution| resolution.fingerprint.as_ref());
            change.prints.push(print.map(|print| stable_fingerprint(print, names_record, variables)));
            let Some(repair) = resolution.filter(|resolution| resolution.is_repair) else { continue };
            let Some(new) = repair.target.as_ref().map(|new| as_written(new, target, bound, variables)) else {
                remarks.push(format!("line {}: {target} was found by its lock alone", written.number));
                continue;
            };
            remarks.push(format!("repaired line {}: {target} is now {new}", written.number));
            // The rest of the line, and its comment, stay as their author wrote them.
            let old = target.to_string();
            source = source.filter(|own| own.matches(&old).count() == 1).map(|own| own.replace(&old, &new.to_string()));
            *target = new;
        }
        if !remarks.is_empty() {
            change.source = Some(source.unwrap_or_else(|| line.to_string()));
        }
        remarks
    }

    pub fn apply(&self, flow: &Flow) -> Result<Flow> {
        let mut sources: Vec<String> = flow.text.split('\n').map(Into::into).collect();
        let mut prints = Vec::new();
        for (at, line) in flow.steps.lines.iter().enumerate() {
            let (source, change) = (&mut sources[line.number - 1], self.0.get(&at));
            if let Some(new) = change.and_then(|change| change.source.as_ref()) {
                source.clone_from(new);
            }
            if let Some(inserted) = change.and_then(|change| change.inserted.as_ref()) {
                *source = format!("{inserted}\n{source}");
                prints.push(Prints::new());
            }
            let seen = change.map(|change| &change.prints).filter(|own| own.iter().any(Option::is_some));
            prints.push(seen.or(flow.prints.get(at)).cloned().unwrap_or_default());
        }
        let revised =
            Flow::read(&sources.join("\n"), flow.name.clone(), flow.base.clone(), wend_core::flow::Refs::Refused)?;
        Ok(revised.with_prints(prints))
    }
}

/// A diff for `patch`. `None` if the steps are the same.
pub fn diff(old: &Flow, new: &Flow) -> Option<String> {
    let name = old.name.as_deref().unwrap_or_default();
    let changes = similar::TextDiff::from_lines(old.text.as_str(), new.text.as_str());
    (old.text != new.text).then(|| changes.unified_diff().context_radius(2).header(name, name).to_string())
}
