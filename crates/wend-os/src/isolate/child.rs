//! The process that parses one file.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{FLAG, GREETING, ParseError, Parser, Request, thread};
use crate::system::limits::limit_self;

static IS_SERVING: AtomicBool = AtomicBool::new(false);

/// Call this at the start of `main`, once for each parser. If this process was started to run `P`, it does so and
/// exits. Otherwise it notes that this program may be started again in that way.
pub fn serve<P: Parser>() {
    IS_SERVING.store(true, Relaxed);
    if !std::env::args_os().skip(1).eq([FLAG, P::NAME]) {
        return;
    }
    std::panic::set_hook(Box::new(|_| {}));
    if let Err(error) = parse_while_wanted::<P>() {
        let _ = write!(io::stderr(), "{error}");
    }
    std::process::exit(1)
}

pub fn is_serving() -> bool {
    IS_SERVING.load(Relaxed)
}

/// Returns when the parent has gone. The parser's thread ends the process once it has answered.
fn parse_while_wanted<P: Parser>() -> io::Result<()> {
    io::stdout().write_all(GREETING.as_bytes())?;
    let mut input = io::stdin().lock();
    let mut line = String::new();
    input.read_line(&mut line)?;
    let Request::<P> { parser, limits, length } = serde_json::from_str(&line)?;
    limit_self(limits.memory_bytes, limits.cpu)?;
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes)?;
    thread::builder().spawn(move || {
        let parsed = catch_unwind(AssertUnwindSafe(|| parser.parse(&bytes).map_err(ParseError::Rejected)));
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let written = serde_json::to_writer(&mut output, &parsed.unwrap_or(Err(ParseError::Damaged)));
        std::process::exit(i32::from(written.is_err() || output.flush().is_err()))
    })?;
    io::copy(&mut input, &mut io::sink()).map(drop)
}
