//! The time that one call may take, and the pauses between its attempts.

use std::time::Duration;

use crate::Error;

const RETRIES: u32 = 3;
/// The pause before a server that is loading its model is asked again.
const LOADING_PAUSE: Duration = Duration::from_secs(1);

/// Whether a request that has failed may succeed later.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// After the delay that the server asked for, or else after a growing one.
    After(Option<Duration>),
    /// The operator's own server is still loading its model.
    WhenLoaded(Option<Duration>),
}

/// What is left of a call's allowance. The time that a provider asks wend to wait is not the model's time to answer.
pub struct Budget {
    timeout: Duration,
    to_answer: Duration,
    to_wait: Duration,
    retries: u32,
}

impl Budget {
    pub fn new(timeout: Duration, to_wait: Duration) -> Self {
        Self { timeout, to_answer: timeout, to_wait, retries: 0 }
    }

    /// Runs an attempt in the time that is left for answering.
    pub async fn spend<T>(&mut self, attempt: impl Future<Output = T>) -> Result<T, Error> {
        let started = tokio::time::Instant::now();
        let result = tokio::time::timeout(self.to_answer, attempt).await;
        self.to_answer = self.to_answer.saturating_sub(started.elapsed());
        result.map_err(|_| Error::Timeout(self.timeout.as_secs_f64()))
    }

    /// The pause before the next attempt, or `None` if there is to be none.
    pub fn pause(&mut self, retry: Retry) -> Option<Duration> {
        let (pause, left) = match retry {
            Retry::WhenLoaded(asked) => (asked.unwrap_or(LOADING_PAUSE), &mut self.to_answer),
            Retry::After(asked) if self.retries < RETRIES => {
                let backoff = Duration::from_secs(1 << self.retries).mul_f64(0.75 + fastrand::f64() / 2.0);
                self.retries += 1;
                (asked.unwrap_or(backoff), &mut self.to_wait)
            }
            Retry::After(_) | Retry::Never => return None,
        };
        *left = left.checked_sub(pause)?;
        Some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn pauses(retry: Retry) -> usize {
        let mut budget = Budget::new(MINUTE, 2 * MINUTE);
        std::iter::from_fn(|| budget.pause(retry)).count()
    }

    #[test]
    fn a_wait_as_long_as_the_timeout_leaves_the_time_to_answer_whole() {
        let mut budget = Budget::new(MINUTE, 2 * MINUTE);
        assert_eq!(budget.pause(Retry::After(Some(MINUTE))), Some(MINUTE));
        assert_eq!(budget.to_answer, MINUTE);
    }

    #[test]
    fn every_kind_of_waiting_ends() {
        let asked = |minutes| Retry::After(Some(MINUTE * minutes));
        let retries = [Retry::Never, Retry::After(None), asked(0), asked(1), asked(3), Retry::WhenLoaded(None)];
        assert_eq!(retries.map(pauses), [0, 3, 3, 2, 0, 60]);
    }
}
