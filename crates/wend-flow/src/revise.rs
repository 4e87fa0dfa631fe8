//! What a run finds out about its own flow: repairs and fingerprints, as a new flow and as a diff.

use std::collections::{BTreeMap, HashMap, HashSet};

use wend_core::flow::{Instruction, Line, ParsedFlow, Refs, Variables, escape};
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
        Instruction::Do(_) | Instruction::Control(_) => Vec::new(),
    }
}

fn indent_of(source: &str) -> &str {
    &source[..source.len() - source.trim_start().len()]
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
        new.record = written.record().map(Into::into);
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
        bound: &Line,
        resolved: &[ResolvedTarget],
        variables: &Variables,
    ) -> Vec<String> {
        let (mut bound, mut line) = (bound.clone(), written.clone());
        let (change, mut remarks) = (self.0.entry(at).or_default(), Vec::new());
        let (mut source, is_repaired) = (Some(written.source.clone()), change.source.is_some());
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
            change.source = Some(source.unwrap_or_else(|| format!("{}{line}", indent_of(&written.source))));
        }
        // Each turn of a loop makes the same repair.
        if is_repaired { Vec::new() } else { remarks }
    }

    pub fn apply(&self, flow: &Flow) -> Result<Flow> {
        let ParsedFlow { lines, files } = &flow.steps;
        // A file that is included twice has one text, and so each of its lines has one change.
        let place = |line: &Line| (files[line.file].path.as_str(), line.number);
        let mut changes = HashMap::new();
        for (&at, change) in self.0.iter().filter(|(_, change)| change.source.is_some() || change.inserted.is_some()) {
            changes.entry(place(&lines[at])).or_insert(change);
        }
        let mut texts: HashMap<_, Vec<String>> =
            files.iter().map(|file| (file.path.as_str(), file.text.split('\n').map(Into::into).collect())).collect();
        let mut prints = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            let change = changes.get(&place(line)).copied().or(self.0.get(&at));
            let mut source = change.and_then(|change| change.source.clone()).unwrap_or_else(|| line.source.clone());
            // A line between an `if` and its `else` would take that `else` for its own.
            if let Some(inserted) = change.and_then(|change| change.inserted.as_ref()).filter(|_| !line.is_else) {
                source = format!("{}{inserted}\n{source}", indent_of(&line.source));
                prints.push(Prints::new());
            }
            if let Some(text) = texts.get_mut(place(line).0) {
                text[line.number - 1] = source;
            }
            let seen = change.map(|change| &change.prints).filter(|own| own.iter().any(Option::is_some));
            prints.push(seen.or(flow.prints.get(at)).cloned().unwrap_or_default());
        }
        let text = |path: &str| texts.get(path).map(|lines| lines.join("\n")).unwrap_or_default();
        let (name, base) = (flow.name.clone(), flow.base.clone());
        let revised = Flow::read(&text(&files[0].path), name, base, Refs::Refused, &mut |path| Ok(text(path)))?;
        Ok(revised.with_prints(prints))
    }
}

/// A diff for `patch`, of the flow and of the files that it includes. `None` if the steps are the same.
pub fn diff(old: &Flow, new: &Flow) -> Option<String> {
    let mut seen = HashSet::new();
    let pairs = old.steps.files.iter().zip(&new.steps.files);
    let changed = pairs.filter(|(before, after)| before != after && seen.insert(&before.path));
    let diffs = changed.map(|(before, after)| {
        let (name, changes) = (old.path_of(&before.path), similar::TextDiff::from_lines(&*before.text, &*after.text));
        changes.unified_diff().context_radius(2).header(&name, &name).to_string()
    });
    Some(String::from_iter(diffs)).filter(|diff| !diff.is_empty())
}
