//! The rows of the file, matched with the journal: which row is which, and which may run.

use std::collections::BTreeSet;
use std::path::Path;

use wend_core::flow::{FieldKind, KnownFields, Variables, variable_key};
use wend_core::text::{Quoted, clip, count, inert};
use wend_core::verdict::RowStatus;
use wend_session::Error;

use super::journal::{Entry, FlowEvidence, Header, Journal, JournalIndex, Key, RowResult, RowTag};
use super::reconcile::{self, Conflict};
use super::rollout::{Rollout, ends_with_expect};
use super::rows::{Rows, RowsParser};
use super::{Batch, cells, folder};
use crate::flow::Flow;
use crate::run::Run;

const MAX_NAMED: usize = 3;

pub struct TrackedRows {
    pub rows: Rows,
    pub fields: KnownFields,
    pub constants: Variables,
    /// The variables that come from the file, each with its column.
    pub inputs: Vec<(String, usize)>,
    pub keys: Vec<Key>,
    pub journal: Journal,
    pub id: String,
}

fn keys(rows: &Rows, keyed_by: &[String], constants: &Variables) -> Result<Vec<Key>, String> {
    let (constant, varying): (Vec<_>, Vec<_>) =
        keyed_by.iter().cloned().partition(|name| constants.get(name).is_some());
    let columns = rows.columns(&varying)?;
    let values = |row| {
        let own = varying.iter().zip(&columns).map(|(name, &column)| (name.as_str(), rows.cell(row, column)));
        own.chain(constant.iter().map(|name| (name.as_str(), constants.get(name).unwrap_or_default()))).collect()
    };
    Ok(reconcile::keys((0..rows.count()).map(values)))
}

/// Names the first few of these rows, as they stood when they ran.
fn name_rows(journal: &Journal, keys: &[Key]) -> String {
    let mut names: Vec<_> =
        keys.iter().take(MAX_NAMED).filter_map(|&key| Some(journal.tag(key)?.to_string())).collect();
    match keys.len() - names.len() {
        0 => {}
        more if names.is_empty() => names.push(count(more, "row")),
        more => names.push(format!("{more} more")),
    }
    names.join(" and ")
}

fn explain(conflict: Conflict, journal: &Journal, rows: &Rows) -> Error {
    const START_ANEW: &str = "put only the rows that the site lacks in a file of their own, with another --out";
    Error::input(match conflict {
        Conflict::GainedVariable { name, written } => format!(
            "{} may have been written before the flow used {{{{{name}}}}}, and could be taken for another row now. \
             Take that variable out of the flow, or {START_ANEW}",
            name_rows(journal, &written)
        ),
        Conflict::Edited { missing, suspect } => {
            let mut message = format!(
                "{} may have been written, and the file no longer has those values. If what is now row {} is such a \
                 row, it would be written again. Restore the values and any --set, or {START_ANEW}",
                name_rows(journal, &missing),
                rows.number(suspect)
            );
            let statuses: Option<BTreeSet<_>> = missing
                .iter()
                .map(|&key| journal.state(key).status.filter(|status| *status != RowStatus::Ok))
                .collect();
            if let Some(statuses) = statuses {
                let flag = statuses.iter().map(RowStatus::to_string).collect::<Vec<_>>().join(",");
                message += &format!(". If the site has none of the rows of that status, pass --retry {flag}");
            }
            message
        }
    })
}

