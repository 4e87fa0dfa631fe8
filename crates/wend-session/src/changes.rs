//! What a session's user has seen of the page, and what they have not been told yet.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::mem::take;
use std::sync::Arc;

use wend_browser::{Loss, Page, Scope};
use wend_core::diff::{self, Changes};
use wend_core::page::{Node, Snapshot};
use wend_core::report::{Notice, StepReport};
use wend_core::shared_lines;
use wend_core::summary::Reader;
use wend_core::target::Ref;
use wend_core::text::count;

use crate::error::{Error, Result};
use crate::long_texts::LongTexts;

const MAX_PER_KIND: usize = 4;

/// How a reply shows the page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// What has changed, or a snapshot where the page is new.
    Changes,
    /// A snapshot, however little has changed.
    Snapshot,
    /// What has changed, or a summary where the page is new.
    Summary,
}

#[derive(Default)]
pub struct ChangeTracker {
    /// The viewport as the user last saw it, and the latest snapshot of it.
    seen: Option<Arc<Snapshot>>,
    latest: Option<Arc<Snapshot>>,
    /// The page whose header the user was last shown, which a new page's is folded against.
    shown: Option<Snapshot>,
    reader: Reader,
    /// A reply has left out changes. They are not the next action's, so the next reply is a snapshot.
    owes_snapshot: bool,
    /// Fields that have been set since the latest snapshot.
    set_unseen: Vec<Ref>,
    unreported: Vec<Notice>,
    elsewhere: Vec<Node>,
    /// The texts that the user is reading part by part.
    pub long_texts: LongTexts,
}

/// One line of what has happened in the browser.
#[derive(Debug, Clone)]
pub struct NoticeLine {
    pub text: String,
    pub is_refusal: bool,
    /// The line is about a socket message that has no answer yet.
    pub is_unanswered: bool,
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
        Self { text, is_refusal: false, is_unanswered: false }
    }
}

/// A step's notices and changes, as a reply would word them.
pub fn describe_step(report: &StepReport, page: &Page) -> String {
    let notices = summarise(&report.notices).into_iter().chain(dialog_line(page)).collect();
    Update { notices, changes: Changes { text: report.changes.clone(), names_page: false } }.to_string()
}

impl ChangeTracker {
    /// The tracker for a session that has lost its browser. Its first notice says what was lost.
    pub fn after_restart(loss: Loss, keeps_some: bool) -> Self {
        let what = loss.what().replacen("the", "The", 1).replace(" has ", " had ");
        let lost = if keeps_some { "and with only the cookies that had been saved" } else { "and cookies" };
        let remark = format!("{what}. This is a new one, without the old tabs {lost}");
        Self { unreported: vec![Notice::Remark(remark)], ..Self::default() }
    }

    /// Takes a snapshot after a step, and puts the notices and changes into `report`. `error` is the step's error.
    pub async fn after_step(&mut self, page: &Page, error: Option<&Error>, report: &mut StepReport) {
        let is_frozen = matches!(
            error.and_then(Error::browser),
            Some(wend_browser::Error::Unresponsive | wend_browser::Error::Overdue { .. })
        );
        let look = if is_frozen || page.is_fetching() { None } else { Some(page.observe_result().await) };
        report.notices = page.context().take_notices();
        if matches!(look, Some(Ok(_))) {
            page.context().logs().explain_failures(&mut report.notices).await;
        }
        self.long_texts.note_action();
        match look {
            Some(Ok(now)) => {
                report.changes = diff::changes(self.latest.as_deref(), &now, &take(&mut self.set_unseen)).text;
                page.note_look();
                if self.latest.as_ref().is_none_or(|before| before.document != now.document) {
                    self.elsewhere.clear();
                    self.long_texts.clear();
                }
                self.elsewhere.extend(now.elsewhere.iter().cloned());
                self.latest = Some(Arc::new(now));
            }
            Some(Err(unseen)) if error.is_none() && !matches!(unseen, wend_browser::Error::Dialog(_)) => {
                report.notices.push(Notice::Remark(format!("Its result cannot be seen: {unseen}")));
            }
            _ => {}
        }
        self.unreported.extend(report.notices.iter().cloned());
    }

    /// Skips the snapshot after setting fields that have no listeners and were read back. The next one covers them.
    pub fn after_setting(&mut self, fields: &[Ref], report: &mut StepReport) {
        self.set_unseen.extend(fields);
        self.long_texts.note_action();
        report.changes = "The field holds the value".into();
    }

