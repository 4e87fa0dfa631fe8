//! Finds the demo's files, and sizes the main thread's stack on Windows.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // In a package `demo` is a folder. In a checkout it is a link, of which Git for Windows makes a plain file.
    println!("cargo::rustc-env=EXAMPLES={}", if Path::new("demo").is_dir() { "../demo" } else { "../../../examples" });
    // All tasks run on the main thread. It has 8 MB on Unix, and would have 1 MB here.
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
        println!("cargo::rustc-link-arg-bins={}{}", if is_msvc { "/STACK:" } else { "-Wl,--stack," }, 8 << 20);
    }
}