impl TrackedRows {
    /// Checks all that the batch was given, and then records the start of a run in its journal.
    pub fn new(batch: &Batch, secret_names: &[&str]) -> Result<Self, Error> {
        let Batch { flow, out, retry, .. } = batch;
        let constants =
            batch.constants.iter().try_fold(Run::new(), |run, (name, value)| run.set(name, value))?.variables;
        let is_secret = |name: &str| secret_names.iter().any(|own| variable_key(own) == variable_key(name));
        let lacks_value = |name: &String| constants.get(name).is_none() && !is_secret(name);
        if let Some(name) = batch.setup.iter().flat_map(Flow::inputs).find(lacks_value) {
            return Err(Error::input(format!("the setup needs {{{{{name}}}}}. Give it with --set, or as a secret")));
        }
        let needed: &[_] = &flow.inputs().into_iter().filter(lacks_value).collect::<Vec<_>>();
        let encoding = batch.encoding.map(|encoding| encoding.name().into());
        let parser = RowsParser { sheet: batch.sheet.clone(), encoding, ..RowsParser::needing(needed) };
        let rows = Rows::read(&batch.rows, parser).map_err(Error::input)?;
        if batch.rows.canonicalize().is_ok_and(|rows| batch.results().canonicalize().is_ok_and(|own| own == rows)) {
            return Err(Error::input("the results would be written over the rows. Copy them elsewhere first"));
        }
        let inputs: Vec<_> = needed.iter().cloned().zip(rows.columns(needed).map_err(Error::input)?).collect();
        cells::check_none_withheld(&rows, &inputs).map_err(Error::input)?;

        let keyed_by = flow.inputs().iter().filter(|name| !is_secret(name)).map(|name| variable_key(name)).collect();
        let name = Path::new(flow.name.as_deref().unwrap_or_default()).file_name().unwrap_or_default();
        let wanted = Header::new(name.to_string_lossy().into(), keyed_by, batch.queue.is_some());
        let journal = Journal::open(out, folder::check)?;
        let other = |what: String| {
            Error::input(format!("{} holds a batch {what}. For a new batch, use another --out", out.display()))
        };
        let earlier = journal.index().header.clone();
        let header = earlier.as_ref().unwrap_or(&wanted);
        if header.flow != wanted.flow {
            return Err(other(format!("of the flow {}", Quoted(&header.flow))));
        }
        if header.is_queued != wanted.is_queued {
            return Err(other(format!("that ran {} --queue", if header.is_queued { "with" } else { "without" })));
        }
        let keyed_by = reconcile::keyed_by(&journal.index(), &wanted.keyed_by);
        let header = header.continued(keyed_by.map_err(|conflict| explain(conflict, &journal, &rows))?);
        let keys = keys(&rows, &header.keyed_by, &constants).map_err(|_| {
            let names = header.keyed_by.join(", ");
            other(format!("whose rows are known by {names}. To go on, keep each of those as a column or a --set"))
        })?;
        let changes = reconcile::reconcile(&journal.index(), &keys, retry);
        let changes = changes.map_err(|conflict| explain(conflict, &journal, &rows))?;
        if earlier.as_ref() != Some(&header) {
            journal.append(Entry::Header(header.clone()))?;
        }
        for entry in changes {
            journal.append(entry)?;
        }
        let time = format!("{:.0}", jiff::Timestamp::now());
        journal.append(Entry::Start { rows: keys.len(), time, flow_digest: Some(Key::of(flow.text.as_bytes())) })?;
        let fields = KnownFields::default();
        flow.steps.note_evident_fields(&fields);
        match &*journal.index() {
            JournalIndex { fields: Some(kinds), .. } => fields.extend(kinds),
            // The results of a batch from before fields were recorded show every cell already.
            JournalIndex { times_begun: 1.., .. } => {
                for name in needed {
                    fields.note(name, FieldKind::Plain);
                }
            }
            _ => {}
        }
        journal.record_fields(&fields)?;
        Ok(Self { rows, fields, constants, inputs, keys, journal, id: header.id })
    }

    /// A flow that has been seen to lack an `expect` gets no further row until it has been edited.
    pub fn first_rollout(&self, flow: &Flow, retry: &[RowStatus]) -> Rollout {
        let evidence = self.journal.index().evidence;
        if let FlowEvidence::LacksExpect(key) = evidence
            && !ends_with_expect(&flow.steps)
            && let Some(row) = self.keys.iter().position(|&own| own == key)
            && !self.is_due(row, retry)
        {
            return Rollout::Stopped(row);
        }
        Rollout::Alone { succeeded_before: matches!(evidence, FlowEvidence::Read | FlowEvidence::Confirmed) }
    }

    pub fn values(&self, row: usize) -> Vec<(String, String)> {
        self.inputs.iter().map(|(name, column)| (name.clone(), self.rows.cell(row, *column).to_owned())).collect()
    }

    pub fn tag(&self, row: usize) -> RowTag {
        self.tagger(row)()
    }

    /// The closure makes the row's tag by what is known of the fields when it is called.
    pub fn tagger(&self, row: usize) -> impl FnOnce() -> RowTag + Send + use<> {
        let (key, number, values, fields) =
            (self.keys[row], self.rows.number(row), self.values(row), self.fields.clone());
        move || {
            let shown = values.iter().filter(|(name, _)| fields.get(name) == Some(FieldKind::Plain));
            let cells = shown.map(|(_, cell)| {
                inert(&clip(&cells::written(cell, true), 40).replace(char::is_whitespace, " ")).into_owned()
            });
            RowTag { key, row: number, label: cells.take(4).collect::<Vec<_>>().join(", ") }
        }
    }

    pub fn status(&self, row: usize) -> RowStatus {
        self.journal.state(self.keys[row]).status.unwrap_or(RowStatus::Pending)
    }

    pub fn verdict(&self, row: usize) -> RowResult {
        let (state, status) = (self.journal.state(self.keys[row]), self.status(row));
        let fallback = || RowResult { wrote: state.wrote, ..RowResult::unwritten(status, "") };
        self.journal.verdict(state).map_or_else(fallback, |(_, verdict)| verdict)
    }

    pub fn is_due(&self, row: usize, retry: &[RowStatus]) -> bool {
        self.journal.state(self.keys[row]).is_due(retry)
    }
}
