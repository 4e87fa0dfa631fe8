//! The pure half of wend: steps, the flow grammar, the page model, matching, the policy and the verdict.
//!
//! Nothing here does I/O. This crate is an internal part of `wend-agent`, which holds the promised API.

/// A fixed regular expression, which is compiled on first use.
#[macro_export]
macro_rules! regex {
    ($source:expr) => {{
        static REGEX: std::sync::OnceLock<regex::Regex> = std::sync::OnceLock::new();
        REGEX.get_or_init(|| $crate::compiled($source))
    }};
}

/// What [`regex!`] calls, once for each use.
pub fn compiled(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is valid")
}

/// Declares a struct and its `Default`. A field's default follows its type after `=`, or else is that of its type.
#[macro_export]
macro_rules! with_defaults {
    (@value) => { Default::default() };
    (@value $default:expr) => { $default };
    ($(#[$about:meta])* $vis:vis struct $name:ident {
        $($(#[$note:meta])* $field_vis:vis $field:ident: $kind:ty $(= $default:expr)?,)*
    }) => {
        $(#[$about])*
        $vis struct $name { $($(#[$note])* $field_vis $field: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::with_defaults!(@value $($default)?),)* }
            }
        }
    };
}

pub mod candidates;
pub mod cell;
pub mod condition;
pub mod declaration;
pub mod diff;
pub mod emulation;
pub mod evidence;
pub mod fingerprint;
pub mod flow;
pub mod inner_path;
pub mod keys;
pub mod matching;
pub mod mock;
pub mod page;
pub mod page_tool;
pub mod parameter;
pub mod parts;
pub mod pointer;
pub mod policy;
pub mod preview;
pub mod records;
pub mod render;
pub mod report;
pub mod secret;
pub mod shared_lines;
pub mod step;
pub mod summary;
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
