//! What the model is told of its past: each step in a few lines, the summaries that replace old ones, and its plan.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wend_browser_use::Judgement;
use wend_browser_use::actions::{ActionReport, Status};
use wend_core::report::{Role, StepReport};
use wend_core::secret::each_string;
use wend_core::text::{Quoted, clip, count};

use super::pages::SeenPages;
use super::record::Turn;

/// History and read state each stop at this many characters.
pub const SECTION_LIMIT: usize = 60_000;
const MAX_THOUGHT: usize = 4000;
const MAX_PLAN_ITEMS: usize = 30;
/// How much of each end of a long error is kept.
const ERROR_END: usize = 100;
/// How much is kept of each text that an action was given.
const MAX_ARGUMENT: usize = 2000;
const MAX_WRITES: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub step: usize,
    pub text: String,
    /// The results that were shown once, if summaries are to cover them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub read: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub entries: Vec<Entry>,
    /// How many steps after the first have been dropped for lack of room.
    pub forgotten: usize,
    pub notes: Option<String>,
    /// The last step that the notes cover.
    pub noted_through: usize,
    pub plan: Vec<String>,
    pub plan_item: usize,
    pub plan_reasoning: Option<String>,
    pub pages: SeenPages,
    /// What the step reports say of writes, each with its step. The judge reads these, and no summary replaces them.
    pub writes: Vec<(usize, String)>,
    /// Why the latest write failed, if it did. It outlasts a run, so that a resumed goal is held to it.
    pub failed_write: Option<String>,
    /// The judge's verdict against the latest claim of success. It stands until a judge says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejection: Option<Judgement>,
}

