//! `plan.jsonl`: what each row would write. It is appended to, and a row's latest line holds.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use wend_core::preview::WritePreview;
use wend_core::verdict::RowStatus;
use wend_session::error::{Error, Result};
use wend_session::folder::write_atomically;

use super::attempt::PlanRole;
use super::journal::{JournalIndex, Key, Progress, RowResult, RowTag};

pub const FILE: &str = "plan.jsonl";
const FOLDER: &str = "plan";
const PICTURE: &str = "form.png";
const FORMAT: &str = "wend-plan";
const VERSION: u32 = 1;

/// What came of planning one row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowPlan {
    /// `ok` if the row has come to its first write, or to its end without one.
    pub result: RowResult,
    pub write: Option<WritePreview>,
    /// A PNG in base64: the form before it was sent, or the page on which the row failed.
    pub picture: Option<String>,
}

impl From<RowResult> for RowPlan {
    fn from(result: RowResult) -> Self {
        Self { result, write: None, picture: None }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    /// `--plan` was run.
    Header {
        format: String,
        version: u32,
        time: String,
        run: u32,
    },
    Row(Box<PlannedRow>),
}

#[derive(Serialize, Deserialize)]
pub struct PlannedRow {
    pub tag: RowTag,
    pub status: RowStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub write: Option<WritePreview>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error: String,
    /// Equal for rows that have failed alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Key>,
    #[serde(default)]
    pub has_picture: bool,
    /// How many parts of the row had been saved when it was planned.
    #[serde(default)]
    parts_done: usize,
    /// The run of the command that planned it, as the journal counts them.
    run: u32,
}

/// The folder of a row's plan, relative to the batch's folder.
pub fn folder_of(tag: &RowTag) -> PathBuf {
    Path::new(FOLDER).join(tag.folder().file_name().unwrap_or_default())
}

impl PlannedRow {
    /// Relative to the batch's folder.
    pub fn folder(&self) -> PathBuf {
        folder_of(&self.tag)
    }

    pub fn picture(&self) -> Option<PathBuf> {
        self.has_picture.then(|| self.folder().join(PICTURE))
    }
}

/// Only the place of each row's line is kept in memory.
struct Lines {
    file: File,
    places: HashMap<Key, (u64, usize)>,
}

/// The batch's journal must be locked while this is written to.
pub struct PlanStore {
    out: PathBuf,
    lines: Mutex<Lines>,
    /// When `--plan` was last run, and which run of the command that was.
    pub time: String,
    pub run: u32,
}

impl PlanStore {
    /// `None` if the folder has no plan.
    pub fn read(out: &Path) -> Result<Option<Self>> {
        match File::open(out.join(FILE)) {
            Ok(file) => Self::of(out, file).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", &out.join(FILE), &error)),
        }
    }

    /// Begins a plan. What an earlier one says of a row holds until the row is planned again.
    pub fn begin(out: &Path, journal: &JournalIndex) -> Result<Self> {
        let (path, time, run) = (out.join(FILE), journal.started.clone(), journal.runs);
        if !path.exists() {
            write_atomically(&path, b"")?;
        }
        let unwritable = |error| Error::io("write", &path, &error);
        let store = Self::of(out, File::options().read(true).append(true).open(&path).map_err(unwritable)?)?;
        store
            .write(&Line::Header { format: FORMAT.into(), version: VERSION, time: time.clone(), run })
            .map_err(unwritable)?;
        Ok(Self { time, run, ..store })
    }

    /// A damaged line is passed over. Its row then has no planned write, and so sends none.
    fn of(out: &Path, file: File) -> Result<Self> {
        let (path, mut places, mut latest, mut offset) = (out.join(FILE), HashMap::new(), (String::new(), 0), 0);
        for line in BufReader::new(&file).split(b'\n') {
            let line = line.map_err(|error| Error::io("read", &path, &error))?;
            match serde_json::from_slice(&line) {
                Ok(Line::Header { format, version, .. }) if format != FORMAT || version > VERSION => {
                    let advice = "Use the wend that made it, or delete it and run --plan again";
                    return Err(Error::input(format!(
                        "{} is no plan that this wend can read. {advice}",
                        path.display()
                    )));
                }
                Ok(Line::Header { time, run, .. }) => latest = (time, run),
                Ok(Line::Row(row)) => drop(places.insert(row.tag.key, (offset, line.len()))),
                Err(_) => {}
            }
            offset += line.len() as u64 + 1;
        }
        Ok(Self { out: out.into(), lines: Mutex::new(Lines { file, places }), time: latest.0, run: latest.1 })
    }

    fn write(&self, line: &Line) -> io::Result<()> {
        let (text, Lines { file, places }) = (serde_json::to_string(line)?, &mut *self.lines.lock());
        let offset = file.seek(SeekFrom::End(0))?;
        // An earlier run may have been cut off within a line.
        let gap = if offset > 0 && matches!(line, Line::Header { .. }) { "\n" } else { "" };
        file.write_all(format!("{gap}{text}\n").as_bytes())?;
        if let Line::Row(row) = line {
            places.insert(row.tag.key, (offset, text.len()));
        }
        Ok(())
    }

    pub fn append(&self, tag: RowTag, parts_done: usize, RowPlan { result, write, picture }: RowPlan) -> Result<()> {
        let png = picture.and_then(|picture| BASE64_STANDARD.decode(picture).ok());
        if let Some(png) = &png {
            write_atomically(&self.out.join(folder_of(&tag)).join(PICTURE), png)?;
        }
        let (status, cause, has_picture, run) = (result.status, result.cause, png.is_some(), self.run);
        let row = PlannedRow { tag, status, write, error: result.error, cause, has_picture, parts_done, run };
        self.write(&Line::Row(row.into())).map_err(|error| Error::io("write", &self.out.join(FILE), &error))
    }

    pub fn sync(&self) -> Result<()> {
        self.lines.lock().file.sync_data().map_err(|error| Error::io("write", &self.out.join(FILE), &error))
    }

    pub fn get(&self, key: Key) -> Option<PlannedRow> {
        let Lines { file, places } = &mut *self.lines.lock();
        let &(offset, length) = places.get(&key)?;
        let mut line = vec![0; length];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut line)).ok()?;
        if let Line::Row(row) = serde_json::from_slice(&line).ok()? { Some(*row) } else { None }
    }

    /// What the plan asks of a row that is to be played, and has come this far before.
    pub fn role(&self, key: Key, progress: &Progress) -> Option<PlanRole> {
        let parts_done = progress.finished().count();
        match self.get(key).filter(|own| own.parts_done == parts_done).and_then(|own| own.write) {
            // The row goes on from beyond the write that was planned.
            None if parts_done > 0 => None,
            write => Some(PlanRole::Follow(write)),
        }
    }

    /// Whether the row was planned when `--plan` was last run.
    pub fn is_latest(&self, row: &PlannedRow) -> bool {
        row.run == self.run
    }
}
