//! The bytes of a PDF that the browser's own viewer shows.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::script::call;
use crate::script::types::PdfBytes;
use crate::tabs::Tabs;
use crate::{Error, Result};

pub async fn shown_pdf(tabs: &Tabs, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    match tabs.main_frame().await?.evaluate(call::PdfBytes { max_bytes }).await? {
        None => Ok(None),
        Some(PdfBytes { base64: Some(encoded) }) => Ok(BASE64_STANDARD.decode(encoded).ok()),
        Some(_) => Err(Error::PdfTooLarge { url: tabs.shared.lock().url(), megabytes: max_bytes >> 20 }),
    }
}
