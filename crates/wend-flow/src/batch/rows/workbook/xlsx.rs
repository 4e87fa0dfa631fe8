//! The layout of a sheet in an `.xlsx` file.

use std::collections::HashMap;

use super::format::Format;
use super::layout::{Archive, Attributes, Layout, Node, Position, number, scan};

fn is_on(attributes: &Attributes, name: &str) -> bool {
    attributes.get(name).is_some_and(|value| value == "1" || value == "true")
}

fn position(reference: &str) -> Option<Position> {
    let (letters, row) = reference.split_at(reference.find(|c: char| !c.is_ascii_uppercase()).filter(|&at| at <= 3)?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

/// The attributes of the first element of this name that `fits`.
fn find(archive: &mut Archive<'_>, file: &str, element: &str, fits: impl Fn(&Attributes) -> bool) -> Attributes {
    let mut found = None;
    scan(archive, file, |node| match node {
        Node::Open(name, own) if name == element && found.is_none() && fits(&own) => found = Some(own),
        _ => {}
    });
    found.unwrap_or_default()
}

/// The format of each style of cell.
fn formats(archive: &mut Archive<'_>) -> Vec<Format> {
    let (mut custom, mut formats, mut is_of_cells) = (HashMap::new(), Vec::new(), false);
    scan(archive, "xl/styles.xml", |node| match node {
        Node::Open("numFmt", own) => {
            custom.extend(number(&own, "numFmtId").zip(own.get("formatCode").map(|code| Format::of(code))));
        }
        Node::Open("cellXfs", _) => is_of_cells = true,
        Node::Close("cellXfs") => is_of_cells = false,
        Node::Open("xf", own) if is_of_cells => {
            let id = number(&own, "numFmtId").unwrap_or_default();
            formats.push(custom.get(&id).cloned().unwrap_or_else(|| Format::built_in(id)));
        }
        _ => {}
    });
    formats
}

fn file_of(archive: &mut Archive<'_>, sheet: &str) -> String {
    let entry = find(archive, "xl/workbook.xml", "sheet", |own| own.get("name").is_some_and(|name| name == sheet));
    let link = find(archive, "xl/_rels/workbook.xml.rels", "Relationship", |own| own.get("Id") == entry.get("id"));
    let target = link.get("Target").map_or("", String::as_str);
    target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), Into::into)
}

pub fn layout(archive: &mut Archive<'_>, sheet: &str) -> Layout {
    let mut layout = Layout { formats: formats(archive), ..Layout::default() };
    let file = file_of(archive, sheet);
    // A row or a cell that names no place follows the one before it.
    let mut at: Position = (0, 0);
    let (mut is_text, mut is_in_result, mut has_real_result) = (false, false, false);
    scan(archive, &file, |node| match node {
        Node::Open("row", own) => {
            at = (number(&own, "r").map_or(at.0, |row| row.saturating_sub(1)), 0);
            layout.hidden.extend(is_on(&own, "hidden").then_some(at.0));
        }
        Node::Close("row") => at.0 = at.0.saturating_add(1),
        Node::Open("c", own) => {
            at = own.get("r").and_then(|reference| position(reference)).unwrap_or(at);
            is_text = own.get("t").is_some_and(|kind| kind == "str");
            layout.set_style(at, number(&own, "s").unwrap_or_default() as usize);
        }
        Node::Close("c") => at.1 = at.1.saturating_add(1),
        Node::Open("f", _) => drop(layout.formulas.insert(at, false)),
        Node::Open("v" | "is", _) if layout.formulas.contains_key(&at) => {
            // Only a text may be empty.
            layout.formulas.insert(at, is_text);
            is_in_result = true;
        }
        Node::Text(result) if is_in_result => {
            layout.formulas.insert(at, true);
            has_real_result |= result != "0";
        }
        Node::Close("v" | "is") => is_in_result = false,
        Node::Open("mergeCell", own) => {
            let corners = own.get("ref").and_then(|range| range.split_once(':'));
            if let Some((first, last)) = corners.and_then(|(first, last)| position(first).zip(position(last))) {
                layout.merge(first.0..=last.0, first.1);
            }
        }
        _ => {}
    });
    // A library that cannot calculate may store 0 for every result, and ask the spreadsheet to do so on opening.
    if !has_real_result && is_on(&find(archive, "xl/workbook.xml", "calcPr", |_| true), "fullCalcOnLoad") {
        layout.forget_results();
    }
    layout
}
