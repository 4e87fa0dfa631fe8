//! Reading and writing the ZIP archive of a DOCX, and the XML in it.

use std::io::{Cursor, Read, Write};

use quick_xml::Reader;
use quick_xml::escape::{escape, resolve_predefined_entity};
use quick_xml::events::Event;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::documents::within_text_limit;

/// The limit on the unpacked XML. Word's markup is many times as long as its text.
const MAX_XML_BYTES: u64 = 200 << 20;
const DAMAGED: &str = "it is damaged, encrypted or no DOCX";
const DOCUMENT: &str = "word/document.xml";
const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const CONTENT_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>"#;
const RELATIONSHIPS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>"#;
const NAMESPACE: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn read(docx: &[u8]) -> Result<String, String> {
    let (_, _, xml) = open(docx)?;
    let text = text(&xml).ok_or(DAMAGED)?;
    within_text_limit(text.len()).map(|()| text)
}

pub fn append(docx: &[u8], text: &str) -> Result<Vec<u8>, String> {
    let (archive, main, mut xml) = open(docx)?;
    xml.insert_str(end_of_content(&xml).ok_or(DAMAGED)?, &paragraphs(text));
    Ok(with_part(archive, &main, &xml).ok_or(DAMAGED)?)
}

pub fn create(text: &str) -> Option<Vec<u8>> {
    let document =
        format!(r#"<w:document xmlns:w="{NAMESPACE}"><w:body>{}<w:sectPr/></w:body></w:document>"#, paragraphs(text));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [("[Content_Types].xml", CONTENT_TYPES), ("_rels/.rels", RELATIONSHIPS), (DOCUMENT, &document)] {
        zip.start_file(name, SimpleFileOptions::default()).ok()?;
        write!(zip, "{DECLARATION}{xml}").ok()?;
    }
    Some(zip.finish().ok()?.into_inner())
}

fn with_part(mut archive: Archive<'_>, main: &str, xml: &str) -> Option<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).ok()?;
        if part.name() == main {
            zip.start_file(main, SimpleFileOptions::default()).ok()?;
            zip.write_all(xml.as_bytes()).ok()?;
        } else {
            zip.raw_copy_file(part).ok()?;
        }
    }
    Some(zip.finish().ok()?.into_inner())
}

fn text(xml: &str) -> Option<String> {
    let (mut reader, mut text, mut is_text) = (Reader::from_str(xml), String::new(), false);
    let mut has_ended = false;
    loop {
        match reader.read_event().ok()? {
            // These hold tab stops, a second copy of a text box, and text that was moved away or deleted.
            Event::Start(tag) if matches!(tag.local_name().as_ref(), b"pPr" | b"Fallback" | b"moveFrom" | b"del") => {
                reader.read_to_end(tag.name()).ok()?;
            }
            Event::Start(tag) => is_text = tag.local_name().as_ref() == b"t",
            Event::Text(content) if is_text => text.push_str(&content.decode().ok()?),
            Event::GeneralRef(entity) if is_text => match entity.resolve_char_ref().ok()? {
                Some(c) => text.push(c),
                None => text.push_str(resolve_predefined_entity(&entity.decode().ok()?)?),
            },
            Event::Empty(tag) => mark(&mut text, tag.local_name().as_ref()),
            Event::End(tag) => {
                is_text = false;
                has_ended = tag.local_name().as_ref() == b"document";
                mark(&mut text, tag.local_name().as_ref());
            }
            Event::Eof => return has_ended.then_some(text),
            _ => {}
        }
    }
}

/// Writes what the end of an element stands for.
fn mark(text: &mut String, element: &[u8]) {
    let (replaced, character) = match element {
        b"p" | b"br" | b"cr" => (None, '\n'),
        b"tab" => (None, '\t'),
        b"noBreakHyphen" => (None, '-'),
        b"tc" => (Some('\n'), '\t'),
        b"tr" => (Some('\t'), '\n'),
        _ => return,
    };
    if replaced.is_some_and(|last| text.ends_with(last)) {
        text.pop();
    }
    text.push(character);
}

