//! A limit on how often flows open pages of one site.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, Sleep, sleep_until};

/// Clones share the time at which each site may next be opened.
#[derive(Clone)]
pub struct RateLimiter {
    gap: Duration,
    times: Arc<Mutex<HashMap<String, Instant>>>,
}

impl RateLimiter {
    /// A rate of 0 is no limit.
    pub fn per_minute(rate: u32) -> Option<Self> {
        Some(Self { gap: Duration::from_secs(60).checked_div(rate)?, times: Arc::default() })
    }

    /// Takes the next free time for `site`, and waits for it.
    pub fn wait(&self, site: &str) -> Sleep {
        let (mut times, now) = (self.times.lock(), Instant::now());
        times.retain(|_, next| *next > now);
        let time = times.get(site).copied().unwrap_or(now);
        times.insert(site.into(), time + self.gap);
        sleep_until(time)
    }
}
