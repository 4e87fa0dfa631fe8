//! Parsing on a thread, where a panic harms nothing else and prints nothing.

use std::sync::Once;

use super::ParseError;

const NAME: &str = "wend-parser";
const STACK_BYTES: usize = 64 << 20;

pub fn builder() -> std::thread::Builder {
    std::thread::Builder::new().name(NAME.into()).stack_size(STACK_BYTES)
}

/// Nothing can end the thread, so it runs on if the future is dropped.
pub async fn on_thread<T: Send + 'static>(parse: impl FnOnce() -> T + Send + 'static) -> Result<T, ParseError> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().name() != Some(NAME) {
                usual(panic);
            }
        }));
    });
    let (sender, receiver) = tokio::sync::oneshot::channel();
    builder().spawn(move || drop(sender.send(parse())))?;
    receiver.await.map_err(|_| ParseError::Damaged)
}
