//! Choosing the element that a description means. Two equal matches are never settled by a guess.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use crate::fingerprint::Fingerprint;
use crate::target::{Description, answers_to, is_choice, is_field, is_toggle};
use crate::text::{Tier, is_in_longer_id, is_whole, tier};

/// What the element is wanted for, which decides between a field, a button and plain text of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Click,
    Fill,
    Select,
    Check,
    Upload,
    Read,
    /// Hovering, dragging, scrolling and looking, where text is as good as a control.
    Point,
    /// Telling whether there is any. Where `near` names a row or a card, nothing outside that will do.
    Exists,
}

/// An ancestor of a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Ancestor {
    pub key: u64,
    /// The ancestor is one of a series: a table row, list item or card.
    pub item: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Candidate {
    pub role: String,
    /// The element's accessible name, label, placeholder and visible text.
    pub names: Vec<String>,
    /// The ancestors from the root down to the element itself. Only `near` needs them.
    pub path: Vec<Ancestor>,
    pub control: bool,
    /// The element is a group of radios, which is set as one field.
    pub radios: bool,
    /// The element is an option around a control of the same name.
    pub wraps: bool,
    /// For a link to an address: that address, and whatever else in its markup may decide what a click does.
    pub leads_to: Option<String>,
    /// The element is behind a modal dialog.
    pub behind: bool,
    /// For a table's cell, which is named by its header: the texts in its row that hold the `near` text.
    pub beside: Vec<String>,
    /// Set only for the candidates of a `CandidateSet`.
    pub fingerprint: Option<Box<Fingerprint>>,
}

impl Candidate {
    fn tier(&self, wanted: &str, whole: bool) -> Option<Tier> {
        let fits = |name: &&String| if whole { is_whole(name, wanted) } else { !is_in_longer_id(name, wanted) };
        self.names.iter().filter(fits).filter_map(|name| tier(name, wanted)).min()
    }

    fn leads_where(&self, other: &Self) -> bool {
        self.leads_to.is_some() && self.leads_to == other.leads_to
    }

    fn tier_of_name(&self, description: &Description, whole: bool) -> Option<Tier> {
        if description.bare_role().is_some() { Some(Tier::Exact) } else { self.tier(&description.name, whole) }
    }

    /// The candidate's rank, where lower is better. `None` rules the candidate out.
    fn rank(&self, description: &Description, purpose: Purpose) -> Option<(bool, u8, Tier, u8)> {
        let role = self.role.as_str();
        if !self.beside.is_empty() || description.role.as_ref().is_some_and(|wanted| !answers_to(role, wanted)) {
            return None;
        }
        let tier = self.tier_of_name(description, description.whole.name)?;
        let is_text = matches!(role, "text" | "heading");
        let plain = if self.control { 2 } else { 3 + u8::from(!is_text) };
        let (kind, tie_break) = match purpose {
            Purpose::Click => (plain, u8::from(role == "clickable" || self.wraps)),
            // A slider often has a number field of the same name, which is the surer way to set it.
            Purpose::Fill if is_field(role) => (0, 2 * u8::from(is_toggle(role)) + u8::from(role == "slider")),
            Purpose::Fill if self.radios => (1, 0),
            Purpose::Select if is_choice(role) => (0, 0),
            Purpose::Select if is_field(role) || role == "group" => (1, 0),
            Purpose::Select => (plain, 0),
            Purpose::Check if is_toggle(role) => (0, 0),
            Purpose::Upload => (0, if role == "file" { 0 } else { plain }),
            // Waiting for the field is better than settling for its label.
            Purpose::Fill | Purpose::Check => (self.control && tier < Tier::Words).then_some((plain, 0))?,
            Purpose::Read if is_field(role) => (0, 0),
            Purpose::Read => (0, if role == "text" { 1 } else { plain }),
            Purpose::Point | Purpose::Exists => (0, plain),
        };
        // Whether a label ends in a colon says nothing about which element to read.
        let tier = if purpose == Purpose::Read { tier.max(Tier::Loose) } else { tier };
        Some((self.behind, kind, tier, tie_break))
    }

