//! The bundles that `npm run bundle` makes of the page scripts in `js/`.

use std::sync::LazyLock;

/// A random name for the events between the isolated world and the page's own.
static CHANNEL: LazyLock<String> = LazyLock::new(|| format!("w{:x}", fastrand::u64(..)));

/// A bundle, as an expression that runs it.
pub type Bundle = LazyLock<String>;

macro_rules! bundle {
    ($file:literal) => {
        LazyLock::new(|| load($file, include_str!(concat!(env!("OUT_DIR"), "/", $file))))
    };
}

/// Goes into the isolated world of every document.
pub static CORE: Bundle = bundle!("core.js");
/// Goes into the page's own world.
pub static PROBE: Bundle = bundle!("probe.js");
/// This bundle and the next go into a document when it first gets one of their calls.
pub static EXTRAS: Bundle = bundle!("extras.js");
pub static BROWSER_USE: Bundle = bundle!("browser-use.js");

/// A debug build prefers the file in its source tree, so that an edit to a script needs no rebuild.
#[cfg_attr(not(bundles_from_disk), expect(unused_variables))]
fn load(file: &str, source: &str) -> String {
    #[cfg(bundles_from_disk)]
    let source = std::fs::read_to_string(format!("{}/bundles/{file}", env!("CARGO_MANIFEST_DIR")))
        .unwrap_or_else(|_| source.into());
    format!("({source})(\"{}\")", *CHANNEL)
}
