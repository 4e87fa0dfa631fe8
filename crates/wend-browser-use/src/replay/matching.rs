//! Finding a recorded element again among those of a state's `selector_map`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// A class that holds one of these shows a state, which comes and goes.
const STATE_CLASS_WORDS: &[&str] = &[
    "focus",
    "hover",
    "active",
    "selected",
    "disabled",
    "animation",
    "transition",
    "loading",
    "open",
    "closed",
    "expanded",
    "collapsed",
    "visible",
    "hidden",
    "pressed",
    "checked",
    "highlighted",
    "current",
    "entering",
    "leaving",
];
const IDENTIFYING_ATTRIBUTES: &[&str] = &[
    "id",
    "class",
    "name",
    "type",
    "role",
    "title",
    "alt",
    "href",
    "src",
    "target",
    "rel",
    "for",
    "list",
    "lang",
    "placeholder",
    "data-testid",
    "data-test",
    "data-cy",
    "data-qa",
    "data-selenium",
    "aria-label",
    "aria-labelledby",
    "aria-describedby",
    "aria-controls",
    "aria-haspopup",
];
const PATH_KEYS: [&str; 7] = ["id", "data-testid", "data-test", "data-cy", "name", "aria-label", "title"];

/// An entry of a `selector_map`, or one of Python's `interacted_element` records.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    tag: String,
    name: String,
    attributes: BTreeMap<String, String>,
    /// The leading text of its row, which only wend records.
    near: Option<String>,
}

/// What two records must agree in. None where a record has nothing to go by.
type MatchKey = fn(&Record) -> Option<Value>;

const LEVELS: [(&str, Option<&str>, MatchKey); 7] = [
    ("exact", None, |own| Some(json!([own.name, own.attributes]))),
    ("stable", None, |own| Some(json!([own.name, own.stable_attributes()]))),
    ("x_path", None, |own| PATH_KEYS.iter().find_map(|key| Some(json!([key, own.attributes.get(*key)?])))),
    ("ax_name", None, |own| (!own.name.is_empty()).then(|| json!(own.name))),
    ("attribute", Some("name"), |own| own.attribute("name")),
    ("attribute", Some("id"), |own| own.attribute("id")),
    ("attribute", Some("aria-label"), |own| own.attribute("aria-label")),
];

impl Record {
    pub fn read(json: &Value) -> Option<Self> {
        let first = |values: [&Value; 3]| values.into_iter().find_map(Value::as_str).map(|text| text.trim().to_owned());
        let given = json["attributes"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| IDENTIFYING_ATTRIBUTES.contains(&name.as_str()));
        let attributes = given.filter_map(|(name, value)| {
            Some((name.clone(), value.as_str().filter(|text| !text.is_empty())?.to_owned()))
        });
        Some(Self {
            tag: first([&json["tag_name"], &json["node_name"], &Value::Null])?.to_lowercase(),
            name: first([&json["name"], &json["ax_name"], &json["attributes"]["ax_name"]]).unwrap_or_default(),
            attributes: attributes.collect(),
            near: json["near"].as_str().map(Into::into),
        })
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.attributes.get(name).map(|value| json!(value))
    }

    fn stable_attributes(&self) -> BTreeMap<String, String> {
        let mut attributes = self.attributes.clone();
        let classes = attributes.remove("class").unwrap_or_default();
        let lasts = |class: &&str| !STATE_CLASS_WORDS.iter().any(|word| class.to_lowercase().contains(word));
        let mut classes: Vec<_> = classes.split_whitespace().filter(lasts).collect();
        classes.sort_unstable();
        attributes.insert("class".into(), classes.join(" "));
        attributes
    }
}

pub fn records_of(state: &Value) -> Vec<(u64, Record)> {
    let entries = state["dom_state"]["selector_map"].as_object().into_iter().flatten();
    entries.filter_map(|(index, entry)| Some((index.parse().ok()?, Record::read(entry)?))).collect()
}

