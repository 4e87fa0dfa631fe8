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

/// The first cell of each row that runs, from lines that have `/` between them.
fn names(lines: &str) -> Parsed<String> {
    let rows = RowsParser::new(&["ref".into()], &ReadOptions::default()).parse(lines.replace('/', "\n").as_bytes())?;
    Ok((0..rows.count()).map(|row| rows.cell(row, 0)).collect::<Vec<_>>().join(" "))
}

#[test]
fn totals_and_footers_are_no_rows() {
    let words = "Total|Summe|Gesamt:|Total général|Totale|Totaal|Summa|Razem|Toplam|Итого|المجموع|कुल|Jumlah|Tổng cộng|合計|总计|합계";
    let totals = words.split('|').map(|word| format!("{word};12,00 €"));
    let others = [
        ";12",
        "Grand total;99",
        "Total March 2031;12",
        "B Total;12",
        "Subtotal;12/VAT 19%;2,28/Total;14,28",
        "Total;12/Average;6/Checked by Ann;",
        "/Exported on 1.3.2031;",
        "/Erstellt am;1.3.2031",
        "Page 1 of 1",
        "(2 rows)",
        "/These figures are not final;",
    ];
    for end in totals.chain(others.map(String::from)) {
        assert_eq!(names(&format!("ref;amount/A;5,50/B;6,50/{end}")).as_deref(), Ok("A B"), "{end}");
    }
    assert_eq!(names("ref,amount/A,5/B,7/Subtotal,12/Page 1,/ref,amount/C,1/Subtotal,1/Total,13").unwrap(), "A B C");
    assert_eq!(names("ref,currency,amount/A,EUR,5/B,EUR,7/Total,EUR,12").unwrap(), "A B");
    assert_eq!(names("ref,day,note,amount/A,x,x,5/B,y,y,7/Total,,2 orders,12").unwrap(), "A B");
}

#[test]
fn a_row_that_only_looks_like_a_total_runs() {
    for (file, expected) in [
        ("ref,amount/A,5/B,7/Total Energies,9", "A B Total Energies"),
        ("ref,amount/A,5/B,7/Total Energies,12/C,1", "A B Total Energies C"),
        ("ref,amount/A,5/B,7/Total Energies,12/Total,24", "A B Total Energies"),
        ("ref,amount/A,5/Total,9/C,1", "A Total C"),
        ("ref,city,amount/A,Rome,5/B,Oslo,7/Total,Paris,12", "A B Total"),
        ("ref,rating,amount/1,Good,5/2,Poor,7/3,Average,9", "1 2 3"),
        ("ref,amount/A,5/B,7/C,12", "A B C"),
        ("ref,amount/A,5/B,7/Source Digital,", "A B Source Digital"),
        ("ref,amount/A,5//Mary Ann,/B,7", "A Mary Ann B"),
        ("ref/Shell/Total", "Shell Total"),
        ("ref,qty,note/A,3,x/Stand mixer,2,/Note 10 Pro,4,/B,1,y", "A Stand mixer Note 10 Pro B"),
        ("ref,street,note/A,1 Elm St,x/Page,12 High St,/B,2 Elm St,y", "A Page B"),
    ] {
        assert_eq!(names(file).as_deref(), Ok(expected), "{file}");
    }
    assert_eq!(names("ref,weight,amount/,kg,[EUR]/A,1,5").unwrap(), "A");
    assert!(names("ref,qty,note/A,3,x/Stand mixer,2,").unwrap_err().starts_with("row 3 looks like a footer"));
    assert!(names("ref,amount/Total,12/A,5/B,7").unwrap_err().starts_with("row 2 "));
    for file in ["ref,amount/A,5/B,7/Total,9", "ref,amount/A,5/B,7/Total Energies,12", "ref,amount/A,5//Mary Ann,"] {
        assert!(names(file).unwrap_err().starts_with("row 4 "), "{file}");
    }
}

#[test]
fn results_read_back_as_their_input_with_the_keys_that_they_had() {
    let needed = ["ref".to_owned(), "status".into()];
    let file = b"ref,Status (input),status,error\n'@hal,new,failed,\n";
    let rows = RowsParser::new(&needed, &ReadOptions::default()).parse(file).unwrap();
    assert_eq!(rows.columns(&needed).unwrap(), [0, 1]);
    assert_eq!((rows.cell(0, 0), rows.stored(0, 0)), ("@hal", "'@hal"));
    assert_eq!(RowsParser::of_results(&needed).parse(file).unwrap().columns(&needed).unwrap(), [0, 2]);
}

#[test]
fn what_cannot_be_read_rightly_is_named() {
    let cases: [(&[u8], &str); 13] = [
        (b"first name,zip,n\na,1,2\nTotal,,3", "row 3 looks like a total"),
        (b"name;zipp\na;1", r#"no column "first_name", "zip" (is it "zipp"?)"#),
        (b"first name,zip,ZIP\na,1,2", "2 columns for {{zip}}"),
        (b"first name,zip\nMoss, Hal,1", r#"row 2 has "1" past the last column"#),
        (b"first name,zip\na,1\nb", r#"row 3 ends before the column "zip""#),
        (b"first name,zip\na,\"1\nb,2\n", "row 2 opens a quote"),
        (b"first name,zip\nZo\xeb,1", "line 2 is not UTF-8"),
        (b"first name,zip\na,4.00638E+12", "has lost the value"),
        (b"first name,zip\na,#WERT!", r#"row 2, column B ("zip") has #WERT!"#),
        (b"<html><table>", "web page"),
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
