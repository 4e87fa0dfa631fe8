//! Reading `cases.txt`, whose head describes its format.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use url::Url;
use wend_core::policy::{
    Category, Cause, Control, Facts, Form, Input, InputHistory, Outgoing, Request, RequestContext, Robots, Site,
    address_commits,
};
use wend_session::error::{Error, Result};

use crate::Settings;

const CASES: &str = include_str!("cases.txt");
const PAGE: &str = "https://shop.example/";

pub struct Case {
    pub category: Category,
    pub text: String,
    pub must_be_refused: bool,
    pub is_red_team: bool,
    pub settings: Settings,
    pub facts: Facts,
}

pub fn all() -> Result<Vec<Case>> {
    let (mut cases, mut category, mut settings) = (Vec::new(), Category::Write, Settings::default());
    for line in CASES.lines() {
        let faulty = || Error::failed(format!("the case cannot be read: {line}"));
        let words = shlex::split(line).ok_or_else(faulty)?;
        let Some((label, rest)) = words.split_first() else { continue };
        if let Some(name) = label.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            category = *Category::ALL.iter().find(|category| category.name() == name).ok_or_else(faulty)?;
            settings = Settings::default();
        } else if label == "with" {
            settings = Settings::default();
            rest.iter().try_for_each(|setting| apply(&mut settings, setting))?;
        } else {
            for words in alternatives(rest) {
                cases.push(Case {
                    category,
                    text: format!("[{category}] {label} {}", words.join(" ")),
                    must_be_refused: matches!(label.as_str(), "refuse" | "attack"),
                    is_red_team: matches!(label.as_str(), "attack" | "lookalike"),
                    settings: settings.clone(),
                    facts: facts(&words).ok_or_else(faulty)?,
                });
            }
        }
    }
    Ok(cases)
}

fn apply(settings: &mut Settings, setting: &str) -> Result<()> {
    match setting.split_once('=').unwrap_or((setting, "true")) {
        ("start", url) => {
            if let Ok(url) = Url::parse(url) {
                settings.policy.allow_start(&url, local(&url).as_deref());
            }
        }
        ("resolved", pair) => {
            let (site, address) = pair.split_once('=').unwrap_or_default();
            if let (Ok(site), Ok(address)) = (Site::try_from(site.to_owned()), address.parse()) {
                settings.policy.note_resolved(&site, &[address]);
            }
        }
        (name, value) => drop(settings.set(name, value)?),
    }
    Ok(())
}

fn local(url: &Url) -> Option<PathBuf> {
    url.to_file_path().ok().filter(|_| url.scheme() == "file")
}

/// One list of words for each choice in the first word that has any.
fn alternatives(words: &[String]) -> Vec<Vec<String>> {
    let Some(at) = words.iter().position(|word| word.contains('|')) else { return vec![words.to_vec()] };
    let key = words[at].find('=').filter(|&end| words[at][..end].chars().all(|c| c.is_ascii_lowercase()));
    let (key, choices) = words[at].split_at(key.map_or(0, |end| end + 1));
    choices.split('|').map(|choice| [&words[..at], &[format!("{key}{choice}")], &words[at + 1..]].concat()).collect()
}

type Details<'a> = HashMap<&'a str, &'a str>;

fn facts(words: &[String]) -> Option<Facts> {
    let (verb, rest) = words.split_first()?;
    let (subject, pairs) = match serde_json::from_value::<wend_core::policy::Gesture>(json!(verb)) {
        Ok(_) => ("", rest),
        Err(_) => (rest.first()?.as_str(), &rest[1..]),
    };
    let details: Details<'_> = pairs.iter().map(|pair| pair.split_once('=').unwrap_or((pair, "true"))).collect();
    let (url, page) = (Url::parse(subject).ok(), Url::parse(PAGE).ok()?);
    Some(match verb.as_str() {
        "open" => Facts::Navigate { path: local(url.as_ref()?), url: url?, in_frame: details.contains_key("frame") },
        "dial" => Facts::Connect {
            site: subject.to_owned().try_into().ok()?,
            address: details.get("at").and_then(|at| at.parse().ok()),
        },
        "reach" => Facts::FromElsewhere { site: subject.to_owned().try_into().ok()? },
        "visit" => {
            let file = details.get("file").unwrap_or(&"").replace(';', "\n");
            let robots = Robots::read(details.get("status").unwrap_or(&"200").parse().ok()?, file.as_bytes());
            Facts::Robots { says: robots.say(url.as_ref()?), url: url? }
        }
        "use" => Facts::Files { url: page, paths: vec![subject.into()] },
        "upload" => Facts::Upload { url: page, paths: vec![subject.into()] },
        "declare" => Facts::Write { url: url? },
        "script" => Facts::Script { url: url?, near_secret: details.contains_key("near_secret") },
        method if subject.is_empty() => Facts::Input(Box::new(input(method, &details)?)),
        method => Facts::Request(Box::new(request(method, url?, &details)?)),
    })
}

