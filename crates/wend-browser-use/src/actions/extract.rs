//! `extract`: the page as Markdown, for the caller or for a model that answers a query from it.

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use wend_browser::ListElements;
use wend_core::regex;
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;
use wend_session::error::{Error, Result};

use super::steps::MAX_KEPT;
use super::{ActionCall, ActionReport};

const MAX_CHARS: usize = 100_000;
/// A page is not cut into smaller parts than this to fit a model's context.
const MIN_CHARS: usize = 1500;
const MAX_LISTED: usize = 200;
const MAX_COLLECTED: usize = 100;

/// Answers a query from a page.
pub trait Extractor: Sync {
    /// A string, or JSON that fits `schema`. `None` if the envelope is more than the model can read.
    fn extract<'a>(&'a self, envelope: &'a str, schema: Option<&'a Value>) -> BoxFuture<'a, Result<Option<Value>>>;
}

/// Wraps each part in its tag. No body can open or close a section.
fn tagged(parts: &[(&str, &str)]) -> String {
    let names =
        "url|query|output_schema|content_stats|webpage_content|links|images|already_collected|result|structured_result";
    let tags = regex!(&format!(r"(?i)<(\s*/?\s*(?:{names})\s*>)"));
    let shown = parts.iter().filter(|(name, body)| !body.is_empty() || *name == "webpage_content");
    let sections = shown.map(|(name, body)| format!("<{name}>\n{}\n</{name}>", tags.replace_all(body, "&lt;$1")));
    sections.collect::<Vec<_>>().join("\n")
}

pub struct Extraction {
    pub query: String,
    pub schema: Option<Value>,
    /// The character of the page to start from.
    pub from: usize,
    pub already_collected: Vec<String>,
}

/// A page that has been read for one extraction.
struct PageText<'a> {
    request: &'a Extraction,
    url: String,
    markdown: String,
    original_chars: usize,
    links: String,
    images: String,
}

impl PageText<'_> {
    /// The envelope with at most `size` characters of the page, and its `content_stats`.
    fn envelope(&self, size: usize) -> (String, Value) {
        let (from, length) = (self.request.from, self.markdown.chars().count());
        let content: String = self.markdown.chars().skip(from).take(size).collect();
        let returned = content.chars().count();
        let next = Some(from + returned).filter(|next| *next < length);
        let stats = json!({
            "method": "visible_markdown", "original_text_chars": self.original_chars, "final_filtered_chars": length,
            "started_from_char": from, "returned_chars": returned, "next_start_char": next,
        });
        let more = next.map(|next| format!(". For the rest, use start_from_char={next}")).unwrap_or_default();
        let collected = &self.request.already_collected;
        let collected: Vec<_> =
            collected.iter().take(MAX_COLLECTED).map(|item| format!("- {}", clip(item, 500))).collect();
        let envelope = tagged(&[
            ("url", &self.url),
            ("query", &self.request.query),
            ("output_schema", &self.request.schema.as_ref().map(Value::to_string).unwrap_or_default()),
            ("content_stats", &format!("{returned} of {length} characters, from {from}{more}")),
            ("webpage_content", &content),
            ("links", &self.links),
            ("images", &self.images),
            ("already_collected", &collected.join("\n")),
        ]);
        (envelope, stats)
    }

    fn provenance(&self, stats: &Value) -> Value {
        let is_partial = !stats["next_start_char"].is_null();
        json!({ "schema_used": self.request.schema, "is_partial": is_partial, "source_url": self.url, "content_stats": stats })
    }

    /// The content and the metadata of a result.
    async fn answer(&self, extractor: Option<&dyn Extractor>) -> Result<(String, Value)> {
        let Some(extractor) = extractor else {
            let (envelope, stats) = self.envelope(MAX_CHARS);
            return Ok((envelope, self.request.schema.as_ref().map(|_| self.provenance(&stats)).unwrap_or_default()));
        };
        let mut size = MAX_CHARS.min(self.markdown.len());
        let (answer, stats) = loop {
            let (envelope, stats) = self.envelope(size);
            match extractor.extract(&envelope, self.request.schema.as_ref()).await? {
                Some(answer) => break (answer, stats),
                None if size > 2 * MIN_CHARS => size /= 2,
                None => return Err(Error::failed("the page does not fit the model's context. Use search_page")),
            }
        };
        let (tag, text) = match self.request.schema {
            Some(_) => ("structured_result", answer.to_string()),
            None => ("result", answer.as_str().unwrap_or_default().trim().to_owned()),
        };
        let mut content = tagged(&[("url", &self.url), ("query", &self.request.query), (tag, &text)]);
        if let Some(next) = stats["next_start_char"].as_u64() {
            content += &format!("\nThat covers only a part of the page. For the rest, use start_from_char={next}");
        }
        let mut provenance = self.provenance(&stats);
        provenance["data"] = answer;
        let metadata = json!({ "structured_extraction": true, "extraction_result": provenance });
        Ok((content, self.request.schema.as_ref().map(|_| metadata).unwrap_or_default()))
    }
}

impl ActionCall<'_, '_, '_> {
    pub(super) async fn extract(
        &mut self,
        request: Extraction,
        with_links: bool,
        with_images: bool,
    ) -> Result<ActionReport> {
        let original = self.call(Verb::ReadWhole).await?.output.to_text();
        let query = &request.query;
        let link = regex!(r"\[((?:[^\[\]\\]|\\.)*)\]\((?:<[^>]*>|(?:[^\s()\\]|\\.)*)\)");
        let markdown = if with_links { original.clone() } else { link.replace_all(&original, "$1").into_owned() };
        let (from, length) = (request.from, markdown.chars().count());
        if from > 0 && from >= length {
            return Err(Error::failed(format!("start_from_char is past the end: the page has {length} characters")));
        }
        let with_images = with_images || regex!(r"(?i)\b(image|photo|picture|thumbnail)").is_match(query);
        let url = self.session().url();
        let reading = PageText {
            request: &request,
            url: self.session().redact(&url),
            original_chars: original.chars().count(),
            markdown: self.session().redact(&markdown),
            links: if with_links { self.addresses("a[href]", "href").await? } else { String::new() },
            images: if with_images { self.addresses("img[src]", "src").await? } else { String::new() },
        };
        let (content, metadata) = reading.answer(self.context.extractor).await?;
        let result = if content.chars().count() < MAX_KEPT {
            ActionReport::text(content)
        } else {
            let content = self.session().redact(&content);
            let name = self.session().files()?.save_extracted(&content)?;
            ActionReport::shown_once(content, format!("Extracted {}. The result is in the file {name}", Quoted(query)))
        };
        Ok(ActionReport { data: metadata.as_object().cloned().unwrap_or_default(), ..result })
    }

    /// A line for each link or image that is shown: what it says, and where it leads.
    async fn addresses(&mut self, selector: &str, attribute: &str) -> Result<String> {
        let query = ListElements { selector, attributes: &[attribute, "alt"], limit: MAX_LISTED, only_shown: true };
        let found = self.session().page().await?.list_elements(query).await?;
        let lines = found.elements.iter().filter_map(|element| {
            let address = element.attribute(attribute).filter(|address| !address.starts_with("data:"))?;
            Some(format!("- {} {address}", Quoted(element.attribute("alt").unwrap_or(&element.text))))
        });
        Ok(self.session().redact(&lines.collect::<Vec<_>>().join("\n")))
    }
}
