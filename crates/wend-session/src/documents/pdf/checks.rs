//! Finding what would make the extraction of a PDF's text run forever. Finding it first tells the reader the cause, and
//! protects a program that parses on a thread.

use std::collections::HashMap;
use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use pdf_extract::content::Content;
use pdf_extract::{Dictionary, Document, Object, Stream, dictionary};

const MAX_STREAM_BYTES: u64 = 64 << 20;
/// The deepest nesting of forms, and of the tree of pages.
const MAX_DEPTH: usize = 100;
const MAX_DRAWINGS_ON_A_PAGE: u64 = 1_000_000;

/// Pictures, attachments and models hold no text, and the extraction would unpack a picture to look for some.
pub fn empty_media(document: &mut Document) {
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        let name = |key: &[u8]| stream.dict.get(key).and_then(Object::as_name).unwrap_or_default();
        if name(b"Subtype") == b"Image" || matches!(name(b"Type"), b"EmbeddedFile" | b"3D") {
            stream.set_plain_content(Vec::new());
        }
    }
}

pub fn check(document: &Document) -> Result<(), String> {
    if document.objects.values().filter_map(|object| object.as_stream().ok()).any(inflates_too_far) {
        return Err(format!("a part of it unpacks to more than {} MB", MAX_STREAM_BYTES >> 20));
    }
    let mut drawings = Drawings { document, counted: HashMap::new() };
    for (number, id) in document.get_pages() {
        let parents = std::iter::successors(document.get_dictionary(id).ok(), |own| drawings.entry(own, b"Parent"));
        let parents: Vec<_> = parents.take(MAX_DEPTH).collect();
        if parents.len() == MAX_DEPTH {
            return Err(format!("it is damaged: page {number} is inside itself"));
        }
        let contents = document.get_page_contents(id).into_iter();
        if contents.filter_map(|id| document.get_object(id).and_then(Object::as_stream).ok()).any(is_corrupt) {
            return Err(format!("it is damaged: page {number} cannot be unpacked"));
        }
        let Some(resources) = parents.iter().find_map(|own| drawings.entry(own, b"Resources")) else { continue };
        if !drawings.has_forms(resources) {
            continue;
        }
        match drawings.count(&document.get_page_content(id).unwrap_or_default(), resources, 0) {
            None => return Err(format!("it is damaged: a drawing on page {number} draws itself")),
            Some(count) if count > MAX_DRAWINGS_ON_A_PAGE => {
                return Err(format!("page {number} has more than {MAX_DRAWINGS_ON_A_PAGE} drawings"));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// The extraction would take what it can unpack for the whole page. Many sound files lack a checksum or a last block.
fn is_corrupt(stream: &Stream) -> bool {
    let is_deflated = stream.filters().unwrap_or_default().first().is_some_and(|filter| *filter == b"FlateDecode");
    let unpack = || io::copy(&mut DeflateDecoder::new(stream.content.get(2..).unwrap_or_default()), &mut io::sink());
    is_deflated && unpack().is_err_and(|error| error.kind() == io::ErrorKind::InvalidInput)
}

fn inflates_too_far(stream: &Stream) -> bool {
    let mut bytes = stream.content.clone();
    for filter in stream.filters().unwrap_or_default() {
        let packed = std::mem::take(&mut bytes);
        if filter == b"FlateDecode" {
            // The extraction reads past a damaged zlib header too, and uses what comes before any other damage.
            let deflated = packed.get(2..).unwrap_or_default();
            let _ = DeflateDecoder::new(deflated).take(MAX_STREAM_BYTES + 1).read_to_end(&mut bytes);
        } else {
            let one_filter = Stream::new(dictionary! { "Filter" => Object::Name(filter.into()) }, packed);
            bytes = one_filter.decompressed_content().unwrap_or_default();
        }
        if bytes.len() as u64 > MAX_STREAM_BYTES {
            return true;
        }
    }
    false
}

struct Drawings<'a> {
    document: &'a Document,
    /// The count for each form and the resources with which it is drawn.
    counted: HashMap<(*const Stream, *const Dictionary), u64>,
}

impl<'a> Drawings<'a> {
    fn entry(&self, dictionary: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
        dictionary.get_deref(key, self.document).and_then(Object::as_dict).ok()
    }

    fn form(&self, resources: &'a Dictionary, name: &[u8]) -> Option<&'a Stream> {
        let stream = self.entry(resources, b"XObject")?.get_deref(name, self.document).and_then(Object::as_stream);
        stream.ok().filter(|stream| !stream.content.is_empty())
    }

    fn has_forms(&self, resources: &'a Dictionary) -> bool {
        let objects = self.entry(resources, b"XObject");
        objects.is_some_and(|objects| objects.iter().any(|(name, _)| self.form(resources, name).is_some()))
    }

    /// How many forms the content draws, with those that they draw. `None` if they are nested without end.
    fn count(&mut self, content: &[u8], resources: &'a Dictionary, depth: usize) -> Option<u64> {
        if depth == MAX_DEPTH {
            return None;
        }
        let operations = Content::decode(content).map(|content| content.operations).unwrap_or_default();
        let mut total = 0_u64;
        for operation in operations.iter().filter(|operation| operation.operator == "Do") {
            let name = operation.operands.first().and_then(|name| name.as_name().ok());
            let Some(form) = name.and_then(|name| self.form(resources, name)) else { continue };
            let resources = self.entry(&form.dict, b"Resources").unwrap_or(resources);
            let key = (std::ptr::from_ref(form), std::ptr::from_ref(resources));
            let inner = match self.counted.get(&key) {
                Some(inner) => *inner,
                None if !self.has_forms(resources) => 0,
                None => {
                    let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
                    self.count(&content, resources, depth + 1)?
                }
            };
            self.counted.insert(key, inner);
            total = total.saturating_add(inner).saturating_add(1);
        }
        Some(total)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::ZlibEncoder;

    use super::*;

    #[test]
    fn a_stream_that_only_lacks_its_end_is_not_corrupt() {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(b"BT (Hello) Tj ET").and_then(|()| encoder.flush()).unwrap();
        let unfinished = encoder.get_ref().clone();
        let streams = [unfinished, encoder.finish().unwrap(), vec![0x78, 0x9c, 0xff, 0xff, 0xff]];
        let verdicts = streams.map(|bytes| is_corrupt(&Stream::new(dictionary! { "Filter" => "FlateDecode" }, bytes)));
        assert_eq!(verdicts, [false, false, true]);
    }
}
