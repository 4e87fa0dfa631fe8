//! The operator's own proxy, to which wend's chains. If it is down, nothing is dialled in its place.

use std::net::{IpAddr, SocketAddr};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;
use wend_core::policy::{Site, SitePattern};
use wend_core::text::Quoted;

#[derive(Debug, Clone, Default)]
pub struct Upstream {
    /// Where it is, and whether it speaks SOCKS and not HTTP.
    server: Option<(Site, bool)>,
    pub username: Option<String>,
    pub password: Option<SecretString>,
    /// The proxy is handed names, and not the addresses that wend has vetted.
    pub resolves: bool,
    bypassed: Vec<Bypass>,
}

#[derive(Debug, Clone)]
enum Bypass {
    All,
    /// Names with no dot, and this machine.
    Local,
    Network(IpNet),
    Sites(SitePattern),
}

impl Upstream {
    /// An error never repeats the address, which may hold a password.
    pub fn set_server(&mut self, text: &str) -> Result<(), String> {
        let text = text.trim();
        let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") });
        let wrong = "write it like http://proxy.example:3128 or socks5://proxy.example:1080";
        let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "socks5" | "socks5h")).ok_or(wrong)?;
        let site = url.host_str().and_then(|host| Site::new(host, url.port_or_known_default().unwrap_or(1080)));
        self.server = Some((site.ok_or(wrong)?, url.scheme() != "http"));
        self.resolves |= url.scheme() == "socks5h";
        if !url.username().is_empty() {
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            self.username = Some(decoded(url.username()));
            self.password = url.password().map(|password| decoded(password).into());
        }
        Ok(())
    }

    /// Takes one entry of a `NO_PROXY` list.
    pub fn bypass(&mut self, entry: &str) -> Result<(), String> {
        let sites = entry.strip_prefix('.').map_or(entry.into(), |domain| format!("*.{domain}"));
        self.bypassed.push(match (entry, entry.parse(), sites.parse()) {
            ("*", ..) => Bypass::All,
            ("<local>", ..) => Bypass::Local,
            (_, Ok(network), _) => Bypass::Network(network),
            (_, _, Ok(sites)) => Bypass::Sites(sites),
            _ => return Err(format!("{} is no host, *.domain, network or <local>", Quoted(entry))),
        });
        Ok(())
    }

    pub(crate) fn serves(&self, site: &Site) -> bool {
        let is_bypassed = |bypass: &Bypass| match bypass {
            Bypass::All => true,
            Bypass::Local => site.is_loopback() || (site.address().is_none() && !site.host.to_string().contains('.')),
            Bypass::Network(network) => site.address().is_some_and(|address| network.contains(&address)),
            Bypass::Sites(sites) => sites.matches(site),
        };
        self.server.is_some() && !self.bypassed.iter().any(is_bypassed)
    }

    pub(crate) fn resolves_for(&self, site: &Site) -> bool {
        self.resolves && self.serves(site)
    }

    /// A tunnel to the site: to `address`, or else to its name.
    pub(crate) async fn connect(&self, site: &Site, address: Option<IpAddr>) -> Result<TcpStream, String> {
        let (server, is_socks) = self.server.as_ref().ok_or("there is no proxy")?;
        let failed = |error: &dyn std::error::Error| {
            let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
            format!("the proxy {server} did not connect to {site}: {cause}. Check --proxy-server and its password")
        };
        let target = address.map_or(site.to_string(), |address| SocketAddr::new(address, site.port).to_string());
        let uri = |authority: &str| {
            format!("http://{authority}").parse().map_err(|error| failed(&error as &http::uri::InvalidUri))
        };
        let (proxy, target) = (uri(&server.to_string())?, uri(&target)?);
        let password = self.password.as_ref().map_or("", ExposeSecret::expose_secret);
        let stream = if *is_socks {
            let mut socks = SocksV5::new(proxy, HttpConnector::new());
            if let Some(name) = &self.username {
                socks = socks.with_auth(name.clone(), password.into());
            }
            socks.call(target).await.map_err(|error| failed(&error))?
        } else {
            let mut tunnel = Tunnel::new(proxy, HttpConnector::new());
            if let Some(name) = &self.username {
                let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}")));
                tunnel = tunnel.with_auth(http::HeaderValue::from_str(&basic).map_err(|error| failed(&error))?);
            }
            tunnel.call(target).await.map_err(|error| failed(&error))?
        };
        Ok(stream.into_inner())
    }
}
