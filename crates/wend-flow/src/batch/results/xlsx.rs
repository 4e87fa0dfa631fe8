//! Writes rows as a workbook. Every cell is a text, so a spreadsheet neither runs nor reformats any.

use std::io::{self, BufWriter, Seek, Write};

use quick_xml::escape::escape;
use wend_core::text::{clip, inert};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::batch::rows::column_letters;

/// Excel takes 32,767 UTF-16 units in a cell, and a character may need two.
const MAX_CELL: usize = 32_766;
const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const SCHEMAS: &str = "http://schemas.openxmlformats.org";
/// The first style is the default, the second a text, and the third a bold text.
const STYLES: &str = concat!(
    r#"<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>"#,
    r#"<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>"#,
    r#"<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>"#,
    r#"<cellXfs count="3"><xf xfId="0"/><xf xfId="0" numFmtId="49" applyNumberFormat="1"/><xf xfId="0" numFmtId="49" fontId="1" applyFont="1"/></cellXfs>"#,
    r#"<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>"#,
);
const FROZEN_HEADER: &str = r#"<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>"#;

/// The name and the content of each file of the package, except the sheet.
fn parts() -> [(&'static str, String); 5] {
    let main = format!(r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main""#);
    let relations = format!("{SCHEMAS}/officeDocument/2006/relationships");
    let links = |links: &[(&str, &str)]| {
        let link = |(kind, to): &(&str, &str)| {
            format!(r#"<Relationship Id="{kind}" Type="{relations}/{kind}" Target="{to}"/>"#)
        };
        let links: String = links.iter().map(link).collect();
        format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#)
    };
    let types = [("workbook", "sheet.main"), ("worksheets/sheet1", "worksheet"), ("styles", "styles")].map(|(part, kind)| {
        format!(r#"<Override PartName="/xl/{part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>"#)
    });
    let default =
        r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#;
    let sheets = r#"<bookViews><workbookView/></bookViews><sheets><sheet name="Results" sheetId="1" r:id="worksheet"/></sheets>"#;
    [
        (
            "[Content_Types].xml",
            format!(r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">{default}{}</Types>"#, types.concat()),
        ),
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", format!(r#"<workbook {main} xmlns:r="{relations}">{sheets}</workbook>"#)),
        ("xl/_rels/workbook.xml.rels", links(&[("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml")])),
        ("xl/styles.xml", format!("<styleSheet {main}>{STYLES}</styleSheet>")),
    ]
}

fn content(cell: &str) -> String {
    let text = inert(cell).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let room = if text.encode_utf16().count() > text.chars().count() { MAX_CELL / 2 } else { MAX_CELL };
    // A spreadsheet reads `_x0041_` as a letter.
    escape(clip(&text, room)).replace("_x00", "_x005F_x00")
}

/// The first row is the header. The same rows always give the same bytes.
pub fn write(file: impl Write + Seek, rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    let mut zip = ZipWriter::new(file);
    for (name, content) in parts() {
        zip.start_file(name, SimpleFileOptions::DEFAULT)?;
        write!(zip, "{DECLARATION}{content}")?;
    }
    zip.start_file("xl/worksheets/sheet1.xml", SimpleFileOptions::DEFAULT)?;
    let mut sheet = BufWriter::new(&mut zip);
    write!(sheet, r#"{DECLARATION}<worksheet xmlns="{SCHEMAS}/spreadsheetml/2006/main">{FROZEN_HEADER}"#)?;
    write!(sheet, r#"<sheetFormatPr defaultColWidth="18" defaultRowHeight="15"/><sheetData>"#)?;
    for (cells, number) in rows.zip(1..) {
        write!(sheet, r#"<row r="{number}">"#)?;
        for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let (letters, style, text) = (column_letters(column), if number == 1 { 2 } else { 1 }, content(cell));
            write!(
                sheet,
                r#"<c r="{letters}{number}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>"#
            )?;
        }
        write!(sheet, "</row>")?;
    }
    write!(sheet, "</sheetData></worksheet>")?;
    sheet.flush()?;
    drop(sheet);
    zip.finish().map(drop).map_err(io::Error::from)
}
