//! Which rows of the file make one run, and what identifies it. This module does no I/O.

use std::collections::HashMap;

use wend_core::flow::{Variables, variable_key};
use wend_core::text::{Quoted, clip, quoted_list};

use super::Batch;
use super::journal::Key;
use super::reconcile;
use super::rows::Rows;
use crate::flow::Flow;

/// Variables that come from the file, each with its column.
pub type Inputs = Vec<(String, usize)>;

/// The names that the file must have as columns.
pub struct Needs {
    inputs: Vec<String>,
    line_inputs: Vec<String>,
    verify_inputs: Vec<String>,
    verify_line_inputs: Vec<String>,
    key: Vec<String>,
    group_by: Vec<String>,
}

/// Where the file has what the batch needs.
pub struct Columns {
    /// What the flow uses outside `for each NAME in rows`, and inside it.
    pub inputs: Inputs,
    pub line_inputs: Inputs,
    /// The same for the flow of `--verify`.
    pub verify_inputs: Inputs,
    pub verify_line_inputs: Inputs,
    /// The columns of `--key`, or else that of `--group-by`.
    pub key: Inputs,
    pub group_by: Option<usize>,
}

impl Needs {
    /// `lacks_value` says whether a variable is neither a secret nor a constant.
    pub fn of(batch: &Batch, lacks_value: impl Fn(&String) -> bool) -> Result<Self, String> {
        let outer = |flow: &Flow| flow.inputs().into_iter().filter(&lacks_value).collect::<Vec<_>>();
        let verify = batch.verify.as_ref();
        if batch.group_by.is_none() && [&batch.flow].into_iter().chain(verify).any(|flow| flow.row_inputs().is_some()) {
            return Err("a flow with for each … in rows needs --group-by, to say which rows belong together".into());
        }
        let verify_inputs = verify.map(outer).unwrap_or_default();
        if verify.is_some() && verify_inputs.is_empty() {
            return Err(
                "the flow of --verify uses no column outside its loops, so it would find the same for every row. \
                        Have it look up the row's own record"
                    .into(),
            );
        }
        let group_by = Vec::from_iter(batch.group_by.clone());
        let key = if batch.key.is_empty() { group_by.clone() } else { batch.key.clone() };
        for (at, name) in key.iter().enumerate() {
            if variable_key(name).is_empty() {
                return Err("--key and --group-by take the headers of columns, and one of them is empty".into());
            }
            if key[..at].iter().any(|other| variable_key(other) == variable_key(name)) {
                return Err(format!("--key names {} twice", Quoted(name)));
            }
        }
        if let Some(name) = key.iter().chain(&group_by).find(|name| !lacks_value(name)) {
            return Err(format!("{} has one value for every row, so it cannot tell rows apart", Quoted(name)));
        }
        Ok(Self {
            inputs: outer(&batch.flow),
            line_inputs: batch.flow.row_inputs().unwrap_or_default(),
            verify_inputs,
            verify_line_inputs: verify.and_then(Flow::row_inputs).unwrap_or_default(),
            key,
            group_by,
        })
    }

    /// The columns that the flows use, each once.
    pub fn used(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let names = [&self.inputs, &self.line_inputs, &self.verify_inputs, &self.verify_line_inputs];
        names.into_iter().flatten().filter(|name| seen.insert(variable_key(name))).cloned().collect()
    }

    pub fn find_in(&self, rows: &Rows) -> Result<Columns, String> {
        let used = self.used();
        let found: HashMap<_, _> = used.iter().map(|name| variable_key(name)).zip(rows.columns(&used)?).collect();
        let place = |names: &[String]| names.iter().map(|name| (name.clone(), found[&variable_key(name)])).collect();
        let flagged = |name: &String| match rows.columns(std::slice::from_ref(name)).as_deref() {
            Ok(&[column]) => Ok((name.clone(), column)),
            _ => Err(format!(
                "--key and --group-by must each name one column, and {} does not. The columns are {}",
                Quoted(name),
                quoted_list(&rows.headers, 30)
            )),
        };
        Ok(Columns {
            inputs: place(&self.inputs),
            line_inputs: place(&self.line_inputs),
            verify_inputs: place(&self.verify_inputs),
            verify_line_inputs: place(&self.verify_line_inputs),
            key: self.key.iter().map(flagged).collect::<Result<_, _>>()?,
            group_by: self.group_by.first().map(flagged).transpose()?.map(|(_, column)| column),
        })
    }
}

