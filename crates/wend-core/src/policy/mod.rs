//! What may be done, decided in code from plain facts.
//!
//! This file holds what the operator has granted. The rules are in `places`, `input`, `writes` and `secrets`.

mod address;
mod controls;
mod facts;
mod grant;
mod graphql;
mod input;
mod known;
mod local;
mod outgoing;
mod pattern;
mod payload;
mod places;
mod purpose;
mod reads;
mod refusal;
mod robots;
mod secrets;
mod site;
mod verbs;
pub(crate) mod words;
mod writes;

use std::net::IpAddr;
use std::path::{Path, PathBuf};

pub(crate) use controls::speaks_of_change;
pub use facts::{Control, Facts, Form, Gesture, Input, Read, Region, Request, RobotsDecision, is_safe_method};
pub use grant::{Category, Grant};
pub use known::Kind as SiteKind;
pub use local::{LocalStart, NamedBy};
pub use outgoing::{Outgoing, identity};
pub use pattern::UrlPattern;
pub use purpose::Purpose;
pub use reads::{Cause, InputHistory, RequestContext};
pub use refusal::Refusal;
pub use robots::{MAX_ROBOTS_BYTES, Robots};
pub use site::{Site, SitePattern};
use url::Url;
pub use verbs::address_commits;

use self::refusal::Permission;

type Decision = Result<(), Refusal>;

/// An action that is ready to be checked.
pub trait Checkable {
    fn facts(&self) -> &Facts;
}

impl Checkable for Facts {
    fn facts(&self) -> &Facts {
        self
    }
}

/// Proof that the policy allowed this action. Committing the action consumes it. It is not `Clone` and holds the action
/// itself, so nothing can check one action and run another.
#[must_use]
pub struct Permit<A>(A);

impl<A> Permit<A> {
    pub fn into_action(self) -> A {
        self.0
    }
}

/// The limits that hold only where the operator sets them.
#[derive(Debug, Clone, Default)]
pub struct DomainRules {
    pub allowed: Vec<UrlPattern>,
    pub prohibited: Vec<UrlPattern>,
    pub block_ip_addresses: bool,
    /// The limits govern every connection, and not documents alone.
    pub fence: bool,
}

/// A start page, with the addresses that its name had when it was first looked up.
#[derive(Debug, Clone)]
struct Start {
    url: Url,
    addresses: Option<Vec<IpAddr>>,
}

/// The operator's grants. With none, everything in [`Category`] is refused.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub bounds: DomainRules,
    /// "Loopback is mine", on every port, though not for a page from another host.
    pub dev: bool,
    grants: Vec<Grant>,
    own_hosts: Vec<SitePattern>,
    starts: Vec<Start>,
    local_starts: Vec<LocalStart>,
    /// Files and folders that may be uploaded, read and written.
    paths: Vec<PathBuf>,
    /// The operator's additions to `sites.txt`.
    listed: Vec<(SiteKind, SitePattern)>,
    /// Where each secret may go. A secret with no pattern goes to the first start page and the allowed domains.
    secrets: Vec<(String, Option<UrlPattern>)>,
    /// What a person has permitted for the current step.
    waived: Vec<Refusal>,
    /// Nothing may be changed, whatever has been granted.
    is_read_only: bool,
}

impl Policy {
    pub fn allow(&mut self, grant: Grant) {
        self.grants.push(grant);
    }

    /// "This host is mine": only `file`, `scheme` and the domain lists apply there.
    pub fn allow_host(&mut self, host: SitePattern) {
        self.own_hosts.push(host);
    }

    /// Takes away every grant to change something, for good. No answer of a person brings one back.
    pub fn forbid_changes(&mut self) {
        self.is_read_only = true;
    }

    fn forbids(&self, category: Category) -> bool {
        self.is_read_only && category.may_change_site()
    }

    pub fn is_own(&self, site: &Site) -> bool {
        (self.dev && site.is_loopback()) || self.own_hosts.iter().any(|host| host.matches(site))
    }

