//! Keeping each origin's robots.txt.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;
use url::{Origin, Url};
use wend_core::policy::{Robots, RobotsSay};

/// RFC 9309 asks for a file to be kept no longer than a day.
const MAX_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_KEPT: usize = 200;

#[derive(Default)]
pub struct RobotsFiles(HashMap<Origin, (Instant, Arc<OnceCell<Robots>>)>);

impl RobotsFiles {
    pub fn entry(&mut self, url: &Url) -> Arc<OnceCell<Robots>> {
        let is_full = self.0.len() >= MAX_KEPT;
        self.0.retain(|_, (since, _)| since.elapsed() < MAX_AGE && !is_full);
        self.0.entry(url.origin()).or_insert_with(|| (Instant::now(), Arc::default())).1.clone()
    }

    /// What the site's file says, if it has been read already.
    pub fn known(&self, url: &Url) -> Option<RobotsSay> {
        Some(self.0.get(&url.origin())?.1.get()?.say(url))
    }
}
