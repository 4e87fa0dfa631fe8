//! `journal.synced`: how many entries of the journal have reached the disk. A journal with fewer has been cut, or
//! replaced by an older copy.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Watermark {
    /// The id in the journal's header.
    pub id: String,
    pub entries: u64,
}

impl Watermark {
    pub const FILE: &str = "journal.synced";

    /// `None` if the file is missing or damaged, as it may be after a power cut.
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(Self::FILE)).ok()?).ok()
    }

    /// The watermark is written for each row, so this is one small write in place and is not synced. A watermark that lags behind
    /// its journal does no harm.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let text = serde_json::to_vec(self)?;
        let mut file =
            wend_os::private::options().write(true).create(true).truncate(false).open(folder.join(Self::FILE))?;
        file.write_all(&text)?;
        file.set_len(text.len() as u64)
    }
}
