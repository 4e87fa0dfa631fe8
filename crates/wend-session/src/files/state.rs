//! The saved form of the folder, which is browser-use's.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::names::{self, Kind, TYPES};
use super::{Files, WriteOptions};
use crate::error::{ErrorKind, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedFiles {
    /// Informational only. The operator decides where files are restored, and a checkpoint does not.
    base_dir: String,
    extracted_content_count: u32,
    files: BTreeMap<String, Saved>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Saved {
    #[serde(rename = "type")]
    kind: String,
    data: Data,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Data {
    name: String,
    content: String,
}

impl Files {
    /// Every file that can be written again from text.
    pub fn state(&self) -> SavedFiles {
        let saved = |name: String| {
            let (_, _, kind) = TYPES.iter().find(|(ending, ..)| *ending == names::ending(&name))?;
            let data = Data { name: name.rsplit_once('.')?.0.into(), content: self.source(&name)? };
            Some((name, Saved { kind: kind.to_string(), data }))
        };
        SavedFiles {
            base_dir: self.base.to_string_lossy().into(),
            extracted_content_count: self.extracted.load(Relaxed).try_into().unwrap_or(u32::MAX),
            files: self.names().into_iter().filter_map(saved).collect(),
        }
    }

    /// Writes the saved files, once every name has been found good. Other files there stay.
    pub async fn restore(&self, state: &SavedFiles) -> Result<()> {
        self.extracted.store(state.extracted_content_count.into(), Relaxed);
        self.refresh().await;
        let listed = self.names();
        let mut changed = Vec::new();
        for (name, Saved { data, .. }) in &state.files {
            // A file that is as it was saved keeps what its text does not say, such as a document's styles.
            if !(listed.contains(name) && self.source(name).as_ref() == Some(&data.content)) {
                let name = names::cleaned(name).and_then(|name| Kind::writable(&name).map(|_| name));
                changed.push((name.map_err(|error| error.with_kind(ErrorKind::Input))?, &data.content));
            }
        }
        for (name, content) in changed {
            self.write(&self.own(&name), content, WriteOptions::default()).await?;
        }
        Ok(())
    }
}
