//! Which cells of the input may be written down and printed.

use std::borrow::Cow;

use wend_core::flow::{FieldKind, KnownFields, names_password};
use wend_core::secret::{MASK, password_places, without_passwords};
use wend_core::text::Quoted;

use super::rows::Rows;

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
