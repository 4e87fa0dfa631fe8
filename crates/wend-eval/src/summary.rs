//! The totals of a run.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde_json::{Value, json};
use wend_core::text::clip;

use super::episode::Episode;

/// Every episode in a run's folder. It prints as a table.
pub struct Summary {
    /// The run's folder.
    pub folder: PathBuf,
    /// The run was stopped before its last episode.
    pub is_cut_short: bool,
    pub(super) episodes: Vec<Episode>,
}

/// Wilson's 95% interval, which stays sound for few episodes and for rates near 0 or 1.
fn interval(passed: usize, total: usize) -> (f64, f64) {
    const Z: f64 = 1.959_964;
    let (n, rate) = (total as f64, passed as f64 / total as f64);
    let (centre, spread) = (rate + Z * Z / (2.0 * n), Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt());
    let bound = |bound: f64| (bound / (1.0 + Z * Z / n)).clamp(0.0, 1.0);
    if total == 0 { (0.0, 1.0) } else { (bound(centre - spread), bound(centre + spread)) }
}

fn totals(episodes: &[&Episode]) -> Value {
    let sum = |of: fn(&Episode) -> usize| episodes.iter().map(|episode| of(episode)).sum::<usize>();
    let (total, passed) = (episodes.len(), sum(|episode| episode.passed.into()));
    let [direct, tree, vision] = [sum(|e| e.routes.direct), sum(|e| e.routes.tree), sum(|e| e.routes.vision)];
    let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let targets = direct + tree + vision;
    let mut totals = json!({
        "total": total, "passed": passed, "success": share(passed, total), "interval_95": interval(passed, total),
        "steps": sum(|episode| episode.steps),
        "tokens": episodes.iter().map(|episode| episode.tokens()).fold(0, u64::saturating_add),
        "duration_seconds": episodes.iter().fold(0.0, |sum, episode| sum + episode.duration_seconds),
        "cost": episodes.iter().filter_map(|episode| episode.cost).reduce(|a, b| a + b),
        "targets": targets,
        "routes": { "direct": share(direct, targets), "tree": share(tree, targets), "vision": share(vision, targets) },
    });
    if let Some(sum) = episodes.iter().filter_map(|episode| episode.reward()).reduce(|a, b| a + b) {
        totals["mean_reward"] = (sum / total as f64).into();
    }
    totals
}

impl Summary {
    /// The totals, and the same for each group.
    pub fn to_json(&self) -> Value {
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for episode in &self.episodes {
            groups.entry(&episode.group).or_default().push(episode);
        }
        let mut json = totals(&self.episodes.iter().collect::<Vec<_>>());
        json["groups"] = groups.into_iter().map(|(name, episodes)| (name.clone(), totals(&episodes))).collect();
        json
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (all, number) = (self.to_json(), |json: &Value| json.as_f64().unwrap_or_default());
        let percent = |json: &Value| format!("{:.1}%", 100.0 * number(json));
        let has_rewards = all.get("mean_reward").is_some();
        let reward = |cell: &str| if has_rewards { format!("{cell:>13}") } else { String::new() };
        let heading = reward("mean reward");
        writeln!(f, "{:32}{:>10}{:>9}{heading}{:>8}{:>12}{:>10}", "", "passed", "", "steps", "tokens", "seconds")?;
        let groups = all["groups"].as_object().into_iter().flatten().map(|(name, row)| (name.as_str(), row));
        for (name, row) in groups.chain([("total", &all)]) {
            let (name, passed) = (clip(name, 30), format!("{}/{}", row["passed"], row["total"]));
            let [steps, tokens, seconds] = ["steps", "tokens", "duration_seconds"].map(|key| number(&row[key]));
            let name = name.replace(char::is_control, " ");
            let (success, mean) = (percent(&row["success"]), reward(&format!("{:.3}", number(&row["mean_reward"]))));
            writeln!(f, "{name:32}{passed:>10}{success:>9}{mean}{steps:>8}{tokens:>12}{seconds:>10.1}")?;
        }
        writeln!(f, "\n95% interval: {} to {}", percent(&all["interval_95"][0]), percent(&all["interval_95"][1]))?;
        let [direct, tree, vision] = ["direct", "tree", "vision"].map(|way| percent(&all["routes"][way]));
        let targets = &all["targets"];
        writeln!(f, "Of {targets} targets, {direct} went directly, {tree} by the tree and {vision} by vision")?;
        all["cost"].as_f64().map_or(Ok(()), |cost| writeln!(f, "Cost: ${cost:.4}"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_interval_is_wilson_s() {
        let rounded = |(low, high): (f64, f64)| format!("{low:.4} {high:.4}");
        let intervals = [(8, 10), (0, 10), (0, 0)].map(|(passed, total)| rounded(super::interval(passed, total)));
        assert_eq!(intervals, ["0.4902 0.9433", "0.0000 0.2775", "0.0000 1.0000"]);
    }
}
