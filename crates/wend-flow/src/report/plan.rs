//! A batch's plan: what each row would send, beside its form.

use std::collections::HashMap;
use std::path::Path;

use wend_core::preview::{SentField, ValueKind, WritePreview};
use wend_core::text::{clip, count};
use wend_core::verdict::RowStatus;

use super::html::{Html, el, el_with, text, text_el, time_figure};
use super::rows::{by_cause, cause, list, row_name, shares};
use super::{MAX_DETAILED, Screenshots};
use crate::batch::journal::{Key, RowState};
use crate::batch::plan_file::{PlanStore, PlannedRow};

const TABLE: &str = "plan.csv";
const UNSEEN: [&str; 4] = [
    "Only the first write of each row is shown and compared. What a row does after it, such as saving a second page, is not.",
    "The site has not answered, so it may still turn a row down.",
    "Each row was planned as if no other had been saved.",
    "Of a file, only the name is shown. Headers and cookies are neither shown nor compared.",
];
const OVER_SOCKET: &str = "These messages were held back from a WebSocket. The run cannot compare them with its own.";

pub struct PlanView<'a> {
    folder: &'a Path,
    /// The planned rows that are still to run, in the order of the file.
    rows: Vec<PlannedRow>,
    /// How many more are to run, and have no plan.
    unplanned: usize,
    unit: &'static str,
    time: String,
}

fn field(SentField { name, value, kind }: &SentField) -> Html {
    let note = match kind {
        ValueKind::Token => "a token, which may change",
        ValueKind::Time => "the present time, which may change",
        _ if value.is_empty() => "empty",
        _ => "",
    };
    el("tr", [el("th", [text(name)]), el("td", [text_el("span.lines", value), text(" "), text_el("span.note", note)])])
}

/// The start of what a write sends, on one line.
fn in_short(write: &WritePreview) -> String {
    let data = write.fields.iter().filter(|field| !field.varies() && !field.value.is_empty());
    clip(&data.map(|field| format!("{}: {}", field.name, field.value)).collect::<Vec<_>>().join(" · "), 160)
}

impl<'a> PlanView<'a> {
    /// `None` if the plan has nothing to say any more. It `is_latest` if no run has followed it.
    pub fn of(
        folder: &'a Path,
        unit: &'static str,
        store: &PlanStore,
        states: &HashMap<Key, RowState>,
        is_latest: bool,
    ) -> Option<Self> {
        let (mut rows, mut unplanned) = (Vec::new(), 0);
        for (key, state) in states {
            let has_not_run = state.status.is_none() && !state.is_on_queue();
            match (has_not_run || is_latest).then(|| store.get(*key)).flatten() {
                Some(row) if has_not_run || store.is_latest(&row) => rows.push(row),
                _ => unplanned += usize::from(has_not_run),
            }
        }
        rows.sort_by_key(|row| row.tag.row);
        (!rows.is_empty()).then(|| Self { folder, rows, unplanned, unit, time: store.time.clone() })
    }

    fn picture(&self, row: &PlannedRow, screenshots: &mut Screenshots) -> Html {
        let picture =
            row.picture().map(|path| screenshots.picture(&self.folder.join(row.folder()), &path.to_string_lossy()));
        picture.unwrap_or_default()
    }

    fn write(&self, at: usize, row: &PlannedRow, screenshots: &mut Screenshots) -> Html {
        let Some(write) = &row.write else { return Html::default() };
        let sent = [
            text_el("code", write.destination()),
            text_el("p.note", if write.is_over_socket() { OVER_SOCKET } else { "" }),
            el("table.fields", write.fields.iter().map(field)),
        ];
        let picture = match row.picture() {
            Some(path) if at >= MAX_DETAILED => text_el("p.note", format!("Its form: {}", path.display())),
            _ => self.picture(row, screenshots),
        };
        let cells = [row_name(&row.tag), el("b", [text(&row.tag.label)]), text_el("span.note", in_short(write))];
        let body = el("div", [el("div.pair", [el("div", sent), el("div", [picture])])]);
        el_with("details.plain", if at == 0 { &[("open", "")] } else { &[] }, [el("summary", cells), body])
    }

    fn line(row: &PlannedRow, shown_error: &str) -> Html {
        let error = if row.error == shown_error { "" } else { &row.error };
        el("div.line.plain", [row_name(&row.tag), el("b", [text(&row.tag.label)]), text_el("span.note", error)])
    }

    fn counted(&self, is_meant: impl Fn(&PlannedRow) -> bool) -> usize {
        self.rows.iter().filter(|row| is_meant(row)).count()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.rows.iter().map(|row| row.tag.key)
    }

    pub fn gist(&self) -> String {
        let (writes, stuck) = (self.counted(|row| row.write.is_some()), self.counted(|row| !row.status.is_done()));
        let stuck = if stuck > 0 { format!(", and {stuck} would not get that far") } else { String::new() };
        format!("{} would be sent{stuck}", count(writes, self.unit))
    }

    pub fn shares(&self) -> Html {
        let having = |status| self.counted(|row| row.status == status && row.write.is_none());
        let counts = [
            (self.counted(|row| row.write.is_some()), "plan", "would write"),
            (having(RowStatus::Ok), "pending", "would only read"),
            (having(RowStatus::Skipped), "skipped", "would be skipped"),
            (having(RowStatus::Refused), "refused", "refused"),
            (having(RowStatus::Failed), "failed", "failed"),
            (self.unplanned, "pending", "not planned"),
        ];
        shares(&counts.map(|(number, state, name)| (number, state.into(), name.into())), time_figure(&self.time))
    }

    pub fn sections(&self, screenshots: &mut Screenshots) -> Vec<Html> {
        let those =
            |is_meant: fn(&PlannedRow) -> bool| self.rows.iter().filter(|row| is_meant(row)).collect::<Vec<_>>();
        let mut body = Vec::new();
        let stuck = those(|row| !row.status.is_done());
        if !stuck.is_empty() {
            let advice = "They did not come to a write. Correct them and run --plan again, since the run sends only what was planned.";
            body.extend([text_el("h2", "Correct these first"), text_el("p.note", advice)]);
            let (groups, rest) = by_cause(stuck, |row| row.cause.unwrap_or(Key::of(row.error.as_bytes())));
            for group in groups {
                let (first, picture) = (group[0], self.picture(group[0], screenshots));
                let rows = list(&group, TABLE, |_, row| Self::line(row, &first.error));
                body.push(cause(first.status, (group.len(), self.unit), &first.error, picture, rows));
            }
            body.extend((!rest.is_empty()).then(|| list(&rest, TABLE, |_, row| Self::line(row, ""))));
        }
        let writes = those(|row| row.write.is_some());
        if !writes.is_empty() {
            let advice =
                "Nothing was saved. The same command without --plan sends each of these, if it is still the same.";
            body.extend([text_el("h2", "What would be sent"), text_el("p.note", advice)]);
            body.push(list(&writes, TABLE, |at, row| self.write(at, row, screenshots)));
        }
        let idle = those(|row| row.status.is_done() && row.write.is_none());
        if !idle.is_empty() {
            body.extend([text_el("h2", "These would send nothing"), list(&idle, TABLE, |_, row| Self::line(row, ""))]);
        }
        body.extend([text_el("h2", "What a plan cannot see"), el("ul.note", UNSEEN.map(|words| text_el("li", words)))]);
        body
    }
}