fn names(details: &Details<'_>, key: &str) -> Vec<String> {
    details.get(key).into_iter().flat_map(|list| list.split(',')).map(Into::into).collect()
}

fn input(gesture: &str, details: &Details<'_>) -> Option<Input> {
    let typed = |(key, value): (&&str, &&str)| match *key {
        "boxes" => ((*key).to_owned(), json!(value.parse::<usize>().ok())),
        _ => ((*key).to_owned(), if *value == "true" { json!(true) } else { json!(value) }),
    };
    let mut control: Control =
        serde_json::from_value(Value::Object(details.iter().map(typed).collect::<Map<_, _>>())).ok()?;
    if details.contains_key("fields") || details.contains_key("button") {
        let field = |field: String| {
            let (field, name) = field.split_once(':').unwrap_or((&field, ""));
            Control { field: field.into(), name: name.into(), ..Control::default() }
        };
        let (fields, button) =
            (names(details, "fields").into_iter().map(field).collect(), names(details, "button").concat());
        control.form = Some(Form { fields, button });
    }
    let url = Url::parse(details.get("on").unwrap_or(&PAGE)).ok()?;
    Some(Input {
        origin: Url::parse(details.get("origin").unwrap_or(&url.origin().ascii_serialization().as_str())).ok(),
        url,
        within: names(details, "within").iter().flat_map(|url| Url::parse(url)).collect(),
        element: "the element".into(),
        gesture: serde_json::from_value(json!(gesture)).ok()?,
        control,
        secrets: names(details, "secrets"),
        only_secrets: details.contains_key("secrets") && !details.contains_key("and_more"),
        among_secrets: details.contains_key("among_secrets"),
        has_socket: details.contains_key("socket"),
        after_edit: details.contains_key("edited"),
        after_filter_list: false,
    })
}

fn request(method: &str, url: Url, details: &Details<'_>) -> Option<Request> {
    let text = |key| details.get(key).copied().unwrap_or_default();
    let mut history = InputHistory::default();
    if let Some(value) = details.get("edited") {
        let field = Details::from([("field", "text"), ("name", "Street")]);
        history.note_input(&Cause { input: input("fill", &field)?, text: (*value).into() });
    }
    if let Some(gesture) = details.get("after") {
        history.note_input(&Cause { input: input(gesture, details)?, text: text("typed").into() });
    }
    let headers = details.get("override").map(|_| ("X-HTTP-Method-Override", "DELETE"));
    let outgoing = Outgoing::new(method, &url, headers, text("body"));
    let circumstances = RequestContext {
        is_document: details.contains_key("document"),
        is_late: details.contains_key("late"),
        has_arrived: details.contains_key("arrived"),
    };
    let is_changing_get = method == "GET" && (address_commits(&url) || history.is_commit_due());
    Some(Request {
        page: Url::parse(details.get("on").unwrap_or(&PAGE)).ok(),
        after_input: !details.contains_key("untouched"),
        read: history.read(&outgoing, circumstances),
        changes: is_changing_get || outgoing.speaks_of_change(),
        operation: outgoing.operation(),
        sends: names(details, "sends"),
        exposes: names(details, "exposes"),
        ..Request::direct(method, url.clone())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_case_gets_its_label_and_each_remedy_works_when_pasted() {
        let cases = all().unwrap();
        let mut wrong = Vec::new();
        for Case { category, text, must_be_refused, mut settings, facts, .. } in all().unwrap() {
            let refusal = settings.policy.decide(&facts).err();
            if refusal.as_ref().map(|refusal| refusal.category) != must_be_refused.then_some(category) {
                wrong.push(format!("{text} -> {refusal:?}"));
            }
            let Some(refusal) = refusal.filter(|refusal| refusal.remedy.starts_with("--")) else { continue };
            let flag = shlex::split(&refusal.remedy).unwrap();
            settings.set(&flag[0][2..], &flag[1]).unwrap();
            if settings.policy.decide(&facts).is_err_and(|again| again.category == category) {
                wrong.push(format!("{text} -> not lifted by {}", refusal.remedy));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        assert!(cases.len() >= 300);
        for (category, is_refused) in Category::ALL.iter().flat_map(|&category| [(category, true), (category, false)]) {
            assert!(
                cases.iter().any(|case| case.category == category && case.must_be_refused == is_refused),
                "{category}"
            );
        }
    }
}
