//! A hostile file costs an error, and nothing else.

use std::io::{Cursor, Write};
use std::time::Instant;

use serde_json::json;
use wend_agent::Action;
use zip::write::SimpleFileOptions;

use super::attachment;
use crate::goals::library::with_session;
use crate::harness::{Client, GIVE_UP, Home, Site};
use crate::lifetime::await_exit;

/// The page has the first content. It and the others may draw the others as `/A`, `/B` and so on.
fn pdf(contents: &[&str]) -> Vec<u8> {
    let forms: String = (1..contents.len()).zip('A'..).map(|(at, name)| format!("/{name} {} 0 R", at + 4)).collect();
    let resources =
        format!("/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<<{forms}>>>>");
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R{resources}>>"),
    ];
    objects
        .extend(contents.iter().map(|own| format!("<</Subtype/Form/Length {}>>\nstream\n{own}\nendstream", own.len())));
    let (mut file, mut table, size) = ("%PDF-1.4\n".to_owned(), String::new(), objects.len() + 1);
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len());
    format!("{file}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}").into()
}

fn site() -> Site {
    let site = Site::serve("");
    let slow = ["/A Do ".repeat(900), "/B Do ".repeat(900), "q Q ".repeat(5000)];
    for (name, contents) in [
        ("good", &["/A Do /A Do", "BT /F 9 Tf (Lamp) Tj ET"][..]),
        ("circle", &["/A Do", "/B Do", "/A Do"]),
        ("panic", &["BT /Absent 9 Tf (Lamp) Tj ET"]),
        ("slow", &slow.each_ref().map(String::as_str)),
    ] {
        site.respond(&format!("/{name}"), attachment(&format!("{name}.pdf"), pdf(contents)));
    }
    site
}

/// The process that parses for this wend, once it has the file and its limits.
fn await_parser(client: &Client) -> String {
    let (id, started) = (client.child.id(), Instant::now());
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    loop {
        let children = read(format!("/proc/{id}/task/{id}/children"));
        let is_parsing = |child: &&str| {
            read(format!("/proc/{child}/cmdline")).contains("--wend-parser")
                && read(format!("/proc/{child}/status")).contains("Threads:\t2")
        };
        if let Some(child) = children.split_whitespace().find(is_parsing) {
            let limits = read(format!("/proc/{child}/limits"));
            let is_set = |name| limits.lines().any(|line| line.starts_with(name) && !line.contains("unlimited"));
            assert!(is_set("Max cpu time") && is_set("Max data size"), "{limits}");
            return child.into();
        }
        assert!(started.elapsed() < GIVE_UP);
        std::thread::yield_now();
    }
}

#[test]
fn a_pdf_is_parsed_by_a_process_that_ends_with_the_wait_and_with_wend() {
    let (site, mut client) = (site(), Client::new());
    let begin = |client: &mut Client, path: &str| {
        client.open(&site.url(path)).ok();
        client.begin("read", json!({}))
    };
    for (path, says) in [
        ("/circle", "circle.pdf cannot be read: it is damaged: a drawing"),
        ("/panic", "panic.pdf cannot be read: it is damaged"),
    ] {
        let id = begin(&mut client, path);
        client.finish(id).fails(says);
    }

    let id = begin(&mut client, "/slow");
    let parser = await_parser(&client);
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    let id = begin(&mut client, "/good");
    client.finish(id).says("Lamp");
    await_exit(&[parser]);

    begin(&mut client, "/slow");
    let parser = await_parser(&client);
    client.child.kill().unwrap();
    await_exit(&[parser]);
}

#[test]
fn a_program_that_uses_the_library_outlives_a_pdf_without_being_started_again() {
    let site = site();
    with_session(&Home::new(), &[("allow-host", "127.0.0.1")], async |session| {
        for (path, says) in [("/circle", "draws itself"), ("/panic", "it is damaged"), ("/good", "Lamp")] {
            let mut said = String::new();
            for action in [json!({ "navigate": { "url": site.url(path) } }), json!({ "extract": { "query": "all" } })] {
                let actions = Action::parse_all(&json!([action]).to_string()).unwrap();
                let result = session.run_actions(&actions).await.unwrap().remove(0);
                said = result.error.or(result.extracted_content).unwrap();
            }
            assert!(said.contains(says), "{said}");
        }
    });
}

fn workbook(strings: u64, sheet: &str) -> Vec<u8> {
    let office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let to = |kind: &str, target: &str| {
        format!(r#"<Relationships><Relationship Id="a" Type="{office}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", to("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", to("worksheet", "worksheets/1.xml")),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{office}"><sheets><sheet name="S" r:id="a"/></sheets></workbook>"#),
        ),
        ("xl/sharedStrings.xml", format!(r#"<sst uniqueCount="{strings}"><si><t>name</t></si></sst>"#)),
        (
            "xl/worksheets/1.xml",
            format!(
                r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData><row><c r="A1" t="s"><v>0</v></c><c r="A2"><v>7</v></c>{sheet}</row></sheetData></worksheet>"#
            ),
        ),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_that_asks_for_too_much_stops_a_batch_with_an_error() {
    let (site, home) = (Site::serve(""), Home::new());
    home.write("a.flow", format!("open {}?{{{{name}}}}", site.url("/")));
    let batch = |workbook: Vec<u8>| {
        home.write("rows.xlsx", workbook);
        home.run(&["batch", "a.flow", "rows.xlsx", "--out", "out"])
    };
    batch(workbook(4_000_000_000, "")).exits(2, "rows.xlsx: it needs more than 512 MB of memory");
    batch(workbook(1, r#"<c r="XFD1048576"><v>1</v></c>"#)).ok();
    batch(workbook(1, "")).ok();
    assert!(site.requests().iter().any(|request| request.query == "7"));
}
