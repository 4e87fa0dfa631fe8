//! Downloads. The browser saves each under a random name, and wend gives it the page's name once it is whole.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tokio::time::Instant;
use wend_core::report::Notice;
use wend_core::text::Quoted;
use wend_os::compare::are_equal;

use super::State;
use super::activity::{Announced, Hold};
use crate::cdp::CdpEvent;
use crate::{Error, journal};

/// A larger download goes on after the reply, and a later reply tells of its end.
const DOWNLOAD_WAIT: Duration = Duration::from_secs(10);
/// The least time between two events that tell of a download's progress.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const MAX_REMEMBERED_PDFS: usize = 1000;

pub struct Download {
    name: String,
    started: Instant,
    progressed: Instant,
    told: Instant,
    pdf: Option<Pdf>,
    bytes: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct DownloadEvent {
    guid: String,
    frame_id: String,
    suggested_filename: String,
    url: String,
    received_bytes: f64,
    total_bytes: f64,
    state: String,
    file_path: Option<PathBuf>,
}

/// A PDF that a server has sent to be shown, and not to be saved.
#[derive(Clone)]
pub struct Pdf {
    pub url: String,
    name: String,
}

#[derive(Default)]
pub struct Pdfs {
    /// The one that is on its way to a tab, and the one that a tab has begun to show.
    pub(super) coming: Option<Pdf>,
    pub shown: Option<Pdf>,
    /// The files, by their addresses.
    saved: HashMap<String, PathBuf>,
}

impl Pdf {
    pub(super) fn of(url: &str, mime: &str, disposition: &str) -> Option<Self> {
        if mime != "application/pdf" || disposition.trim().to_lowercase().starts_with("attachment") {
            return None;
        }
        let parameter = |wanted: &str| {
            let mut parameters = disposition.split(';').filter_map(|parameter| parameter.split_once('='));
            parameters
                .find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value.trim().trim_matches('"'))
        };
        let told = parameter("filename*").and_then(|value| value.splitn(3, '\'').nth(2)).or(parameter("filename"));
        let name = safe_name(&percent_decode_str(told.or(url.split(['?', '#']).next())?).decode_utf8_lossy());
        Some(Self { url: url.into(), name: if name.to_lowercase().ends_with(".pdf") { name } else { name + ".pdf" } })
    }
}

impl State {
    /// Gives the id of a download that has passed the limit, which the browser must be told to cancel.
    pub fn download_event(&mut self, event: &CdpEvent<'_>) -> Option<String> {
        let event = event.parse::<DownloadEvent>()?;
        let is_too_large = event.received_bytes.max(event.total_bytes) > self.options.max_download_bytes() as f64;
        let Some(Download { name, .. }) = is_too_large.then(|| self.downloads.remove(&event.guid)).flatten() else {
            self.follow_download(event);
            return None;
        };
        self.refuse_download(name);
        self.discarded_downloads.insert(event.guid.clone());
        let guid = event.guid.clone();
        self.follow_download(event);
        Some(guid)
    }

    fn refuse_download(&mut self, name: String) {
        let error = Error::DownloadTooLarge { name, megabytes: self.options.max_download_mb };
        self.activity.refused_download = Some(error.clone());
        self.fail(error);
    }

    fn follow_download(&mut self, event: DownloadEvent) {
        let now = Instant::now();
        if let Some(tab) = self.tab_of_frame(&event.frame_id) {
            let name = safe_name(&event.suggested_filename);
            let started = journal::Event::new("download_started", format!("Download of {name} started")).of(&tab.id);
            self.journal.tell(started.at(&event.url).detail("guid", &event.guid).detail("suggested_filename", &name));
            self.activity.download = Announced::Begun;
            // A browser without a viewer downloads what another would show.
            let pdf = self.pdfs.coming.take_if(|pdf| event.url.starts_with(&pdf.url));
            self.downloads
                .insert(event.guid, Download { name, pdf, started: now, progressed: now, told: now, bytes: 0.0 });
            return;
        }
        let is_over = event.state != "inProgress";
        // The download may have ended before the browser heard that it was to be cancelled.
        if is_over && self.discarded_downloads.remove(&event.guid) {
            self.delete_download(&event.guid);
        }
        let Some(download) = self.downloads.get_mut(&event.guid) else { return };
        if download.bytes < event.received_bytes {
            (download.progressed, download.bytes) = (now, event.received_bytes);
        }
        if is_over || now >= download.told + PROGRESS_INTERVAL {
            download.told = now;
            let progress =
                journal::Event::new("download_progress", format!("Download of {}: {}", download.name, event.state));
            let progress = progress.detail("guid", &event.guid).detail("received_bytes", event.received_bytes);
            self.journal.tell(progress.detail("total_bytes", event.total_bytes).detail("state", &event.state));
        }
        let Some(Download { name, pdf, started, .. }) = is_over.then(|| self.downloads.remove(&event.guid)).flatten()
        else {
            return;
        };
        let file = self.download_folder.join(&event.guid);
        if let Some(saved) = event.file_path.filter(|_| self.leaves_downloads_to_browser) {
            // If this fails, the file is missed below.
            let _ = collect(&saved, &file, event.received_bytes, started);
        }
        let options = self.options.clone();
        match () {
            () if !options.accept_downloads || (pdf.is_some() && !options.auto_download_pdfs) => {
                let _ = fs::remove_file(file);
                let what = if options.accept_downloads { "saving PDFs" } else { "downloads" };
                let remark = format!("{} was not saved: the operator has turned {what} off", Quoted(&name));
                self.notify(Notice::Remark(remark));
            }
            () if event.state == "completed" => self.keep_download(&file, name, pdf),
            () => self.notify(Notice::DownloadFailed { name }),
        }
    }

