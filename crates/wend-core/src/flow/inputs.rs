//! Where each variable of a flow gets its value, which is known before the first step.

use super::control::{Control, Source};
use super::variables::{
    Placeholder, Variables, braces, filtered_placeholders, is_name, is_variable_name, placeholders, variable_key,
};
use super::{BLANK_ADVICE, Fault, Line, MAX_ERRORS, ParsedFlow};
use crate::cell::Filter;
use crate::records::{Query, Series};
use crate::text::{Quoted, clip, nearest};
use crate::verb::Verb;

/// One placeholder of a flow.
pub struct Use {
    pub name: String,
    /// The position of its line.
    pub at: usize,
    pub origin: Origin,
    pub filters: Vec<Filter>,
    /// A step types the value.
    pub is_typed: bool,
    /// The line may not run.
    pub is_conditional: bool,
}

#[derive(PartialEq, Eq)]
pub enum Origin {
    /// The run must give it.
    Input,
    /// An earlier line reads it, or an `include` gives it.
    Local,
    /// It is the record of the loop at this position, or one column of that record.
    Record { at: usize, column: Option<String> },
}

fn is_same(name: &str, other: &str) -> bool {
    variable_key(name) == variable_key(other)
}

impl ParsedFlow {
    /// Every placeholder, in the order of the lines.
    pub fn uses(&self) -> Vec<Use> {
        let (mut read, mut uses, mut around) = (Variables::default(), Vec::new(), Vec::new());
        for (at, (line, is_conditional)) in self.lines.iter().zip(self.conditional_lines()).enumerate() {
            around.truncate(line.depth);
            line.clone().edit_texts(&mut |_, text| {
                let is_typed = line.verb().and_then(Verb::typed_text) == Some(text);
                for Placeholder { name, filters, .. } in filtered_placeholders(text) {
                    let scoped = around.iter().rev().find_map(|&outer| self.origin_in(outer, name));
                    let origin = scoped.unwrap_or(if read.get(name).is_some() { Origin::Local } else { Origin::Input });
                    let filters = Filter::parse_all(filters).unwrap_or_default();
                    uses.push(Use { name: name.to_owned(), at, origin, filters, is_typed, is_conditional });
                }
            });
            around.push(at);
            if let Some(name) = &line.binds {
                read.set(name, "");
            }
        }
        uses
    }

    /// The origin of `name`, if the line at `at` gives it to its block.
    fn origin_in(&self, at: usize, name: &str) -> Option<Origin> {
        match self.lines[at].control()? {
            Control::Include { with, .. } => with.iter().any(|(own, _)| is_same(own, name)).then_some(Origin::Local),
            Control::ForEach { name: own, .. } => match name.split_once('.') {
                Some((record, column)) if is_same(own, record) => {
                    Some(Origin::Record { at, column: Some(column.trim().into()) })
                }
                _ => is_same(own, name).then_some(Origin::Record { at, column: None }),
            },
            _ => None,
        }
    }

    /// The variables that the flow uses without having read them first, each with the line of its first use.
    pub fn inputs(&self) -> Vec<(String, &Line)> {
        let mut seen = std::collections::HashSet::new();
        let inputs = self.uses().into_iter().filter(|own| own.origin == Origin::Input);
        inputs.filter(|own| seen.insert(variable_key(&own.name))).map(|own| (own.name, &self.lines[own.at])).collect()
    }

