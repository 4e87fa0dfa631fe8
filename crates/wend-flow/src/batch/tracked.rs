//! The rows of the file, matched with the journal: which row is which, and how each stands.
//!
//! A row is given by its index. A group of rows is given by the index of its first.

use std::collections::{BTreeMap, HashMap};

use wend_core::flow::{FieldKind, KnownFields, TODAY, Variables, variable_key};
use wend_core::text::{clip, inert};
use wend_core::verdict::RowStatus;
use wend_session::Error;

use super::admit::{Admission, Admitted};
use super::attempt::{GroupLine, RowCells, Values};
use super::journal::{Entry, FlowEvidence, Journal, JournalIndex, Key, RowResult, RowTag, Standing};
use super::reconcile::values_of;
use super::records::{Columns, Inputs, Needs, Records};
use super::rollout::{Rollout, ends_with_expect};
use super::rows::{Rows, RowsParser};
use super::selection::RowNumbers;
use super::{Batch, cells, folder, marks};
use crate::flow::Flow;
use crate::run::Run;

pub struct TrackedRows {
    pub rows: Rows,
    pub columns: Columns,
    pub records: Records,
    pub fields: KnownFields,
    pub constants: Variables,
    /// The key of each row. The rows of a group share one.
    pub keys: Vec<Key>,
    pub journal: Journal,
    pub id: String,
    /// For each `--key` that several rows have or once had: their keys in the journal, by what those share.
    twins: HashMap<u128, Vec<Key>>,
}

impl TrackedRows {
    /// Checks all that the batch was given, and then records the start of a run in its journal.
    pub fn new(batch: &Batch, secret_names: &[&str]) -> Result<Self, Error> {
        let Batch { flow, out, .. } = batch;
        let constants =
            batch.constants.iter().try_fold(Run::new(), |run, (name, value)| run.set(name, value))?.variables;
        let is_secret = |name: &str| secret_names.iter().any(|own| variable_key(own) == variable_key(name));
        let is_given = |name: &String| constants.get(name).is_some() || is_secret(name);
        let lacks_value = |name: &String| !is_given(name) && variable_key(name) != TODAY;
        if let Some(name) = batch.setup.iter().flat_map(Flow::required_inputs).find(lacks_value) {
            return Err(Error::input(format!("the setup needs {{{{{name}}}}}. Give it with --set, or as a secret")));
        }
        let needs = Needs::of(batch, lacks_value).map_err(Error::input)?;
        let rows = Rows::read(&batch.rows, RowsParser::new(&needs.used(), &batch.reading)).map_err(Error::input)?;
        if batch.rows.canonicalize().is_ok_and(|rows| batch.results().canonicalize().is_ok_and(|own| own == rows)) {
            return Err(Error::input("the results would be written over the rows. Copy them elsewhere first"));
        }
        let in_file = |why| Error::input(format!("{}: {why}", batch.rows.display()));
        // A column of that name takes the place of `{{today}}`.
        let has_today = rows.headers.iter().any(|header| variable_key(header) == TODAY);
        let needs = if has_today { Needs::of(batch, |name| !is_given(name)).map_err(Error::input)? } else { needs };
        let columns = needs.find_in(&rows).map_err(in_file)?;
        cells::check_uses(&rows, flow, &columns.inputs, &columns.line_inputs).map_err(in_file)?;
        if let Some(verify) = &batch.verify {
            cells::check_uses(&rows, verify, &columns.verify_inputs, &columns.verify_line_inputs).map_err(in_file)?;
        }
        cells::check_none_withheld(&rows, &columns.used()).map_err(Error::input)?;
        let records = Records::of(&rows, &columns).map_err(in_file)?;
        marks::check_numbers(batch, &rows)?;

        let journal = Journal::open(out, folder::check)?;
        let identifies = |name: &String| !is_secret(name) && (has_today || is_given(name) || lacks_value(name));
        let variables = flow.inputs().into_iter().filter(identifies).collect();
        let Admitted { id, keys, entries } = Admission {
            batch,
            journal: &journal,
            rows: &rows,
            columns: &columns,
            records: &records,
            constants: &constants,
            variables,
        }
        .check()?;
        let (keys, fields, twins) = (records.spread(keys), KnownFields::default(), HashMap::new());
        let mut tracked = Self { rows, columns, records, fields, constants, keys, journal, id, twins };
        tracked.learn_fields(flow);
        let marks = tracked.marks(batch)?;
        for entry in entries.into_iter().chain(marks) {
            tracked.journal.append(entry)?;
        }
        tracked.journal.record_fields(&tracked.fields)?;
        tracked.twins = tracked.find_twins();
        Ok(tracked)
    }

    fn learn_fields(&self, flow: &Flow) {
        flow.steps.note_evident_fields(&self.fields);
        match &*self.journal.index() {
            JournalIndex { fields: Some(kinds), .. } => self.fields.extend(kinds),
            // The results of a batch from before fields were recorded show every cell already.
            JournalIndex { times_begun: 1.., .. } => {
                for (name, _) in &self.columns.inputs {
                    self.fields.note(name, FieldKind::Plain);
                }
            }
            _ => {}
        }
    }

