//! Number formats that add zeros. A postcode is often the number 1234 in the format `00000`, and calamine gives only
//! the number.

use std::collections::HashMap;
use std::io::{BufReader, Cursor};

use quick_xml::events::Event;
use zip::ZipArchive;

/// Row and column, from 0.
pub type Position = (u32, u32);

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;
type Attributes = HashMap<String, String>;

/// Calls `visit` for each of the elements with one of these `names`, in order.
fn scan(archive: &mut Archive<'_>, file: &str, names: &[&str], mut visit: impl FnMut(&str, Attributes)) {
    let Ok(file) = archive.by_name(file) else { return };
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(file)), Vec::new());
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    loop {
        buffer.clear();
        let element = match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element) | Event::Empty(element)) => element,
            Ok(Event::Eof) | Err(_) => return,
            Ok(_) => continue,
        };
        if let Some(name) = names.iter().find(|name| name.as_bytes() == element.local_name().as_ref()) {
            let pairs = element.attributes().flatten().filter_map(|attribute| {
                let value = quick_xml::escape::unescape(&text(&attribute.value)).ok()?.into_owned();
                Some((text(attribute.key.local_name().as_ref()), value))
            });
            visit(name, pairs.collect());
        }
    }
}

/// The format as zeros and separators alone, if it is one that pads.
fn mask_of(format: &str) -> Option<String> {
    let mask = format.split(';').next()?.replace(['\\', '"'], "");
    let is_plain = mask.chars().all(|c| c == '0' || " -/()".contains(c));
    (is_plain && mask.matches('0').count() > 1).then_some(mask)
}

pub fn apply(mask: &str, digits: &str) -> Option<String> {
    let places = mask.matches('0').count();
    let padded = format!("{digits:0>places$}");
    let mut rest = padded.chars();
    let fits = padded.len() == places && digits.bytes().all(|byte| byte.is_ascii_digit());
    fits.then(|| mask.chars().filter_map(|c| if c == '0' { rest.next() } else { Some(c) }).collect())
}

fn position(reference: &str) -> Option<Position> {
    let (letters, row) = reference.split_at(reference.find(|c: char| !c.is_ascii_uppercase()).filter(|&at| at <= 3)?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

/// The mask of each cell of the sheet that has one.
pub fn masks(archive: &mut Archive<'_>, sheet: &str) -> HashMap<Position, String> {
    let (mut formats, mut styles, mut is_of_cells) = (HashMap::new(), Vec::new(), false);
    scan(archive, "xl/styles.xml", &["numFmt", "cellXfs", "xf"], |name, mut own| {
        match (name, own.remove("numFmtId")) {
            ("numFmt", Some(id)) => formats.extend(own.get("formatCode").and_then(|code| Some((id, mask_of(code)?)))),
            ("cellXfs", _) => is_of_cells = true,
            ("xf", id) if is_of_cells => styles.push(id.and_then(|id| formats.get(&id).cloned())),
            _ => {}
        }
    });
    let mut masks = HashMap::new();
    if styles.iter().all(Option::is_none) {
        return masks;
    }
    let mut look_up = |file, element, (key, value): (&str, &str), wanted: &str| {
        let mut found = None;
        scan(archive, file, &[element], |_, mut own| {
            if own.get(key).is_some_and(|own| own == value) {
                found = own.remove(wanted);
            }
        });
        found.unwrap_or_default()
    };
    let id = look_up("xl/workbook.xml", "sheet", ("name", sheet), "id");
    let target = look_up("xl/_rels/workbook.xml.rels", "Relationship", ("Id", &id), "Target");
    let file = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), Into::into);
    scan(archive, &file, &["c"], |_, cell| {
        let mask = || styles.get(cell.get("s")?.parse::<usize>().ok()?)?.clone();
        masks.extend(mask().and_then(|mask| Some((position(cell.get("r")?)?, mask))));
    });
    masks
}
