use std::io::Write;

use super::format::Format;
use super::*;
use crate::batch::rows::{HiddenRows, ReadOptions};

fn workbook(sheets: &[&str]) -> Vec<u8> {
    let each = |write: fn(usize) -> String| (0..sheets.len()).map(write).collect::<String>();
    let names = each(|at| format!(r#"<sheet name="S{at}" sheetId="{at}" r:id="r{at}"/>"#));
    let kind = |at| {
        format!(
            r#"<Relationship Id="r{at}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/{at}.xml"/>"#
        )
    };
    let styles = r#"<numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="4"/></cellXfs>"#;
    let mut files = vec![
        ("_rels/.rels".into(), r#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#.into()),
        ("xl/workbook.xml".to_owned(), format!(r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets>{names}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{}</Relationships>", each(kind))),
        ("xl/styles.xml".into(), format!("<styleSheet>{styles}</styleSheet>")),
    ];
    let sheet = |(at, cells)| (format!("xl/worksheets/{at}.xml"), format!("<worksheet>{cells}</worksheet>"));
    files.extend(sheets.iter().enumerate().map(sheet));
    zipped(files)
}

fn zipped(files: Vec<(String, String)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn word(place: &str, text: &str) -> String {
    format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

/// The sheet of a header, these rows, and what follows its data.
fn sheet(rows: &str, tail: &str) -> String {
    format!("<sheetData><row r=\"3\">{}{}</row>{rows}</sheetData>{tail}", word("B3", "Ref"), word("C3", "Sum"))
}

fn shown(file: &[u8], hidden: Option<HiddenRows>) -> Parsed<Vec<String>> {
    let needed = ["ref".to_owned(), "sum".into()];
    let rows = read(file, &RowsParser::new(&needed, &ReadOptions { hidden, ..ReadOptions::default() }))?;
    let columns = rows.columns(&needed)?;
    Ok((0..rows.count()).map(|row| format!("{}/{}", rows.cell(row, columns[0]), rows.cell(row, columns[1]))).collect())
}

#[test]
fn a_number_is_shown_by_its_format_and_keyed_by_its_value() {
    for (code, value, text, stored) in [
        ("General", 0.1 + 0.2, "0.3", "0.3"),
        (r#"#,##0.00\ "€";[Red]\-#,##0.00"#, -2.675, "-2.68", "-2.675"),
        (r#"_("$"* #,##0_);_("$"* \(#,##0\)"#, 999.5, "1000", "999.5"),
        ("[$€-407] 0.0#", 1.5, "1.5", "1.5"),
        (r#"0.0 "days""#, 1.26, "1.3", "1.26"),
        ("0.0%", 0.075, "7.5%", "0.075"),
        (r#"0"%""#, 15.0, "15", "15"),
        ("#,##0,", 1234567.0, "1234567", "1234567"),
        ("0.00E+00", 1234567.0, "1234567", "1234567"),
        ("# ?/?", 1.25, "1.25", "1.25"),
        (r"000\-00", 1234.0, "012-34", "012-34"),
        (r#""INV-"0000"#, 42.0, "INV-0042", "42"),
    ] {
        let cell = Format::of(code).show(value);
        assert_eq!((&*cell.text, cell.stored.as_deref().unwrap_or(&cell.text)), (text, stored), "{code}");
    }
}

#[test]
fn a_workbook_gives_what_its_cells_show() {
    let rows = concat!(
        r#"<row r="4"><c r="B4" s="2"><v>46082.5</v></c><c r="C4" s="1"><v>123</v></c></row>"#,
        r#"<row r="6"><c r="B6" s="3"><v>46082.5</v></c><c r="C6" s="4"><f>1/3</f><v>0.333</v></c></row>"#,
        r#"<row r="7"><c r="B7"><v>7</v></c><c r="C7" t="str"><f>""</f><v></v></c><c r="F7"><v>1</v></c></row>"#,
        r#"<row r="8"><c r="C8" s="4"><f>B8*2</f><v>0</v></c></row><row r="9"><c r="F9"><v>1</v></c></row>"#,
    );
    let (notes, orders) = (format!("<sheetData><row>{}</row></sheetData>", word("A1", "Notes")), sheet(rows, ""));
    assert_eq!(
        shown(&workbook(&[&notes, &orders]), None).unwrap(),
        ["2026-03-01/00123", "2026-03-01 12:00/0.33", "7/"]
    );
    assert!(shown(&workbook(&[&orders, &orders]), None).unwrap_err().contains("--sheet"));
}

#[test]
fn a_merged_cell_holds_for_its_rows_and_makes_none() {
    let rows = [("B4", "A"), ("C4", "x"), ("C5", "y"), ("C7", "z")].map(|(place, text)| word(place, text)).concat();
    let file =
        workbook(&[&sheet(&format!("<row>{rows}</row>"), r#"<mergeCells><mergeCell ref="B4:B6"/></mergeCells>"#)]);
    assert_eq!(shown(&file, None).unwrap(), ["A/x", "A/y", "/z"]);
}

#[test]
fn only_a_row_to_run_needs_its_formulas_saved() {
    let row = |number, name, cell| {
        format!(r#"<row r="{number}">{}<c r="C{number}">{cell}</c></row>"#, word(&format!("B{number}"), name))
    };
    let file = |name| workbook(&[&sheet(&(row(4, "A", "<v>1</v>") + &row(5, name, "<f>C4</f><v/>")), "")]);
    assert_eq!(shown(&file("Total"), None).unwrap(), ["A/1"]);
    assert!(shown(&file("B"), None).unwrap_err().starts_with(r#"sheet "S0", row 5, column C ("Sum") has a formula"#));
}

#[test]
fn an_ods_file_gives_what_its_cells_show() {
    let cell = |attributes: &str, text: &str| {
        format!("<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>")
    };
    let word = |text| cell(r#"office:value-type="string""#, text);
    let number = |kind, value, text| cell(&format!(r#"office:value-type="{kind}" office:value="{value}""#), text);
    let rows = [
        ("", word("Ref") + &word("Sum")),
        (
            "",
            cell(r#"office:value-type="string" table:number-rows-spanned="2""#, "A")
                + &number("currency", "1249.9996", "1.250 €"),
        ),
        ("", format!("<table:covered-table-cell/>{}", number("float", "1.2504", "1.250"))),
        (r#"table:number-rows-repeated="2""#, "<table:table-cell/>".into()),
        (r#"table:visibility="filter""#, number("float", "42", "0042") + &number("percentage", "0.075", "7,50 %")),
    ];
    let rows =
        rows.map(|(attributes, cells)| format!("<table:table-row {attributes}>{cells}</table:table-row>")).concat();
    let file = zipped(vec![
        ("mimetype".into(), "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("META-INF/manifest.xml".into(), "<manifest:manifest/>".into()),
        ("content.xml".into(), format!(r#"<table:table table:name="S">{rows}</table:table>"#)),
    ]);
    assert!(shown(&file, None).unwrap_err().starts_with(r#"sheet "S", row 6 is hidden"#));
    assert_eq!(shown(&file, Some(HiddenRows::Skip)).unwrap(), ["A/1250", "A/1.250"]);
    assert_eq!(shown(&file, Some(HiddenRows::Run)).unwrap(), ["A/1250", "A/1.250", "0042/7.50%"]);
}

#[test]
fn an_xls_file_gives_what_its_cells_show() {
    let record = |kind: u16, words: &[u16], rest: &[u8]| {
        let head = [kind, (2 * words.len() + rest.len()) as u16].into_iter().chain(words.iter().copied());
        head.flat_map(u16::to_le_bytes).chain(rest.iter().copied()).collect::<Vec<_>>()
    };
    let label = |row, column, text: &str| {
        record(0x204, &[row, column, 0, text.len() as u16], &[&[0], text.as_bytes()].concat())
    };
    let number = |row, value: f64| record(0x203, &[row, 1, 1], &value.to_le_bytes());
    let globals = |start| {
        let formats =
            [record(0x41e, &[164, 3], b"\x000.0"), record(0xe0, &[0, 0], &[0; 16]), record(0xe0, &[0, 164], &[0; 16])];
        [
            record(0x809, &[0x600, 5], &[0; 12]),
            formats.concat(),
            record(0x85, &[start, 0, 0], b"\x01\0S"),
            record(0xa, &[], &[]),
        ]
        .concat()
    };
    let stream = [
        globals(globals(0).len() as u16),
        record(0x809, &[0x600, 0x10], &[0; 12]),
        record(0x208, &[3, 0, 2, 255, 0, 0, 0x120, 0], &[]),
        [label(0, 0, "Ref"), label(0, 1, "Sum"), label(1, 0, "A"), number(1, 1.26), number(2, 2.0), label(3, 0, "B")]
            .concat(),
        record(0xe5, &[1, 1, 2, 0, 0], &[]),
        record(0xa, &[], &[]),
    ];
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(&stream.concat()).unwrap();
    assert_eq!(shown(file.into_inner().get_ref(), Some(HiddenRows::Skip)).unwrap(), ["A/1.3", "A/2.0"]);
}
