//! Turning the values of one run into variables. A short value, such as "new" or "1", stands in many texts by chance,
//! so it is replaced only where it is the whole of one.

use percent_encoding::percent_decode_str;
use url::{Position, Url};
use wend_core::flow::{Line, Variables, braces, escape, is_name, placeholders, variable_key};
use wend_core::secret::{mask_fields, password_places};
use wend_core::target::{Description, Target, is_field, is_toggle};
use wend_core::text::fold;
use wend_core::verb::{Condition, Slot, Verb, edit_condition};
use wend_session::locator::{ResolvedTarget, anchor, is_distinctive};

use super::RecordedStep;
use crate::lock::{Prints, stable_fingerprint};

/// A shorter value in a field that is named like a token is more likely a setting.
const MIN_TOKEN: usize = 8;

pub(super) struct Generaliser {
    given: Variables,
    /// The words of the goal, as [`spaced_words`] gives them, without the given values.
    goal: String,
    /// The given values, and then those that earlier steps have read.
    variables: Variables,
    distinctive: Variables,
    /// The variables that may stand in an address: a short value that is typed somewhere has shown what it is for.
    for_addresses: Variables,
    /// The variables that have been put into a field.
    used: Vec<String>,
    /// The names given to values that must not be written down.
    withheld: Variables,
}

/// Each word without the punctuation around it, and with a space on either side.
fn spaced_words(text: &str) -> String {
    let words = text.split_whitespace().map(|word| fold(word.trim_matches(|c: char| !c.is_alphanumeric())));
    words.fold(" ".into(), |all, word| all + &word + " ")
}