    /// The rank of a table's cell. `near` must name its row as a whole: "Lamp" is not the row of "Lamp shade".
    fn rank_as_cell(&self, description: &Description, near: &str) -> Option<(bool, Tier, Tier)> {
        let row = self.beside.iter().filter(|text| is_whole(text, near)).filter_map(|text| tier(text, near)).min()?;
        let column = self.tier(&description.name, description.whole.name)?;
        Some((self.behind, column.max(Tier::Loose), row.max(Tier::Loose)))
    }
}

/// Indices into the candidates.
#[derive(Debug, PartialEq, Eq)]
pub enum Choice {
    One(usize),
    Several(Vec<usize>),
    /// Holds the near misses: the candidates with the name, but not the role, the `near` text or the number.
    None(Vec<usize>),
}

/// `landmarks` are the places that hold the description's `near` text.
pub fn choose(
    description: &Description,
    purpose: Purpose,
    candidates: &[Candidate],
    landmarks: &[Candidate],
) -> Choice {
    let mut ranked: Vec<_> =
        (0..candidates.len()).filter_map(|at| Some((candidates[at].rank(description, purpose)?, at))).collect();
    let best = match &description.near {
        None => least(ranked),
        Some(near) => {
            let map = Landmarks::new(landmarks, near, description.whole.near);
            ranked.retain(|&(_, at)| map.container(&candidates[at]).is_some());
            ranked.retain(|&(_, at)| !description.is_inside || map.encloses(&candidates[at]));
            ranked.retain(|&(_, at)| purpose != Purpose::Exists || map.is_in_item(&candidates[at]));
            let best = map.closest(least(ranked), candidates);
            let cell = |at: usize| Some((candidates[at].rank_as_cell(description, near)?, at));
            let cells = least((0..candidates.len()).filter_map(cell).collect());
            let is_field_of_row = |own: &Candidate| {
                is_field(&own.role) && map.container(own).is_some_and(|container| own.path[container].item)
            };
            let is_field_meant = matches!(best[..], [only] if is_field_of_row(&candidates[only]));
            if cells.is_empty() || is_field_meant { best } else { cells }
        }
    };
    let namesakes =
        || (0..candidates.len()).filter(|&at| candidates[at].tier_of_name(description, false).is_some()).collect();
    // A row's tick box is often named after the row's link. A number still counts both.
    let others: Vec<_> = best.iter().copied().filter(|&at| !is_toggle(&candidates[at].role)).collect();
    if let (Purpose::Click, None, &[only]) = (purpose, description.number, others.as_slice())
        && matches!(&*candidates[only].role, "link" | "button")
    {
        return Choice::One(only);
    }
    match (description.number, best.as_slice()) {
        (None, [only]) => Choice::One(*only),
        // Links that do the same leave nothing to guess.
        (None, [first, rest @ ..])
            if purpose == Purpose::Click && rest.iter().all(|&at| candidates[at].leads_where(&candidates[*first])) =>
        {
            Choice::One(*first)
        }
        (None, [_, _, ..]) => Choice::Several(best),
        (Some(number), _) if let Some(&at) = number.of(&best) => Choice::One(at),
        _ => Choice::None(namesakes()),
    }
}

/// The `indices` that the description's `near` picks, or all of them if it has no `near`.
pub fn beside(
    description: &Description,
    candidates: &[Candidate],
    landmarks: &[Candidate],
    indices: Vec<usize>,
) -> Vec<usize> {
    match &description.near {
        Some(near) => Landmarks::new(landmarks, near, description.whole.near).closest(indices, candidates),
        None => indices,
    }
}

/// The values that share the least key, in their order.
pub fn least<K: Ord + Copy, V>(ranked: Vec<(K, V)>) -> Vec<V> {
    let best = ranked.iter().map(|(key, _)| *key).min();
    ranked.into_iter().filter(|(key, _)| Some(*key) == best).map(|(_, value)| value).collect()
}

/// Every element that holds the `near` text, and whether it holds it only within items of a series.
struct Landmarks {
    holders: HashMap<u64, bool>,
    /// The elements that hold a longer text where a whole one is wanted, and so belong to another record.
    rivals: HashSet<u64>,
    /// The blocks that the text names, which is where `in` looks.
    blocks: HashSet<u64>,
    /// The innermost rows and cards that hold the text.
    items: HashSet<u64>,
}

