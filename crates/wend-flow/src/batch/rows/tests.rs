use super::*;

fn read(bytes: &[u8]) -> Parsed<Vec<(usize, String)>> {
    let needed = ["first_name".to_owned(), "zip".into()];
    let rows = RowsParser::new(&needed, &ReadOptions::default()).parse(bytes)?;
    let columns = rows.columns(&needed)?;
    let line = |row| columns.iter().map(|&column| rows.cell(row, column)).collect::<Vec<_>>().join("/");
    Ok((0..rows.count()).map(|row| (rows.number(row), line(row))).collect())
}

fn values(bytes: &[u8]) -> Vec<String> {
    read(bytes).unwrap().into_iter().map(|(_, line)| line).collect()
}

#[cfg(feature = "workbooks")]
fn workbook(sheets: &[&str]) -> Vec<u8> {
    use std::io::Write;

    let each = |write: fn(usize) -> String| (0..sheets.len()).map(write).collect::<String>();
    let names = each(|at| format!(r#"<sheet name="S{at}" sheetId="{at}" r:id="r{at}"/>"#));
    let kind = |at| {
        format!(
            r#"<Relationship Id="r{at}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/{at}.xml"/>"#
        )
    };
    let styles = r#"<numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs>"#;
    let mut files = vec![
        ("_rels/.rels".into(), r#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#.into()),
        ("xl/workbook.xml".to_owned(), format!(r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets>{names}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{}</Relationships>", each(kind))),
        ("xl/styles.xml".into(), format!("<styleSheet>{styles}</styleSheet>")),
    ];
    let sheet = |(at, cells)| {
        (format!("xl/worksheets/{at}.xml"), format!("<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"))
    };
    files.extend(sheets.iter().enumerate().map(sheet));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[cfg(feature = "workbooks")]
fn word(place: &str, text: &str) -> String {
    format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let files: [&[u8]; 8] = [
        "first_name,zip\nZoë,00123\n\"Hal, Jr\",7\n".as_bytes(),
        "\u{feff}First Name;ZIP\r\nZoë;00123\r\nHal, Jr;7".as_bytes(),
        &utf16("\u{feff}Zip\tFIRST-NAME\r\n00123\tZoë\r\n7\tHal, Jr\r\n"),
        "Customers, as of May;;\n;;\n\nNote;First name;Zip\n;;\n\"a\nb\"; Zoë ;=\"00123\"\n\nNote;First name;Zip\n;Hal, Jr;7;;\n;;\n".as_bytes(),
        "sep=|\r\nfirst name|zip\r\nZoë|00123\r\nHal, Jr|7".as_bytes(),
        "first name,zip\rZoë,00123\r\"Hal, Jr\",7\r".as_bytes(),
        "{\"First name\":\"Zoë\",\"zip\":\"00123\"}\n\n{\"zip\":7,\"first_name\":\"Hal, Jr\",\"more\":[1]}\n".as_bytes(),
        r#"[{"first_name":"Zoë","zip":"00123"}, {"first_name":"Hal, Jr","zip":7}]"#.as_bytes(),
    ];
    for file in files {
        assert_eq!(values(file), ["Zoë/00123", "Hal, Jr/7"], "{}", String::from_utf8_lossy(file));
    }
}

#[test]
fn rows_are_numbered_as_a_spreadsheet_shows_them() {
    for file in
        ["Title\n\nfirst name,zip\n\"a\nb\",1\n\nc,2", "Title\r\n\r\nfirst name,zip\r\n\"a\r\nb\",1\r\n\r\nc,2\r\n"]
    {
        assert_eq!(read(file.as_bytes()).unwrap(), [(4, "a\nb/1".into()), (6, "c/2".into())]);
    }
}

#[cfg(feature = "workbooks")]
#[test]
fn a_workbook_gives_what_its_cells_show() {
    let cells = [
        word("A1", "Customers"),
        word("B3", "First name"),
        word("C3", "Zip"),
        r#"<c r="B4" s="2"><v>46082</v></c><c r="C4" s="1"><v>123</v></c>"#.into(),
        r#"<c r="B6" s="2"><v>46082.5</v></c><c r="C6"><v>0.30000000000000004</v></c>"#.into(),
        word("B7", "Hal"),
    ]
    .concat();
    assert_eq!(
        values(&workbook(&[&word("A1", "Notes"), &cells])),
        ["2026-03-01/00123", "2026-03-01 12:00/0.3", "Hal/"]
    );
    assert!(read(&workbook(&[&cells, &cells])).unwrap_err().contains("--sheet"));
}

#[test]
fn what_cannot_be_read_rightly_is_named() {
    let cases: [(&[u8], &str); 11] = [
        (b"first name,zip,n\na,1,2\nTotal,,2", "row 3 looks like a total"),
        (b"name;zipp\na;1", r#"no column "first_name", "zip" (is it "zipp"?)"#),
        (b"first name,zip,ZIP\na,1,2", "2 columns for {{zip}}"),
        (b"first name,zip\nMoss, Hal,1", r#"row 2 has "1" past the last column"#),
        (b"first name,zip\na,1\nExported on Monday", r#"row 3 ends before the column "zip""#),
        (b"first name,zip\na,\"1\nb,2\n", "row 2 opens a quote"),
        (b"first name,zip\nZo\xeb,1", "line 2 is not UTF-8"),
        (b"first name,zip\na,4.00638E+12", "has lost the value"),
        (b"first name,zip\n", "no rows"),
        (b"{\"first_name\":1,\"zip\":1}\n{\"zip\":1}", r#"row 2 has no "first_name""#),
        (
            b"PK\x03\x04",
            if cfg!(feature = "workbooks") { "cannot be read as a workbook" } else { "feature `workbooks`" },
        ),
    ];
    for (file, says) in cases {
        let error = read(file).unwrap_err();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn no_mix_of_separators_and_quotes_panics() {
    let mut random = fastrand::Rng::with_seed(8);
    let parts = ["first name", "zip", ",", ";", "\"", "\r", "\n", "é", "=", "{", "[", "sep=", " "];
    for _ in 0..3000 {
        let text: String = (0..random.usize(..14)).map(|_| parts[random.usize(..parts.len())]).collect();
        assert!(read(text.as_bytes()).map_or_else(|error| !error.is_empty(), |rows| !rows.is_empty()), "{text:?}");
    }
}
