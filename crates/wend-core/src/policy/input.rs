//! The rules about what input may reach: `challenge`, `payment`, `credential` and `social-post`.

use super::controls::name_buys;
use super::{Category, Control, Decision, Gesture, Input, Policy, Site, SiteKind};

impl Policy {
    pub(super) fn check_input(&self, input: &Input) -> Decision {
        if input.gesture == Gesture::Pass {
            return Ok(());
        }
        self.check_secrets_in(input)?;
        let site = input.site();
        let control = &input.control;
        let element = &input.element;
        let require = |category, what: &str| self.require(category, site.as_ref(), || format!("{element} {what}"));
        let is_in = |kind| [&input.url].into_iter().chain(&input.within).any(|url| self.is_listed(kind, url));

        if control.is_challenge() || is_in(SiteKind::Challenge) {
            require(Category::Challenge, "is part of a CAPTCHA or bot check, which only a person should answer")?;
        }
        if is_in(SiteKind::Payment) {
            // The operator knows the shop, and not which processor it uses.
            let shop = input.within.last().and_then(Site::of).or(site.clone());
            if !self.allows(Category::Payment, site.as_ref()) && !input.only_secrets {
                self.require(Category::Payment, shop.as_ref(), || format!("{element} is in a payment frame"))?;
            }
        } else if control.takes_payment() && enters_value(input) {
            require(Category::Payment, "takes a card or account number")?;
        } else if let Some(what) = purchase(input) {
            require(Category::Payment, what)?;
        }
        if control.takes_credential() && !control.takes_payment() && enters_value(input) {
            require(Category::Credential, "takes a password or one-time code")?;
        }
        let is_social = [&input.url].into_iter().chain(&input.origin).any(|url| self.is_listed(SiteKind::Social, url));
        if is_social && publishes(input) {
            require(Category::SocialPost, "publishes on a social site")?;
        }
        Ok(())
    }
}

impl Input {
    /// Whether the input's text may be a password or a card number, and so is kept out of the record.
    pub fn is_confidential(&self) -> bool {
        enters_value(self) && (self.control.takes_credential() || self.control.takes_payment())
    }
}

/// Whether the input enters something other than the operator's own secret. A click only gives the focus.
fn enters_value(input: &Input) -> bool {
    match input.gesture {
        Gesture::Pass | Gesture::Click => false,
        Gesture::Enter => !input.control.holds_secret,
        _ => !input.only_secrets,
    }
}

fn purchase(input: &Input) -> Option<&'static str> {
    let control = &input.control;
    // In some shops, dragging a handle pays.
    if (input.presses() || input.gesture == Gesture::Lift) && control.buys() {
        return Some("commits a purchase");
    }
    let form = input.sent_form()?;
    if !control.submits && name_buys(&form.button, false) {
        return Some("is in a form that Enter sends, which commits a purchase");
    }
    let is_harmless = control.submits && control.retreats();
    (form.fields.iter().any(Control::takes_payment) && !is_harmless).then_some("sends a form with payment details")
}

fn publishes(input: &Input) -> bool {
    let control = &input.control;
    let is_composer =
        |field: &Control| matches!(field.field.as_str(), "textarea" | "editable") && !field.is_search_box();
    let by_form = input.sent_form().is_some_and(|form| {
        let button = Control { name: form.button.clone(), ..Control::default() };
        !control.retreats() && (button.publishes() || form.fields.iter().any(is_composer))
    });
    // Enter sends a message or comment on many sites, and Control+Enter a post.
    by_form || (input.presses() && control.publishes()) || (input.gesture == Gesture::Enter && is_composer(control))
}