/// The block that a text names: the group whose name it is, or else its row or card, or else the section that it heads.
fn block_of(mark: &Candidate) -> Option<u64> {
    /// A path begins with the root and the body, which are no section.
    const FIRST_SECTION: usize = 2;
    /// A heading often has a wrapper of its own within its section.
    const LEVELS_ABOVE_HEADING: usize = 2;
    let own = mark.path.len().checked_sub(1)?;
    let is_group = matches!(&*mark.role, "dialog" | "form" | "group" | "region" | "menu" | "listbox" | "table");
    let section = || own.saturating_sub(LEVELS_ABOVE_HEADING).max(FIRST_SECTION).min(own);
    let at = if is_group { own } else { mark.path[..own].iter().rposition(|up| up.item).unwrap_or_else(section) };
    Some(mark.path[at].key)
}

impl Landmarks {
    fn new(landmarks: &[Candidate], near: &str, whole: bool) -> Self {
        // Only the closest match counts: beside "Hal", the row of "Hal Moss" is no landmark at all.
        let readings = landmarks.iter().filter_map(|mark| Some((mark.tier(near, whole)?.max(Tier::Loose), mark)));
        let (mut holders, mut blocks, mut items) = (HashMap::new(), HashSet::new(), HashSet::new());
        for mark in least(readings.collect()) {
            blocks.extend(block_of(mark));
            items.extend(mark.path.iter().rfind(|ancestor| ancestor.item).map(|item| item.key));
            let mut within_item = false;
            // A value in a field speaks for the field's own row at most: a search box holds whatever was looked for.
            let own_row = || mark.path.iter().rposition(|ancestor| ancestor.item).unwrap_or(mark.path.len());
            let is_typed = whole && is_field(&mark.role) && !is_toggle(&mark.role);
            for ancestor in mark.path[if is_typed { own_row() } else { 0 }..].iter().rev() {
                *holders.entry(ancestor.key).or_insert(true) &= within_item;
                within_item |= ancestor.item;
            }
        }
        let longer = landmarks.iter().filter(|mark| whole && mark.tier(near, true).is_none());
        Self {
            holders,
            blocks,
            items,
            rivals: longer.flat_map(|mark| &mark.path).map(|ancestor| ancestor.key).collect(),
        }
    }

    fn encloses(&self, candidate: &Candidate) -> bool {
        candidate.path.iter().any(|ancestor| self.blocks.contains(&ancestor.key))
    }

    /// Whether the candidate shares a row or card with the text, if the text is in any.
    fn is_in_item(&self, candidate: &Candidate) -> bool {
        self.items.is_empty() || candidate.path.iter().any(|ancestor| self.items.contains(&ancestor.key))
    }

    /// The position in the candidate's path of the smallest container that it shares with the text. There is
    /// none if the text is in one row and the candidate in another: that would be a different record.
    fn container(&self, candidate: &Candidate) -> Option<usize> {
        let at = candidate.path.iter().rposition(|ancestor| self.holders.contains_key(&ancestor.key))?;
        let in_other_item = candidate.path[at + 1..].iter().any(|ancestor| ancestor.item);
        let is_rivals = candidate.path[at + 1..].iter().any(|ancestor| self.rivals.contains(&ancestor.key));
        (!(is_rivals || (in_other_item && self.holders[&candidate.path[at].key]))).then_some(at)
    }

