//! The actions that show more of the page than is in view.

use wend_browser::Scope;
use wend_core::parts::PART;
use wend_core::render;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;
use wend_session::error::Result;
use wend_session::long_texts::{LongText, Source, View};

use super::{ActionCall, ActionReport};

impl ActionCall<'_, '_, '_> {
    pub(super) async fn snapshot(&mut self, find: Option<String>, part: Option<usize>) -> Result<ActionReport> {
        let Some(query) = find else { return self.long_text(View::Snapshot, None, part).await };
        let page = self.actions.runner.observe_for_search(None).await?;
        let summary = format!("Looked for {}", Quoted(&clip(&query, 200)));
        Ok(ActionReport::shown_once(page.with_omissions(render::matches(&page.snapshot, &query)), summary))
    }

    /// The first part walks the page, and the later ones come from that same walk.
    pub(super) async fn long_text(
        &mut self,
        view: View,
        target: Option<Target>,
        part: Option<usize>,
    ) -> Result<ActionReport> {
        let (page, number) = (self.session().page().await?, part.unwrap_or(1).max(1));
        let source = Source { view, url: page.url(), target: target.clone() };
        let summary = format!("Read part {number} of the page");
        if let Some(text) = self.session().changes.long_texts.get(&source).filter(|_| number > 1) {
            return Ok(ActionReport::shown_once(text.part(number), summary));
        }
        let text = match view {
            View::Snapshot => render::whole(&page.observe(Scope::Whole).await?),
            View::Markdown => self.call(Verb::ReadPage { target }).await?.output.to_text(),
        };
        // A secret that a cut has split could no longer be found.
        let text = LongText::new(source, None, &self.session().redact(&text), PART);
        let report = ActionReport::shown_once(text.part(number), summary);
        self.session().changes.long_texts.keep(text);
        Ok(report)
    }
}
