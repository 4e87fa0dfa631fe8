//! `browser_run`: several lines in one call, and the one reply to them all.

use wend_core::parts::PART;
use wend_core::render::BUDGET;
use wend_core::secret::Use;
use wend_core::step::Step;
use wend_core::summary;
use wend_core::target::Ref;
use wend_core::text::{Quoted, clip, count, inert};
use wend_core::verb::Verb;
use wend_flow::{PlayedLines, play_lines};
use wend_session::changes::Form;
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;
use wend_session::long_texts::View;
use wend_session::output::{Output, csv};

use super::{ToolCall, lines};
use crate::tools::Reply;
use crate::tools::last_look::{Look, split_last_look};

/// A larger table or text goes to a file, and the reply shows its start.
const MAX_INLINE_BYTES: usize = 6000;
const MAX_MESSAGE: usize = 500;
const PREVIEW_ROWS: usize = 5;

pub(super) struct LinesCall<'c, 'a, 's> {
    pub call: &'c mut ToolCall<'a, 's>,
}

/// How a reply tells of the page that the lines have left.
enum PageView {
    /// As the last line asks.
    Asked(Look),
    /// Only its title, since the caller has its answer: a value, or these words of the site's.
    Title {
        success: Option<String>,
    },
    Summary,
}

/// Says how far the lines got, since the caller must not repeat those that were done.
fn with_extent(error: Error, steps_taken: usize) -> Error {
    let extent =
        if steps_taken <= 1 { "No later line was done" } else { "The lines before it were done, and none after it" };
    error.reworded(|message| format!("{message}\n{extent}"))
}

impl LinesCall<'_, '_, '_> {
    pub async fn reply(&mut self, text: &str) -> Result<Reply> {
        let first = self.call.runner.session.step_count();
        let (text, look) = split_last_look(text)?;
        if let Some(look) = look.clone().filter(|_| text.trim().is_empty()) {
            let seen = self.look(look).await?;
            return Ok(self.call.after_notices(seen));
        }
        let base = self.call.caller.folder.as_deref().filter(|_| self.call.caller.has_typed_lines);
        let PlayedLines { result, line_count, has_opened, ends_with_query, values, set } =
            play_lines(self.call.runner, text, base).await?;
        // The values share what the changes leave of a reply.
        let limit = MAX_INLINE_BYTES.min((PART - BUDGET) / values.len().max(1));
        let values =
            values.iter().map(|(name, value)| self.show_value(name, value, limit)).collect::<Result<Vec<_>>>()?;
        let view = match (look, self.success_of_last_line(text).filter(|_| line_count > 1)) {
            _ if result.is_err() => PageView::Summary,
            (Some(look), _) => PageView::Asked(look),
            (None, success) if ends_with_query || success.is_some() => PageView::Title { success },
            (None, _) => PageView::Summary,
        };
        let page = self.show_page(view, &set).await;
        let mut rest = lines(values.into_iter().chain([page, self.call.secrets_line(has_opened)]));
        if rest.is_empty() && set.is_empty() && result.is_ok() {
            rest = "No text or control in view changed".into();
        }
        let steps_taken = self.call.runner.session.step_count() - first;
        Ok(match result {
            Ok(()) => Reply::text(lines([format!("{} done", count(steps_taken, "step")), rest])),
            Err(error) if line_count == 1 => Reply::failed(&error, &rest),
            Err(error) => Reply::failed(&with_extent(error, steps_taken), &rest),
        })
    }

    /// `set` has the fields that hold just what the lines put there. An open dialog is always shown.
    async fn show_page(&mut self, view: PageView, set: &[Ref]) -> String {
        if !matches!(view, PageView::Summary)
            && let Ok(page) = self.call.page().await
        {
            self.call.runner.session.changes.keep_shared_refs(&page);
        }
        let text = match if self.call.has_dialog() { PageView::Summary } else { view } {
            // The steps are done, whatever becomes of the look.
            PageView::Asked(look) => {
                self.look(look).await.unwrap_or_else(|error| format!("The page cannot be shown: {error}"))
            }
            PageView::Title { success } => {
                lines(success.into_iter().chain([self.call.runner.session.changes.take_title_line(set)]))
            }
            PageView::Summary => return self.call.runner.session.take_reply(set, Form::Summary),
        };
        self.call.after_notices(text).text
    }

    /// The site's own words, if the last line is a press and the site has said that its write worked.
    fn success_of_last_line(&self, text: &str) -> Option<String> {
        let last: Step = text.trim_end().lines().next_back()?.parse().ok()?;
        let page = self
            .call
            .runner
            .session
            .page_if_open()
            .filter(|_| matches!(last.verb, Verb::Click { .. } | Verb::Press { .. }))?;
        let says = page.context().writes().ledger(|ledger| ledger.success().map(<[String]>::to_vec))?;
        let quoted: Vec<_> = says.iter().map(|text| Quoted(&clip(text, MAX_MESSAGE)).to_string()).collect();
        Some(format!("The site says: {}", quoted.join(", ")))
    }

    async fn look(&mut self, look: Look) -> Result<String> {
        match look {
            Look::Snapshot { full, find } => Box::pin(self.call.snapshot(full, None, find, None, true)).await,
            Look::Show { find: None } => {
                let page = self.call.observe_all(None).await?;
                Ok(self.call.runner.session.changes.text_of_whole(&page))
            }
            Look::Show { find: Some(query) } => {
                let page = self.call.runner.observe_for_search(None).await?;
                Ok(page.with_omissions(summary::matches(&page.snapshot.nodes, &query)))
            }
            Look::Read => {
                let text = Box::pin(self.call.part(View::Markdown, None, 1, false)).await?;
                // The steps may have led anywhere, and the text's links are paths on that site.
                Ok(lines([self.call.runner.session.changes.take_title_line(&[]), text]))
            }
        }
    }

    fn show_value(&self, name: &str, value: &Output, limit: usize) -> Result<String> {
        let text = value.to_text();
        let is_large = text.len() > limit;
        let mut saved = String::new();
        if is_large {
            let extension = if matches!(value, Output::Table(_)) { "csv" } else { "md" };
            let path = self.call.runner.session.output_folder().join(format!("{name}.{extension}"));
            write_atomically(&path, inert(&self.call.runner.session.passwords().hide(&text, Use::Work)).as_bytes())?;
            saved = format!(", saved as {}. It begins", Quoted(&path.to_string_lossy()));
        }
        Ok(match value {
            Output::Table(table) => {
                let shown = csv(table, if is_large { PREVIEW_ROWS } else { usize::MAX });
                let rows = shown.lines().map(|row| Quoted(&clip(row, limit / PREVIEW_ROWS)).to_string());
                lines([format!("{name}: {}{saved}:", count(table.rows.len(), "row"))].into_iter().chain(rows))
            }
            _ => format!("{name}{saved}: {}", Quoted(&clip(&text, limit))),
        })
    }
}