    /// `path` must be canonical.
    pub fn allow_path(&mut self, path: PathBuf) {
        self.paths.push(path);
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Allows a start page that the operator typed themselves.
    pub fn allow_start(&mut self, url: &Url, path: Option<&Path>) {
        match path {
            Some(path) => self.allow_local_start(LocalStart { path: path.into(), named_by: NamedBy::Operator }),
            None => self.starts.push(Start { url: url.clone(), addresses: None }),
        }
    }

    /// Ties a start page to the first answer for its name, so that a later one cannot lead into the private network.
    pub fn note_resolved(&mut self, site: &Site, addresses: &[IpAddr]) {
        for start in self.starts.iter_mut().filter(|start| Site::of(&start.url).as_ref() == Some(site)) {
            start.addresses.get_or_insert_with(|| addresses.to_vec());
        }
    }

    pub fn list_site(&mut self, kind: SiteKind, site: SitePattern) {
        self.listed.push((kind, site.with_subdomains()));
    }

    pub fn bind_secret(&mut self, name: &str, pattern: Option<UrlPattern>) {
        self.secrets.push((name.into(), pattern));
    }

    /// Applies a person's answer "for this site".
    pub fn allow_for_site(&mut self, refusal: &Refusal) {
        self.permit(refusal.permission.as_deref());
    }

    /// Applies a person's answer "always", which grants what the refusal's flag does.
    pub fn allow_as_flag(&mut self, refusal: &Refusal) {
        self.permit(refusal.permission_of_flag());
    }

    fn permit(&mut self, permission: Option<&Permission>) {
        match permission {
            Some(Permission::Grant(grant)) => self.allow(grant.clone()),
            Some(Permission::Path(path)) => self.allow_path(path.clone()),
            None => {}
        }
    }

    /// Applies a person's answer "once", which holds until [`Self::end_step`]. For `write` it covers that one request.
    pub fn allow_once(&mut self, refusal: &Refusal) {
        self.waived.push(refusal.clone());
    }

    pub fn end_step(&mut self) {
        self.waived.clear();
    }

    /// Whether the category is allowed on any site.
    pub fn may_allow(&self, category: Category) -> bool {
        self.grants.iter().any(|grant| grant.category == category)
            || (category.yields_to_own_host() && (self.dev || !self.own_hosts.is_empty()))
    }

    /// The sites on which the category is allowed by name.
    pub fn sites_allowing(&self, category: Category) -> Vec<&SitePattern> {
        let granted =
            self.grants.iter().filter(|grant| grant.category.includes(category)).flat_map(|grant| &grant.site);
        granted.chain(self.own_hosts.iter().filter(|_| category.yields_to_own_host())).collect()
    }

    pub fn allows(&self, category: Category, site: Option<&Site>) -> bool {
        let is_dev = self.dev && category.yields_to_own_host() && site.is_some_and(Site::is_loopback);
        !self.forbids(category) && (is_dev || self.allows_without_dev(category, site))
    }

    fn allows_without_dev(&self, category: Category, site: Option<&Site>) -> bool {
        let covers = |pattern: &SitePattern| site.is_some_and(|site| pattern.matches(site));
        let waived = self.waived.iter().filter_map(|refusal| match refusal.permission.as_deref() {
            Some(Permission::Grant(grant)) if grant.category != Category::Write => Some(grant),
            _ => None,
        });
        let mut grants = self.grants.iter().chain(waived).filter(|grant| grant.path.is_none());
        grants.any(|grant| grant.category.includes(category) && grant.site.as_ref().is_none_or(covers))
            || (category.yields_to_own_host() && self.own_hosts.iter().any(covers))
    }

    /// Refuses, unless the category is allowed on the site.
    fn require(&self, category: Category, site: Option<&Site>, reason: impl FnOnce() -> String) -> Decision {
        if self.allows(category, site) { Ok(()) } else { self.unless_waived(Refusal::on(site, category, reason())) }
    }

    fn unless_waived(&self, refusal: Refusal) -> Decision {
        if self.forbids(refusal.category) {
            let remedy = "This run may only read, so take out the step that would write";
            return Err(Refusal::unconditional(refusal.category, refusal.reason, remedy));
        }
        if self.waived.contains(&refusal) { Ok(()) } else { Err(refusal) }
    }

    /// Reads only the action's facts, so a trajectory can be decided again with no browser.
    pub fn check<A: Checkable>(&self, action: A) -> Result<Permit<A>, Refusal> {
        self.decide(action.facts()).map(|()| Permit(action))
    }

    pub fn decide(&self, facts: &Facts) -> Decision {
        match facts {
            Facts::Navigate { url, path, in_frame } => self.check_document(url, path.as_deref(), *in_frame),
            Facts::LocalResource { path } => self.check_local_resource(path),
            Facts::Robots { url, says } => self.check_robots(url, says),
            Facts::Connect { site, address } => self.check_connection(site, *address),
            Facts::FromElsewhere { site } => self.check_from_elsewhere(site),
            Facts::Input(input) => self.check_input(input).and_then(|()| self.check_commit(input)),
            Facts::Inputs { each } => {
                each.iter().try_for_each(|input| self.check_input(input))?;
                each.iter().try_for_each(|input| self.check_commit(input))
            }
            Facts::Request(request) => self.check_request(request),
            Facts::Write { url } => self.check_write(url, "the flow declares this step a write"),
            Facts::Files { url, paths } => self.check_paths(url, paths),
            Facts::Upload { url, paths } => {
                self.check_paths(url, paths).and(self.check_write(url, "an upload hands a file to the site"))
            }
            Facts::Script { url, near_secret } => self.check_script(Site::of(url).as_ref(), *near_secret),
            Facts::Browse => Ok(()),
        }
    }

    fn check_script(&self, site: Option<&Site>, near_secret: bool) -> Decision {
        if near_secret {
            let reason = "no grant lets a script hold a secret, or run beside a page that was given one".into();
            return Err(Refusal::unconditional(
                Category::Script,
                reason,
                "Use the other tools, or leave that page first",
            ));
        }
        self.require(Category::Script, site, || {
            "running JavaScript in the page, or mocking its requests, needs the operator's grant".into()
        })
    }

    fn check_paths(&self, url: &Url, paths: &[PathBuf]) -> Decision {
        let is_lifted = self.allows(Category::File, Site::of(url).as_ref());
        let mut outside =
            paths.iter().filter(|path| !is_lifted && !self.paths.iter().any(|allowed| path.starts_with(allowed)));
        outside.try_for_each(|path| self.unless_waived(Refusal::of_path(path)))
    }
}

#[cfg(test)]
mod tests;