/// Opens the archive, with the name and content of its main part, which Word on the web names `document2.xml`.
fn open(docx: &[u8]) -> Result<(Archive<'_>, String, String), String> {
    let mut archive = ZipArchive::new(Cursor::new(docx)).map_err(|_| DAMAGED)?;
    let names = archive.file_names().filter(|name| name.starts_with("word/document") && name.ends_with(".xml"));
    let (name, mut xml) = (names.min().ok_or(DAMAGED)?.to_owned(), String::new());
    let part = archive.by_name(&name).map_err(|_| DAMAGED)?;
    let size = part.size();
    if size > MAX_XML_BYTES {
        return Err(format!("it unpacks to more than {} MB", MAX_XML_BYTES >> 20));
    }
    // One byte more reaches the checksum, and shows a part that is longer than it claims to be.
    xml.reserve(size as usize + 1);
    if !part.take(size + 1).read_to_string(&mut xml).is_ok_and(|length| length as u64 == size) {
        return Err(DAMAGED.into());
    }
    if xml.starts_with('\u{feff}') {
        xml.remove(0);
    }
    Ok((archive, name, xml))
}

/// Where the body's last paragraph or table ends. Only the page's settings may follow.
fn end_of_content(xml: &str) -> Option<usize> {
    let (mut reader, mut is_in_body) = (Reader::from_str(xml), false);
    loop {
        let position = usize::try_from(reader.buffer_position()).ok()?;
        match reader.read_event().ok()? {
            Event::Start(tag) if !is_in_body => is_in_body = tag.local_name().as_ref() == b"body",
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == b"sectPr" => return Some(position),
            Event::Start(tag) => reader.read_to_end(tag.name()).map(drop).ok()?,
            Event::End(_) if is_in_body => return Some(position),
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn paragraphs(text: &str) -> String {
    let paragraph = |line: &str| {
        // XML has no way to write these.
        let line = line.replace(|c: char| (c < ' ' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}'), "");
        let pieces: Vec<_> =
            line.split('\t').map(|piece| format!(r#"<w:t xml:space="preserve">{}</w:t>"#, escape(piece))).collect();
        let first_letter = line.chars().find(|c| c.is_alphabetic());
        let is_right_to_left = first_letter.is_some_and(|c| ('\u{590}'..'\u{900}').contains(&c));
        let direction = if is_right_to_left { "<w:pPr><w:bidi/></w:pPr>" } else { "" };
        format!("<w:p>{direction}<w:r>{}</w:r></w:p>", pieces.join("<w:tab/>"))
    };
    text.lines().map(paragraph).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn another_program_s_document_is_read_and_kept() {
        let xml = "\u{feff}<w:document><w:body><w:p><w:pPr><w:tabs><w:tab/></w:tabs><w:sectPr/></w:pPr><w:r><w:t>Caf&#233;</w:t></w:r>\
            <w:del><w:r><w:delText>gone</w:delText></w:r></w:del></w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc>\
            <w:tc><w:p/></w:tc><w:tc><w:p><w:r><w:t>c</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></w:document>";
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in [("word/document2.xml", xml), ("word/styles.xml", "<styles/>")] {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        let longer = append(zip.finish().unwrap().get_ref(), "more").unwrap();
        assert_eq!(read(&longer).unwrap(), "Café\na\t\tc\nmore\n");
        assert!(ZipArchive::new(Cursor::new(longer)).unwrap().by_name("word/styles.xml").is_ok());
    }

    #[test]
    fn a_document_that_is_cut_short_has_no_text() {
        assert_eq!(text("<w:document><w:body><w:p><w:r><w:t>Hello</w:t></w:r></w:p><w:p><w:r><w:t>Wor"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_comes_back(first in "(\\PC|[<&\t\n ]){0,30}\n", second in "\\PC{0,30}\n") {
            let both = append(&create(&first).unwrap(), &second).unwrap();
            prop_assert_eq!(read(&both), Ok(first + &second));
        }
    }
}