pub fn one_line(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

/// The error as the history keeps it, if that is not whole.
pub fn shortened_error(report: &ActionReport) -> Option<String> {
    let Status::Failed(error) = &report.status else { return None };
    let chars: Vec<_> = error.chars().collect();
    let (start, end) = (chars.first_chunk::<ERROR_END>()?, chars.last_chunk::<ERROR_END>()?);
    (chars.len() > 2 * ERROR_END).then(|| format!("{} … {}", String::from_iter(start), String::from_iter(end)))
}

/// Only the first line of a result begins at the margin, so nothing that was read can pass for a step.
fn result_lines(name: Option<&str>, report: &ActionReport) -> String {
    let kept = report.summary.as_ref().or(report.text.as_ref().filter(|_| !report.is_shown_once));
    let memory = kept.map(|memory| clip(memory, SECTION_LIMIT / 5)).unwrap_or_default();
    let text = match report.error() {
        Some(error) => {
            let error = shortened_error(report).unwrap_or_else(|| error.into());
            let lead = name.map_or("ERROR".into(), |name| format!("ERROR in {name}"));
            format!("{lead}: {error}\n{memory}")
        }
        None if report.is_done() => format!("You answered: {}", clip(&memory, MAX_THOUGHT)),
        None => memory,
    };
    format!("- {}", text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n  "))
}

/// An action as the model gave it.
pub fn arguments_line(mut action: Value) -> String {
    each_string(&mut action, &|text| *text = clip(text, MAX_ARGUMENT));
    action.to_string()
}

/// The fate of each write in a report, with the site's own words, and what was still going on.
fn write_lines(report: &StepReport) -> impl Iterator<Item = String> {
    let writes = report.writes.iter().filter(|write| write.role != Role::Sync || !write.fate.says().is_empty());
    let lines = writes.map(|write| {
        let says: String = write.fate.says().iter().map(|text| format!(" {}", Quoted(&clip(text, 200)))).collect();
        format!("{write}{says}")
    });
    lines.chain(report.pending.iter().map(|work| format!("still pending: {}", clip(work, 200))))
}

fn describe(turn: &Turn) -> String {
    let mut lines = vec![format!("Step {}", turn.number)];
    let actions = turn.output.as_ref().map_or(&[][..], |output| &output.action);
    if let Some(thoughts) = turn.output.as_ref().map(|output| &output.current_state) {
        let notes = [
            ("Evaluation", &thoughts.evaluation_previous_goal),
            ("Memory", &thoughts.memory),
            ("Goal", &thoughts.next_goal),
        ];
        lines.extend(notes.into_iter().filter_map(|(name, text)| {
            Some(format!("{name}: {}", one_line(text.as_ref().filter(|text| !text.trim().is_empty())?, MAX_THOUGHT)))
        }));
    }
    lines.extend((!turn.asked.is_empty()).then(|| format!("Actions: {}", turn.asked.join(" "))));
    for (at, report) in turn.reports.iter().enumerate() {
        lines.push(result_lines(actions.get(at).map(|action| action.name()), report));
    }
    let left: Vec<_> = actions.iter().skip(turn.reports.len()).map(|action| action.name()).collect();
    match left.as_slice() {
        [] => {}
        ["done"] if turn.reports.iter().all(|report| report.error().is_none()) => {
            lines.push("- done did not run. Check the results, then send it alone".into())
        }
        names => lines.push(format!("- Did not run: {}", names.join(", "))),
    }
    lines.join("\n")
}

impl Memory {
    pub fn of(turns: &[Turn]) -> Self {
        let mut memory = Self::default();
        turns.iter().for_each(|turn| memory.add(turn, false));
        memory
    }

    /// The number of the latest remembered step.
    pub fn last_step(&self) -> usize {
        self.entries.last().map_or(0, |entry| entry.step)
    }

    /// Remembers a turn, in place of any earlier entry for it.
    pub fn add(&mut self, turn: &Turn, with_read_state: bool) {
        let once = turn.reports.iter().filter(|report| with_read_state && report.is_shown_once);
        let read: Vec<_> = once.filter_map(|report| report.text.as_deref()).collect();
        let read = clip(&read.join("\n"), MAX_THOUGHT);
        self.entries.pop_if(|last| last.step == turn.number);
        self.entries.push(Entry { step: turn.number, text: describe(turn), read });
        let reports = turn.reports.iter().flat_map(|report| &report.steps);
        self.writes.retain(|(step, _)| *step != turn.number);
        self.writes.extend(reports.flat_map(write_lines).map(|line| (turn.number, line)));
        self.writes.drain(..self.writes.len().saturating_sub(MAX_WRITES));
        // Dropping a third at once keeps the prompt's prefix the same for many turns.
        if self.size() > SECTION_LIMIT {
            self.shrink_to(SECTION_LIMIT * 2 / 3);
        }
        if let Some(output) = &turn.output {
            if let Some(plan) = output.plan_update.as_ref().filter(|plan| !plan.is_empty()) {
                self.set_plan(plan, None);
            }
            self.plan_item = output.current_plan_item.unwrap_or(self.plan_item);
        }
    }

    /// Adds a line to the latest step.
    pub fn append(&mut self, line: &str) {
        if let Some(entry) = self.entries.last_mut() {
            entry.text += &format!("\n{line}");
        }
    }

    /// Drops the oldest steps after the first.
    pub fn shrink_to(&mut self, limit: usize) {
        let mut size = self.size();
        while self.entries.len() > 2 && size > limit {
            size -= self.entries.remove(1).text.chars().count();
            self.forgotten += 1;
        }
    }

    pub fn size(&self) -> usize {
        self.entries.iter().map(|entry| entry.text.chars().count()).sum()
    }

    pub fn set_plan(&mut self, plan: &[String], reasoning: Option<&str>) {
        self.plan = plan.iter().take(MAX_PLAN_ITEMS).map(|item| one_line(item, 300)).collect();
        (self.plan_item, self.plan_reasoning) = (0, reasoning.map(|text| one_line(text, MAX_THOUGHT)));
    }

    /// The steps as the prompt shows them: the first and the latest, `limit` in all.
    pub fn steps(&self, limit: Option<usize>) -> Vec<String> {
        let Some((first, rest)) = self.entries.split_first() else { return Vec::new() };
        let hidden = limit.map_or(0, |limit| self.entries.len().saturating_sub(limit.max(2)));
        let left_out = Some(self.forgotten.saturating_add(hidden)).filter(|left_out| *left_out > 0);
        let gap = left_out.map(|left_out| format!("({} left out)", count(left_out, "step")));
        let latest = rest[hidden..].iter().map(|entry| entry.text.clone());
        [first.text.clone()].into_iter().chain(gap).chain(latest).collect()
    }

    pub fn plan_text(&self) -> String {
        let mark = |at: usize| ["[x]", "[>]", "[ ]"][(at.cmp(&self.plan_item) as i8 + 1) as usize];
        let items = self.plan.iter().enumerate().map(|(at, item)| format!("{} {at}: {item}", mark(at)));
        self.plan_reasoning.iter().map(|why| format!("Reasoning: {why}")).chain(items).collect::<Vec<_>>().join("\n")
    }
}
