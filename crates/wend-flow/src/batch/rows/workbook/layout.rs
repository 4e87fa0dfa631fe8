//! What a sheet shows beyond its values. calamine leaves this out, so each kind of workbook is scanned for it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{BufReader, Cursor};
use std::ops::RangeInclusive;

use quick_xml::events::Event;
use zip::ZipArchive;

use super::format::Format;

/// Row and column, from 0.
pub type Position = (u32, u32);

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;
pub type Attributes = HashMap<String, String>;

#[derive(Default)]
pub struct Layout {
    pub formats: Vec<Format>,
    /// The index of each cell's format, where that is not the general one.
    pub styles: HashMap<Position, u32>,
    /// Each cell that has a formula, and whether the file has its result.
    pub formulas: BTreeMap<Position, bool>,
    /// The first cell of each merged range, and the range's last row.
    pub merged: HashMap<Position, u32>,
    pub hidden: HashSet<u32>,
}

impl Layout {
    pub fn set_style(&mut self, position: Position, style: usize) {
        if self.formats.get(style).is_some_and(|format| *format != Format::General) {
            self.styles.insert(position, style as u32);
        }
    }

    pub fn format(&self, position: Position) -> &Format {
        self.styles.get(&position).map_or(&Format::General, |&style| &self.formats[style as usize])
    }

    pub fn merge(&mut self, rows: RangeInclusive<u32>, column: u32) {
        if rows.start() < rows.end() {
            self.merged.insert((*rows.start(), column), *rows.end());
        }
    }

    /// Marks every formula as lacking its result.
    pub fn forget_results(&mut self) {
        for is_saved in self.formulas.values_mut() {
            *is_saved = false;
        }
    }
}

/// A part of an XML document, with names that have no prefix.
pub enum Node<'a> {
    Open(&'a str, Attributes),
    Text(&'a str),
    Close(&'a str),
}

/// Calls `visit` for each node of a file in the archive. calamine reports the faults of such a file.
pub fn scan(archive: &mut Archive<'_>, file: &str, mut visit: impl FnMut(Node<'_>)) {
    let Ok(file) = archive.by_name(file) else { return };
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(file));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element)) => {
                let pairs = element.attributes().flatten().filter_map(|attribute| {
                    let value = quick_xml::escape::unescape(&text(&attribute.value)).ok()?.into_owned();
                    Some((text(attribute.key.local_name().as_ref()), value))
                });
                visit(Node::Open(&String::from_utf8_lossy(element.local_name().as_ref()), pairs.collect()));
            }
            Ok(Event::Text(content)) => visit(Node::Text(&String::from_utf8_lossy(&content))),
            Ok(Event::End(element)) => visit(Node::Close(&String::from_utf8_lossy(element.local_name().as_ref()))),
            Ok(Event::Eof) | Err(_) => return,
            Ok(_) => {}
        }
    }
}

pub fn number(attributes: &Attributes, name: &str) -> Option<u32> {
    attributes.get(name)?.parse().ok()
}