    /// Saves a PDF that the browser shows in its viewer.
    pub fn save_pdf(&mut self, pdf: Pdf, bytes: &[u8]) {
        let file = self.download_folder.join(format!("{:032x}", fastrand::u128(..)));
        match wend_os::private::write(&file, bytes) {
            Ok(()) => self.keep_download(&file, pdf.name.clone(), Some(pdf)),
            Err(_) => self.notify(Notice::DownloadFailed { name: pdf.name }),
        }
    }

    /// A PDF that has been saved from the same address is saved again only if it has changed.
    fn keep_download(&mut self, file: &Path, name: String, pdf: Option<Pdf>) {
        let earlier =
            pdf.as_ref().and_then(|pdf| self.pdfs.saved.get(&pdf.url)).filter(|earlier| are_equal(earlier, file));
        let kept = match earlier.cloned() {
            Some(earlier) => fs::remove_file(file).map(|()| earlier),
            None => keep(&self.download_folder, file, &name).inspect(|path| {
                let event = journal::Event::new("file_downloaded", format!("Downloaded {}", path.display()));
                let event = event.detail("path", path.display()).detail("auto_download", pdf.is_some());
                let event = event.detail("file_name", path.file_name().unwrap_or_default().display());
                self.journal.tell(event.detail("file_size", path.metadata().map_or(0, |file| file.len())));
            }),
        };
        let Ok(path) = kept else { return self.notify(Notice::DownloadFailed { name }) };
        if self.pdfs.saved.len() > MAX_REMEMBERED_PDFS {
            self.pdfs.saved.clear();
        }
        self.pdfs.saved.extend(pdf.map(|pdf| (pdf.url, path.clone())));
        self.activity.downloaded.push(path.clone());
        self.notify(Notice::Downloaded(path));
    }

    /// The browser has gone, and with it the rest of each download.
    pub(super) fn abandon_downloads(&mut self) {
        for (guid, Download { name, .. }) in std::mem::take(&mut self.downloads) {
            self.delete_download(&guid);
            self.notify(Notice::DownloadFailed { name });
        }
    }

    fn delete_download(&self, guid: &str) {
        for file in [&format!("{guid}.crdownload"), guid] {
            let _ = fs::remove_file(self.download_folder.join(file));
        }
    }

    pub(super) fn download_holds(&self) -> impl Iterator<Item = Hold> {
        self.downloads.values().filter(|download| download.started >= self.activity.began.0).map(|download| Hold {
            until: download.started + DOWNLOAD_WAIT,
            name: Some(format!("the download of {}", Quoted(&download.name))),
        })
    }

    /// When an unfinished download last grew.
    pub fn download_progress(&self) -> Option<Instant> {
        self.downloads.values().map(|download| download.progressed).max()
    }
}

/// A name that stays in the folder, is not hidden, and fits any file system.
fn safe_name(suggested: &str) -> String {
    let base = suggested.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = base.replace(|c: char| c.is_control() || ":*?\"<>|".contains(c), "_");
    match name[name.ceil_char_boundary(name.len().saturating_sub(200))..].trim_matches(['.', ' ']) {
        "" => "download".into(),
        name if wend_os::file::is_device_name(name) => format!("_{name}"),
        name => name.into(),
    }
}

/// Moves a download out of the browser's own folder. A browser on another machine names a path there, so the file
/// must be one that has just been written, and of the right size.
fn collect(saved: &Path, file: &Path, bytes: f64, started: Instant) -> io::Result<()> {
    let metadata = saved.symlink_metadata()?;
    let age = metadata.modified()?.elapsed().unwrap_or_default();
    if !metadata.is_file() || metadata.len() as f64 != bytes || age > started.elapsed() + DOWNLOAD_WAIT {
        return Err(io::ErrorKind::NotFound.into());
    }
    wend_os::file::create_private(file.parent().unwrap_or(file))?;
    fs::rename(saved, file).or_else(|_| fs::copy(saved, file).and_then(|_| fs::remove_file(saved)))
}

/// Gives the file its name, numbered if that is taken. Nothing is ever overwritten.
fn keep(folder: &Path, file: &Path, name: &str) -> io::Result<PathBuf> {
    // A browser on another machine has saved it there.
    file.metadata()?;
    // Some file systems have no permissions to set.
    let _ = wend_os::file::make_private(file);
    let (stem, extension) = name.split_at(name.find(".tar.").or(name.rfind('.')).unwrap_or(name.len()));
    let mut path = folder.join(name);
    let mut number = 0;
    while let Err(error) = wend_os::private::create_new(&path) {
        if error.kind() != io::ErrorKind::AlreadyExists {
            return Err(error);
        }
        number += 1;
        path = folder.join(format!("{stem} ({number}){extension}"));
    }
    fs::rename(file, &path).map(|()| path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_leave_the_folder() {
        assert_eq!(
            ["../../.bashrc", "a\\b:c.txt", "..", ""].map(super::safe_name),
            ["bashrc", "b_c.txt", "download", "download"]
        );
    }
}
