//! Copies the page scripts' bundles to where the crate embeds them from.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    // A debug build reads the bundles from the source tree at run time, so a change to them must not rebuild it.
    let is_debug = env::var("PROFILE").as_deref() == Ok("debug");
    println!("cargo::rerun-if-changed={}", if is_debug { "src" } else { "bundles" });
    println!("cargo::rustc-check-cfg=cfg(bundles_from_disk)");
    if is_debug {
        println!("cargo::rustc-cfg=bundles_from_disk");
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    for entry in fs::read_dir("bundles")? {
        let entry = entry?;
        fs::write(Path::new(&out).join(entry.file_name()), fs::read(entry.path())?)?;
    }
    Ok(())
}
