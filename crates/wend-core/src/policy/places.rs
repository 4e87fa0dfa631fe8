//! The rules about where the browser may go: `scheme`, `domain`, `ip-address`, `private-network`, `sensitive-site`
//! and `robots`.

use std::net::IpAddr;
use std::path::Path;

use url::{Host, Url};

use super::{Category, Decision, DomainRules, Policy, Refusal, RobotsDecision, Site, SiteKind, UrlPattern, address};
use crate::render::short_url;
use crate::secret::mentions_secret;

impl Policy {
    pub(super) fn check_document(&self, url: &Url, path: Option<&Path>, in_frame: bool) -> Decision {
        if mentions_secret(&percent_encoding::percent_decode_str(url.as_str()).decode_utf8_lossy()) {
            let reason = "a secret never goes into an address".into();
            return Err(Refusal::unconditional(Category::Credential, reason, "Fill it into a field of its own site"));
        }
        let is_ordinary = match url.scheme() {
            "data" | "blob" => return Ok(()),
            "about" if matches!(url.path(), "blank" | "srcdoc") => return Ok(()),
            "http" | "https" => true,
            scheme => scheme == "file" && path.is_some_and(|path| self.opens_local(path)),
        };
        if !is_ordinary {
            self.require(Category::Scheme, None, || {
                let of_file = path.and_then(|path| self.why_not_local(path));
                of_file.unwrap_or_else(|| format!("{} is not a web address", short_url(url.as_str())))
            })?;
        }
        match url.scheme() {
            "javascript" => return self.check_script(None, !self.secrets.is_empty()),
            "view-source" => {
                return Url::parse(url.path()).map_or(Ok(()), |url| self.check_document(&url, None, false));
            }
            "chrome" if matches!(url.host_str(), Some("newtab" | "new-tab-page")) => return Ok(()),
            _ => {}
        }
        let site = Site::of(url);
        let matches = |pattern: &UrlPattern| pattern.lists(url);
        self.check_bounds(site.as_ref(), &short_url(url.as_str()), matches, matches)?;
        let Some(site) = site else { return Ok(()) };
        // A name is decided by the proxy, once it has been resolved.
        site.address().map_or(Ok(()), |address| self.check_address(&site, address))?;
        // A shop's payment frame may load. What is done in it falls under `payment`.
        let is_payment_frame = in_frame && self.is_listed(SiteKind::Payment, url);
        match self.sensitivity(&site).filter(|_| !is_payment_frame) {
            Some(kind) => self.require(Category::SensitiveSite, Some(&site), || format!("{} is {kind}", site.host)),
            None => Ok(()),
        }
    }

    pub(super) fn check_connection(&self, site: &Site, address: Option<IpAddr>) -> Decision {
        if self.bounds.fence {
            // A connection has no path. It may be made for any allowed path, and unless all paths are prohibited.
            let allows = |p: &UrlPattern| p.reaches(site);
            let prohibits = |p: &UrlPattern| p.covers(site);
            self.check_bounds(Some(site), &site.to_string(), allows, prohibits)?;
        }
        address.map_or(Ok(()), |address| self.check_address(site, address))
    }

    fn check_bounds(
        &self,
        site: Option<&Site>,
        what: &str,
        allows: impl Fn(&UrlPattern) -> bool,
        prohibits: impl Fn(&UrlPattern) -> bool,
    ) -> Decision {
        let DomainRules { allowed, prohibited, block_ip_addresses, .. } = &self.bounds;
        if *block_ip_addresses && site.is_some_and(|site| site.address().is_some()) {
            self.require(Category::IpAddress, site, || format!("{what} names an IP address (ip_address_blocked)"))?;
        }
        let why = match allowed.is_empty() {
            false if !allowed.iter().any(allows) => "is outside the allowed domains (not_in_allowed_domains)",
            true if prohibited.iter().any(prohibits) => "is prohibited (in_prohibited_domains)",
            _ => return Ok(()),
        };
        if self.allows(Category::Domain, site) {
            return Ok(());
        }
        let refusal = Refusal::on(site, Category::Domain, format!("{what} {why}"));
        self.unless_waived(Refusal { is_prohibited: allowed.is_empty(), ..refusal })
    }

    fn check_address(&self, site: &Site, address: IpAddr) -> Decision {
        let is_start = self.starts.iter().any(|start| {
            Site::of(&start.url).as_ref() == Some(site)
                && start.addresses.as_ref().is_none_or(|first| first.contains(&address))
        });
        let Some(class) = address::class(address).filter(|_| !is_start) else { return Ok(()) };
        let hint = if site.is_loopback() { " (--dev makes every loopback port yours)" } else { "" };
        self.require(Category::PrivateNetwork, Some(site), || match site.host {
            Host::Domain(_) => format!("{site} resolves to {address}, {class}{hint}"),
            _ => format!("{site} is {class}{hint}"),
        })
    }

    /// Without `dev` nothing depends on who connects, and the other rules decide alone.
    pub(super) fn check_from_elsewhere(&self, site: &Site) -> Decision {
        if !self.dev || !site.is_loopback() || self.allows_without_dev(Category::PrivateNetwork, Some(site)) {
            return Ok(());
        }
        let reason = format!("a page or a redirect from another host led to {site}, which --dev does not permit");
        Err(Refusal::on(Some(site), Category::PrivateNetwork, reason))
    }

    pub(super) fn check_robots(&self, url: &Url, says: &RobotsDecision) -> Decision {
        let page = short_url(url.as_str());
        let reason = match says {
            RobotsDecision::Allowed => return Ok(()),
            RobotsDecision::Disallowed => format!("the site's robots.txt disallows {page}"),
            RobotsDecision::Unreachable(why) => {
                format!("the site's robots.txt cannot be read ({why}), which disallows {page}")
            }
        };
        self.require(Category::Robots, Site::of(url).as_ref(), || reason)
    }
}
