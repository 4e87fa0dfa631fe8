//! The limits that a process puts on itself, and how its parent learns that it has met one.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};

/// How often memory is measured where the system does not limit it.
const MEASURING_INTERVAL: Duration = Duration::from_millis(100);

/// The program that is running, even if its file has been replaced since.
pub fn own_program() -> io::Result<Command> {
    let path = std::env::current_exe()?;
    let running = Path::new("/proc/self/exe");
    let mut command = Command::new(if running.exists() { running } else { &path });
    command.arg0(path);
    Ok(command)
}

/// From now on this process ends if it exceeds the limits, and leaves no core file.
pub fn limit_self(memory_bytes: u64, cpu: Duration) -> io::Result<()> {
    lower(Resource::Core, 0, 0)?;
    lower(Resource::Cpu, cpu.as_secs(), cpu.as_secs() + 1)?;
    if cfg!(target_os = "linux") {
        return lower(Resource::Data, memory_bytes, memory_bytes);
    }
    // macOS does not count mapped memory against any limit that can be set this low.
    let watch = move || {
        while resident_bytes().is_none_or(|bytes| bytes <= memory_bytes) {
            std::thread::sleep(MEASURING_INTERVAL);
        }
        std::process::exit(crate::OUT_OF_MEMORY_STATUS)
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

pub fn ran_out_of_time(status: ExitStatus) -> bool {
    status.signal() == Some(Signal::XCPU.as_raw())
}

/// A limit that is lower already stays.
fn lower(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let old = getrlimit(resource);
    let least = |old: Option<u64>, new: u64| Some(old.map_or(new, |old| old.min(new)));
    Ok(setrlimit(resource, Rlimit { current: least(old.current, soft), maximum: least(old.maximum, hard) })?)
}

fn resident_bytes() -> Option<u64> {
    let output = Command::new("/bin/ps").args(["-o", "rss=", "-p", &std::process::id().to_string()]).output().ok()?;
    String::from_utf8_lossy(&output.stdout).trim().parse::<u64>().ok().map(|kilobytes| kilobytes << 10)
}