    fn marks(&self, batch: &Batch) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for row in self.records.firsts().filter(|_| !batch.marks.is_empty()) {
            if let Some(status) = marks::wanted(batch, &self.numbers(row))? {
                entries.extend(marks::entry(self.tag(row), self.standing(row).state, self.verdict(row), status)?);
            }
        }
        Ok(entries)
    }

    /// The numbers that the sheet shows for the row, or for the rows of the group.
    pub fn numbers(&self, row: usize) -> Vec<usize> {
        self.records.rows(row).into_iter().map(|row| self.rows.number(row)).collect()
    }

    fn has_key(&self) -> bool {
        !self.columns.key.is_empty()
    }

    fn find_twins(&self) -> HashMap<u128, Vec<Key>> {
        let mut keys: Vec<_> = self.journal.index().states.keys().copied().filter(|_| self.has_key()).collect();
        keys.sort_unstable_by_key(|key| key.0);
        let families = keys.chunk_by(|&one, &other| values_of(one) == values_of(other));
        families.filter(|keys| keys.len() > 1).map(|keys| (values_of(keys[0]), keys.into())).collect()
    }

    /// The rows that share their `--key` with another, in the order of the file, under the first of each kind.
    pub fn duplicates(&self) -> BTreeMap<usize, Vec<usize>> {
        let mut families = HashMap::<_, Vec<_>>::new();
        for row in self.records.firsts().filter(|&row| self.twins.contains_key(&values_of(self.keys[row]))) {
            families.entry(values_of(self.keys[row])).or_default().push(row);
        }
        families.into_values().filter(|rows| rows.len() > 1).map(|rows| (rows[0], rows)).collect()
    }

    /// Another row with the same `--key` that the site may hold, while it holds nothing of this one.
    pub fn written_twin(&self, row: usize) -> Option<Key> {
        let may_be_on_site = |key: &Key| self.journal.state(*key).may_be_on_site();
        let twins = self.twins.get(&values_of(self.keys[row])).filter(|_| !may_be_on_site(&self.keys[row]))?;
        twins.iter().copied().find(may_be_on_site)
    }

    /// A flow that has been seen to lack an `expect` gets no further row until it has been edited.
    pub fn first_rollout(&self, batch: &Batch) -> Rollout {
        let evidence = self.journal.index().evidence;
        if let FlowEvidence::LacksExpect(key) = evidence
            && batch.verify.is_none()
            && !ends_with_expect(&batch.flow.steps)
            && let Some(row) = self.keys.iter().position(|&own| own == key)
            && !self.standing(row).is_due(&batch.retry)
        {
            return Rollout::Stopped(row);
        }
        Rollout::Alone { succeeded_before: matches!(evidence, FlowEvidence::Read | FlowEvidence::Confirmed) }
    }

    fn values<'a>(&self, row: usize, inputs: impl IntoIterator<Item = &'a (String, usize)>) -> Values {
        inputs.into_iter().map(|(name, column)| (name.clone(), self.rows.value(row, *column))).collect()
    }

    fn digest(&self, row: usize, inputs: &Inputs) -> Key {
        let cells: BTreeMap<_, _> =
            inputs.iter().map(|(name, column)| (variable_key(name), self.rows.stored(row, *column))).collect();
        Key::of(serde_json::json!(cells).to_string().as_bytes())
    }

    pub fn cells(&self, row: usize) -> RowCells {
        let Columns { inputs, line_inputs, verify_inputs, verify_line_inputs, group_by, .. } = &self.columns;
        let line = |row| GroupLine {
            digest: self.digest(row, line_inputs).to_string(),
            values: self.values(row, line_inputs.iter().chain(verify_line_inputs)),
        };
        let lines = group_by.map(|_| self.records.rows(row).into_iter().map(line).collect());
        let further = verify_inputs.iter().filter(|input| !inputs.contains(input));
        RowCells { values: self.values(row, inputs.iter().chain(further)), lines: lines.unwrap_or_default() }
    }

    /// With a `--key`, a digest of all that the flow takes from the row or the group.
    fn content(&self, row: usize) -> Option<Key> {
        self.has_key().then(|| {
            let lines = self.records.rows(row).into_iter().map(|row| self.digest(row, &self.columns.line_inputs).0);
            let sum = lines.fold(self.digest(row, &self.columns.inputs).0, u128::wrapping_add);
            Key::of(&sum.to_be_bytes())
        })
    }

    /// Another row that the site may hold, and that the flow of `--verify` would take for this one.
    pub fn look_alike(&self, row: usize) -> Option<usize> {
        let is_alike = |other| {
            self.columns.verify_inputs.iter().all(|(_, at)| self.rows.cell(other, *at) == self.rows.cell(row, *at))
        };
        let may_be_on_site = |other: usize| self.journal.state(self.keys[other]).may_be_on_site();
        self.records.firsts().find(|&other| other != row && is_alike(other) && may_be_on_site(other))
    }

    pub fn tag(&self, row: usize) -> RowTag {
        self.tagger(row)()
    }

    /// The closure makes the row's tag by what is known of the fields when it is called.
    pub fn tagger(&self, row: usize) -> impl Fn() -> RowTag + Send + Sync + use<> {
        let (key, number, content) = (self.keys[row], self.rows.number(row), self.content(row));
        let group = self.columns.group_by.map(|_| self.numbers(row).into_iter().collect::<RowNumbers>().to_string());
        let text = |(name, column): &(String, usize)| (name.clone(), self.rows.cell(row, *column).to_owned());
        let (values, fields) = (self.columns.inputs.iter().map(text).collect::<Vec<_>>(), self.fields.clone());
        move || {
            let shown = values.iter().filter(|(name, _)| fields.get(name) == Some(FieldKind::Plain));
            let cells = shown.map(|(_, cell)| {
                inert(&clip(&cells::written(cell, true), 40).replace(char::is_whitespace, " ")).into_owned()
            });
            RowTag {
                key,
                group: group.clone(),
                content,
                row: number,
                label: cells.take(4).collect::<Vec<_>>().join(", "),
            }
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

    pub fn standing(&self, row: usize) -> Standing {
        self.journal.index().standing(self.keys[row], || self.content(row))
    }
}
