//! What is recorded of one session, across all the contexts that it has in its life.

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use wend_core::keys::Chord;

use crate::Options;
use crate::cdp::{CdpEvent, Connection};
use crate::har::Har;
use crate::journal::Journal;
use crate::video::Video;

/// What an op types into a password or card field.
pub enum Confidential<'a> {
    Text(&'a str),
    Keys(&'a [Chord]),
    Nothing,
}

pub struct Recorder {
    journal: Arc<Journal>,
    har: Option<Arc<Har>>,
    pub(crate) video: Option<Video>,
    /// The keys that have gone one by one into a password field.
    spelled: Mutex<String>,
}

impl Recorder {
    /// `name` is that of the video, without its ending.
    pub fn new(options: &Options, journal: Arc<Journal>, har: Option<PathBuf>, name: &str) -> Self {
        let har = har.map(|path| Arc::new(Har::new(path, options, journal.clone())));
        let video =
            options.record_video_dir.as_ref().map(|folder| Video::new(folder.join(name), options, journal.clone()));
        Self { journal, har, video, spelled: Mutex::default() }
    }

    /// Takes from the browser what the recordings still need.
    pub async fn end(&self) {
        if let Some(video) = &self.video {
            video.end();
        }
        if let Some(har) = &self.har {
            har.await_bodies().await;
        }
    }

    pub async fn finish(&self) {
        let har = OptionFuture::from(self.har.as_ref().map(|har| har.finish()));
        tokio::join!(har, OptionFuture::from(self.video.as_ref().map(Video::finish)));
    }

    /// Keeps what is about to be typed out of the recordings.
    pub(crate) fn conceal(&self, typed: Confidential<'_>) {
        let mut spelled = self.spelled.lock();
        let text = match typed {
            Confidential::Text(text) => text,
            Confidential::Keys(chords) => {
                let typed = |chord: &Chord| chord.key.text.clone().filter(|text| !text.contains(char::is_control));
                spelled.extend(chords.iter().map_while(typed));
                &spelled
            }
            Confidential::Nothing => return spelled.clear(),
        };
        if !self.journal.conceal(text)
            && let Some(har) = &self.har
        {
            har.stop("more passwords were typed than can be kept out of it");
        }
    }

    /// Hears an event of any tab or worker.
    pub(crate) fn event(&self, cdp: &Connection, event: &CdpEvent<'_>) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct ScreencastFrame {
            data: String,
            session_id: u64,
        }
        if event.method == "Page.screencastFrame" {
            let Some(ScreencastFrame { data, session_id }) = event.parse() else { return };
            cdp.send(event.session, "Page.screencastFrameAck", json!({ "sessionId": session_id }));
            if let (Some(video), Ok(jpeg)) = (&self.video, BASE64_STANDARD.decode(data)) {
                video.show(jpeg);
            }
        } else if let Some(har) = &self.har {
            har.event(cdp, event);
        }
    }

    /// Moves the screencast from one tab's CDP session to another's.
    pub(crate) fn move_screencast(&self, cdp: &Connection, from: Option<&str>, to: &str) {
        let Some(Video { size, .. }) = self.video.as_ref().filter(|video| video.is_recording()) else { return };
        if let Some(from) = from {
            cdp.send(from, "Page.stopScreencast", json!({}));
        }
        let params = json!({ "format": "jpeg", "quality": 80, "maxWidth": size.width, "maxHeight": size.height });
        cdp.send(to, "Page.startScreencast", params);
    }
}
