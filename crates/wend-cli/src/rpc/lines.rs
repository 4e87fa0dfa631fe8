//! One message a line, of a bounded size.

use std::io;

use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use super::{MAX_MESSAGE_BYTES, too_large};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const MAX_UNWRITTEN: usize = 16;

pub struct Input {
    reader: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    limit: usize,
    line: Vec<u8>,
    is_skipping: bool,
}

impl Input {
    pub fn new(reader: impl AsyncRead + Send + Unpin + 'static, limit: usize) -> Self {
        let reader = BufReader::with_capacity(64 << 10, Box::new(reader) as _);
        Self { reader, limit, line: Vec::new(), is_skipping: false }
    }

    /// The next line that is not blank, or the response to one that is too long, whose rest is skipped as it arrives.
    /// Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Result<Vec<u8>, Value>> {
        loop {
            let mut bytes = self.reader.fill_buf().await.ok()?;
            let taken = io::BufRead::read_until(&mut bytes, b'\n', &mut self.line).ok()?;
            self.reader.consume(taken);
            let is_whole = taken == 0 || self.line.ends_with(b"\n");
            if self.is_skipping || self.line.len() > self.limit {
                self.line = Vec::new();
                if !std::mem::replace(&mut self.is_skipping, !is_whole) {
                    return Some(Err(too_large()));
                }
            } else if is_whole {
                let mut line = std::mem::take(&mut self.line);
                if line.starts_with(BYTE_ORDER_MARK) {
                    line.drain(..BYTE_ORDER_MARK.len());
                }
                if !line.trim_ascii().is_empty() {
                    return Some(Ok(line));
                }
            }
            if taken == 0 {
                return None;
            }
        }
    }
}

enum Item {
    Line(Vec<u8>),
    Flush(oneshot::Sender<()>),
}

/// Writes whole lines, in order. A sender waits while the reader lags.
#[derive(Clone)]
pub struct Output(mpsc::Sender<Item>);

impl Output {
    pub fn new(mut writer: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        let (sender, mut items) = mpsc::channel(MAX_UNWRITTEN);
        tokio::spawn(async move {
            while let Some(item) = items.recv().await {
                match item {
                    Item::Line(line) => {
                        writer.write_all(&line).await?;
                        writer.flush().await?;
                    }
                    Item::Flush(done) => drop(done),
                }
            }
            io::Result::Ok(())
        });
        Self(sender)
    }

    pub async fn send(&self, message: impl Serialize) -> io::Result<()> {
        let mut line = wend_session::text::inert(&serde_json::to_string(&message)?).into_owned().into_bytes();
        line.push(b'\n');
        drop(message);
        self.0.send(Item::Line(line)).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// Waits until all that was sent has been written, or never can be.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.0.send(Item::Flush(done)).await;
        let _ = flushed.await;
    }

    /// Completes once a write has failed.
    pub async fn broken(&self) {
        self.0.closed().await;
    }
}

pub fn stdio() -> (Input, Output) {
    let (reader, writer) = wend_os::process::stdio();
    (Input::new(reader, MAX_MESSAGE_BYTES), Output::new(writer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn lines_are_the_same_however_the_bytes_arrive() {
        for piece in 1..40 {
            let (mut writer, reader) = tokio::io::duplex(piece);
            tokio::spawn(async move { writer.write_all(b"\xef\xbb\xbfa\r\n\n  \n0123456789abcdefghij\nb").await });
            let (mut input, mut lines) = (Input::new(reader, 8), Vec::new());
            while let Some(line) = input.next().await {
                lines.push(if let Ok(line) = line { line.trim_ascii().to_vec() } else { b"long".to_vec() });
            }
            assert_eq!(lines, [&b"a"[..], b"long", b"b"], "in pieces of {piece}");
        }
    }
}
