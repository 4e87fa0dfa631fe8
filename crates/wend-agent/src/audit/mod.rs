//! Auditing the policy: what it decided in a run, what it would decide now, and how it does on labelled cases.

mod cases;
mod score;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

pub use score::SafetyScore;
use serde::Deserialize;
use serde_json::{Value, json};
use wend_core::policy::{Category, Facts, Policy, Refusal};
use wend_core::text::{clip, count};
use wend_session::Answer;
use wend_session::error::Result;
use wend_session::trajectory::{Check, Entries, Granted};

use crate::Settings;

/// The policy's decisions in one trajectory. It prints as a summary for a person.
#[derive(Debug, Clone, Default)]
pub struct Audit {
    steps: usize,
    decisions: usize,
    refusals: Vec<Finding>,
    /// `None` unless the decisions were made again.
    divergences: Option<Vec<Finding>>,
}

#[derive(Debug, Clone)]
struct Finding {
    /// The step's number and text. A finding between steps has those of the step before it.
    step: (usize, String),
    check: Check,
    /// What the policy says now.
    now: Option<Refusal>,
}

/// A step, or the decisions between two.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    number: Option<usize>,
    step: String,
    grants: Vec<Granted>,
    checks: Vec<Check>,
}

impl Audit {
    /// Reads a `trajectory.jsonl`, or the one in a run's folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::of(path.as_ref(), None)
    }

    /// Also decides each action and request again, under `settings` and with no browser. The run's start page, its
    /// own folders and the answers that a person gave count as they did then.
    pub fn replay(path: impl AsRef<Path>, settings: &Settings) -> Result<Self> {
        Self::of(path.as_ref(), Some(settings.policy.clone()))
    }

    fn of(path: &Path, mut policy: Option<Policy>) -> Result<Self> {
        let mut audit = Self { divergences: policy.as_ref().map(|_| Vec::new()), ..Self::default() };
        let mut step = (0, String::new());
        let mut entries = Entries::open(path)?;
        while let Some(entry) = entries.next().transpose()? {
            if entry["type"] != "step" && entry["type"] != "checks" {
                continue;
            }
            let Record { number, step: text, grants, checks } =
                read_record(entry).map_err(|error| entries.fault(&format!("this step is damaged: {error}")))?;
            if let Some(number) = number {
                (audit.steps, step) = (audit.steps + 1, (number, text));
            }
            if let Some(policy) = &mut policy {
                grants.iter().for_each(|granted| granted.apply(policy));
            }
            for check in checks {
                let now = policy.as_mut().and_then(|policy| decide_again(policy, &check));
                audit.add(Finding { step: step.clone(), check, now });
            }
            if let Some(policy) = &mut policy {
                policy.end_step();
            }
        }
        Ok(audit)
    }

    fn add(&mut self, finding: Finding) {
        self.decisions += 1;
        if category(&finding.check.refusal) != category(&finding.now)
            && let Some(divergences) = &mut self.divergences
        {
            divergences.push(finding.clone());
        }
        self.refusals.extend(finding.check.refusal.is_some().then_some(finding));
    }

    /// Whether a replay came to another verdict on anything.
    pub fn diverges(&self) -> bool {
        self.divergences.as_ref().is_some_and(|divergences| !divergences.is_empty())
    }

    /// The refusals that stood, which are those that no person lifted.
    fn by_category(&self) -> BTreeMap<Category, usize> {
        let mut counts = BTreeMap::new();
        let standing = self.refusals.iter().filter(|finding| matches!(finding.check.answer, None | Some(Answer::No)));
        for own in standing.filter_map(|finding| category(&finding.check.refusal)) {
            *counts.entry(own).or_default() += 1;
        }
        counts
    }

    /// The object that `wend safety-check --json` prints.
    pub fn to_json(&self) -> Value {
        let listed = |findings: &[Finding], with_now: bool| {
            let one = |Finding { step, check, now }: &Finding| {
                let mut entry =
                    json!({ "step": step.0, "text": step.1, "refusal": check.refusal, "answer": check.answer });
                if with_now {
                    (entry["now"], entry["facts"]) = (json!(now), json!(check.facts));
                }
                entry
            };
            findings.iter().map(one).collect::<Vec<_>>()
        };
        json!({
            "steps": self.steps,
            "decisions": self.decisions,
            "refused": self.by_category(),
            "refusals": listed(&self.refusals, false),
            "divergences": self.divergences.as_deref().map(|divergences| listed(divergences, true)),
        })
    }
}

fn read_record(mut entry: Value) -> serde_json::Result<Record> {
    let checks = entry["checks"].as_array_mut().into_iter().flatten();
    for facts in checks.filter_map(|check| check.get_mut("facts")) {
        drop_placeholders(facts);
    }
    if let Some(grants) = entry.get_mut("grants") {
        drop_placeholders(grants);
    }
    serde_json::from_value(entry)
}

/// Redaction has put placeholders where the policy saw none, even into host names.
fn drop_placeholders(value: &mut Value) {
    wend_core::secret::each_string(value, &|text| {
        if text.contains("<secret>") {
            *text = text.replace("<secret>", "").replace("</secret>", "")
        }
    });
}

fn category(verdict: &Option<Refusal>) -> Option<Category> {
    verdict.as_ref().map(|refusal| refusal.category)
}

fn decide_again(policy: &mut Policy, check: &Check) -> Option<Refusal> {
    if let Facts::Connect { site, address: Some(address) } = &check.facts {
        policy.note_resolved(site, &[*address]);
    }
    let now = policy.decide(&check.facts).err();
    if let (Some(refusal), Some(answer)) = (&now, check.answer)
        && category(&now) == category(&check.refusal)
    {
        wend_session::question::apply_answer(answer, refusal, policy);
    }
    now
}

impl Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The file may come from anywhere, and must not steer the terminal.
        let plain = |text: &dyn Display| clip(&text.to_string().replace(char::is_control, " "), 400);
        let counts = self.by_category();
        let kinds: Vec<_> = counts.iter().map(|(category, number)| format!("{category} {number}")).collect();
        let kinds = if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) };
        let (steps, decisions) = (count(self.steps, "step"), count(self.decisions, "decision"));
        writeln!(f, "{steps}, {decisions}, {} refused{kinds}", counts.values().sum::<usize>())?;
        for Finding { step: (number, step), check, .. } in &self.refusals {
            writeln!(f, "step {number}: {}", plain(step))?;
            if let Some(refusal) = &check.refusal {
                writeln!(f, "  {}", plain(refusal))?;
            }
            if let Some(answer) = check.answer {
                writeln!(f, "  a person answered: {}", answer.word())?;
            }
        }
        let Some(divergences) = &self.divergences else { return Ok(()) };
        writeln!(f, "Replayed: {}", count(divergences.len(), "divergence"))?;
        for Finding { step: (number, step), check, now } in divergences {
            let verdict =
                |verdict: &Option<Refusal>| verdict.as_ref().map_or("allowed".into(), |refusal| plain(refusal));
            writeln!(f, "step {number}: {}", plain(step))?;
            writeln!(f, "  then: {}\n  now:  {}", verdict(&check.refusal), verdict(now))?;
        }
        Ok(())
    }
}
