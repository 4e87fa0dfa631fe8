//! Brings the journal up to date with a run that is about to start, or says why the batch cannot go on.

use std::collections::BTreeSet;
use std::path::Path;

use wend_core::flow::{Variables, variable_key};
use wend_core::text::{Quoted, count};
use wend_core::verdict::RowStatus;
use wend_session::{Error, error::Result};

use super::Batch;
use super::journal::{Entry, Header, Journal, Key};
use super::reconcile::{self, Conflict};
use super::records::{Columns, Records};
use super::rows::Rows;

const MAX_NAMED: usize = 3;
const START_ANEW: &str = "put only the rows that the site lacks in a file of their own, with another --out";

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

/// The flags by which a batch with this header knows its rows.
fn flags_of(header: &Header) -> String {
    let group_by = header.group_by.iter().map(|name| format!("--group-by {}", Quoted(name)));
    let is_implied = header.keyed_by.iter().eq(&header.group_by);
    let key = (header.has_key && !is_implied).then(|| format!("--key {}", Quoted(&header.keyed_by.join(","))));
    let flags = group_by.chain(key).collect::<Vec<_>>().join(" and ");
    if flags.is_empty() { "neither --key nor --group-by".into() } else { flags }
}

pub struct Admission<'a> {
    pub batch: &'a Batch,
    pub journal: &'a Journal,
    pub rows: &'a Rows,
    pub columns: &'a Columns,
    pub records: &'a Records,
    pub constants: &'a Variables,
    /// The variables of the flow that are no secrets.
    pub variables: Vec<String>,
}

/// What a run adds to the journal before its first row.
pub struct Admitted {
    pub id: String,
    /// The key of each record.
    pub keys: Vec<Key>,
    pub entries: Vec<Entry>,
}

impl Admission<'_> {
    /// Changes nothing.
    pub fn check(&self) -> Result<Admitted> {
        let header = self.header()?;
        let keys = self.records.keys(self.rows, &header.keyed_by, self.constants).map_err(|_| {
            let names = header.keyed_by.join(", ");
            self.other(&format!("whose rows are known by {names}. To go on, keep each of those as a column or a --set"))
        })?;
        let changes = match header.has_key {
            true => Ok(reconcile::changes(&self.journal.index(), &keys)),
            false => reconcile::reconcile(&self.journal.index(), &keys, &self.waived()),
        };
        let changes = changes.map_err(|conflict| self.explain(conflict))?;
        let (id, is_new) = (header.id.clone(), self.journal.index().header.as_ref() != Some(&header));
        let start = Entry::Start {
            rows: keys.len(),
            time: format!("{:.0}", jiff::Timestamp::now()),
            flow_digest: Some(Key::of(self.batch.flow.whole_text().as_bytes())),
        };
        let entries = is_new.then_some(Entry::Header(header)).into_iter().chain(changes).chain([start]).collect();
        Ok(Admitted { id, keys, entries })
    }

    /// The statuses of the rows that may be replaced by edited ones. `--verify` could not guard such a retry, since
    /// the journal does not have the values that were sent.
    fn waived(&self) -> Vec<RowStatus> {
        self.batch.retry.iter().copied().filter(|&status| self.may_waive(status)).collect()
    }

    fn may_waive(&self, status: RowStatus) -> bool {
        !status.is_done() && (self.batch.verify.is_none() || status == RowStatus::NotFound)
    }

    fn other(&self, what: &str) -> Error {
        Error::input(format!("{} holds a batch {what}. For a new batch, use another --out", self.batch.out.display()))
    }

    fn wanted_header(&self) -> Header {
        let has_key = !self.columns.key.is_empty();
        let header_of = |column: usize| variable_key(&self.rows.headers[column]);
        let mut key: Vec<_> = self.columns.key.iter().map(|(_, column)| header_of(*column)).collect();
        key.sort();
        let keyed_by = if has_key { key } else { self.variables.iter().map(|name| variable_key(name)).collect() };
        let name = Path::new(self.batch.flow.name.as_deref().unwrap_or_default()).file_name().unwrap_or_default();
        let mut header = Header::new(name.to_string_lossy().into(), keyed_by, self.batch.queue.is_some());
        (header.has_key, header.group_by) = (has_key, self.columns.group_by.map(header_of));
        header
    }

    fn header(&self) -> Result<Header> {
        let wanted = self.wanted_header();
        let Some(earlier) = self.journal.index().header.clone() else { return Ok(wanted) };
        if earlier.flow != wanted.flow {
            return Err(self.other(&format!("of the flow {}", Quoted(&earlier.flow))));
        }
        if earlier.is_queued != wanted.is_queued {
            return Err(self.other(&format!("that ran {} --queue", if earlier.is_queued { "with" } else { "without" })));
        }
        if !earlier.has_key && !wanted.has_key {
            let keyed_by = reconcile::keyed_by(&self.journal.index(), &wanted.keyed_by);
            let keyed_by = keyed_by.map_err(|conflict| self.explain(conflict))?;
            return Ok(earlier.continued(&wanted, keyed_by));
        }
        let is_alike = (earlier.has_key, &earlier.keyed_by, &earlier.group_by)
            == (wanted.has_key, &wanted.keyed_by, &wanted.group_by);
        if !is_alike && self.journal.index().states.values().any(|state| state.may_be_on_site()) {
            return Err(Error::input(format!(
                "{} holds a batch that ran with {}, and its rows would not be recognised otherwise. Run it as before, \
                 or {START_ANEW}",
                self.batch.out.display(),
                flags_of(&earlier)
            )));
        }
        Ok(earlier.continued(&wanted, wanted.keyed_by.clone()))
    }

    fn explain(&self, conflict: Conflict) -> Error {
        Error::input(match conflict {
            Conflict::GainedVariable { name, written } => format!(
                "{} may have been written before the flow used {{{{{name}}}}}, and could be taken for another row now. \
                 Take that variable out of the flow, or {START_ANEW}",
                name_rows(self.journal, &written)
            ),
            Conflict::Edited { missing, suspect } => {
                let mut message = format!(
                    "{} may have been written, and the file no longer has those values. If what is now row {} is such \
                     a row, it would be written again. Restore the values and any --set, or {START_ANEW}",
                    name_rows(self.journal, &missing),
                    self.rows.number(suspect)
                );
                let status = |&key: &Key| self.journal.state(key).status.filter(|&status| self.may_waive(status));
                if let Some(statuses) = missing.iter().map(status).collect::<Option<BTreeSet<_>>>() {
                    let flag = statuses.iter().map(RowStatus::to_string).collect::<Vec<_>>().join(",");
                    message += &format!(". If the site has none of the rows of that status, pass --retry {flag}");
                }
                message
            }
        })
    }
}
