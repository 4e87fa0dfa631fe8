//! Reading a value, or a page as Markdown.

use std::path::PathBuf;
use std::time::Duration;

use htmd::HtmlToMarkdown;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, Options};
use wend_browser::Element;
use wend_core::matching::Purpose;
use wend_core::render::short_url;
use wend_core::target::Target;
use wend_os::isolate::{self, on_thread};

use super::Pipeline;
use super::collect::title_of;
use crate::documents::{MAX_FILE_BYTES, check_file_size, pdf, unreadable};
use crate::error::{Error, Result};

const MARKDOWN_TIMEOUT: Duration = Duration::from_secs(60);

impl Pipeline<'_> {
    pub(super) async fn read(&mut self, target: &Target) -> Result<String> {
        let element = self.resolve(target, Purpose::Read).await?;
        let description = if let Target::Described(description) = target { Some(description) } else { None };
        Ok(element.read_value(description).await?)
    }

    pub(super) async fn read_address(&mut self, target: &Target) -> Result<String> {
        let element = self.resolve(target, Purpose::Click).await?;
        element.address().await?.ok_or_else(|| {
            Error::failed(format!(
                "{} has no address of its own. Name one link, or click it and then read url",
                element.label
            ))
        })
    }

    pub(super) async fn markdown(&mut self, target: Option<&Target>, whole: bool) -> Result<String> {
        let element = self.resolve_scope(target).await?;
        if element.is_none()
            && let Some(text) = self.document_text().await?
        {
            return Ok(text);
        }
        self.keep_undrawn_rows(element.as_ref()).await?;
        let html = self.page.markup(element.as_ref(), whole).await?;
        let convert = move || {
            let options = Options {
                bullet_list_marker: BulletListMarker::Dash,
                ul_bullet_spacing: 1,
                ol_number_spacing: 1,
                ..Options::default()
            };
            HtmlToMarkdown::builder().options(options).add_handler(vec!["a"], link).build().convert(&html).ok()
        };
        // The browser has parsed the page and wend wrote this markup, so a thread is isolation enough.
        let converted = tokio::time::timeout(MARKDOWN_TIMEOUT, on_thread(convert)).await;
        let Ok(Ok(Some(markdown))) = converted else {
            return Err(Error::failed("the page cannot be turned into Markdown. Take a full snapshot instead"));
        };
        Ok(markdown)
    }

    /// Scrolls through each virtualised table, so that the page's markup can have all of it.
    async fn keep_undrawn_rows(&mut self, within: Option<&Element>) -> Result<()> {
        let mut scans = Vec::new();
        for table in self.page.tables(within).await?.into_iter().filter(|table| table.window.is_some()) {
            let failed =
                |error: Error| error.reworded(|why| format!("{} cannot be read whole: {why}", title_of(&table)));
            let scan = self.scan_whole(&table).await.map_err(failed)?;
            if let Some(shortfall) = scan.shortfall {
                return Err(failed(shortfall.into()));
            }
            scans.push((scan, table));
        }
        for (scan, table) in scans {
            let rows: Vec<_> = scan.rows.into_iter().map(|row| row.cells).filter(|cells| !cells.is_empty()).collect();
            table.element.keep_rows(&scan.headers, &rows).await?;
        }
        Ok(())
    }

    /// The text of the PDF that the tab shows, or of the file that the browser downloaded in the place of a page. The
    /// headless shell has no viewer, and downloads any PDF.
    async fn document_text(&self) -> Result<Option<String>> {
        let is_pdf = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pdf"));
        let path = if self.page.has_opened_a_file() {
            let path = self.page.context().expect_download(self.timeout()).await?;
            Some(path.ok_or_else(|| Error::failed("the address is a file, and its download did not finish"))?)
        } else {
            self.page.context().last_download().filter(is_pdf)
        };
        let Some(path) = path else {
            return match self.page.shown_pdf(MAX_FILE_BYTES).await? {
                Some(pdf) => pdf_text(&short_url(&self.page.url()), pdf).await.map(Some),
                None => Ok(None),
            };
        };
        check_file_size(path.display(), path.metadata().map_or(0, |metadata| metadata.len()))?;
        let bytes = tokio::fs::read(&path).await.map_err(|error| Error::io("read", &path, &error))?;
        if is_pdf(&path) || bytes.starts_with(b"%PDF") {
            return pdf_text(&path.to_string_lossy(), bytes).await.map(Some);
        }
        match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
            _ => Err(Error::failed(format!(
                "the address is a file that is neither UTF-8 text nor a PDF. It is saved as {}",
                path.display()
            ))),
        }
    }
}

/// A link whose address can be copied as it stands. An `&` needs its escape only where it may begin an entity.
fn link(handlers: &dyn Handlers, element: &htmd::Element) -> Option<HandlerResult> {
    let mut link = handlers.fallback(element)?;
    if let Some((text, address)) = link.content.rsplit_once("](").filter(|(_, address)| !address.contains(';')) {
        link.content = format!("{text}]({}", address.replace("\\&", "&"));
    }
    Some(link)
}

async fn pdf_text(name: &str, bytes: Vec<u8>) -> Result<String> {
    let text = isolate::parse(pdf::Text, bytes).await.map_err(|why| unreadable(format!("the PDF {name}"), &why))?;
    match text.trim() {
        "" => Err(Error::failed(format!("the PDF {name} holds no text. It may be a scan, which wend cannot read"))),
        text => Ok(text.to_owned()),
    }
}
