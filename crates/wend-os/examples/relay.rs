//! Stands in for `chrome.exe` in `checks/wine.py`. It passes its arguments and its two pipes to a port on loopback,
//! behind which is a real Chromium.

#[cfg(windows)]
#[allow(unsafe_code)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::fs::File;
    use std::io::{Write, copy};
    use std::net::{Shutdown, TcpStream};
    use std::os::windows::io::FromRawHandle;

    let arguments: Vec<_> = std::env::args().collect();
    let handles = arguments.iter().find_map(|argument| argument.strip_prefix("--remote-debugging-io-pipes="));
    let (reads, writes) = handles.and_then(|handles| handles.split_once(',')).ok_or("no pipes were named")?;
    // SAFETY: these handles were inherited for this program to use.
    let pipe = |number: &str| number.parse::<usize>().map(|number| unsafe { File::from_raw_handle(number as _) });
    let mut commands = pipe(reads)?;
    let mut answers = pipe(writes)?;
    let mut browser = TcpStream::connect(std::env::var("RELAY")?)?;
    browser.set_nodelay(true)?;
    writeln!(browser, "{}", arguments.join("\0"))?;
    let mut sending = browser.try_clone()?;
    std::thread::spawn(move || {
        let _ = copy(&mut commands, &mut sending);
        // A browser that hangs takes no notice of its pipe, and only its job can end it.
        if std::env::var_os("RELAY_IS_DEAF").is_none() {
            let _ = sending.shutdown(Shutdown::Write);
        }
    });
    copy(&mut browser, &mut answers)?;
    Ok(())
}

#[cfg(not(windows))]
fn main() {}
