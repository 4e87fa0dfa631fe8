//! The loops that need no look at the page to know their turns, and `repeat until`.

use wend_core::cell::split_list;
use wend_core::flow::{
    Control, MAX_TURNS, MAX_TURNS_UNTIL, Source, Variables, columns_named, placeholders, variable_key,
};
use wend_core::report::Failure;
use wend_core::secret::defused;
use wend_core::text::{Quoted, clip, quoted_list, suggestion};
use wend_session::error::{Error, Result};
use wend_session::output::Output;

use super::turns::Subject;
use super::{GO_ON, Played, Player};

impl Player<'_, '_> {
    pub(super) fn error_at(&self, at: usize, error: Error) -> Error {
        self.flow.locate(&self.flow.steps.lines[at], error)
    }

    pub(super) async fn repeat(&mut self, at: usize, count: &str) -> Played {
        let Some(count) = count.trim().parse().ok().filter(|count| *count <= MAX_TURNS) else {
            let message =
                format!("repeat needs a whole number up to {MAX_TURNS}, and has {}", Quoted(&clip(count, 40)));
            return Err(self.error_at(at, Error::failed(message)));
        };
        let mut turns = self.begin_loop(at, "", Some(count))?;
        for index in 0..count {
            let subject = Subject { key: Some(index.to_string()), ..Subject::default() };
            if let Some(turn) = self.next_turn(&mut turns, subject)?
                && let skip @ std::ops::ControlFlow::Break(_) = self.play_turn(&turns, turn).await?
            {
                return Ok(skip);
            }
        }
        GO_ON
    }

    /// The page decides how many turns there are, so a resumed run has none to pass over.
    pub(super) async fn repeat_until(&mut self, at: usize) -> Played {
        let Some(Control::RepeatUntil(test)) = self.flow.steps.lines[at].control() else { return GO_ON };
        let mut turns = self.begin_loop(at, "", None)?;
        while !self.holds(test).await.map_err(|error| self.error_at(at, error))? {
            if turns.begun == MAX_TURNS_UNTIL {
                let message =
                    format!("after {MAX_TURNS_UNTIL} turns, which is the limit, it is still not so that {test}");
                return Err(self.error_at(at, Error::new(Failure::Unmet, message)));
            }
            if let Some(turn) = self.next_turn(&mut turns, Subject::default())?
                && let skip @ std::ops::ControlFlow::Break(_) = self.play_turn(&turns, turn).await?
            {
                return Ok(skip);
            }
        }
        GO_ON
    }

    pub(super) async fn for_each(&mut self, at: usize, name: &str, source: &Source) -> Played {
        let subjects = match source {
            Source::Page(query) => return self.for_each_record(at, name, query).await,
            Source::Rows => Ok(self.sheet_rows(name)),
            Source::List(list) => self.items(at, name, list),
        };
        let subjects = subjects.map_err(|error| self.error_at(at, error))?;
        let mut turns = self.begin_loop(at, name, Some(subjects.len()))?;
        for subject in subjects {
            if let Some(turn) = self.next_turn(&mut turns, subject)? {
                let _skipped = self.play_turn(&turns, turn).await?;
            }
        }
        GO_ON
    }

    fn sheet_rows(&self, name: &str) -> Vec<Subject> {
        let subject = |(index, row): (usize, &Variables)| {
            let (mut columns, mut variables) = (Variables::default(), Variables::default());
            for (column, cell) in row.cells() {
                columns.set_cell(column, cell.edited(defused));
            }
            variables.set_record(name, &columns);
            Subject { variables, key: self.options.row_keys.get(index).cloned(), row: Some(index), title: None }
        };
        self.options.rows.iter().flatten().enumerate().map(subject).collect()
    }

    /// The rows of a table that the flow has collected, or else the items of a list in one text.
    fn items(&self, at: usize, name: &str, list: &str) -> Result<Vec<Subject>> {
        let written = self.flow.steps.lines[at].control();
        let Some(Control::ForEach { source: Source::List(template), .. }) = written else { return Ok(Vec::new()) };
        let is_named = |own: &str| placeholders(template).any(|(_, list)| variable_key(list) == variable_key(own));
        if let Some((_, Output::Table(table))) = self.state.values.iter().find(|(own, _)| is_named(own)) {
            let columns = self.find_columns(at, &table.headers)?;
            let subject = |cells: &Vec<String>| Subject {
                variables: record_of(name, &columns, cells),
                key: Some(serde_json::json!(cells).to_string()),
                ..Subject::default()
            };
            return Ok(table.rows.iter().map(subject).collect());
        }
        let whole = self.state.variables.evaluate(template).unwrap_or_default();
        let subject = |item: String| {
            let mut variables = Variables::default();
            variables.set_cell(name, whole.within(item.clone()));
            Subject { variables, key: Some(item), ..Subject::default() }
        };
        Ok(split_list(list).into_iter().map(subject).collect())
    }

    /// Each column that the loop at `at` takes from a table, with its position.
    pub(super) fn find_columns(&self, at: usize, headers: &[String]) -> Result<Vec<(String, usize)>> {
        let names = self.flow.steps.columns(|own| own == at);
        let find = |column: String| match columns_named(&column, &names, headers)[..] {
            [only] => Ok((column, only)),
            [] => {
                let headers: Vec<_> = headers.iter().map(String::as_str).filter(|header| !header.is_empty()).collect();
                let (all, hint) = (quoted_list(&headers, 20), suggestion(&column, headers.iter().copied()));
                Err(Error::new(
                    Failure::NotFound,
                    format!("the table has no column {}, only {all}{hint}", Quoted(&column)),
                ))
            }
            _ => Err(Error::new(Failure::Ambiguous, format!("several columns are called {}", Quoted(&column)))),
        };
        names.iter().cloned().map(find).collect()
    }
}

/// A page's text is data, and so can never ask for a secret.
pub(super) fn record_of(name: &str, columns: &[(String, usize)], cells: &[String]) -> Variables {
    let (mut record, mut variables) = (Variables::default(), Variables::default());
    for (column, at) in columns {
        record.set(column, &defused(cells.get(*at).map_or("", String::as_str)));
    }
    variables.set_record(name, &record);
    variables
}
