//! One run: where it went wrong, and then its timeline.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wend_core::text::{clip, count};
use wend_session::error::Result;
use wend_session::trajectory::Entries;

use super::Screenshots;
use super::html::{Html, badge, el, el_with, figures, page, text, text_el, time_figure};

pub const FILE: &str = Entries::FILE;
/// A longer run shows its latest entries.
const MAX_ENTRIES: usize = 5_000;
const MAX_STRIP: usize = 200;
const MAX_TEXT: usize = 20_000;

pub struct TrajectoryView {
    folder: PathBuf,
    entries: Vec<Value>,
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn milliseconds(entry: &Value) -> f64 {
    entry["duration_ms"].as_f64().unwrap_or_default()
}

fn time(milliseconds: f64) -> String {
    if milliseconds < 1000.0 { format!("{milliseconds:.0} ms") } else { format!("{:.1} s", milliseconds / 1000.0) }
}

fn state(entry: &Value) -> &str {
    let is_repaired = || items(&entry["routes"]).iter().any(|route| route["route"] == "lock");
    match (words(&entry["type"]), words(&entry["outcome"])) {
        ("model", _) if entry["error"].is_string() => "failed",
        ("model", _) => "model",
        ("checks", _) => "refused",
        (_, "ok") if is_repaired() => "repaired",
        (_, outcome) => outcome,
    }
}

fn block(value: &str) -> Html {
    text_el("pre", clip(value, MAX_TEXT))
}

fn facts(pairs: impl IntoIterator<Item = (&'static str, Html)>) -> Html {
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    el("dl", given.flat_map(|(name, value)| [text_el("dt", name), el("dd", [value])]))
}

fn routes(entry: &Value) -> Html {
    let line = |route: &Value| {
        let element = route["element"].as_str().unwrap_or("nothing");
        let rivals: Vec<_> = items(&route["candidates"]).iter().map(words).collect();
        let how = format!("{}: {}. {}", words(&route["route"]), words(&route["reason"]), rivals.join("; "));
        let found = text_el("code", format!("{} → {element}", words(&route["target"])));
        el("div", [found, text_el("div.note", how.trim_end_matches([':', '.', ' ']))])
    };
    items(&entry["routes"]).iter().map(line).collect()
}

fn verdicts(entry: &Value) -> Html {
    let (refused, allowed): (Vec<_>, Vec<_>) =
        items(&entry["checks"]).iter().partition(|check| check["refusal"].is_object());
    let refusal = |check: &Value| {
        let [category, reason, remedy] = ["category", "reason", "remedy"].map(|key| words(&check["refusal"][key]));
        let answer = check["answer"].as_str().map_or(remedy.into(), |answer| format!("A person answered: {answer}"));
        el("div", [text(format!("refused ({category}): {reason}")), text_el("div.note", answer)])
    };
    let allowed =
        (!allowed.is_empty()).then(|| text_el("div", format!("allowed, in {}", count(allowed.len(), "check"))));
    refused.into_iter().map(refusal).chain(allowed).collect()
}

fn tokens(entry: &Value) -> [u64; 2] {
    ["input_tokens", "output_tokens"].map(|key| entry["usage"][key].as_u64().unwrap_or_default())
}

impl TrajectoryView {
    /// A damaged line is passed over.
    pub fn read(file: &Path) -> Result<Self> {
        let entries = Entries::open(file)?;
        let (folder, header) = (entries.path.parent().unwrap_or(file).into(), entries.header.clone());
        Ok(Self { folder, entries: [header].into_iter().chain(entries.flatten()).collect() })
    }

    fn of_type(&self, kind: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.entries.iter().filter(move |entry| entry["type"] == kind)
    }

    fn end(&self) -> Option<&Value> {
        let last = self.entries.iter().rfind(|entry| entry["type"] != "checks");
        last.filter(|entry| entry["type"] == "end")
    }

    /// A session of tool calls has no task and no end, and is judged by its last step.
    fn state(&self) -> &str {
        let last = self.of_type("step").next_back().map_or("ok", |step| words(&step["outcome"]));
        match self.end() {
            Some(end) if end["ok"] == true => "ok",
            Some(end) if end["failure"] == "refused" || (end["failure"].is_null() && last == "refused") => "refused",
            Some(_) => "failed",
            None if self.of_type("task").next().is_some() => "cut-off",
            None => last,
        }
    }

    fn picture(&self, entry: &Value, screenshots: &mut Screenshots) -> Html {
        entry["screenshot"].as_str().map(|name| screenshots.picture(&self.folder, name)).unwrap_or_default()
    }

    /// The latest screenshot that a step has left.
    pub fn last_picture(&self, screenshots: &mut Screenshots) -> Option<Html> {
        self.of_type("step").rfind(|step| step["screenshot"].is_string()).map(|step| self.picture(step, screenshots))
    }

    /// The step at which the run ended, unless that went well.
    fn failed_step(&self) -> Option<&Value> {
        self.of_type("step")
            .next_back()
            .filter(|step| !matches!(words(&step["outcome"]), "ok" | "no_effect") && self.state() != "ok")
    }

    /// What a reader wants first: why it failed and what the page showed then, or else its answer.
    pub fn headline(&self, screenshots: &mut Screenshots) -> Html {
        let (state, end) = (self.state(), self.end().unwrap_or(&Value::Null));
        let step = self.failed_step().or_else(|| self.of_type("step").next_back()).unwrap_or(&Value::Null);
        let error = end["error"].as_str().or(step["error"].as_str()).unwrap_or_default();
        let (title, reply) = match (state, self.failed_step().is_some()) {
            ("ok" | "no_effect", _) if words(&end["answer"]).is_empty() => return Html::default(),
            ("ok", _) => {
                let answer = el("div", [text_el("h2", "Answer"), text_el("p.lines", words(&end["answer"]))]);
                return el_with("section.card", &[("data-state", state)], [answer]);
            }
            ("cut-off", _) => (
                "The record ends here".into(),
                "The run was killed, or is still going. It may have begun the next step.",
            ),
            ("refused", true) => (format!("Step {} was refused", step["number"]), error),
            (_, true) => (format!("Step {} failed", step["number"]), error),
            (_, false) => ("The run did not succeed".into(), error),
        };
        let reply = clip(reply, MAX_TEXT);
        let account = [
            text_el("h2", title),
            text_el("code", clip(words(&step["step"]), 500)),
            text_el("p.lines", reply),
            text_el("p.note", words(&step["url"])),
        ];
        let picture = self.picture(step, screenshots);
        let picture = if picture.is_empty() { picture } else { el("div", [picture]) };
        el_with("section.card", &[("data-state", state)], [el("div", account), picture])
    }

    fn step(&self, entry: &Value, screenshots: &mut Screenshots) -> (Html, Html) {
        let note = words(&entry["error"]).lines().next().or(entry["note"].as_str());
        let verified = items(&entry["verifications"]).iter().map(|one| {
            text_el("div", format!("{}: {}", words(&one["check"]), if one["passed"] == true { "yes" } else { "no" }))
        });
        let is_shown_above = self.failed_step().is_some_and(|step| std::ptr::eq(step, entry));
        let details = facts([
            ("Error", block(words(&entry["error"]))),
            ("Target", routes(entry)),
            ("Policy", verdicts(entry)),
            ("Checked", verified.collect()),
            ("Effect", block(words(&entry["effect"]))),
            ("Address", text_el("code", words(&entry["url"]))),
            ("Screenshot", if is_shown_above { Html::default() } else { self.picture(entry, screenshots) }),
        ]);
        let title = entry["step"].as_str().unwrap_or("Between steps, the page was refused something");
        let note = text_el("span.note", clip(note.unwrap_or_default(), 200));
        (el("span", [text_el("code", clip(title, 500)), note]), details)
    }

    fn call(&self, entry: &Value, screenshots: &mut Screenshots) -> (Html, Html) {
        let (output, [input, produced]) = (&entry["output"], tokens(entry));
        let gist = ["/next_goal", "/current_state/next_goal", "/reason", "/memory"];
        let gist = gist.into_iter().find_map(|path| output.pointer(path)?.as_str()).or(entry["role"].as_str());
        let cost = entry["cost"].as_f64().map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
        let note = format!("{}: {input} tokens in, {produced} out{cost}", words(&entry["model"]));
        let details = facts([
            ("Error", block(words(&entry["error"]))),
            ("Saw", block(words(&entry["state"]))),
            ("Screenshot", self.picture(entry, screenshots)),
            ("Reasoned", block(words(&entry["reasoning"]))),
            ("Said", if output.is_null() { Html::default() } else { block(&format!("{output:#}")) }),
        ]);
        (el("span", [text(clip(gist.unwrap_or("Model"), 200)), text_el("span.note", note)]), details)
    }

    fn events(&self) -> Vec<&Value> {
        self.entries.iter().filter(|entry| matches!(words(&entry["type"]), "step" | "model" | "checks")).collect()
    }

    /// The latest `most` entries. Only `anchored` ones can be linked to, which a page may have once.
    pub fn timeline(&self, most: usize, anchored: bool, screenshots: &mut Screenshots) -> Html {
        let events = self.events();
        let skipped = events.len().saturating_sub(most);
        let longest = events.iter().map(|entry| milliseconds(entry)).fold(1.0, f64::max);
        let rows = events.into_iter().enumerate().skip(skipped).map(|(at, entry)| {
            let (title, details) =
                if entry["type"] == "model" { self.call(entry, screenshots) } else { self.step(entry, screenshots) };
            let number = el("span", entry["number"].as_u64().map(|number| text(number.to_string())));
            let width = format!("width:{:.0}%", 100.0 * milliseconds(entry) / longest);
            let bar = el_with("span.bar", &[("style", &width)], []);
            let duration = text_el("span.time", time(milliseconds(entry)));
            let parts = [el("summary", [number, badge(state(entry)), title, bar, duration]), details];
            if anchored { el_with("details", &[("id", &format!("entry-{at}"))], parts) } else { el("details", parts) }
        });
        let rows = el("div.list", rows.collect::<Vec<_>>());
        let left_out =
            (skipped > 0).then(|| text_el("p.note", format!("The {skipped} entries before these are in {FILE}.")));
        left_out.into_iter().chain([rows]).collect()
    }

    fn figures(&self) -> Html {
        let (steps, calls) = (self.of_type("step").count(), self.of_type("model").count());
        let tokens: u64 = self.of_type("model").flat_map(tokens).fold(0, u64::saturating_add);
        let cost = self.of_type("model").filter_map(|call| call["cost"].as_f64()).reduce(|a, b| a + b);
        let plural =
            |number: usize, noun: &str| (number.to_string(), format!("{noun}{}", if number == 1 { "" } else { "s" }));
        let all = [
            Some(plural(steps, "step")),
            Some((time(self.events().into_iter().map(milliseconds).sum()), String::new())),
            Some(plural(calls, "model call")),
            (calls > 0).then(|| (tokens.to_string(), "tokens".into())),
            cost.map(|cost| (format!("${cost:.4}"), String::new())),
            time_figure(words(&self.entries[0]["started"])),
        ];
        figures(all.into_iter().flatten())
    }

    pub fn page(&self) -> String {
        let title = clip(self.of_type("task").next_back().map_or("Session", |task| words(&task["text"])), 300);
        let (screenshots, events) = (&mut Screenshots::default(), self.events());
        let marks = events.iter().enumerate().skip(events.len().saturating_sub(MAX_STRIP)).map(|(at, entry)| {
            let name = clip(entry["step"].as_str().unwrap_or(state(entry)), 100);
            el_with("a", &[("href", &format!("#entry-{at}")), ("data-state", state(entry)), ("title", &name)], [])
        });
        let head = [el("h1", [badge(self.state()), text_el("span", &title)]), self.figures(), el("nav.strip", marks)];
        let (headline, timeline) = (self.headline(screenshots), self.timeline(MAX_ENTRIES, true, screenshots));
        page(&title, head.into_iter().chain([headline, text_el("h2", "Timeline"), timeline]))
    }
}
