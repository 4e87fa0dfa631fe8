//! The sites that `sites.txt` lists, and those that the operator has added.

use std::fmt::{self, Display};

use url::Url;

use super::{Policy, Site};

const SITES: &str = include_str!("sites.txt");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Sensitive,
    Social,
    /// The site's frames take payments.
    Payment,
    /// The site's frames are bot checks.
    Challenge,
}

/// Why a site is sensitive: its heading in `sites.txt`.
pub(super) struct Sensitivity(&'static str);

impl Display for Sensitivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "listed as sensitive ({})", self.0)
    }
}

/// Each entry with its kind and heading.
fn entries() -> impl Iterator<Item = (Kind, &'static str, &'static str)> {
    SITES.split("\n[").skip(1).flat_map(|section| {
        let (heading, entries) = section.split_once(']').unwrap_or_default();
        let kind = match heading {
            "social" => Kind::Social,
            "payment" => Kind::Payment,
            "challenge" => Kind::Challenge,
            _ => Kind::Sensitive,
        };
        entries.split_whitespace().map(move |entry| (kind, heading, entry))
    })
}

impl Policy {
    fn listing(&self, kind: Kind, site: &Site, path: &str) -> Option<&'static str> {
        let host = site.host.to_string();
        let matches = |entry: &str| {
            let (domain, start) = entry.split_at(entry.find('/').unwrap_or(entry.len()));
            let is_under = host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
            (is_under || domain.is_empty()) && path.starts_with(start)
        };
        let built_in = entries().find(|(own, _, entry)| *own == kind && matches(entry)).map(|(_, heading, _)| heading);
        let is_added = || self.listed.iter().any(|(own, pattern)| *own == kind && pattern.matches(site));
        built_in.or_else(|| is_added().then_some("by the operator"))
    }

    pub(super) fn is_listed(&self, kind: Kind, url: &Url) -> bool {
        Site::of(url).is_some_and(|site| self.listing(kind, &site, url.path()).is_some())
    }

    pub(super) fn sensitivity(&self, site: &Site) -> Option<Sensitivity> {
        self.listing(Kind::Sensitive, site, "/").map(Sensitivity)
    }
}
