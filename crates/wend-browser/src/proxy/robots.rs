//! Fetching and keeping each origin's robots.txt.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;
use url::{Origin, Url};
use wend_core::policy::{Robots, RobotsDecision, Site};

use super::HttpRequest;
use crate::state::Shared;
use crate::{Error, navigation_facts};

/// RFC 9309 asks for five redirects to be followed, and for a file to be kept no longer than a day.
const MAX_REDIRECTS: usize = 5;
const MAX_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_KEPT: usize = 200;

#[derive(Default)]
pub struct RobotsFiles(HashMap<Origin, (Instant, Arc<OnceCell<Robots>>)>);

impl RobotsFiles {
    fn entry(&mut self, url: &Url) -> Arc<OnceCell<Robots>> {
        let is_full = self.0.len() >= MAX_KEPT;
        self.0.retain(|_, (since, _)| since.elapsed() < MAX_AGE && !is_full);
        self.0.entry(url.origin()).or_insert_with(|| (Instant::now(), Arc::default())).1.clone()
    }

    /// What the site's file says, if it has been read already.
    pub fn known(&self, url: &Url) -> Option<RobotsDecision> {
        Some(self.0.get(&url.origin())?.1.get()?.say(url))
    }
}

impl Shared {
    pub async fn robots(&self, url: &Url) -> RobotsDecision {
        let entry = self.lock().robots.entry(url);
        match entry.get_or_try_init(|| self.fetch_robots(url)).await {
            Ok(robots) => robots.say(url),
            // A site that cannot be dialled gives no page either, and the browser will say why.
            Err(_) if Site::of(url).is_some_and(|site| self.lock().dial_error(&site).is_some()) => {
                RobotsDecision::Allowed
            }
            Err(why) => Robots::Unreachable(why).say(url),
        }
    }

    /// A failure is not kept, so that the next navigation asks again.
    async fn fetch_robots(&self, page: &Url) -> Result<Robots, String> {
        let mut url = Url::parse(&format!("{}/robots.txt", page.origin().ascii_serialization()))
            .map_err(|error| error.to_string())?;
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(HttpRequest::new("GET", url)).await.map_err(|error| match error {
                Error::Navigation { reason, .. } => reason,
                _ => "it redirects to a refused address".into(),
            })?;
            url = match (answer.location, Robots::read(answer.status, &answer.body)) {
                (Some(next), _) if self.lock().policy.decide(&navigation_facts(&next, false)).is_ok() => next,
                (Some(_), _) => return Err("it redirects to a refused address".into()),
                (None, Robots::Unreachable(why)) => return Err(why),
                (None, robots) => return Ok(robots),
            };
        }
        Ok(Robots::Absent)
    }
}
