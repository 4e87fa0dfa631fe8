//! The patterns of the domain lists and of secrets. Scheme, host, port and path are each matched on their own.

use std::fmt::{self, Display};
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::verbs::is_id;
use super::{Site, SitePattern};
use crate::text::{Quoted, glob};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UrlPattern {
    /// A glob for the scheme. `None` means the web's schemes.
    scheme: Option<String>,
    hosts: Hosts,
    /// `None` for all paths.
    path: Option<PathPattern>,
}

/// A glob if it holds a `*`, and otherwise a prefix of whole segments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct PathPattern(String);

impl PathPattern {
    /// `None` for a pattern that matches every path.
    pub fn new(text: &str) -> Option<Self> {
        Some(plain_path(text)).filter(|path| !path.is_empty() && path != "/*").map(Self)
    }

    /// The path of `url`, with a `*` for each record's number and for each part that a flag could not hold.
    pub fn of_similar(url: &Url) -> Option<Self> {
        let path = plain_path(url.path());
        let is_plain = |segment: &str| segment.chars().all(|c| c.is_alphanumeric() || "-_.$".contains(c));
        let segments = path.split('/').map(|segment| if is_plain(segment) && !is_id(segment) { segment } else { "*" });
        Self::new(&segments.collect::<Vec<_>>().join("/"))
    }

    pub fn matches(&self, url: &Url) -> bool {
        let path = plain_path(url.path());
        match self.0.contains('*') {
            true => glob(&self.0, &path) || glob(&self.0, &format!("{path}/")),
            false => path.strip_prefix(&self.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        }
    }
}

impl Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Hosts {
    Site(SitePattern),
    Glob(String, Option<u16>),
}

impl UrlPattern {
    /// Whether `url` matches this pattern as an entry of a domain list, where `example.com` covers `www.example.com`
    /// too.
    pub(super) fn lists(&self, url: &Url) -> bool {
        let scheme = self.scheme.as_deref().unwrap_or("http*");
        let is_host = match (Site::of(url), &self.hosts) {
            (Some(site), _) => self.has_site(&site, true),
            (None, Hosts::Glob(hosts, _)) => glob(hosts, url.host_str().unwrap_or_default()),
            (None, Hosts::Site(site)) => url.host_str().is_some_and(|host| host == site.to_string()),
        };
        glob(scheme, url.scheme()) && is_host && self.has_path(url)
    }

    /// Whether `url` matches this pattern as a secret's, where no scheme means https or this machine.
    pub fn allows_secret(&self, url: &Url) -> bool {
        let Some(site) = Site::of(url) else { return false };
        let is_scheme = match &self.scheme {
            Some(scheme) => glob(scheme, url.scheme()),
            None => url.scheme() == "https" || site.is_loopback(),
        };
        is_scheme && self.has_site(&site, false) && self.has_path(url)
    }

    /// Whether some address of the site matches.
    pub(super) fn reaches(&self, site: &Site) -> bool {
        let is_web = |scheme: &str| ["http", "https", "ws", "wss"].iter().any(|web| glob(scheme, web));
        self.scheme.as_deref().is_none_or(is_web) && self.has_site(site, true)
    }

    /// Whether every address of the site matches.
    pub(super) fn covers(&self, site: &Site) -> bool {
        self.path.is_none() && self.reaches(site)
    }

    fn has_site(&self, site: &Site, with_www: bool) -> bool {
        match &self.hosts {
            Hosts::Glob(hosts, port) => glob(hosts, &site.host.to_string()) && port.is_none_or(|own| own == site.port),
            Hosts::Site(pattern) => {
                let bare = site.registrable().filter(|name| site.host.to_string() == format!("www.{name}"));
                let bare = bare.map(|name| Site { host: Host::Domain(name.into()), port: site.port });
                pattern.matches(site)
                    || (with_www && self.scheme.is_none() && bare.is_some_and(|bare| pattern.matches(&bare)))
            }
        }
    }

    fn has_path(&self, url: &Url) -> bool {
        self.path.as_ref().is_none_or(|path| path.matches(url))
    }

    fn read(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let scheme = scheme.map(str::to_lowercase);
        let is_scheme = |scheme: &String| {
            !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "*+-.".contains(c))
        };
        if !scheme.iter().all(is_scheme) || rest.contains(['?', '#', ' ']) {
            return None;
        }
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let hosts = match (authority.parse::<SitePattern>(), scheme.as_deref()) {
            _ if authority.contains('@') => return None,
            (Ok(site), Some("http")) => Hosts::Site(site.or_port(80)),
            (Ok(site), Some("https")) => Hosts::Site(site.or_port(443)),
            (Ok(site), _) => Hosts::Site(site),
            (Err(_), scheme) if authority.contains('*') || scheme == Some("file") => {
                let (hosts, port) = authority.split_once(':').unwrap_or((authority, "*"));
                Hosts::Glob(hosts.to_lowercase(), if port == "*" { None } else { Some(port.parse().ok()?) })
            }
            (Err(_), _) => return None,
        };
        Some(Self { scheme, hosts, path: PathPattern::new(path) })
    }
}

/// The path as a server is likely to read it, with no closing slash, so that another spelling cannot bypass a pattern.
fn plain_path(path: &str) -> String {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    let mut segments = Vec::new();
    for segment in decoded.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            segment => segments.push(segment),
        }
    }
    segments.iter().flat_map(|segment| ["/", segment]).collect()
}

impl FromStr for UrlPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::read(text.trim()).ok_or_else(|| {
            format!(
                "{} is not a pattern. Write example.com, *.example.com, https://example.com/docs or http*://*.example.com/*",
                Quoted(text)
            )
        })
    }
}