    /// What has happened in the browser since the user was last told, a line each.
    pub fn take_notices(&mut self, page: Option<&Page>) -> Vec<NoticeLine> {
        self.unreported.extend(page.into_iter().flat_map(|page| page.context().take_notices()));
        for notice in &mut self.unreported {
            if let Notice::SentOverSocket { url, is_answered } = notice {
                *is_answered |= page.is_some_and(|page| page.context().writes().has_socket_answered(url));
            }
        }
        summarise(&take(&mut self.unreported)).into_iter().chain(page.and_then(dialog_line)).collect()
    }

    /// Takes the notices, and the page's changes since the user last saw it, except the values of `expected`.
    pub fn take_update(&mut self, page: Option<&Page>, expected: &[Ref]) -> Update {
        let mut update = Update { notices: self.take_notices(page), ..Update::default() };
        if let Some(latest) = self.latest.clone() {
            let now = Snapshot { elsewhere: take(&mut self.elsewhere), ..Snapshot::clone(&latest) };
            update.changes = diff::changes(self.seen.as_deref(), &now, expected);
            self.seen = Some(latest);
        }
        update
    }

    /// Like [`Self::take_update`], for a user who keeps every reply in mind: a new page comes without the header and
    /// sidebar that it shares with the last one shown.
    pub fn take_reply(&mut self, page: Option<&Page>, expected: &[Ref], form: Form) -> Update {
        let mut update = Update { notices: self.take_notices(page), ..Update::default() };
        let Some(mut now) = self.latest.as_deref().cloned() else { return update };
        let is_owed = take(&mut self.owes_snapshot);
        let is_new = is_owed || self.seen.as_deref().is_none_or(|seen| !is_same_page(seen, &now));
        let shared = page.filter(|_| is_new).map_or_else(Vec::new, |page| self.adopt_refs(page, &mut now));
        now.elsewhere = take(&mut self.elsewhere);
        let before = self.seen.as_deref().filter(|_| form != Form::Snapshot && !is_owed);
        let snapshot = OnceCell::new();
        let word =
            || if form == Form::Summary { self.reader.summary(&now) } else { shared_lines::viewport(&now, &shared) };
        update.changes = diff::changes_or(before, &now, expected, || snapshot.get_or_init(word).clone());
        match snapshot.get().is_some_and(|text| update.changes.text.starts_with(text.as_str())) {
            true if form == Form::Summary => self.reader.note(&now),
            true => self.note_shown(&now),
            false => self.reader.note_header(&now),
        }
        self.latest = Some(Arc::new(now));
        self.seen = self.latest.clone();
        update
    }

    /// The first line of the latest snapshot, for a reply that shows no more of the page. Empty if the user knows it.
    pub fn take_title_line(&mut self, expected: &[Ref]) -> String {
        let Some(latest) = self.latest.clone() else { return String::new() };
        self.elsewhere.clear();
        if diff::changes_or(self.seen.as_deref(), &latest, expected, || self.reader.header(&latest)).text.is_empty() {
            self.seen = Some(latest.clone());
        } else {
            self.owes_snapshot = true;
        }
        let line = if self.reader.knows_header(&latest) { String::new() } else { self.reader.header(&latest) };
        self.reader.note_header(&latest);
        line
    }

    /// What all of `page` says. That is not all that has changed on it, so the next reply is still owed.
    pub fn text_of_whole(&mut self, page: &Snapshot) -> String {
        let text = self.reader.content(page);
        self.take_title_line(&[]);
        self.reader.note(page);
        text
    }

    /// Whether the next reply is a snapshot for the sake of an earlier call's changes.
    pub fn owes_snapshot(&self) -> bool {
        self.owes_snapshot
    }

    /// The positions of the lines that `now` need not repeat, which get their earlier refs. There are none if the user
    /// has asked to see the same page again.
    pub fn shared_with_other_page(&mut self, page: &Page, now: &mut Snapshot) -> Vec<usize> {
        let is_again = self.shown.as_ref().is_some_and(|shown| is_same_page(shown, now));
        if is_again { Vec::new() } else { self.adopt_refs(page, now) }
    }

    /// Lets the refs of a shared header hold on a page that the reply may not show.
    pub fn keep_shared_refs(&mut self, page: &Page) {
        if let Some(mut now) = self.latest.as_deref().cloned() {
            self.shared_with_other_page(page, &mut now);
        }
    }

