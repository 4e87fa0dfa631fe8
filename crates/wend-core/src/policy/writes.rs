//! The rules about requests that change something: `write`, and `social-post` where the request shows it.

use url::Url;

use super::words::{Phrases, Words};
use super::{Category, Decision, Input, Policy, Purpose, Refusal, Request, Site, SiteKind, is_safe_method};
use crate::render::short_url;

static PUBLISHING: Phrases = Phrases::new(
    "tweet* | retweet* | post | posts | repost* | status* | comment* | repl* | like* | unlike | favorite* | favourite*
    | follow* | unfollow | friend* | message* | dm | vote* | upvote | submit | share* | react* | reblog | publish | compose
    | subscri* | invitation* | create | mutation | graphql",
);

impl Policy {
    pub(super) fn check_request(&self, request: &Request) -> Decision {
        self.check_secrets_sent(request)?;
        let Request { url, method, page, .. } = request;
        if request.only_reads() {
            return Ok(());
        }
        let site = Site::of(url);
        let what = format!("{method} {}", short_url(url.as_str()));
        let is_publishing = || Words::of(&format!("{} {}", url.path(), request.operation)).has(&PUBLISHING);
        if self.is_listed(SiteKind::Social, url) && is_publishing() {
            // Such a site sends to hosts of its own, which the operator need not know.
            let home = page.as_ref().filter(|page| self.is_listed(SiteKind::Social, page)).and_then(Site::of);
            return self.require(Category::SocialPost, home.or(site).as_ref(), || {
                format!("{what} would publish on a social site")
            });
        }
        let is_secret_form = method != "DELETE" && request.sends.iter().any(|name| self.may_receive(name, request));
        let is_granted_payment = self.is_listed(SiteKind::Payment, url)
            && page.as_ref().is_some_and(|shop| self.allows(Category::Payment, Site::of(shop).as_ref()));
        if is_secret_form || is_granted_payment || (is_safe_method(method) && self.may_write_from(page.as_ref())) {
            return Ok(());
        }
        match request.changes || method != "POST" {
            true => self.check_write(url, &format!("{what} would change something, and was not sent")),
            false => {
                self.check_write(url, &format!("{what} was not sent, since wend cannot tell that this only reads"))
            }
        }
    }

    /// Refuses a control that commits a change by a way that no later check could tell from a read.
    pub(super) fn check_commit(&self, input: &Input) -> Decision {
        let Input { control, element, .. } = input;
        let link = control.href.as_ref().filter(|url| url.has_host() && input.presses());
        let link = link.filter(|_| !self.may_write_from(Some(&input.url)));
        if let Some(url) = link.filter(|_| input.purpose() == Purpose::Commits) {
            self.check_write(url, &format!("{element} is a link that would change something, and was not followed"))?;
        }
        if input.has_socket && input.commits_unseen() {
            let page = [&input.url].into_iter().chain(&input.within).find(|url| url.has_host()).unwrap_or(&input.url);
            let reason = match input.purpose() {
                Purpose::Commits => format!("{element} would change something over the page's WebSocket"),
                _ => {
                    format!("{element} may write over the page's WebSocket, and wend cannot tell that this only reads")
                }
            };
            self.check_write(page, &reason)?;
        }
        Ok(())
    }

    /// A site that may be written to may also send its visitor on, as a shop does to its payment provider.
    pub fn may_write_from(&self, page: Option<&Url>) -> bool {
        self.allows(Category::Write, page.and_then(Site::of).as_ref())
    }

    pub(super) fn check_write(&self, url: &Url, reason: &str) -> Decision {
        let is_on_path = !self.is_read_only && self.grants.iter().any(|grant| grant.covers_path(url));
        if is_on_path || self.allows(Category::Write, Site::of(url).as_ref()) {
            return Ok(());
        }
        self.unless_waived(Refusal::of_write(url, reason.into()))
    }
}