    /// The columns that the loops which pass `test` take from their records.
    pub fn columns(&self, test: impl Fn(usize) -> bool) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let columns = self.uses().into_iter().filter_map(|own| match own.origin {
            Origin::Record { at, column } if test(at) => column,
            _ => None,
        });
        columns.filter(|column| seen.insert(variable_key(column))).collect()
    }

    /// The name of the column that a placeholder takes from a batch's file, and whether it is that of a group's row.
    pub fn sheet_column<'a>(&self, own: &'a Use) -> Option<(&'a str, bool)> {
        match &own.origin {
            Origin::Input => Some((&own.name, false)),
            Origin::Record { at, column: Some(column) } if self.takes_rows(*at) => Some((column, true)),
            _ => None,
        }
    }

    /// Whether the line at `at` is a `for each NAME in rows`.
    pub fn takes_rows(&self, at: usize) -> bool {
        matches!(self.lines[at].control(), Some(Control::ForEach { source: Source::Rows, .. }))
    }

    /// Checks that each loop's record is used as what it is, and that no other variable has its name.
    pub(super) fn check_names(&self) -> Vec<Fault> {
        let uses = self.uses();
        let is_field = |own: &&Use| matches!(own.origin, Origin::Record { column: Some(_), .. });
        let fields: std::collections::HashSet<_> =
            uses.iter().filter(is_field).map(|own| variable_key(&own.name)).collect();
        let misused = uses.iter().filter_map(|own| {
            let (problem, advice) = match &own.origin {
                Origin::Record { at, column } => self.misuse(*at, column.is_some())?,
                _ if fields.contains(&variable_key(&own.name)) && own.name.contains('.') => {
                    ("is used outside its loop", "Indent this line under the loop".into())
                }
                _ => return None,
            };
            Some(self.fault_at(&self.lines[own.at], &own.name, problem, advice))
        });
        let overwritten = self.lines.iter().enumerate().filter_map(|(at, line)| {
            let name = line.binds.as_ref().filter(|_| line.depth > 0)?;
            let is_taken = |outer| matches!(self.origin_in(outer, name), Some(Origin::Record { .. }));
            let fault =
                || self.fault_at(line, name, "is the record of a loop around this line", "Choose another name".into());
            self.around(at).any(is_taken).then(fault)
        });
        misused.chain(overwritten).take(MAX_ERRORS).collect()
    }

    /// What is wrong with taking a column, or else the whole, from the record of the loop at `at`.
    fn misuse(&self, at: usize, is_column: bool) -> Option<(&'static str, String)> {
        let Control::ForEach { name, source } = self.lines[at].control()? else { return None };
        let has_columns = match source {
            Source::Rows | Source::Page(Query { series: Series::Table(_), .. }) => true,
            Source::Page(_) => false,
            Source::List(list) => placeholders(list).any(|(_, list)| self.is_table(list, at)),
        };
        match (has_columns, is_column) {
            (true, false) => Some(("is a whole row", format!("Name a column: {}", braces(&format!("{name}.COLUMN"))))),
            (false, true) if matches!(source, Source::List(_)) => {
                Some(("is no column, since a list has none", format!("Write {} for the item", braces(name))))
            }
            (false, true) => Some((
                "is no column, since the loop goes through no table",
                format!("Write {} for its text, or first: read \"LABEL\" in {name} as NAME", braces(name)),
            )),
            _ => None,
        }
    }

    /// Whether the last line before `at` that reads `name` collects a table.
    fn is_table(&self, name: &str, at: usize) -> bool {
        let binds = |line: &&Line| line.binds.as_ref().is_some_and(|own| is_same(own, name));
        self.lines[..at]
            .iter()
            .rfind(binds)
            .is_some_and(|line| line.control().is_some() || matches!(line.verb(), Some(Verb::Collect { .. })))
    }

    /// Checks that `given` holds every input, and that none leaves a step with nothing to look for. This is known
    /// before the first step, and so before anything is sent.
    pub fn check_inputs(&self, given: &Variables) -> Result<(), Vec<Fault>> {
        let missing = self.required_inputs().into_iter().filter(|(name, _)| given.get(name).is_none());
        let missing = missing.map(|(name, line)| {
            let is_plain = is_name(&name) && !name.contains(' ');
            let set = if is_plain { format!("{name}=VALUE") } else { Quoted(&format!("{name}=VALUE")).to_string() };
            let advice = match nearest(&name, given.names()) {
                Some(other) => format!("Did you mean {}? Otherwise pass --set {set}", braces(other)),
                None if is_name(&name) => format!("Pass --set {set}"),
                None if is_variable_name(&name) => format!("Pass --set {set}, or write \\{{{{ for literal braces"),
                None => "Name a variable, or write \\{{ for literal braces".into(),
            };
            self.fault_at(line, &name, "has no value", advice)
        });
        let faults: Vec<_> =
            missing.chain(self.blank_inputs(given)).chain(self.unfit_inputs(given)).take(MAX_ERRORS).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }

    /// A flow that compares its values may have provided for an empty one. So the lines that depend on a comparison are
    /// checked only when they run.
    fn blank_inputs(&self, given: &Variables) -> Vec<Fault> {
        let (mut known, mut faults) = (given.clone(), Vec::new());
        // For each depth down to the line's, whether the latest `if` there, or one of its chain, compares values.
        let mut compares: Vec<bool> = Vec::new();
        for line in &self.lines {
            let is_in_chain = line.is_else && compares.get(line.depth) == Some(&true);
            compares.truncate(line.depth);
            compares.push(is_in_chain || line.only_if.iter().any(|test| test.compare().is_some()));
            if !compares.contains(&true) {
                let problem = "is empty, which leaves nothing to look for";
                let blank = line.blank_variable(&known);
                faults.extend(blank.map(|name| self.fault_at(line, &name, problem, BLANK_ADVICE.into())));
            } else if matches!(line.control(), Some(Control::Skip(_) | Control::Fail(_))) {
                break;
            }
            let names = match line.control() {
                Some(Control::Include { with, .. }) => with.iter().map(|(name, _)| name).collect(),
                Some(Control::ForEach { name, .. }) => vec![name],
                _ => Vec::from_iter(&line.binds),
            };
            for name in names {
                known.set(name, "not known yet");
            }
        }
        faults
    }

    /// A fault at the placeholder for `name`.
    pub fn fault_at(&self, line: &Line, name: &str, problem: &str, advice: String) -> Fault {
        let at = placeholders(&line.source).find(|(_, other)| *other == name).map(|(span, _)| span.start);
        let at = at.or_else(|| line.source.rfind(name)).unwrap_or_default();
        let shown = clip(&name.replace(char::is_control, " "), 100);
        let fault = Fault::new(line.number, &line.source, at, format!("{} {problem}", braces(&shown)), advice);
        Fault { file: self.included_path(line.file).map(Into::into), ..fault }
    }
}
