//! Sites and the patterns that name them. Both are compared parsed, never as strings.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::text::Quoted;

/// Where a connection goes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Site {
    pub host: Host,
    pub port: u16,
}

/// Reads a host as the browser would: case-folded, IDNA-encoded, and an address in any of its spellings.
fn parse_host(text: &str) -> Option<Host> {
    match text.parse::<Ipv6Addr>() {
        Ok(address) => Some(Host::Ipv6(address)),
        Err(_) => Host::parse(text).ok().and_then(|host| match host {
            Host::Domain(name) if name.ends_with('.') => Host::parse(name.trim_end_matches('.')).ok(),
            host => Some(host),
        }),
    }
}

impl Site {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: parse_host(host)?, port })
    }

    /// `None` for a URL that opens no connection.
    pub fn of(url: &Url) -> Option<Self> {
        Self::new(url.host_str()?, url.port_or_known_default()?)
    }

    /// The address, if the host is one and not a name.
    pub fn address(&self) -> Option<IpAddr> {
        match self.host {
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        }
    }

    /// The part of the host's name that one party owns, such as `example.co.uk`.
    pub fn registrable(&self) -> Option<&str> {
        if let Host::Domain(name) = &self.host { psl::domain_str(name) } else { None }
    }

    /// Whether the host is this machine, whatever DNS says.
    pub fn is_loopback(&self) -> bool {
        match &self.host {
            Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
            _ => self.address().is_some_and(|address| address.is_loopback()),
        }
    }
}

impl From<Site> for String {
    fn from(site: Site) -> Self {
        site.to_string()
    }
}

impl TryFrom<String> for Site {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let site = text.rsplit_once(':').and_then(|(host, port)| Self::new(host, port.parse().ok()?));
        site.ok_or_else(|| format!("{} is not a host and port", Quoted(&text)))
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// `host`, `host:port`, `*.host` or an origin, which stands for its host and port.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct SitePattern {
    host: Host,
    port: Option<u16>,
    subdomains: bool,
}

impl SitePattern {
    pub(super) fn any_port(site: &Site) -> Self {
        Self { host: site.host.clone(), port: None, subdomains: false }
    }

    pub(super) fn or_port(self, port: u16) -> Self {
        Self { port: self.port.or(Some(port)), ..self }
    }

    pub fn with_subdomains(self) -> Self {
        Self { subdomains: true, ..self }
    }

    pub fn matches(&self, site: &Site) -> bool {
        let is_subdomain = match (&site.host, &self.host) {
            (Host::Domain(name), Host::Domain(parent)) => {
                name.strip_suffix(parent).is_some_and(|sub| sub.ends_with('.'))
            }
            _ => false,
        };
        self.port.is_none_or(|port| port == site.port) && (site.host == self.host || (self.subdomains && is_subdomain))
    }

    fn read(text: &str) -> Option<Self> {
        if text.contains("://") {
            let url = Url::parse(text).ok().filter(|url| url.path() == "/" && url.username().is_empty())?;
            return Site::of(&url).map(Self::from).filter(|_| !text.contains('*'));
        }
        let (subdomains, text) = text.strip_prefix("*.").map_or((false, text), |rest| (true, rest));
        if text.contains('*') {
            return None;
        }
        if let Some(host) = parse_host(text) {
            return Some(Self { host, port: None, subdomains });
        }
        let (host, port) = text.rsplit_once(':')?;
        Some(Self { host: parse_host(host)?, port: Some(port.parse().ok()?), subdomains })
    }
}

impl Display for SitePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.subdomains { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl From<Site> for SitePattern {
    fn from(site: Site) -> Self {
        Self { host: site.host, port: Some(site.port), subdomains: false }
    }
}

impl From<SitePattern> for String {
    fn from(value: SitePattern) -> Self {
        value.to_string()
    }
}

impl TryFrom<String> for SitePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl FromStr for SitePattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::read(text.trim()).ok_or_else(|| {
            format!(
                "{} is not a site. Write example.com, example.com:8080, *.example.com or https://example.com",
                Quoted(text)
            )
        })
    }
}
