//! Pages that answer with HTTP 200 and say that the site cannot serve just now.

use crate::page::Snapshot;
use crate::policy::words::{Phrases, Words};

static OUTAGE: Phrases = Phrases::new(
    "server error | internal error | application error | database error | unexpected error | error occurred
    | error has occurred | something went wrong | service unavailable | service is unavailable | temporarily unavailable
    | currently unavailable | try again later | try again in | for maintenance | under maintenance | maintenance mode
    | too many requests | rate limit* | timed out | gateway timeout | bad gateway | failed to load | failed to fetch
    | unable to load | could not load | could not be loaded | could not connect | connection lost | access denied
    | permission denied | not authorized | not authorised | unauthorized | session expired | session has expired
    | serverfehler | fehler aufgetreten | fehler ist aufgetreten | wartungsarbeiten | später erneut | zugriff verweigert
    | sitzung ist abgelaufen | erreur est survenue | erreur interne | service indisponible | réessayer plus tard
    | accès refusé | error interno | producido un error | servicio no disponible | acceso denegado",
);

/// The text by which the page says that it could not do its work, if it has one.
pub fn outage_notice(page: &Snapshot) -> Option<&str> {
    let texts = page.nodes.iter().filter(|node| node.is_text() && !node.detail.landmark).map(|node| node.name.as_str());
    texts.chain([page.title.as_str()]).find(|text| Words::of(text).has(&OUTAGE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_record_is_no_outage() {
        let is_outage = |title: &str| outage_notice(&Snapshot { title: title.into(), ..Snapshot::default() }).is_some();
        for text in ["Oops, something went wrong!", "Down for maintenance", "Bitte später erneut versuchen"] {
            assert!(is_outage(text), "{text}");
        }
        for text in ["No results. Try again with other words", "Order not found", "Maintenance contracts"] {
            assert!(!is_outage(text), "{text}");
        }
    }
}
