//! What a session's user has seen of the page, and what they have not been told yet.

use std::fmt::{self, Display};
use std::sync::Arc;

use wend_browser::{Loss, Page, Scope};
use wend_core::diff::{self, Changes};
use wend_core::page::{Node, Snapshot};
use wend_core::report::{Notice, StepReport};
use wend_core::target::Ref;
use wend_core::text::count;

use crate::error::{Error, Result};

const MAX_LIKE_NOTICES: usize = 4;

#[derive(Default)]
pub struct ChangeTracker {
    /// The viewport as the user last saw it, and as it was at the latest look.
    seen: Option<Arc<Snapshot>>,
    latest: Option<Arc<Snapshot>>,
    /// Fields that have been set since the latest look.
    set_unseen: Vec<Ref>,
    untold: Vec<Notice>,
    elsewhere: Vec<Node>,
}

/// What one step brought about.
#[derive(Default)]
pub struct Observed {
    pub notices: Vec<Notice>,
    /// The lines of the page that came, went or changed.
    pub changes: String,
}

/// One line of what has happened in the browser.
#[derive(Debug, Clone)]
pub struct NoticeLine {
    pub text: String,
    pub is_refusal: bool,
}

/// What the user has not been told yet.
#[derive(Debug, Default)]
pub struct Update {
    pub notices: Vec<NoticeLine>,
    pub changes: Changes,
}

impl Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.notices.iter().map(|line| &*line.text).chain([&*self.changes.text]).collect();
        f.write_str(lines.join("\n").trim())
    }
}

impl NoticeLine {
    fn plain(text: String) -> Self {
        Self { text, is_refusal: false }
    }
}

/// A step's notices and changes, as a reply would word them.
pub fn account(report: &StepReport, page: &Page) -> String {
    let notices = summarise(&report.notices).into_iter().chain(dialog_line(page)).collect();
    Update { notices, changes: Changes { text: report.changes.clone(), names_page: false } }.to_string()
}

impl ChangeTracker {
    /// For a session that has lost its browser.
    pub fn after_restart(loss: Loss, keeps_some: bool) -> Self {
        let what = loss.what().replacen("the", "The", 1).replace(" has ", " had ");
        let lost = if keeps_some { "and with only the cookies that had been saved" } else { "and cookies" };
        let remark = format!("{what}. This is a new one, without the old tabs {lost}");
        Self { untold: vec![Notice::Remark(remark)], ..Self::default() }
    }

    /// Takes the look that follows a step, which has failed if there is an `error`.
    pub async fn after_step(&mut self, page: &Page, error: Option<&Error>) -> Observed {
        let is_frozen = matches!(
            error.and_then(Error::browser),
            Some(wend_browser::Error::Unresponsive | wend_browser::Error::Overdue { .. })
        );
        let look = if is_frozen || page.is_fetching() { None } else { Some(page.observe(Scope::Viewport).await) };
        let mut notices = page.context().take_notices();
        let mut changes = String::new();
        match look {
            Some(Ok(now)) => {
                changes = diff::changes(self.latest.as_deref(), &now, &std::mem::take(&mut self.set_unseen)).text;
                page.note_look();
                if self.latest.as_ref().is_none_or(|before| before.document != now.document) {
                    self.elsewhere.clear();
                }
                self.elsewhere.extend(now.elsewhere.iter().cloned());
                self.latest = Some(Arc::new(now));
            }
            Some(Err(wend_browser::Error::Dialog(_))) | None => {}
            Some(Err(unseen)) => {
                notices.extend(error.is_none().then(|| Notice::Remark(format!("Its result cannot be seen: {unseen}"))));
            }
        }
        self.untold.extend(notices.iter().cloned());
        Observed { notices, changes }
    }

    /// In place of a look, for fields that nothing listens to and that have been read back. The next look covers them.
    pub fn after_setting(&mut self, fields: &[Ref]) -> Observed {
        self.set_unseen.extend(fields);
        Observed { changes: "The field holds the value".into(), notices: Vec::new() }
    }

    /// What has happened in the browser since the user was last told, a line each.
    pub fn take_notices(&mut self, page: Option<&Page>) -> Vec<NoticeLine> {
        self.untold.extend(page.into_iter().flat_map(|page| page.context().take_notices()));
        summarise(&std::mem::take(&mut self.untold)).into_iter().chain(page.and_then(dialog_line)).collect()
    }

    /// The same, and then how the page differs from what the user last saw, but for the values of `expected`.
    pub fn take(&mut self, page: Option<&Page>, expected: &[Ref]) -> Update {
        let mut update = Update { notices: self.take_notices(page), ..Update::default() };
        if let Some(latest) = self.latest.clone() {
            let now = Snapshot { elsewhere: std::mem::take(&mut self.elsewhere), ..Snapshot::clone(&latest) };
            update.changes = diff::changes(self.seen.as_deref(), &now, expected);
            self.seen = Some(latest);
        }
        update
    }

    /// The viewport as it was at the latest look.
    pub fn latest(&self) -> Option<Arc<Snapshot>> {
        self.latest.clone()
    }

    /// Makes the next news a whole snapshot.
    pub fn forget_seen(&mut self) {
        self.seen = None;
    }

    /// A fresh look at the viewport, which the user is about to see.
    pub async fn look(&mut self, page: &Page) -> Result<Arc<Snapshot>> {
        let now = Arc::new(page.observe(Scope::Viewport).await?);
        page.note_look();
        *self = Self {
            seen: Some(now.clone()),
            latest: Some(now.clone()),
            untold: std::mem::take(&mut self.untold),
            ..Self::default()
        };
        Ok(now)
    }
}

fn dialog_line(page: &Page) -> Option<NoticeLine> {
    page.dialog().map(|dialog| NoticeLine::plain(format!("Open: {dialog}. Accept or dismiss it")))
}

/// A line for each notice, but only a count for those of one kind beyond the first few.
fn summarise(notices: &[Notice]) -> Vec<NoticeLine> {
    let mut counts = std::collections::BTreeMap::new();
    let mut lines = Vec::new();
    for notice in notices {
        let (kind, limit) = match notice {
            Notice::Sent { status: ..400, .. } => ("more write", MAX_LIKE_NOTICES),
            Notice::Sent { .. } | Notice::Failed { .. } => ("more failed request", MAX_LIKE_NOTICES),
            Notice::Blocked(_) => ("more refused request", 1),
            Notice::Flashed(_) => ("more message", MAX_LIKE_NOTICES),
            Notice::Remark(_) => ("more remark", 2 * MAX_LIKE_NOTICES),
            _ => ("more event", 2 * MAX_LIKE_NOTICES),
        };
        let (shown, left_out) = counts.entry(kind).or_insert((0, 0));
        if *shown < limit {
            *shown += 1;
            lines.push(NoticeLine { text: notice.to_string(), is_refusal: notice.is_refusal() });
        } else {
            *left_out += 1;
        }
    }
    lines.extend(
        counts
            .into_iter()
            .filter(|(_, (_, left_out))| *left_out > 0)
            .map(|(kind, (_, left_out))| NoticeLine::plain(format!("({})", count(left_out, kind)))),
    );
    lines
}