/// `{index, level, attribute?}`, or else a failure. `wanted` had `index` among the elements `then`, if those are known.
pub fn rematch(wanted: &Record, index: u64, then: &[(u64, Record)], now: &[(u64, Record)]) -> Result<Value, Value> {
    let what = format!("<{}> {}", wanted.tag, wend_core::text::Quoted(&wanted.name));
    if now.is_empty() {
        return Err(
            json!({ "reason": "empty_selector_map", "message": format!("the page has no elements, so no {what}") }),
        );
    }
    let twins = |records: &[(u64, Record)]| {
        records.iter().filter(|(_, own)| (&own.tag, &own.name) == (&wanted.tag, &wanted.name)).count()
    };
    // If several rows had an element of this name, only the element in the same row can match.
    let row = wanted.near.as_ref().filter(|_| twins(then) > 1);
    let mut ambiguity = None;
    for (level, attribute, of) in LEVELS {
        let Some(value) = of(wanted) else { continue };
        let alike = |records: &[(u64, Record)]| -> Vec<u64> {
            let in_row = |own: &Record| row.is_none_or(|row| own.near.as_ref() == Some(row));
            let fits = |own: &Record| own.tag == wanted.tag && in_row(own) && of(own).as_ref() == Some(&value);
            records.iter().filter(|(_, own)| fits(own)).map(|(index, _)| *index).collect()
        };
        let (before, found) = (alike(then).len(), alike(now));
        let chosen = match found.as_slice() {
            [] => continue,
            // The one that is left of several may be any of them.
            [only] if before <= 1 => Some(*only),
            _ => (matches!(level, "exact" | "stable") && before == found.len() && found.contains(&index))
                .then_some(index),
        };
        let mut report = json!({ "level": level });
        if let Some(name) = attribute {
            report["attribute"] = name.into();
        }
        if let Some(chosen) = chosen {
            report["index"] = chosen.into();
            return Ok(report);
        }
        report["message"] =
            format!("{what} cannot be told from its like: the page has {}, and had {before}", found.len()).into();
        (report["reason"], report["candidate_indices"]) = ("ambiguous".into(), found.into());
        ambiguity.get_or_insert(report);
    }
    Err(ambiguity.unwrap_or_else(|| json!({ "reason": "not_found", "message": format!("the page has no {what}") })))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn button(name: &str, attributes: Value) -> Record {
        Record::read(&json!({ "node_name": "BUTTON", "ax_name": name, "attributes": attributes })).unwrap()
    }

    fn page(records: &[&Record]) -> Vec<(u64, Record)> {
        (1..).zip(records.iter().copied().cloned()).collect()
    }

    #[test]
    fn each_level_takes_over_where_the_one_above_finds_nothing() {
        let wanted = button("Save", json!({ "id": "s", "class": "b a", "name": "go" }));
        let cases = [
            (wanted.clone(), "exact"),
            (button("Save", json!({ "id": "s", "class": "a is-active b", "name": "go", "style": "x" })), "stable"),
            (button("Keep", json!({ "id": "s" })), "x_path"),
            (button("Save", json!({})), "ax_name"),
            (button("Keep", json!({ "id": "k", "name": "go" })), "attribute"),
        ];
        for (now, level) in cases {
            let found = rematch(&wanted, 1, &[], &page(&[&button("Other", json!({})), &now])).unwrap();
            assert_eq!((&found["level"], &found["index"]), (&json!(level), &json!(2)));
        }
        assert_eq!(rematch(&wanted, 1, &[], &page(&[&button("Other", json!({}))])).unwrap_err()["reason"], "not_found");
        assert_eq!(rematch(&wanted, 1, &[], &[]).unwrap_err()["reason"], "empty_selector_map");
    }

    #[test]
    fn one_of_several_is_taken_only_while_they_are_as_many() {
        let twin = button("Edit", json!({}));
        let two = page(&[&twin, &twin]);
        assert_eq!(rematch(&twin, 2, &two, &two).unwrap()["index"], 2);
        for now in [page(&[&twin]), page(&[&twin, &twin, &twin])] {
            assert_eq!(rematch(&twin, 2, &two, &now).unwrap_err()["reason"], "ambiguous");
        }
    }

    #[test]
    fn a_row_is_followed_when_the_order_changes() {
        let [hal, ida] = ["Hal", "Ida"].map(|row| Record { near: Some(row.into()), ..button("Edit", json!({})) });
        assert_eq!(rematch(&hal, 1, &page(&[&hal, &ida]), &page(&[&ida, &hal])).unwrap()["index"], 2);
        assert!(rematch(&hal, 1, &page(&[&hal, &ida]), &page(&[&ida])).is_err());
    }
}
