//! The rules about where a secret may go. No grant and no answer lifts them: only binding the secret to that site does.

use url::Url;

use super::refusal::shell_word;
use super::{Category, Decision, Gesture, Input, Policy, Refusal, Request, Site};

impl Policy {
    /// Whether the secret may be typed into a frame at `url`.
    pub fn allows_secret(&self, name: &str, url: &Url) -> bool {
        self.secrets.iter().filter(|(own, _)| own == name).any(|(_, pattern)| match pattern {
            Some(pattern) => pattern.allows_secret(url),
            None => {
                self.starts.first().is_some_and(|start| start.url.origin() == url.origin())
                    || self.bounds.allowed.iter().any(|pattern| pattern.allows_secret(url))
            }
        })
    }

    /// From now on the secret goes only where a pattern of its own allows.
    pub fn unbind_secret_from_start(&mut self, name: &str) {
        self.secrets.retain(|(own, pattern)| own != name || pattern.is_some());
    }

    /// Whether a request may take the secret along: a sign-in page often sends to another host of its own domain.
    pub(super) fn may_receive(&self, name: &str, Request { url, page, .. }: &Request) -> bool {
        let is_kin = |page: &Url| {
            let (Some(from), Some(to)) = (Site::of(page), Site::of(url)) else { return false };
            let is_same_domain = from.registrable().is_some_and(|domain| to.registrable() == Some(domain));
            page.origin() == url.origin() || (is_same_domain && url.scheme() == "https")
        };
        self.allows_secret(name, url)
            || page.as_ref().is_some_and(|page| self.allows_secret(name, page) && is_kin(page))
    }

    pub(super) fn check_secrets_in(&self, input: &Input) -> Decision {
        let place = input.own_address();
        if let Some(name) = input.secrets.iter().find(|name| !place.is_some_and(|url| self.allows_secret(name, url))) {
            return Err(misplaced(name, place));
        }
        if input.control.near_script && !input.secrets.is_empty() {
            let reason = "a script has run on this site, and could hear a secret being typed".into();
            let advice = "Close the site's other tabs, open the page again, and fill the field before any script";
            return Err(Refusal::unconditional(Category::Credential, reason, advice));
        }
        let element = &input.element;
        let advice = "Fill the field instead";
        let reason = match input.gesture {
            Gesture::Key | Gesture::Space | Gesture::Lift | Gesture::Drop if input.control.holds_secret => {
                format!("{element} holds a secret, which could be copied or cut up that way")
            }
            Gesture::Paste if input.among_secrets => "what is pasted could be a secret that a page has shown".into(),
            _ => return Ok(()),
        };
        Err(Refusal::unconditional(Category::Credential, reason, advice))
    }

    pub(super) fn check_secrets_sent(&self, request: &Request) -> Decision {
        let stray = request.exposes.iter().find(|name| !self.may_receive(name, request));
        stray.map_or(Ok(()), |name| Err(misplaced(name, Some(&request.url))))
    }
}

fn misplaced(name: &str, place: Option<&Url>) -> Refusal {
    let Some(origin) = place.filter(|url| url.has_host()).map(|url| url.origin().ascii_serialization()) else {
        let reason = format!("the secret {name} goes only into a frame of its own site, and this one has no site");
        return Refusal::unconditional(Category::Credential, reason, "Open the site itself");
    };
    let remedy = format!("--sensitive-data-domain {}", shell_word(&format!("{origin}={name}")));
    Refusal::unconditional(Category::Credential, format!("the secret {name} is not meant for {origin}"), remedy)
}
