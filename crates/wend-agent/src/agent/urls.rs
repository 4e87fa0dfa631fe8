//! Long addresses cost tokens and are miscopied, so the model gets short stand-ins, which are put back in its answer.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use regex::Captures;
use serde_json::Value;

/// The stand-ins of one prompt.
pub struct Shortener {
    /// How many characters of a query are kept. 0 turns shortening off.
    limit: usize,
    originals: HashMap<String, String>,
}

impl Shortener {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit: limit.unwrap_or(0), originals: HashMap::new() }
    }

    pub fn shorten(&mut self, text: &str) -> String {
        if self.limit == 0 {
            return text.into();
        }
        // An address up to its query or fragment, and then those. A sentence's last mark is no part of it.
        let address =
            wend_core::regex!(r#"(https?://[^\x00-\x20"<>?#]+)([?#][^\x00-\x20"<>]*[^\x00-\x20"<>.,;:!?)'\]])"#);
        let shortened = address.replace_all(text, |found: &Captures<'_>| {
            let (whole, [start, rest]) = found.extract();
            let mut hasher = DefaultHasher::new();
            rest.hash(&mut hasher);
            let kept: String = rest.chars().take(self.limit).collect();
            let short = format!("{start}{kept}...{:07x}", hasher.finish() >> 36);
            if short.len() >= whole.len() {
                return whole.to_owned();
            }
            self.originals.insert(short.clone(), whole.into());
            short
        });
        shortened.into_owned()
    }

    /// Puts the original addresses back in every string of an answer.
    pub fn restore(&self, answer: &mut Value) {
        for (short, original) in &self.originals {
            wend_core::secret::each_string(answer, &|text| *text = text.replace(short, original));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn what_is_shortened_comes_back_whole(text in r#"(.{0,9} ?http://a\.test/[a-c]{0,2}[?#][a-cé=&.#]{0,60}[ ."]){0,4}"#, limit in 0..30_usize) {
            let mut shortener = Shortener::new(Some(limit));
            let short = shortener.shorten(&text);
            prop_assert!(short.len() <= text.len());
            let mut answer = Value::from(short);
            shortener.restore(&mut answer);
            prop_assert_eq!(answer, text);
        }
    }
}
