//! From an element to the shortest description that means it, and only it, on its page.

use wend_browser::{Element, Error, Page};
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::Variables;
use wend_core::matching::Purpose;
use wend_core::page::Label;
use wend_core::pointer::Offset;
use wend_core::target::{Description, Nth, ROLES, Target};
use wend_core::text::{fold, has_words, is_whole};

/// How many of a row's texts are tried as `near`, and how many equal matches as `number`.
const MAX_LANDMARKS: usize = 3;
const MAX_NUMBER: usize = 30;
const MAX_NAME: usize = 60;

/// How much a session finds out about its targets.
#[derive(Debug, Clone, Default)]
pub enum LocatorDetail {
    /// Describes a target with no further call to the page, unless the description may be ambiguous.
    #[default]
    Quick,
    /// A flow is to be saved with these variables, so each description is tried on the page.
    Thorough(Variables),
    /// No descriptions are needed, because the steps come from a flow.
    Off,
}

/// What a target turned out to be.
#[derive(Debug, Clone)]
pub struct ResolvedTarget {
    pub asked: Target,
    /// How a flow should name the element. `None` if no description fits.
    pub target: Option<Target>,
    pub fingerprint: Option<Fingerprint>,
    /// The target was chosen with the variables known.
    pub is_final: bool,
    /// `asked` no longer means the element.
    pub is_repair: bool,
    /// Where in the element `asked` points, if the place matters.
    pub offset: Option<Offset>,
}

impl ResolvedTarget {
    pub fn as_asked(asked: &Target, element: &Element) -> Self {
        let fingerprint = element.fingerprint.as_deref().cloned();
        Self {
            asked: asked.clone(),
            target: Some(asked.clone()),
            fingerprint,
            is_final: false,
            is_repair: false,
            offset: None,
        }
    }
}

/// Whether a value is unlikely to occur in a text by chance, as "new" or "1" may.
pub fn is_distinctive(value: &str) -> bool {
    let length = value.chars().count();
    length >= 8 || (length >= 3 && value.contains(|c: char| c.is_ascii_digit() || " @".contains(c)))
}

/// The text by which a variable names the record that the control belongs to.
pub fn anchor(name: &str, print: &Fingerprint, variables: &Variables) -> Option<String> {
    let values = || variables.iter().map(|(_, value)| value).filter(|value| !value.trim().is_empty());
    let holds = |text: &str, value: &str| fold(text) == fold(value) || (value.len() >= 3 && is_whole(text, value));
    let mentions = |text: &str, value: &str| is_distinctive(value) && has_words(text, value);
    if values().any(|value| holds(name, value) || mentions(name, value)) {
        return None;
    }
    let texts = || print.record.iter().chain(&print.around);
    let whole = texts().find_map(|text| values().find(|value| holds(text, value)));
    whole.map(Into::into).or_else(|| texts().find(|text| values().any(|value| mentions(text, value))).cloned())
}

/// The part of a name that lasts: without a count, a colon, or the half of a word where it was cut.
fn stable_part(name: &str) -> &str {
    let is_count =
        |rest: &str| rest.strip_suffix(')').is_some_and(|count| count.len() < 4 && count.parse::<u16>().is_ok());
    let name = name.rsplit_once(" (").filter(|(_, rest)| is_count(rest)).map_or(name, |(words, _)| words);
    let cut = &name[..name.floor_char_boundary(MAX_NAME)];
    let name = match cut.rsplit_once(' ') {
        Some((words, _)) if cut.len() < name.len() || name.ends_with('…') => words,
        _ => name.trim_end_matches('…'),
    };
    Some(name.trim_end_matches([':', '*', ' '])).filter(|name| !name.is_empty()).unwrap_or(name)
}

/// The words of a link such as "Issues 22", whose last word may be a count.
pub fn before_count(label: &Label) -> Option<&str> {
    let (words, count) = label.name.rsplit_once(' ').filter(|_| label.role == "link")?;
    (count.parse::<u16>().is_ok() && !words.contains(|c: char| c.is_ascii_digit())).then_some(words)
}

/// Describes an element by name, without and with its role. A click needs the role, or plain text could match.
fn by_name(label: &Label, purpose: Purpose) -> Vec<Description> {
    let bare = Description::named(stable_part(&label.name));
    let role = Some(label.role.clone()).filter(|role| ROLES.contains(&role.as_str()));
    let with_role = Description { role, ..bare.clone() };
    match (purpose, label.role.as_str()) {
        _ if bare.name.is_empty() => Vec::new(),
        (Purpose::Click, role) if !matches!(role, "clickable" | "text") => vec![with_role],
        _ => vec![bare, with_role],
    }
}

fn near(descriptions: &[Description], text: &str, whole: bool) -> Vec<Description> {
    let mut descriptions = descriptions.to_vec();
    for description in &mut descriptions {
        (description.near, description.whole.near) = (Some(text.into()), whole);
    }
    descriptions
}

fn selectors(print: &Fingerprint) -> Vec<Target> {
    let is_plain = |text: &&str| text.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c)) && !text.is_empty();
    let value = |name: &str| print.attributes.get(name).map(String::as_str);
    let keyed = ["data-testid", "name", "id"].into_iter().filter_map(|name| {
        let value = value(name).filter(is_plain)?;
        Some(if name == "id" { format!("#{value}") } else { format!("{}[{name}={value}]", print.tag) })
    });
    let classes = value("class").unwrap_or_default().split(' ').filter(is_plain).take(4);
    // A place among rows would choose a record by its position.
    let place = Some(print.place.clone()).filter(|place| !place.is_empty() && print.record.is_empty());
    keyed.chain(classes.map(|class| format!("{}.{class}", print.tag))).chain(place).map(Target::Css).collect()
}

