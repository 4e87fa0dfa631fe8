//! Comparing files.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

/// Whether two files can be read, and have the same content.
pub fn are_equal(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let bytes = |path| File::open(path).map(|file| BufReader::new(file).bytes().map_while(Result::ok));
    size(one) == size(other) && bytes(one).is_ok_and(|one| bytes(other).is_ok_and(|other| one.eq(other)))
}