    /// The candidates whose container does not enclose another's.
    fn closest(&self, indices: Vec<usize>, candidates: &[Candidate]) -> Vec<usize> {
        let shared =
            |at: usize| self.container(&candidates[at]).and_then(|end| candidates[at].path[..=end].split_last());
        let enclosing: HashSet<_> =
            indices.iter().filter_map(|&at| shared(at)).flat_map(|(_, above)| above).map(|a| a.key).collect();
        indices.into_iter().filter(|&at| shared(at).is_some_and(|(own, _)| !enclosing.contains(&own.key))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Nth;

    /// Keys from 100 up are rows.
    fn candidate(role: &str, name: &str, path: &[u64]) -> Candidate {
        let path = path.iter().map(|&key| Ancestor { key, item: key >= 100 }).collect();
        Candidate { role: role.into(), names: vec![name.into()], path, control: role != "text", ..Candidate::default() }
    }

    fn near(name: &str, near: &str) -> Description {
        Description { near: Some(near.into()), ..Description::named(name) }
    }

    #[test]
    fn the_purpose_decides_between_namesakes() {
        let found = [
            candidate("text", "Search", &[]),
            candidate("button", "Search", &[]),
            candidate("textbox", "Search orders", &[]),
        ];
        let search = Description::named("Search");
        assert_eq!(choose(&search, Purpose::Click, &found, &[]), Choice::One(1));
        assert_eq!(choose(&search, Purpose::Fill, &found, &[]), Choice::One(2));
    }

    #[test]
    fn equal_matches_need_a_number() {
        let found = [candidate("link", "Edit", &[]), candidate("button", "Edit", &[])];
        let edit = Description::named("Edit");
        assert_eq!(choose(&edit, Purpose::Click, &found, &[]), Choice::Several(vec![0, 1]));
        assert_eq!(
            choose(&Description { number: Some(Nth::At(2)), ..edit.clone() }, Purpose::Click, &found, &[]),
            Choice::One(1)
        );
        assert_eq!(
            choose(&Description { number: Some(Nth::At(3)), ..edit }, Purpose::Click, &found, &[]),
            Choice::None(vec![0, 1])
        );
    }

    #[test]
    fn near_prefers_the_whole_name_to_a_longer_one() {
        let found = [candidate("button", "Edit", &[1, 100, 2]), candidate("button", "Edit", &[1, 101, 3])];
        let marks = [candidate("text", "Hal Moss", &[1, 100, 4]), candidate("text", "Hal", &[1, 101, 5])];
        assert_eq!(choose(&near("Edit", "Hal"), Purpose::Click, &found, &marks), Choice::One(1));
    }

    #[test]
    fn a_variable_never_settles_for_a_longer_name() {
        let found = [candidate("link", "Edit", &[1, 100, 2])];
        let marks = [candidate("link", "Hal Moss", &[1, 100, 4])];
        let whole = crate::target::Whole { name: true, near: true };
        assert_eq!(choose(&near("Edit", "Hal"), Purpose::Click, &found, &marks), Choice::One(0));
        assert_eq!(
            choose(&Description { whole, ..near("Edit", "Hal") }, Purpose::Click, &found, &marks),
            Choice::None(vec![0])
        );
        assert_eq!(
            choose(&Description { whole, ..Description::named("Hal") }, Purpose::Click, &marks, &[]),
            Choice::None(vec![0])
        );
    }

    #[test]
    fn a_cell_is_read_by_its_header_and_the_whole_name_of_its_row() {
        let cell = |row: &str| Candidate { beside: vec![row.into()], ..candidate("cell", "Price", &[]) };
        let found = [candidate("link", "Price", &[1, 2]), cell("Lamp shade"), cell("Lamp")];
        let marks = [candidate("text", "Lamp", &[1, 100, 4])];
        assert_eq!(choose(&near("Price", "Lamp"), Purpose::Read, &found, &marks), Choice::One(2));
        assert_eq!(choose(&near("Price", "Lamp"), Purpose::Read, &found[..2], &marks), Choice::One(0));
    }

    #[test]
    fn what_exists_near_a_row_is_in_that_row() {
        let found = [candidate("text", "Paid", &[1, 2]), candidate("text", "Paid", &[1, 100, 5])];
        let marks = [candidate("link", "A-1", &[1, 100, 4])];
        assert_eq!(choose(&near("Paid", "A-1"), Purpose::Exists, &found, &marks), Choice::One(1));
        assert_eq!(choose(&near("Paid", "A-1"), Purpose::Exists, &found[..1], &marks), Choice::None(vec![0]));
    }

    #[test]
    fn a_ref_is_no_part_of_a_longer_one() {
        let choice = |name| choose(&Description::named("A-1"), Purpose::Click, &[candidate("link", name, &[])], &[]);
        for other in ["A-10", "A-1B", "A-1-B", "A-1/2", "A-1.1", "A-1_2", "BA-1", "B-A-1"] {
            assert_eq!(choice(other), Choice::None(Vec::new()), "{other}");
        }
        for own in ["a-1", "Order A-1.", "A-1 - Lamp", "(A-1)"] {
            assert_eq!(choice(own), Choice::One(0), "{own}");
        }
    }

    #[test]
    fn near_never_reaches_into_another_row() {
        let found = [candidate("button", "Cancel", &[1, 100, 2])];
        let marks = [candidate("text", "Order 7", &[1, 101, 3])];
        assert_eq!(choose(&near("Cancel", "Order 7"), Purpose::Click, &found, &marks), Choice::None(vec![0]));
    }
}
