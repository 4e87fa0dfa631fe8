//! Unpacking a browser's zip, which is done through [`wend_os::isolate`].

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use wend_core::text::Quoted;
use wend_os::file::create_private;
use wend_os::isolate::{self, Parser};
use wend_os::private;

/// The limit for the zip, and for what it unpacks to. Both are under 300 MB.
pub const MAX_BYTES: u64 = 2 << 30;
const MAX_FILES: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub struct Unpack {
    pub zip: OsString,
    pub into: OsString,
}

impl Parser for Unpack {
    const NAME: &'static str = "zip";
    type Answer = ();

    fn parse(self, _: &[u8]) -> Result<(), String> {
        File::open(&self.zip).and_then(|zip| unpack(zip, self.into.as_ref())).map_err(|error| error.to_string())
    }

    fn size(&self, _: &[u8]) -> u64 {
        std::fs::metadata(&self.zip).map_or(0, |zip| zip.len())
    }
}

/// See [`isolate::serve`].
pub fn serve_unpacking() {
    isolate::serve::<Unpack>();
}

fn unpack(zip: File, into: &Path) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(zip)?;
    let too_large = || io::Error::other("it is far larger than a browser");
    if archive.len() > MAX_FILES {
        return Err(too_large());
    }
    let mut room = MAX_BYTES;
    for at in 0..archive.len() {
        let mut entry = archive.by_index(at)?;
        let inside = entry.enclosed_name().filter(|_| !entry.is_symlink() && !entry.name().starts_with(['/', '\\']));
        let escapes = || io::Error::other(format!("its entry {} leads out of the folder", Quoted(entry.name())));
        let path = into.join(inside.ok_or_else(escapes)?);
        if entry.is_dir() {
            continue;
        }
        create_private(path.parent().unwrap_or(into))?;
        let mut file = private::create_new(&path)?;
        if entry.unix_mode().is_none_or(|mode| mode & 0o100 != 0) {
            wend_os::file::make_executable(&file)?;
        }
        let written = io::copy(&mut (&mut entry).take(room + 1), &mut file)?;
        room = room.checked_sub(written).ok_or_else(too_large)?;
        file.sync_all()?;
    }
    Ok(())
}
