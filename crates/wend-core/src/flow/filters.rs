//! The filters of a flow's placeholders, checked before any step runs.

use super::variables::{Placeholder, filtered_placeholders};
use super::{Fault, Line, ParsedFlow};
use crate::cell::{Cell, Filter, Unfit};
use crate::verb::Slot;

/// One place where a flow uses a variable.
#[derive(Debug, Clone, PartialEq)]
pub struct VariableUse {
    pub name: String,
    filters: Vec<Filter>,
    /// The value is typed into a field.
    pub is_typed: bool,
    /// The line may not run.
    pub is_conditional: bool,
    /// The name is that of a column of the record in a `for each NAME in rows`.
    pub is_of_row: bool,
}

impl VariableUse {
    pub fn has_filters(&self) -> bool {
        !self.filters.is_empty()
    }

    pub fn has_default(&self) -> bool {
        self.filters.iter().any(Filter::is_default)
    }

    /// Whether the value can be used here. A line that may not run may be kept from the values that do not suit it.
    pub fn check(&self, cell: Cell) -> Result<(), Unfit> {
        match self.filters.iter().try_fold(cell, |cell, filter| filter.apply(cell)) {
            Ok(cell) if self.is_typed => cell.check_typable(),
            Err(why) if !self.is_conditional || matches!(why, Unfit::Ambiguous(..)) => Err(why),
            _ => Ok(()),
        }
    }
}

impl ParsedFlow {
    pub fn variable_uses(&self) -> Vec<VariableUse> {
        self.lines.iter().flat_map(Line::variable_uses).collect()
    }
}

impl Line {
    fn templates(&self) -> Vec<String> {
        let mut templates = Vec::new();
        self.clone().edit_texts(&mut |_: Slot, text| templates.push(text.clone()));
        templates
    }

    pub fn variable_uses(&self) -> Vec<VariableUse> {
        let mut uses = Vec::new();
        for template in self.templates() {
            let is_typed =
                self.typed_text() == Some(&template) && matches!(self.instruction, super::Instruction::Step(_));
            uses.extend(filtered_placeholders(&template).map(|Placeholder { name, filters, .. }| VariableUse {
                name: name.into(),
                filters: Filter::parse_all(filters).unwrap_or_default(),
                is_typed,
                is_conditional: !self.only_if.is_empty(),
                is_of_row: false,
            }));
        }
        uses
    }

    /// Finds the first filter that is written wrongly.
    pub(super) fn check_filters(&self) -> Result<(), Fault> {
        for template in self.templates() {
            for Placeholder { filters, .. } in filtered_placeholders(&template) {
                let Err(bad) = Filter::parse_all(filters) else { continue };
                // The line may have a backslash before each quote, which the template has lost.
                let mut spellings = [filters.to_owned(), filters.replace('"', "\\\"")].into_iter().enumerate();
                let at = spellings.find_map(|(escapes, spelling)| {
                    let start = self.source.find(&(spelling + "}}"))?;
                    Some(start + bad.at + escapes * filters[..bad.at].matches('"').count())
                });
                return Err(Fault::new(self.number, &self.source, at.unwrap_or_default(), bad.message, bad.advice));
            }
        }
        Ok(())
    }
}
