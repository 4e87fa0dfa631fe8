//! The console and the requests, as an agent reads them.

use wend_browser::{LogKind, Page};
use wend_core::parts::PART;
use wend_core::text::{Quoted, clip, count};

use crate::error::{Error, Result};

/// A list without a filter shows this many of its latest lines.
const MAX_UNFILTERED: usize = 50;

pub async fn read(page: &Page, kind: Option<LogKind>, filter: Option<&str>, id: Option<u64>) -> Result<String> {
    let logs = page.context().logs();
    let mut lines = match id {
        Some(_) if kind == Some(LogKind::Console) => {
            return Err(Error::input("id is the number of a request, as in: logs requests --id 3"));
        }
        Some(id) => logs.details(id).await.ok_or_else(|| {
            Error::input(format!("the log has no request #{id}. Without id, it lists the latest with their numbers"))
        })?,
        None => logs.lines(kind, filter.is_some()),
    };
    // The lines are redacted already, so a filter cannot find out a secret.
    if let Some(wanted) = filter.map(str::to_lowercase) {
        lines.retain(|line| line.to_lowercase().contains(&wanted));
    }
    Ok(match filter {
        Some(filter) if lines.is_empty() => format!("No line has {}", Quoted(&clip(filter, 60))),
        None if lines.is_empty() => "Nothing is logged".into(),
        _ if id.is_some() => clip(&lines.join("\n"), PART),
        Some(_) => latest(lines, usize::MAX),
        None => latest(lines, MAX_UNFILTERED),
    })
}

/// As many of the last lines as fit in a reply, and at most `limit`.
fn latest(mut lines: Vec<String>, limit: usize) -> String {
    let (mut size, mut shown) = (0, 0);
    let too_old = lines.iter().rposition(|line| {
        (size, shown) = (size + line.len() + 1, shown + 1);
        size > PART || shown > limit
    });
    if let Some(at) = too_old {
        lines.splice(..=at, [format!("({} left out. A filter searches them all)", count(at + 1, "earlier line"))]);
    }
    lines.join("\n")
}
