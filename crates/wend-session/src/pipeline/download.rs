//! Downloading a file, and giving it the path that a flow has chosen.

mod substitute;

use std::path::{Path, PathBuf};

use tokio::io::AsyncReadExt;
use wend_core::inner_path::names_in;
use wend_core::matching::Purpose;
use wend_core::report::{Failure, Notice};
use wend_core::target::Target;
use wend_core::text::Quoted;
use wend_os::file::is_device_name;
use wend_os::isolate::on_thread;
use wend_os::private;

use self::substitute::{MAX_PAGE_BYTES, Wanted, substitute};
use super::Pipeline;
use crate::error::{Error, Result};
use crate::files;
use crate::folder::{resolved, written_path};

impl Pipeline<'_> {
    pub(super) async fn download(&mut self, target: &Target, to: Option<&str>) -> Result<PathBuf> {
        let Some(written) = to else { return self.click_for_file(target).await };
        let wanted = self.destination(written).await?;
        let file = self.click_for_file(target).await?;
        let (from, to) = (file.clone(), wanted.clone());
        let moved = on_thread(move || move_file(&from, &to)).await.unwrap_or(Err(std::io::ErrorKind::Other.into()));
        let path = moved.map_err(|error| {
            Error::io("write", &wanted, &error).followed_by(&format!("The download is at {}", file.display()))
        })?;
        let context = self.page.context();
        for notice in context.take_notices() {
            let is_outdated = matches!(&notice, Notice::Downloaded(old) if *old == file);
            context.notify(if is_outdated { Notice::Downloaded(path.clone()) } else { notice });
        }
        if path != wanted {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            self.log.note = Some(format!("saved as {}, since another file has that name", Quoted(&name)));
        }
        Ok(path)
    }

    async fn destination(&mut self, written: &str) -> Result<PathBuf> {
        if let Some(name) = names_in(written).map_err(Error::input)?.into_iter().find(|name| is_device_name(name)) {
            return Err(Error::failed(format!("{} is the name of a device, and no file can have it", Quoted(name))));
        }
        let Some(folder) = self.folders.downloads.as_deref().map(resolved) else {
            return Ok(self.permit_paths(vec![self.path(written)], None).await?.remove(0));
        };
        let path = written_path(&folder, written);
        if path.starts_with(&folder) {
            return Ok(path);
        }
        Err(Error::failed(format!("{} leads out of {} through a symbolic link", Quoted(written), folder.display())))
    }

    async fn click_for_file(&mut self, target: &Target) -> Result<PathBuf> {
        let element = self.resolve(target, Purpose::Click).await?;
        let link = element.describe_link().await?;
        self.click_on(&element).await?;
        let path = self.page.context().expect_download(self.timeout()).await?;
        let label = &element.label;
        let path = path.ok_or_else(|| Error::failed(format!("{label} was clicked, and no file came of it")))?;
        let mut start = Vec::new();
        let read = async { tokio::fs::File::open(&path).await?.take(MAX_PAGE_BYTES).read_to_end(&mut start).await };
        read.await.map_err(|error| Error::io("read", &path, &error))?;
        let Some(what) = substitute(Wanted::of(&link, &label.name, &path), &start) else { return Ok(path) };
        let message = format!("{label} gave {what} in the place of the file. What came is saved as {}", path.display());
        Err(Error::new(Failure::IncompleteRead, message))
    }
}

/// Moves a file to `wanted`, where it appears whole or not at all. If another file is there, the name gets a number.
/// If the same content is there already, as after an earlier run, that is the file.
fn move_file(file: &Path, wanted: &Path) -> std::io::Result<PathBuf> {
    if file == wanted {
        return Ok(file.into());
    }
    let mut draft = private::draft(wanted.parent().unwrap_or(wanted))?;
    std::io::copy(&mut std::fs::File::open(file)?, &mut draft)?;
    draft.as_file().sync_all()?;
    for path in files::numbered(wanted).filter(|path| path != file) {
        match draft.persist_noclobber(&path) {
            Ok(_) => {}
            Err(taken) if taken.error.kind() != std::io::ErrorKind::AlreadyExists => return Err(taken.error),
            Err(_) if wend_os::compare::are_equal(file, &path) => {}
            Err(taken) => {
                draft = taken.file;
                continue;
            }
        }
        return std::fs::remove_file(file).map(|()| path);
    }
    Err(std::io::ErrorKind::AlreadyExists.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_overwritten_and_nothing_is_kept_twice() {
        let folder = tempfile::tempdir().unwrap();
        let (file, wanted) = (folder.path().join("download"), folder.path().join("invoices/7.pdf"));
        let names = ["one", "two", "one", "two"].map(|content| {
            std::fs::write(&file, content).unwrap();
            let path = move_file(&file, &wanted).unwrap();
            assert_eq!((std::fs::read_to_string(&path).unwrap().as_str(), file.exists()), (content, false));
            path.file_name().unwrap().to_owned()
        });
        assert_eq!(names, ["7.pdf", "7 (1).pdf", "7.pdf", "7 (1).pdf"]);
        assert_eq!(wanted.parent().unwrap().read_dir().unwrap().count(), 2);
    }
}
