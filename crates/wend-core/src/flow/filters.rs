//! The filters of a flow's placeholders, checked before any step runs.

use std::collections::HashSet;

use super::control::{Control, Test};
use super::inputs::{Origin, Use};
use super::variables::{Placeholder, TODAY, Variables, filtered_placeholders, variable_key};
use super::{Fault, Line, ParsedFlow};
use crate::cell::{Cell, Filter, Unfit};
use crate::text::{Quoted, clip};

impl Use {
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
    /// For each line, whether a run that succeeds may leave it out.
    pub(super) fn conditional_lines(&self) -> Vec<bool> {
        let (mut around, mut may_have_ended) = (Vec::new(), false);
        let is_conditional = |(at, line): (usize, &Line)| {
            around.truncate(line.depth);
            let own = may_have_ended || around.contains(&true) || line.is_else || !line.only_if.is_empty();
            let is_sure = self.takes_rows(at) || matches!(line.control(), Some(Control::Include { .. }));
            around.push(own || !is_sure);
            may_have_ended |= matches!(line.control(), Some(Control::Skip(_) | Control::Fail(_)));
            own
        };
        self.lines.iter().enumerate().map(is_conditional).collect()
    }

    /// The inputs that a run cannot do without: all but `{{today}}` and those that always have a default.
    pub fn required_inputs(&self) -> Vec<(String, &Line)> {
        let bare = self.uses().into_iter().filter(|own| !own.filters.iter().any(Filter::is_default));
        let required: HashSet<_> = bare.map(|own| variable_key(&own.name)).filter(|key| key != TODAY).collect();
        self.inputs().into_iter().filter(|(name, _)| required.contains(&variable_key(name))).collect()
    }

    /// A fault for each of the `given` values that its filters cannot take.
    pub(super) fn unfit_inputs(&self, given: &Variables) -> Vec<Fault> {
        let fault = |own: Use| {
            let cell = given.cell(&own.name).filter(|_| own.origin == Origin::Input)?;
            let problem = format!("is {}, which {}", Quoted(&clip(cell.text(), 40)), own.check(cell.clone()).err()?);
            let advice = "A date is clear as 2031-03-14, and a number as 1234.5";
            Some(self.fault_at(&self.lines[own.at], &own.name, &problem, advice.into()))
        };
        self.uses().into_iter().filter_map(fault).collect()
    }
}

impl Test {
    /// Whether the test looks on the page for a number whose spelling depends on the page's language.
    pub fn seeks_decimals(&self, variables: &Variables) -> bool {
        let mut cells = Vec::new();
        self.clone().edit_texts(&mut |_, text| cells.extend(variables.cells_in(text)));
        self.compare().is_none() && cells.iter().any(Cell::has_decimals)
    }
}

impl Line {
    fn templates(&self) -> Vec<String> {
        let mut templates = Vec::new();
        self.clone().edit_texts(&mut |_, text| templates.push(text.clone()));
        templates
    }

    /// Whether the line has a number whose spelling depends on the page's language.
    pub fn has_decimals(&self, variables: &Variables) -> bool {
        self.source.contains("{{")
            && self.templates().iter().flat_map(|template| variables.cells_in(template)).any(|cell| cell.has_decimals())
    }

    /// Fails at the first filter that is written wrongly.
    pub(super) fn check_filters(self) -> Result<Self, Fault> {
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
        Ok(self)
    }
}