impl Columns {
    /// The columns that the batch's own flow uses.
    pub fn of_flow(&self) -> Inputs {
        [&self.inputs[..], &self.line_inputs].concat()
    }

    /// The columns that any flow uses.
    pub fn used(&self) -> Inputs {
        [&self.of_flow()[..], &self.verify_inputs, &self.verify_line_inputs].concat()
    }

    /// Whether the flow of `--verify` goes by more than the key.
    pub fn verifies_beyond_key(&self) -> bool {
        let is_key = |column: &usize| self.key.iter().any(|(_, own)| own == column);
        !self.verify_line_inputs.is_empty() || !self.verify_inputs.iter().all(|(_, column)| is_key(column))
    }
}

/// The runs of a batch. Each is known by the index of its first row.
pub struct Records {
    count: usize,
    /// With `--group-by`: the rows of each group, in the order of the file.
    groups: Option<Vec<Vec<usize>>>,
}

impl Records {
    /// Fails if a key is empty, or the rows of a group differ where the flow needs one value.
    pub fn of(rows: &Rows, columns: &Columns) -> Result<Self, String> {
        let identifying = || columns.key.iter().map(|(_, column)| *column);
        for row in 0..rows.count() {
            let is_blank = |column: &usize| rows.cell(row, *column).is_empty();
            let blank_key = identifying().next().filter(|_| identifying().all(|column| is_blank(&column)));
            if let Some(column) = columns.group_by.filter(is_blank).or(blank_key) {
                let (number, header) = (rows.number(row), Quoted(&rows.headers[column]));
                return Err(format!("row {number} has nothing under {header}, which identifies it. Fill that in"));
            }
        }
        let Some(group_by) = columns.group_by else { return Ok(Self { count: rows.count(), groups: None }) };
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for row in 0..rows.count() {
            let place = *places.entry(rows.cell(row, group_by)).or_insert(groups.len());
            let Some(group) = groups.get_mut(place) else {
                groups.push(vec![row]);
                continue;
            };
            let mut shared = columns.inputs.iter().chain(&columns.verify_inputs).chain(&columns.key);
            if let Some((name, column)) = shared.find(|(_, own)| rows.cell(row, *own) != rows.cell(group[0], *own)) {
                return Err(format!(
                    "rows {} and {} are one group, and differ under {}. Make them agree, or use that column only \
                     inside for each NAME in rows, as {{{{NAME.{}}}}}",
                    rows.number(group[0]),
                    rows.number(row),
                    Quoted(&rows.headers[*column]),
                    clip(name, 40)
                ));
            }
            group.push(row);
        }
        Ok(Self { count: groups.len(), groups: Some(groups) })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The first row of each record.
    pub fn firsts(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.count).map(|at| self.groups.as_ref().map_or(at, |groups| groups[at][0]))
    }

    /// The rows of the record that begins with `first`.
    pub fn rows(&self, first: usize) -> Vec<usize> {
        let group = |groups: &Vec<Vec<usize>>| groups[groups.partition_point(|group| group[0] < first)].clone();
        self.groups.as_ref().map_or_else(|| vec![first], group)
    }

    /// The key of each record, by the values of the variables `keyed_by`.
    pub fn keys(&self, rows: &Rows, keyed_by: &[String], constants: &Variables) -> Result<Vec<Key>, String> {
        let (constant, varying): (Vec<_>, Vec<_>) =
            keyed_by.iter().cloned().partition(|name| constants.get(name).is_some());
        let columns = rows.columns(&varying)?;
        let values = |row| {
            let own = varying.iter().zip(&columns).map(|(name, &column)| (name.as_str(), rows.stored(row, column)));
            own.chain(constant.iter().map(|name| (name.as_str(), constants.get(name).unwrap_or_default()))).collect()
        };
        Ok(reconcile::keys(self.firsts().map(values)))
    }

    /// Gives each row of the file the key of its record.
    pub fn spread(&self, keys: Vec<Key>) -> Vec<Key> {
        let Some(groups) = &self.groups else { return keys };
        let mut spread = vec![Key(0); groups.iter().map(Vec::len).sum()];
        for (group, key) in groups.iter().zip(keys) {
            for &row in group {
                spread[row] = key;
            }
        }
        spread
    }
}
