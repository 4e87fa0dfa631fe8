//! Reading and joining PDFs, with `pdf-extract`.

use pdf_extract::content::Content;
use pdf_extract::{Document, Object, PlainTextOutput, Stream, dictionary, output_doc, output_doc_page};

use super::{Finish, Finished, SOURCE, checks};
use crate::documents::{Bytes, within_text_limit};

/// What a reply shows of a long document, in characters.
const MAX_SHOWN: usize = 60_000;

const DAMAGED: &str = "it is damaged, or no PDF";

pub fn text(bytes: &[u8]) -> Result<String, String> {
    let (pdf, mut text) = (Pdf::load_for_text(bytes)?, String::new());
    output_doc(&pdf.0, &mut PlainTextOutput::new(&mut text)).map_err(|_| DAMAGED)?;
    within_text_limit(text.len()).map(|()| text)
}

pub fn pages(bytes: &[u8]) -> Result<(String, String), String> {
    Ok(described(&Pdf::load_for_text(bytes)?.pages()))
}

pub fn source(bytes: &[u8]) -> Result<Option<String>, String> {
    let source = Pdf::load_for_text(bytes)?.source();
    within_text_limit(source.as_ref().map_or(0, String::len)).map(|()| source)
}

pub fn finish(Finish { printed, source }: Finish, before: &[u8]) -> Result<Finished, String> {
    let pdf = Pdf::load(&printed.0)?;
    let lacks_glyphs = pdf.lacks_glyphs();
    let whole = if before.is_empty() { pdf.with_source(&source) } else { Pdf::load(before)?.followed_by(pdf) };
    Ok(Finished { pdf: Bytes(whole.and_then(Pdf::save).ok_or(DAMAGED)?), lacks_glyphs })
}

struct Pdf(Document);

impl Pdf {
    fn load(bytes: &[u8]) -> Result<Self, String> {
        let mut document = Document::load_mem(bytes).map_err(|_| DAMAGED)?;
        if document.is_encrypted() && document.decrypt("").is_err() {
            return Err("it is encrypted with a password".into());
        }
        if document.get_pages().is_empty() { Err(DAMAGED.into()) } else { Ok(Self(document)) }
    }

    fn load_for_text(bytes: &[u8]) -> Result<Self, String> {
        let mut pdf = Self::load(bytes)?;
        checks::empty_media(&mut pdf.0);
        checks::check(&pdf.0).map(|()| pdf)
    }

    fn save(mut self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.save_to(&mut bytes).ok().map(|()| bytes)
    }

    /// The lengths of the pages. If another program changes them, the source no longer holds.
    fn fingerprint(&self) -> Vec<Object> {
        let length = |page| self.0.get_page_content(page).map_or(0, |content| content.len() as i64);
        self.0.page_iter().map(|page| length(page).into()).collect()
    }

    fn with_source(mut self, text: &str) -> Option<Self> {
        let mut stream = Stream::new(dictionary! { "Lengths" => self.fingerprint() }, text.into());
        stream.compress().ok()?;
        let id = self.0.add_object(stream);
        self.0.catalog_mut().ok()?.set(SOURCE, id);
        Some(self)
    }

    fn source(&self) -> Option<String> {
        let stream = self.0.catalog().ok()?.get_deref(SOURCE, &self.0).ok()?.as_stream().ok()?;
        let holds = *stream.dict.get(b"Lengths").ok()?.as_array().ok()? == self.fingerprint();
        String::from_utf8(stream.get_plain_content().ok().filter(|_| holds)?).ok()
    }

    /// Glyph 0 is the box that stands for a character that no font has.
    fn lacks_glyphs(&self) -> bool {
        let contents = self.0.page_iter().filter_map(|page| Content::decode(&self.0.get_page_content(page).ok()?).ok());
        let drawn = contents.flat_map(|content| content.operations).filter(|operation| operation.operator == "Tj");
        drawn
            .flat_map(|operation| operation.operands)
            .any(|text| text.as_str().is_ok_and(|text| text.chunks(2).any(|glyph| glyph == [0, 0])))
    }

