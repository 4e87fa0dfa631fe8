//! The cells that a flow uses: whether they suit it, and which may be written down and printed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use wend_core::cell::Unfit;
use wend_core::flow::{Control, FieldKind, KnownFields, Origin, Use, Variables, names_password, variable_key};
use wend_core::secret::{MASK, password_places, without_passwords};
use wend_core::text::{Quoted, clip};
use wend_session::Error;

use super::records::Inputs;
use super::rows::{ReadOptions, Rows, RowsParser};
use crate::flow::Flow;

/// What stands for a cell that is withheld.
const DOTS: &str = "•••";

/// Whether each column is shown. A column that the flow types is withheld until a row has seen that its field is plain.
pub fn shown_columns(rows: &Rows, inputs: &[(String, usize)], fields: &KnownFields) -> Vec<bool> {
    let is_shown = |(column, header): (usize, &String)| match inputs.iter().find(|(_, own)| *own == column) {
        Some((name, _)) => fields.get(name) == Some(FieldKind::Plain),
        None => !names_password(header) && fields.get(header) != Some(FieldKind::Password),
    };
    rows.headers.iter().enumerate().map(is_shown).collect()
}

/// A column of a group goes into its fields as `{{NAME.Column}}`. This notes it under its own name, once all those
/// fields are known.
pub fn note_line_fields(flow: &Flow, fields: &KnownFields) {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for Use { name, at, origin, .. } in flow.steps.uses() {
        if let Origin::Record { at: outer, column: Some(column) } = origin
            && flow.steps.takes_rows(outer)
        {
            let line = &flow.steps.lines[at];
            let is_passed_on = matches!(line.control(), Some(Control::Include { .. }));
            let kind = match is_passed_on || line.typed_variables().contains(&variable_key(&name)) {
                _ if names_password(&column) => Some(FieldKind::Password),
                true => fields.get(&name),
                false => fields.get(&name).or(Some(FieldKind::Plain)),
            };
            kinds.entry(variable_key(&column)).or_default().push(kind);
        }
    }
    for (column, kinds) in kinds {
        if let Some(kind) = kinds.into_iter().collect::<Option<Vec<_>>>().into_iter().flatten().max() {
            fields.note(&column, kind);
        }
    }
}

pub fn written(cell: &str, is_shown: bool) -> Cow<'_, str> {
    if is_shown || cell.is_empty() { without_passwords(cell) } else { DOTS.into() }
}

/// Results are often used as the rows of another batch, which would send the dots to the site.
pub fn check_none_withheld(rows: &Rows, inputs: &[(String, usize)]) -> Result<(), String> {
    let is_withheld = |cell: &str| {
        cell == DOTS || (cell.contains(MASK) && password_places(cell).into_iter().any(|at| cell[at] == *MASK))
    };
    let mut cells = (0..rows.count()).flat_map(|row| inputs.iter().map(move |&(_, column)| (row, column)));
    match cells.find(|&(row, column)| is_withheld(rows.cell(row, column))) {
        Some((row, column)) => Err(format!(
            "row {} has a value under {} that wend withheld from its results. Take it from the original rows",
            rows.number(row),
            Quoted(&rows.headers[column])
        )),
        None => Ok(()),
    }
}

/// Finds a cell that a filter cannot take, and a percentage that is typed as it is. `line_inputs` are the columns of
/// `for each NAME in rows`.
pub fn check_uses(rows: &Rows, flow: &Flow, inputs: &Inputs, line_inputs: &Inputs) -> Result<(), String> {
    for own in flow.steps.uses() {
        let Some((name, is_of_line)) = flow.steps.sheet_column(&own) else { continue };
        let mut columns = if is_of_line { line_inputs } else { inputs }.iter();
        let Some(&(_, column)) = columns.find(|(other, _)| variable_key(other) == variable_key(name)) else { continue };
        let is_checked = |&row: &usize| !own.filters.is_empty() || (own.is_typed && rows.is_number(row, column));
        for row in (0..rows.count()).filter(is_checked) {
            own.check(rows.value(row, column)).map_err(|why| {
                let advice = if matches!(why, Unfit::Ambiguous(..)) {
                    ". Say how the file is written, with --locale"
                } else {
                    ""
                };
                let (place, text) = (rows.cell_name(rows.number(row), column), clip(rows.cell(row, column), 40));
                format!("{place} has {}, which {why}{advice}", Quoted(&text))
            })?;
        }
    }
    Ok(())
}

/// The rows of a file for the flow's `for each NAME in rows`. `notice` hears of the rows that are left out.
pub fn read_rows(
    path: &Path,
    flow: &Flow,
    options: &ReadOptions,
    mut notice: impl FnMut(&str),
) -> Result<Vec<Variables>, Error> {
    let names = flow.row_inputs().unwrap_or_default();
    let rows = Rows::read(path, RowsParser::new(&names, options)).map_err(Error::input)?;
    let in_file = |why| Error::input(format!("{}: {why}", path.display()));
    let inputs: Inputs = names.iter().cloned().zip(rows.columns(&names).map_err(in_file)?).collect();
    check_none_withheld(&rows, &inputs)
        .and_then(|()| check_uses(&rows, flow, &Vec::new(), &inputs))
        .map_err(in_file)?;
    for omission in rows.omissions() {
        notice(&omission);
    }
    let variables = |row| {
        let mut variables = Variables::default();
        for (name, column) in &inputs {
            variables.set_cell(name, rows.value(row, *column));
        }
        variables
    };
    Ok((0..rows.count()).map(variables).collect())
}