/// One element, and the page on which descriptions of it are tried.
pub struct LocatorGenerator<'a> {
    pub page: &'a Page,
    pub element: &'a Element,
    pub purpose: Purpose,
}

impl LocatorGenerator<'_> {
    async fn is_meant_by(&self, target: &Target) -> bool {
        self.page.locate(target, self.purpose).await.is_ok_and(|found| found.is(self.element))
    }

    /// An element with two roles, such as a pane that takes drops, has a ref for each, and a selector finds only one.
    async fn is_selected_by(&self, selector: &Target) -> bool {
        let Ok(found) = self.page.locate(selector, self.purpose).await else { return false };
        found.is(self.element)
            || matches!((found.position().await, self.element.position().await), (Ok(one), Ok(own)) if one == own)
    }

    async fn first_of(&self, descriptions: &[Description]) -> Option<Target> {
        for target in descriptions.iter().cloned().map(Target::Described) {
            if self.is_meant_by(&target).await {
                return Some(target);
            }
        }
        None
    }

    /// How many equal matches the description has without its number.
    pub async fn among(&self, description: &Description) -> usize {
        let unnumbered = Target::Described(Description { number: None, ..description.clone() });
        match self.page.locate(&unnumbered, self.purpose).await {
            Err(Error::Ambiguous { count, .. }) => count,
            // Links to one address are one match, and yet each has a number.
            Ok(found) if found.label.role == "link" => {
                let mut count = 1;
                let nth =
                    |number| Target::Described(Description { number: Some(Nth::At(number)), ..description.clone() });
                while count < MAX_NUMBER && self.page.locate(&nth(count + 1), self.purpose).await.is_ok() {
                    count += 1;
                }
                count
            }
            found => found.iter().count(),
        }
    }

    async fn numbered(&self, description: &Description, print: &mut Fingerprint) -> Option<Target> {
        let count = self.among(description).await;
        let each = (1..=count.min(MAX_NUMBER))
            .map(|number| Description { number: Some(Nth::At(number)), ..description.clone() });
        self.first_of(&each.collect::<Vec<_>>()).await.inspect(|_| print.among = Some(count))
    }

    /// Describes the element without asking the page, if it is clearly unique or the page is too large to search.
    pub fn describe_quickly(&self, print: &Fingerprint) -> Option<Target> {
        let description = by_name(&self.element.label, self.purpose).into_iter().next()?;
        let near = print.record.first().filter(|_| print.has_namesake).cloned();
        // An element with no role of its own is named by its raw text, which a search may not find.
        let is_clear = (near.is_some() || !print.has_namesake)
            && print.role != "clickable"
            && before_count(&self.element.label).is_none();
        let is_enough = is_clear || print.is_on_large_page;
        is_enough.then_some(Target::Described(Description { near, ..description }))
    }

    /// A number in a link's name is a count, and no record's id, if the link's whole address has no number.
    async fn without_count(&self, print: &Fingerprint) -> Option<Target> {
        let is_plain = |href: &&String| {
            href.starts_with('/') && href.chars().all(|c| c.is_ascii_alphabetic() || "/-_.".contains(c))
        };
        let (words, href) = before_count(&self.element.label).zip(print.attributes.get("href").filter(is_plain))?;
        let by_address = Target::Css(format!("a[href='{href}']"));
        if !self.is_meant_by(&by_address).await {
            return None;
        }
        let by_words = Description { role: Some("link".into()), ..Description::named(words) };
        self.first_of(&[by_words]).await.or(Some(by_address))
    }

    pub async fn describe(&self, print: &mut Fingerprint, variables: &Variables) -> Option<Target> {
        if let Some(target) = self.without_count(print).await {
            return Some(target);
        }
        let named = by_name(&self.element.label, self.purpose);
        // Anything but the variable would lead every run to the record that was learned.
        if let Some(text) = anchor(&self.element.label.name, print, variables) {
            let anchored = near(&named, &text, true);
            let found = match self.first_of(&anchored).await {
                None => self.numbered(anchored.last()?, print).await,
                found => found,
            };
            // A control in no row may merely stand beside the value, as a form's button does.
            if found.is_some() || !print.record.is_empty() {
                return found;
            }
        }
        let places = print.record.iter().take(MAX_LANDMARKS).chain([&print.section]).filter(|text| !text.is_empty());
        let placed = places.flat_map(|text| near(&named, stable_part(text), false));
        if let Some(target) = self.first_of(&named.iter().cloned().chain(placed).collect::<Vec<_>>()).await {
            return Some(target);
        }
        if let Some(description) = named.last()
            && let Some(target) = self.numbered(description, print).await
        {
            return Some(target);
        }
        for target in selectors(print) {
            if self.is_selected_by(&target).await {
                return Some(target);
            }
        }
        None
    }

    /// A description in place of `old`. There is none unless the element is of the record that `old` names.
    pub async fn redescribe(&self, old: &Description, print: &mut Fingerprint) -> Option<Target> {
        let mut named = by_name(&self.element.label, self.purpose);
        named.iter_mut().for_each(|description| description.record.clone_from(&old.record));
        for description in named.iter_mut().filter(|_| old.whole.name) {
            (description.name, description.whole.name) = (old.name.clone(), true);
        }
        if let Some(text) = &old.near {
            return self.first_of(&near(&named, text, old.whole.near)).await;
        }
        // Telling the element from its twins in other rows would choose a record.
        if !print.record.is_empty() {
            return self.first_of(&named).await;
        }
        let placed =
            if print.section.is_empty() { Vec::new() } else { near(&named, stable_part(&print.section), false) };
        match self.first_of(&[named.clone(), placed].concat()).await {
            None => self.numbered(named.last()?, print).await,
            found => found,
        }
    }
}