    /// This document with the pages of another after its own.
    fn followed_by(mut self, Self(mut more): Self) -> Option<Self> {
        more.renumber_objects_with(self.0.max_id + 1);
        let tree = |document: &Document| document.catalog().ok()?.get(b"Pages").ok()?.as_reference().ok();
        let (kids, count) = ([tree(&self.0)?, tree(&more)?], self.0.get_pages().len() + more.get_pages().len());
        self.0.max_id = more.max_id;
        self.0.objects.extend(more.objects);
        let root =
            dictionary! { "Type" => "Pages", "Kids" => kids.map(Object::from).to_vec(), "Count" => count as i64 };
        let root = self.0.add_object(root);
        for kid in kids {
            self.0.get_dictionary_mut(kid).ok()?.set("Parent", root);
        }
        self.0.catalog_mut().ok()?.set("Pages", root);
        Some(self)
    }

    /// The text of each page. One that cannot be read says so, and costs none of the others.
    fn pages(&self) -> Vec<String> {
        let extract = |number| {
            let mut text = String::new();
            output_doc_page(&self.0, &mut PlainTextOutput::new(&mut text), number).ok().map(|()| text)
        };
        let page = |number| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| extract(number))).ok().flatten();
        let pages = self.0.get_pages().into_keys().map(page);
        let pages: Vec<_> = pages.map(|text| text.unwrap_or_else(|| "(this page cannot be read)".into())).collect();
        self.source().map(|source| divided(&source, &pages)).unwrap_or(pages)
    }
}

/// The source, cut where the drawn pages end: exactly if each character is one glyph, and otherwise in proportion.
fn divided(source: &str, drawn: &[String]) -> Vec<String> {
    let ink = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
    let (all_source, all_drawn) = (ink(source), drawn.iter().map(|page| ink(page).max(1)).sum::<usize>());
    let (mut words, mut taken, mut passed) = (source.split_inclusive(|c: char| c.is_whitespace() || c == '。'), 0, 0);
    let page = |drawn: &String| {
        passed += ink(drawn).max(1);
        let mut page = String::new();
        while taken * all_drawn < passed * all_source
            && let Some(word) = words.next()
        {
            taken += ink(word);
            page.push_str(word);
        }
        page
    };
    drawn.iter().map(page).collect()
}

/// Returns a summary with the counts, and the text of as many pages as fit.
fn described(pages: &[String]) -> (String, String) {
    let pages: Vec<_> = pages.iter().map(|page| page.trim_start_matches(['\n', '\r']).trim_end()).collect();
    let characters: usize = pages.iter().map(|page| page.chars().count()).sum();
    let count = wend_core::text::count;
    let mut summary = format!("{}, {}.", count(pages.len(), "page"), count(characters, "character"));
    if characters == 0 {
        summary.push_str(" It holds no text, and may be a scan.");
    }
    let (mut blocks, mut room) = (Vec::new(), MAX_SHOWN);
    for (number, page) in (1..).zip(&pages) {
        let block = format!("--- Page {number} ---\n{page}");
        let length = block.chars().count() + 1;
        if length > room {
            let is_only = blocks.is_empty();
            if is_only {
                blocks.push(block.chars().take(room).collect());
                summary.push_str(" Page 1 is cut short.");
            }
            match (number + usize::from(is_only), pages.len()) {
                (first, last) if first < last => summary.push_str(&format!(" Pages {first}-{last} are left out.")),
                (first, last) if first == last => summary.push_str(&format!(" Page {last} is left out.")),
                _ => {}
            }
            break;
        }
        room -= length;
        blocks.push(block);
    }
    (summary, blocks.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_is_cut_where_the_pages_end() {
        assert_eq!(
            divided("one two\nשלום three\n", &["one\n".into(), "two םולש".into(), "three".into()]),
            ["one ", "two\nשלום ", "three\n"]
        );
    }

    #[test]
    fn the_pages_left_out_are_named() {
        let (summary, shown) = described(&vec!["x".repeat(25_000); 5]);
        assert_eq!(summary, "5 pages, 125000 characters. Pages 3-5 are left out.");
        assert!(shown.contains("--- Page 2 ---") && !shown.contains("--- Page 3 ---"));
    }
}
