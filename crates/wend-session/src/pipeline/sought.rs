//! Looking for a text or a target in what the page has drawn.

use wend_browser::Page;
use wend_core::regex;
use wend_core::table::TableView;
use wend_core::target::Target;
use wend_core::text::shows;

use super::element_state::target_exists;

/// The roles of what is no part of a table's row.
const OUTSIDE_ROWS: [&str; 5] = ["dialog", "alertdialog", "alert", "tab", "table"];

/// What a condition looks for.
#[derive(Clone, Copy)]
pub enum Sought<'a> {
    Text(&'a str),
    Target(&'a Target),
}

impl Sought<'_> {
    pub(super) async fn is_drawn(self, page: &Page) -> wend_browser::Result<bool> {
        match self {
            Self::Text(text) => page_shows(page, text).await,
            Self::Target(target) => target_exists(page, target).await,
        }
    }

    /// Whether it is in the window that a scan has just read.
    pub(super) async fn is_in(self, page: &Page, view: &TableView) -> wend_browser::Result<bool> {
        let Self::Text(text) = self else { return self.is_drawn(page).await };
        let mut lines = view.rows.iter().map(|row| &row.cells).chain([&view.headers]);
        Ok(lines.any(|cells| shows(&page.context().vault().redact(&cells.join(" ")), text)))
    }

    pub(super) fn may_be_in_a_row(self) -> bool {
        match self {
            // Scrolling through a grid would only bring such a text back.
            Self::Text(text) => !regex!(r"(?i)^(loading|saving|searching|please wait)\b").is_match(text),
            Self::Target(Target::Css(_)) => true,
            Self::Target(Target::Described(own)) => {
                own.record.is_none() && own.role.as_deref().is_none_or(|role| !OUTSIDE_ROWS.contains(&role))
            }
            Self::Target(_) => false,
        }
    }
}

/// Whether a person could find `text` on the page. The viewport is much the cheaper place to look, and the likelier.
pub async fn page_shows(page: &Page, text: &str) -> wend_browser::Result<bool> {
    if page.dialog().is_some_and(|dialog| shows(&dialog.message, text)) {
        return Ok(true);
    }
    for full in [false, true] {
        if page.texts(full).await?.iter().any(|own| shows(own, text)) {
            return Ok(true);
        }
    }
    Ok(false)
}
