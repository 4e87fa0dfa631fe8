//! Reading a trajectory, a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{FILE, FORMAT, VERSION};
use crate::error::{Error, Result};
use crate::folder::unreadable;

const MAX_LINE_BYTES: u64 = 64 << 20;

/// The entries after a trajectory's header. A damaged line is an error, after which the others can still be read.
pub struct Entries {
    /// The trajectory's file.
    pub path: PathBuf,
    /// The trajectory's first entry.
    pub header: Value,
    reader: Option<BufReader<File>>,
    line: usize,
}

impl Entries {
    /// The name of a trajectory in its run's folder.
    pub const FILE: &str = FILE;

    /// Opens a trajectory. `path` is its file or its folder.
    pub fn open(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE) } else { path.into() };
        let file = File::open(&path).map_err(|error| unreadable(&path, &error))?;
        let mut entries = Self { path, header: Value::Null, reader: Some(BufReader::new(file)), line: 0 };
        entries.header = entries.next().and_then(Result::ok).unwrap_or_default();
        if entries.header["format"] != FORMAT {
            return Err(Error::input(format!(
                "{} is not a trajectory as wend writes it. Name a run's folder or its {FILE}",
                entries.path.display()
            )));
        }
        match entries.header["version"].as_u64() {
            Some(version) if version <= VERSION.into() => Ok(entries),
            _ => Err(entries.fault("a newer wend has written this trajectory. Use that one")),
        }
    }

    /// An error about the latest line.
    pub fn fault(&self, problem: &str) -> Error {
        Error::input(format!("{}:{}: {problem}", self.path.display(), self.line))
    }
}

impl Iterator for Entries {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (mut reader, mut bytes) = (self.reader.take()?, Vec::new());
            self.line += 1;
            match (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).map(|length| length as u64) {
                Ok(0) => return None,
                Ok(MAX_LINE_BYTES) => {
                    return Some(Err(self.fault(&format!("this line is longer than {} MB", MAX_LINE_BYTES >> 20))));
                }
                Ok(_) => self.reader = Some(reader),
                Err(error) => return Some(Err(unreadable(&self.path, &error))),
            }
            let (line, ..) = encoding_rs::UTF_8.decode(&bytes);
            match serde_json::from_str(&line) {
                Ok(entry) => return Some(Ok(entry)),
                // A run that was killed may have left half a line.
                Err(_) if line.trim().is_empty() || !bytes.ends_with(b"\n") => {}
                Err(_) => return Some(Err(self.fault("this line is not JSON, so the trajectory has been damaged"))),
            }
        }
    }
}
