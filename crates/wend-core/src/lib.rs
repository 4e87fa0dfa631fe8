//! The pure half of wend: steps, the flow grammar, the page model, matching, the policy and the verdict.
//!
//! Nothing here does I/O. This crate is an internal part of `wend-agent`, which holds the promised API.

/// A fixed regular expression, which is compiled on first use.
macro_rules! regex {
    ($source:expr) => {{
        static REGEX: std::sync::OnceLock<regex::Regex> = std::sync::OnceLock::new();
        REGEX.get_or_init(|| regex::Regex::new($source).expect("the pattern is valid"))
    }};
}

pub mod candidates;
pub mod declaration;
pub mod diff;
pub mod evidence;
pub mod fingerprint;
pub mod flow;
pub mod keys;
pub mod matching;
pub mod page;
pub mod parameter;
pub mod parts;
pub mod policy;
pub mod render;
pub mod report;
pub mod secret;
pub mod step;
pub mod table;
pub mod target;
pub mod text;
pub mod usage;
pub mod value;
pub mod verb;
pub mod verdict;

/// Tells serde which fields to leave out of a record.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
