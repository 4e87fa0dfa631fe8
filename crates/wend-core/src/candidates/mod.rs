//! Finding a remembered control among the controls of a page.

#[cfg(test)]
mod tests;

use crate::fingerprint::{Fingerprint, Level};
use crate::matching::{Candidate, beside};
use crate::target::{Description, Nth};
use crate::text::is_whole;

/// The controls of a page, and the places that hold a description's `near` text.
#[derive(Debug, Default)]
pub struct CandidateSet {
    pub candidates: Vec<Candidate>,
    pub landmarks: Vec<Candidate>,
    /// Every heading and legend.
    pub sections: Vec<String>,
}

impl CandidateSet {
    fn print(&self, at: usize) -> Option<&Fingerprint> {
        self.candidates[at].fingerprint.as_deref()
    }

    /// The candidates that pass `test`, and that belong to the record which the description names.
    pub fn in_record(&self, description: &Description, test: impl Fn(&Fingerprint) -> bool) -> Vec<usize> {
        let passing = (0..self.candidates.len()).filter(|&at| self.print(at).is_some_and(&test));
        let near = description.near.as_deref().unwrap_or_default();
        // If some row has the text, a row without it is another record, however the page is nested.
        let says = |at: usize| self.print(at).is_some_and(|print| print.record.iter().any(|text| is_whole(text, near)));
        let is_of_rows = !near.is_empty() && (0..self.candidates.len()).any(says);
        let in_row =
            |&at: &usize| !is_of_rows || says(at) || self.print(at).is_some_and(|print| print.record.is_empty());
        beside(description, &self.candidates, &self.landmarks, passing.filter(in_row).collect())
    }

    /// The one candidate that is the control `known`, which `description` was written for.
    pub fn recognise(&self, known: &Fingerprint, description: &Description) -> Option<(usize, Level)> {
        let at_level = |level| {
            self.in_record(description, |print| {
                print.is_of_kind(known) && print.is_in_place_of(known, &self.sections) && print.matches_at(level, known)
            })
        };
        let namesakes = at_level(Level::Name);
        if let Some(number) = description.number {
            return self.numbered(known, description, number, &at_level(Level::Stable));
        }
        // Which of several records was meant cannot be told from the one that was learned.
        let record = |at: usize| self.print(at).map(|print| &print.record);
        if namesakes.iter().any(|&at| record(at) != record(namesakes[0])) {
            return None;
        }
        // A name that comes from a variable identifies the record, so no rewording of it counts.
        let reworded = if description.whole.name { Vec::new() } else { at_level(Level::Reworded) };
        let is_contested = |level| level == Level::Name && !reworded.is_empty();
        let levels = [Level::Exact, Level::Stable].map(|level| (at_level(level), level));
        let mut levels = levels.into_iter().chain([(namesakes, Level::Name), (reworded.clone(), Level::Reworded)]);
        match levels.find(|(found, _)| !found.is_empty())? {
            (found, level) if found.len() == 1 && !is_contested(level) => Some((found[0], level)),
            _ => None,
        }
    }

    /// A position counts only if the number of candidates is unchanged.
    fn numbered(
        &self,
        known: &Fingerprint,
        description: &Description,
        number: Nth,
        alike: &[usize],
    ) -> Option<(usize, Level)> {
        let has_role = |print: &Fingerprint| description.role.is_none() || print.role == known.role;
        let all =
            self.in_record(description, |print| print.is_of_kind(known) && has_role(print) && print.has_name_of(known));
        let by_position = number.of(&all).filter(|at| alike.contains(at));
        let found = match alike {
            _ if known.among.is_some_and(|among| among != all.len()) => None,
            [only] => Some(only),
            _ => by_position,
        };
        found.map(|&at| (at, Level::Stable))
    }
}