impl Generaliser {
    pub fn new(variables: &Variables, goal: &str, steps: &[RecordedStep]) -> Self {
        let is_typed = |value: &str| {
            steps.iter().any(|recorded| match &recorded.step.verb {
                Verb::Fill { value: typed, .. } | Verb::Type { text: typed, .. } => typed == value,
                Verb::Select { values, .. } => values.iter().any(|chosen| fold(chosen) == fold(value)),
                _ => false,
            })
        };
        Self {
            given: variables.clone(),
            goal: spaced_words(&variables.abstract_from(goal, Slot::Text)),
            variables: variables.clone(),
            distinctive: variables.only(|_, value| is_distinctive(value)),
            for_addresses: variables.only(|_, value| is_distinctive(value) || !is_typed(value)),
            used: Vec::new(),
            withheld: Variables::default(),
        }
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    /// Lets later steps use what a step has read, unless they may have it from the goal or from a given variable.
    fn add_read(&mut self, name: &str, value: &str) {
        // The name no longer stands for what it did.
        for variables in [&mut self.variables, &mut self.distinctive, &mut self.for_addresses] {
            variables.restore(&Variables::default(), [name]);
        }
        let mut others = self.given.iter().filter(|(own, _)| variable_key(own) != variable_key(name));
        let is_given = others.any(|(_, own)| fold(own) == fold(value)) || self.goal.contains(&spaced_words(value));
        if value.is_empty() || value.contains('\n') || is_given {
            return;
        }
        self.variables.set(name, value);
        if is_distinctive(value) {
            self.distinctive.set(name, value);
            self.for_addresses.set(name, value);
        }
    }

    /// Of several variables with this value: the one that is named like the field, or else one that is not used yet.
    fn whole(&self, text: &str, field: &str) -> Option<&str> {
        let equal = self.variables.iter().filter(|(_, value)| !value.is_empty() && fold(value) == fold(text));
        let field = variable_key(field);
        let rank = |(name, value): &(&str, &str)| {
            (!field.contains(&variable_key(name)), self.used.iter().any(|used| used == name), *value != text)
        };
        equal.min_by_key(rank).map(|(name, _)| name)
    }

    fn text(&self, text: &str, within: &Variables) -> String {
        self.whole(text, "").map_or_else(|| within.abstract_from(text, Slot::Text), braces)
    }

    /// Generalises the text of a comment, in which braces need no escape.
    pub fn prose(&self, text: &str) -> String {
        let with = |variables: &Variables, text: &str| variables.abstract_from(text, Slot::Text).replace("\\{{", "{{");
        with(&self.withheld, &with(&self.variables, text))
    }

    /// Generalises the goal of a `do`.
    pub fn goal(&self, text: &str) -> String {
        self.distinctive.abstract_from(text, Slot::Text)
    }

    fn value(&mut self, text: &str, field: &str, is_confidential: bool) -> String {
        if let Some(name) = self.whole(text, field).map(str::to_owned) {
            self.used.push(name.clone());
            return braces(&name);
        }
        if !is_confidential {
            return self.variables.only(|_, value| value.chars().count() >= 3).abstract_from(text, Slot::Text);
        }
        let is_free = |name: &String| is_name(name) && self.withheld.get(name).or(self.variables.get(name)).is_none();
        let known = self.withheld.iter().find(|(_, value)| *value == text).map(|(name, _)| name.to_owned());
        let is_other = ["card", "code", "cvc", "cvv", "iban", "pin"].iter().any(|word| fold(field).contains(word));
        let folded = fold(field);
        let words: Vec<_> = folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let preferred = (!is_other).then(|| "password".into()).into_iter().chain([words.join("_")]);
        let mut names = preferred.chain((2..).map(|n| format!("password{n}")));
        let name = known.or_else(|| names.find(is_free)).unwrap_or_default();
        self.withheld.set(&name, text);
        braces(&name)
    }

    /// A variable may begin an address or stand in its path or query, and never in the middle of its host.
    fn address(&self, text: &str) -> String {
        let leads = |value: &str| {
            let ends_a_part = |rest: &str| rest.is_empty() || value.ends_with('/') || rest.starts_with(['/', '?', '#']);
            value.contains(['.', ':']) && text.strip_prefix(value).is_some_and(ends_a_part)
        };
        let lead = self.variables.iter().filter(|(_, value)| leads(value)).max_by_key(|(_, value)| value.len());
        let origin = Url::parse(text).ok().and_then(|url| text.strip_suffix(&url[Position::BeforePath..]));
        let (start, length) = match (lead, origin) {
            (Some((name, value)), _) => (braces(name), value.len()),
            (None, origin) => (escape(origin.unwrap_or(text)), origin.unwrap_or(text).len()),
        };
        // Forms send a space as a plus. The slash keeps the rest from counting as the start of an address.
        let (path, query) = text[length..].split_at(text[length..].find('?').unwrap_or(text.len() - length));
        let query = query.split_inclusive(['=', '&']).map(|part| {
            let value = part.trim_end_matches('&');
            let decoded = url::form_urlencoded::parse(value.as_bytes()).next().filter(|_| !part.ends_with('='));
            let name = decoded.and_then(|(decoded, _)| self.for_addresses.iter().find(|(_, own)| *own == decoded));
            name.map_or_else(|| escape(part), |(name, _)| braces(name) + &part[value.len()..])
        });
        start + &self.for_addresses.abstract_from(&format!("/{path}"), Slot::Url)[1..] + &query.collect::<String>()
    }

    /// One `name=value` of an address, with a variable in place of a token.
    fn without_token(&mut self, field: &str) -> String {
        let pair = field.trim_end_matches(['?', '&', '#']);
        let is_token =
            |value: &str| value.len() >= MIN_TOKEN && !value.contains("{{") && mask_fields(pair, false) != pair;
        let Some((key, value)) = pair.split_once('=').filter(|(_, value)| is_token(value)) else { return field.into() };
        let value = percent_decode_str(value).decode_utf8_lossy();
        let stem = if is_name(key) { key } else { "token" };
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|n| format!("{stem}{n}")));
        let is_usable =
            |name: &String| self.withheld.get(name).or(self.variables.get(name)).is_none_or(|own| own == value);
        let name = names.find(is_usable).unwrap_or_default();
        self.withheld.set(&name, &value);
        format!("{key}={}{}", braces(&name), &field[pair.len()..])
    }

    /// Like [`Self::address`], with a variable for each password and token in the address.
    fn address_to_open(&mut self, text: &str) -> String {
        let template = self.address(text);
        let template: String =
            template.split_inclusive(['?', '&', '#']).map(|field| self.without_token(field)).collect();
        let place = password_places(&template).into_iter().next().filter(|at| !template[at.clone()].contains("{{"));
        let Some(place) = place else { return template };
        let variable = self.value(&percent_decode_str(&template[place.clone()]).decode_utf8_lossy(), "", true);
        [&template[..place.start], &variable, &template[place.end..]].concat()
    }

    fn target(&self, target: &mut Target, resolution: &ResolvedTarget) {
        let print = resolution.fingerprint.as_ref();
        match target {
            Target::Described(Description { name, near, number, .. }) => {
                if let Some(text) =
                    print.filter(|_| !resolution.is_final).and_then(|print| anchor(name, print, &self.variables))
                    && near.as_ref().is_none_or(|own| self.text(own, &self.distinctive) == escape(own))
                {
                    (*near, *number) = (Some(text), None);
                }
                let is_label = print.is_some_and(|print| is_field(&print.role) && !is_toggle(&print.role));
                let is_of_row = print.is_some_and(|print| !print.record.is_empty());
                *name = match (is_of_row, is_label) {
                    (true, _) => self.text(name, &self.variables),
                    (false, true) => escape(name),
                    (false, false) => self.text(name, &self.distinctive),
                };
                if let Some(near) = near {
                    *near = self.text(near, &self.distinctive);
                }
            }
            Target::Css(selector) | Target::CssIn { selector, .. } => {
                *selector = self.distinctive.abstract_from(selector, Slot::Selector)
            }
            Target::Ref(_) | Target::Point { .. } => {}
        }
    }

    pub fn condition(&self, condition: &Condition) -> Condition {
        let mut verb = Verb::Expect { condition: condition.clone() };
        verb.edit_texts(&mut |slot, text| *text = self.in_slot(slot, text));
        if let Verb::Expect { condition } = verb { condition } else { condition.clone() }
    }

    fn in_slot(&self, slot: Slot, text: &str) -> String {
        match slot {
            Slot::Url => self.address(text),
            Slot::Selector | Slot::Json | Slot::Path => self.distinctive.abstract_from(text, slot),
            Slot::Text | Slot::Compared => self.text(text, &self.variables.only(|_, value| value.chars().count() >= 3)),
        }
    }

    pub fn line(&mut self, recorded: &RecordedStep) -> (Line, Prints) {
        let mut step = recorded.step.clone();
        let field = recorded.subject().map_or("", |print| &print.name);
        match &mut step.verb {
            Verb::Fill { value, .. } | Verb::Type { text: value, .. } => {
                *value = self.value(value, field, recorded.is_confidential)
            }
            Verb::Select { values, .. } | Verb::Upload { paths: values, .. } => {
                for value in values {
                    *value = self.value(value, field, false);
                }
            }
            Verb::Dialog { text: Some(text), .. } if recorded.is_confidential => *text = self.value(text, "", true),
            Verb::Open { url, .. } => *url = self.address_to_open(url),
            Verb::Press { .. } => {}
            Verb::Download { to: Some(path), .. } => *path = self.in_slot(Slot::Path, path),
            verb if recorded.resolved.is_empty() => {
                verb.edit_texts(&mut |slot, text| *text = self.in_slot(slot, text));
            }
            Verb::Collect { table: Some(name), .. } => *name = escape(name),
            Verb::Expect { condition } | Verb::WaitFor { condition } => {
                edit_condition(condition, &mut |slot, text| *text = self.in_slot(slot, text));
            }
            _ => {}
        }
        let mut prints = Prints::new();
        for (target, resolution) in step.verb.targets_mut().into_iter().zip(&recorded.resolved) {
            self.target(target, resolution);
            let names_record = matches!(target, Target::Described(own) if placeholders(&own.name).next().is_some());
            let print = resolution.fingerprint.as_ref().filter(|_| matches!(target, Target::Described(_)));
            prints.push(print.map(|print| stable_fingerprint(print, names_record, &self.variables)));
        }
        if let Some((name, value)) = recorded.binds.as_ref().zip(recorded.value.as_ref()) {
            self.add_read(name, value);
        }
        (Line::new(step, recorded.binds.clone()), prints)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(pairs: &[(&str, &str)]) -> Variables {
        let mut variables = Variables::default();
        pairs.iter().for_each(|(name, value)| variables.set(name, value));
        variables
    }

    #[test]
    fn a_value_is_not_looked_for_in_a_host() {
        let given = variables(&[("id", "1"), ("who", "Hal Moss"), ("site", "http://a.test:80")]);
        let general = Generaliser::new(&given, "", &[]);
        assert_eq!(
            general.address("http://127.0.0.1:8/o/1?q=Hal+Moss&id=12"),
            "http://127.0.0.1:8/o/{{id}}?q={{who}}&id=12"
        );
        assert_eq!(general.address("http://a.test:80/o"), "{{site}}/o");
        assert_eq!(general.address("http://a.test:8080/o"), "http://a.test:8080/o");
    }

    #[test]
    fn equal_values_go_to_the_fields_that_they_are_named_for() {
        let given = variables(&[("boxes", "2"), ("crates", "2")]);
        let mut general = Generaliser::new(&given, "", &[]);
        assert_eq!(general.value("2", "Crates:", false), "{{crates}}");
        assert_eq!(general.value("2", "How many", false), "{{boxes}}");
        assert_eq!(general.value("Gate 2", "Note", false), "Gate 2");
    }

    #[test]
    fn braces_that_were_typed_stay_literal() {
        let given = variables(&[("Name (full)", "Hal Moss")]);
        let mut general = Generaliser::new(&given, "", &[]);
        assert_eq!(general.value("Dear {{x}}, Hal Moss", "Note", false), r"Dear \{{x}}, {{Name (full)}}");
        assert_eq!(general.address("http://a.test/?q={{x}}"), r"http://a.test/?q=\{{x}}");
        assert_eq!(general.prose("Greet {{x}} and Hal Moss"), "Greet {{x}} and {{Name (full)}}");
    }

    #[test]
    fn each_confidential_value_gets_one_name() {
        let given = Variables::default();
        let mut general = Generaliser::new(&given, "", &[]);
        let names = [("a", "Old password"), ("b", "New password"), ("b", "Again")]
            .map(|(text, field)| general.value(text, field, true));
        assert_eq!(names, ["{{password}}", "{{new_password}}", "{{new_password}}"]);
    }
}