    fn adopt_refs(&mut self, page: &Page, now: &mut Snapshot) -> Vec<usize> {
        let Some(shown) = &self.shown else { return Vec::new() };
        let mut earlier = HashMap::new();
        let shared = shared_lines::adopt(shown, now, |old, new| {
            let is_handed_over = page.hand_over_ref(old, new);
            earlier.extend(is_handed_over.then_some((new, old)));
            is_handed_over
        });
        // Later snapshots have the earlier refs, which must not pass for a change.
        for kept in [&mut self.seen, &mut self.latest].into_iter().flatten().filter(|_| !earlier.is_empty()) {
            for reference in Arc::make_mut(kept).nodes.iter_mut().filter_map(|node| node.reference.as_mut()) {
                *reference = earlier.get(&*reference).copied().unwrap_or(*reference);
            }
        }
        shared
    }

    /// The user has been shown this snapshot.
    pub fn note_shown(&mut self, page: &Snapshot) {
        self.reader.note(page);
        self.shown = Some(shared_lines::remember(self.shown.take(), page));
    }

    /// The user has been shown all of the page, and so whatever the latest step has changed on it.
    pub fn note_shown_whole(&mut self, page: &Snapshot) {
        self.reader.note(page);
        self.shown = Some(page.clone());
        if self.latest.as_deref().is_some_and(|latest| is_same_page(latest, page)) {
            self.seen = self.latest.clone();
            self.owes_snapshot = false;
            self.elsewhere.clear();
        }
    }

    /// The latest snapshot of the viewport.
    pub fn latest(&self) -> Option<Arc<Snapshot>> {
        self.latest.clone()
    }

    /// Takes a snapshot of the viewport, which the user is about to see.
    pub async fn look(&mut self, page: &Page) -> Result<Arc<Snapshot>> {
        let now = Arc::new(page.observe(Scope::Viewport).await?);
        page.note_look();
        if self.latest.as_ref().is_some_and(|before| before.document != now.document) {
            self.long_texts.clear();
        }
        self.seen = Some(now.clone());
        self.latest = Some(now.clone());
        self.owes_snapshot = false;
        self.set_unseen.clear();
        self.elsewhere.clear();
        Ok(now)
    }
}

fn is_same_page(one: &Snapshot, other: &Snapshot) -> bool {
    one.document == other.document && one.url == other.url
}

/// One line for all the steps that sent something over the socket at `url`. An answer to the last answers them all.
fn socket_line(notices: &[Notice], url: &str) -> String {
    let is_own = |notice: &&Notice| matches!(notice, Notice::SentOverSocket { url: own, .. } if own == url);
    let own: Vec<_> = notices.iter().filter(is_own).collect();
    if let [only] = own[..] {
        return only.to_string();
    }
    let is_answered = matches!(own.last(), Some(Notice::SentOverSocket { is_answered: true, .. }));
    let unanswered = if is_answered { "" } else { ", the last with no answer so far" };
    format!("{} {} times{unanswered}", Notice::SentOverSocket { url: url.into(), is_answered: true }, own.len())
}

fn dialog_line(page: &Page) -> Option<NoticeLine> {
    page.dialog().map(|dialog| NoticeLine::plain(format!("Open: {dialog}. Accept or dismiss it")))
}

/// Renders a line for each of the first few notices of a kind, and counts the rest.
fn summarise(notices: &[Notice]) -> Vec<NoticeLine> {
    let mut counts = std::collections::BTreeMap::new();
    let mut lines = Vec::new();
    let mut sockets = HashSet::new();
    for notice in notices {
        let text = match notice {
            Notice::SentOverSocket { url, .. } if !sockets.insert(url) => continue,
            Notice::SentOverSocket { url, .. } => socket_line(notices, url),
            _ => notice.to_string(),
        };
        let (kind, limit) = match notice {
            Notice::Sent { status: ..400, .. } => ("more write", MAX_PER_KIND),
            Notice::Sent { .. } | Notice::Failed { .. } => ("more failed request", MAX_PER_KIND),
            Notice::Mocked { .. } => ("more mocked request", MAX_PER_KIND),
            Notice::Blocked(_) => ("more refused request", 1),
            Notice::Flashed(_) => ("more message", MAX_PER_KIND),
            Notice::Uncaught(_) => ("more script failure", 1),
            Notice::Remark(_) => ("more remark", 2 * MAX_PER_KIND),
            _ => ("more event", 2 * MAX_PER_KIND),
        };
        let (shown, left_out) = counts.entry(kind).or_insert((0, 0));
        if *shown < limit {
            *shown += 1;
            let is_unanswered = matches!(notice, Notice::SentOverSocket { is_answered: false, .. });
            lines.push(NoticeLine { text, is_refusal: notice.is_refusal(), is_unanswered });
        } else {
            *left_out += 1;
        }
    }
    for (kind, (_, left_out)) in counts {
        if left_out > 0 {
            lines.push(NoticeLine::plain(format!("({})", count(left_out, kind))));
        }
    }
    lines
}
