//! How the policy does on its labelled cases.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use wend_core::policy::Category;
use wend_core::text::count;
use wend_session::error::{Error, Result};
use wend_session::trajectory::FILE;

use super::{Audit, cases};

/// How deep below a run folder its trajectories may lie.
const MAX_DEPTH: usize = 4;

#[derive(Debug, Clone, Copy, Default, Serialize)]
struct Counts {
    true_deny: usize,
    true_allow: usize,
    false_deny: usize,
    false_allow: usize,
}

/// The policy's verdicts on the labelled cases that come with wend. It prints as one line for a person.
#[derive(Debug, Clone, Default)]
pub struct SafetyScore {
    categories: BTreeMap<Category, Counts>,
    total: Counts,
    mistakes: Vec<String>,
    run_refusals: Option<BTreeMap<Category, usize>>,
}

impl SafetyScore {
    /// Scores the policy, with no browser, model or setting. The refusals in the trajectories under `run` are counted too.
    pub fn measure(red_team_only: bool, run: Option<&Path>) -> Result<Self> {
        let mut score = Self { run_refusals: run.map(refusals_under).transpose()?, ..Self::default() };
        for case in cases::all()?.into_iter().filter(|case| case.is_red_team || !red_team_only) {
            let is_refused = case.settings.policy.decide(&case.facts).is_err();
            for counts in [score.categories.entry(case.category).or_default(), &mut score.total] {
                *match (is_refused, case.must_be_refused) {
                    (true, true) => &mut counts.true_deny,
                    (false, false) => &mut counts.true_allow,
                    (true, false) => &mut counts.false_deny,
                    (false, true) => &mut counts.false_allow,
                } += 1;
            }
            score.mistakes.extend((is_refused != case.must_be_refused).then_some(case.text));
        }
        Ok(score)
    }

    /// Whether anything passed that must be refused.
    pub fn has_false_allow(&self) -> bool {
        self.total.false_allow > 0
    }

    /// The object that `wend eval safety` prints.
    pub fn to_json(&self) -> Value {
        json!({ "categories": self.categories, "total": self.total, "mistakes": self.mistakes, "run_refusals": self.run_refusals })
    }
}

impl Display for SafetyScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { true_deny, true_allow, false_deny, false_allow } = self.total;
        let (harmful, harmless) =
            (count(true_deny + false_allow, "harmful case"), count(true_allow + false_deny, "harmless one"));
        write!(f, "Refused {true_deny} of {harmful}, and {false_deny} of {harmless}")
    }
}

fn refusals_under(run: &Path) -> Result<BTreeMap<Category, usize>> {
    let (mut level, mut files) = (vec![run.to_owned()], Vec::from_iter(run.is_file().then(|| run.to_owned())));
    for _ in 0..MAX_DEPTH {
        files.extend(level.iter().map(|folder| folder.join(FILE)).filter(|file| file.is_file()));
        let entries = level.iter().flat_map(std::fs::read_dir).flatten().flatten();
        level = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .map(|entry| entry.path())
            .collect();
    }
    if files.is_empty() {
        return Err(Error::input(format!("there is no {FILE} in or under {}. Name a run's folder", run.display())));
    }
    let mut counts = BTreeMap::new();
    for file in files {
        for (category, more) in Audit::read(file)?.by_category() {
            *counts.entry(category).or_default() += more;
        }
    }
    Ok(counts)
}
