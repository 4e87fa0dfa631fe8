//! The actions that become a step of the pipeline.

use std::time::Duration;

use serde_json::{Map, Value};
use url::form_urlencoded::byte_serialize;
use wend_browser::Kind;
use wend_core::flow::parse_target;
use wend_core::matching::Purpose;
use wend_core::page::Label;
use wend_core::pointer::{Offset, Stroke};
use wend_core::report::Effect;
use wend_core::step::Step;
use wend_core::target::{Description, Nth, Target};
use wend_core::text::{Quoted, clip, text_of};
use wend_core::verb::{HttpCall, Verb};
use wend_session::StepResult;
use wend_session::error::{Cause, Error, Result};
use wend_session::output::{MAX_OPTIONS, Output};
use wend_session::pipeline::{Routing, StepOptions};

use super::{ActionCall, ActionReport, Status};
use crate::Action;
use crate::action::names_element;

const HTTP_TIMEOUT: Duration = Duration::from_secs(30);
const HTTP_METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const MAX_SCRIPT_RESULT: usize = 20_000;
/// A longer result is shown once.
pub const MAX_KEPT: usize = 10_000;

/// A label without its ref, which means nothing once its page has gone.
pub(super) fn named(label: &Label) -> String {
    let near = label.near.clone().filter(|near| *near != label.name);
    Label { reference: label.reference.filter(|_| label.name.is_empty()), near, ..label.clone() }.in_context()
}

fn quoted(text: &str) -> String {
    Quoted(&clip(text, 200)).to_string()
}

impl ActionCall<'_, '_, '_> {
    pub(super) async fn take_step(&mut self, action: &mut Action, mut step: Step) -> Result<ActionReport> {
        if step.verb.class().is_passive() || matches!(step.verb, Verb::Http { .. }) {
            let output = self.call(step).await?.output;
            return self.check_conditions(action, of_output(output)).await;
        }
        if let Verb::Click { target, .. } = &step.verb
            && self.is_native_dropdown(target).await?
        {
            step.verb = Verb::Options { target: target.clone() };
        }
        step.expect = action.conditions();
        let routing = Routing { free_text: true, vision: self.context.vision };
        let options = StepOptions { routing, ..self.session().step_options() };
        let done = self.step(&step, options).await?;
        Ok(self.conclude(action, &step, &done))
    }

    /// Looks once, and does not fail if the text is not there.
    pub(super) async fn find_text(&mut self, action: &mut Action, text: String) -> Result<ActionReport> {
        let target = Target::Described(Description { number: Some(Nth::At(1)), ..Description::named(&text) });
        let step =
            Step { expect: action.conditions(), timeout: Some(Duration::ZERO), ..Verb::ScrollTo { target }.into() };
        match self.call(step.clone()).await {
            Err(error) if matches!(error.cause(), Some(Cause::NotFound(_))) => {
                Ok(ActionReport::text(format!("Text '{text}' not found on the page")))
            }
            done => Ok(self.conclude(action, &step, &done?)),
        }
    }

    /// Words the result, and rewrites `action` with the positions of the elements that it named.
    fn conclude(&mut self, action: &mut Action, step: &Step, done: &StepResult) -> ActionReport {
        for (place, label) in action.places_mut().into_iter().zip(&done.found) {
            let position = label.reference.and_then(|reference| self.context.numbering.position(reference));
            // An index would send a replay to the middle of the element, not to the point.
            if let (Some(position), false) = (position, done.was_pointed) {
                place["index"] = position.into();
            }
        }
        self.set.extend(&done.set);
        let mut result = wording(action, &step.verb, done);
        match done.report.effect {
            Effect::Nothing => {
                result.note("No effect: nothing changed, and nothing was sent");
                result.status = Status::NoEffect;
            }
            Effect::Unseen => result.note("Its text and controls are as they were, but the page may look different"),
            Effect::Done => {}
        }
        result
    }

    /// Reads what names an element. A model's index is rewritten as the position that a record holds.
    pub(super) fn target(&self, place: &mut Value) -> Result<Option<Target>> {
        if !names_element(place) {
            return Ok(None);
        }
        let text = |name: &str| place[name].as_str().filter(|text| !text.is_empty());
        let target = if let Some(index) = place["index"].as_u64().filter(|index| *index > 0) {
            Target::Ref(self.context.numbering.reference(index)?)
        } else if let Some(reference) = text("ref") {
            let parsed = reference.parse().or_else(|()| format!("e{reference}").parse());
            Target::Ref(parsed.map_err(|()| Error::failed(format!("{} is not a ref such as @e12", quoted(reference))))?)
        } else if let Some(selector) = text("selector") {
            Target::Css(selector.into())
        } else if let Some((x, y)) = place["coordinate_x"].as_f64().zip(place["coordinate_y"].as_f64()) {
            let (x, y) = self.in_css(x, y)?;
            (place["coordinate_x"], place["coordinate_y"]) = ((x.round() as i64).into(), (y.round() as i64).into());
            Target::Point { x, y }
        } else {
            let description = text("description").unwrap_or_default();
            let as_in_flows = parse_target(description).ok().filter(|target| !matches!(target, Target::Css(_)));
            as_in_flows.unwrap_or_else(|| Target::Described(Description::named(description.trim())))
        };
        self.context.numbering.record(place);
        Ok(Some(target))
    }

    /// A point of the model's screenshot, in CSS pixels.
    pub(super) fn in_css(&self, x: f64, y: f64) -> Result<(f64, f64)> {
        let outside = || Error::failed(format!("({x}, {y}) is outside the screenshot, so nothing was done"));
        self.context.to_css.map_or(Some((x, y)), |to_css| to_css(x, y)).ok_or_else(outside)
    }

    /// A drag from the first point of `path` through the others. `action` gets the points in CSS pixels, for a replay.
    pub(super) fn drag_along(&self, action: &mut Action, path: &Stroke) -> Result<Verb> {
        let points = path.0.iter().map(|&Offset(x, y)| self.in_css(x, y)).collect::<Result<Vec<_>>>()?;
        action.given["path"] = Stroke(points.iter().map(|&(x, y)| Offset(x, y)).collect()).to_string().into();
        let (x, y) = points[0];
        let path = Stroke(points.iter().map(|point| Offset(point.0 - x, point.1 - y)).collect());
        Ok(Verb::Drag { from: Target::Point { x, y }, to: None, by: None, path: Some(path) })
    }

    /// What a native dropdown or a file field opens is drawn outside the page, where nothing could be done with it.
    async fn is_native_dropdown(&mut self, target: &Target) -> Result<bool> {
        let page = self.session().page().await?;
        let Ok(element) = page.locate(target, Purpose::Click).await else { return Ok(false) };
        match element.info().await.map(|info| info.kind) {
            Ok(Kind::Select) => Ok(element.label.role == "combobox"),
            Ok(Kind::File) => Err(Error::failed(format!("{} takes a file. Use upload_file on it", element.label))),
            _ => Ok(false),
        }
    }

    pub(super) fn search_url(&self, query: &str, engine: Option<String>) -> Result<String> {
        let engine = match engine.as_deref().unwrap_or("duckduckgo").to_lowercase().as_str() {
            "duckduckgo" => "https://duckduckgo.com/?q={query}",
            "google" => "https://www.google.com/search?q={query}&udm=14",
            "bing" => "https://www.bing.com/search?q={query}",
            other => {
                return Err(Error::input(format!("{} is no engine. Use duckduckgo, google or bing", quoted(other))));
            }
        };
        let template = self.actions.settings.search_url.as_deref().unwrap_or(engine);
        Ok(template.replace("{query}", &byte_serialize(query.as_bytes()).collect::<String>()))
    }

    pub(super) fn http(
        &self,
        method: &str,
        url: String,
        body: Option<Value>,
        headers: Option<Map<String, Value>>,
    ) -> Result<Verb> {
        let method = method.trim().to_uppercase();
        if !HTTP_METHODS.contains(&method.as_str()) {
            return Err(Error::input(format!("the method must be one of {}", HTTP_METHODS.join(", "))));
        }
        let given = headers.iter().flatten();
        let mut headers: Vec<_> = given.map(|(name, value)| (name.to_lowercase(), text_of(value))).collect();
        let body = body.as_ref().map(text_of).unwrap_or_default();
        // A model that is held to a schema can give an object only as a string.
        let is_json = serde_json::from_str::<Value>(&body).is_ok_and(|json| json.is_object() || json.is_array());
        if is_json && headers.iter().all(|(name, _)| name != "content-type") {
            headers.push(("content-type".into(), "application/json".into()));
        }
        let api = &self.actions.settings.api;
        let (timeout, domains) = (api.timeout.unwrap_or(HTTP_TIMEOUT), api.domains.clone());
        let call = Box::new(HttpCall { headers, body, timeout, domains, barred: api.barred.clone() });
        Ok(Verb::Http { method, url, call })
    }
}

/// The first line of the content is browser-use's, which scripts match on. The memory names what a number cannot.
fn wording(action: &Action, verb: &Verb, done: &StepResult) -> ActionReport {
    let label = |at: usize| done.found.get(at).map(named).unwrap_or_default();
    let element = action.given["index"].as_u64().map_or_else(|| label(0), |index| format!("element {index}"));
    let (text, output) = (action.text("text"), done.output.to_text());
    let (content, memory) = match (action.name(), verb) {
        (_, Verb::Options { .. }) => (unquoted(&done.output), format!("{output} (in {})", label(0))),
        (_, Verb::Click { target: Target::Point { x, y }, .. }) => {
            (format!("Clicked coordinates ({x:.0}, {y:.0})"), format!("Clicked a point on {}", label(0)))
        }
        (_, Verb::Click { target, .. }) if done.was_pointed => {
            return ActionReport::text(format!("Clicked {target}, found by sight"));
        }
        ("click", _) => (format!("Clicked {element}"), format!("Clicked {}", label(0))),
        ("input", _) => (format!("Typed text into {element}"), format!("Typed {} into {}", quoted(text), label(0))),
        ("select_dropdown_option", _) => (
            format!("Selected dropdown option '{text}' on {element}"),
            format!("Selected {} in {}", quoted(text), label(0)),
        ),
        ("upload_file", _) => {
            let path = action.text("path");
            (format!("Uploaded {path} to {element}"), format!("Uploaded {path} to {}", label(0)))
        }
        ("hover", _) => (format!("Hovered over {element}"), format!("Hovered over {}", label(0))),
        ("scroll_to", _) => (format!("Scrolled to {element}"), format!("Scrolled to {}", label(0))),
        (_, Verb::Scroll { pages, target }) => {
            let (way, pages) = (if *pages < 0.0 { "up" } else { "down" }, pages.abs());
            let pane = target.as_ref().map(|_| format!(" in {}", label(0))).unwrap_or_default();
            let content = if target.is_some() { format!("Scrolled {element}") } else { "Scrolled page".into() };
            (content, format!("Scrolled {way} {pages} screens{pane}"))
        }
        ("evaluate", _) => return script_result(&output),
        (name, verb) => {
            return ActionReport::text(match (name, verb) {
                ("search", _) => format!("Searched for {}", quoted(action.text("query"))),
                (_, Verb::Open { url, .. }) => format!("Navigated to {url}"),
                (_, Verb::Dialog { accept: true, .. }) => "Accepted the dialog".into(),
                (_, Verb::Dialog { .. }) => "Dismissed the dialog".into(),
                (_, Verb::Back) => "Navigated back".into(),
                (_, Verb::Forward) => "Navigated forward".into(),
                (_, Verb::SwitchTab { tab }) => format!("Switched to tab {tab}"),
                (_, Verb::CloseTab { .. }) => format!("Closed tab {}", action.text("tab_id")),
                (_, Verb::Expect { condition }) => format!("Found {condition}"),
                ("drag_path", _) => format!("Dragged along the path, from {}", label(0)),
                (_, Verb::Drag { from, to: Some(to), .. }) if done.was_pointed => format!("Dragged {from} to {to}"),
                (_, Verb::Drag { .. }) => format!("Dragged {} to {}", label(0), label(1)),
                ("find_text", _) => format!("Scrolled to text: {text}"),
                (_, Verb::Press { .. } | Verb::Type { .. }) => format!("Sent keys '{}'", action.text("keys")),
                _ => format!("Done: {}", Step::from(verb.clone())),
            });
        }
    };
    ActionReport::with_summary(content, memory)
}

/// The result of a step that gave the page no input.
fn of_output(output: Output) -> ActionReport {
    match output {
        Output::LongText(long) => ActionReport {
            images: long.image.into_iter().collect(),
            ..ActionReport::shown_once(long.content, long.summary)
        },
        Output::Saved { path, correction } => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            ActionReport::text(format!("Saved page as PDF: {name}{correction}")).attaching(&path)
        }
        other => ActionReport::text(other.to_text()),
    }
}

/// A dropdown's options, as browser-use lists them.
fn unquoted(output: &Output) -> String {
    let Output::Options(labels) = output else { return output.to_text() };
    let shown: Vec<_> = labels.iter().take(MAX_OPTIONS).map(|label| clip(label, 80)).collect();
    let rest = (labels.len() > MAX_OPTIONS).then(|| format!(" and {} more", labels.len() - MAX_OPTIONS));
    format!("Dropdown options: {}{}", shown.join(", "), rest.unwrap_or_default())
}

fn script_result(json: &str) -> ActionReport {
    let text = clip(&serde_json::from_str::<String>(json).unwrap_or_else(|_| json.into()), MAX_SCRIPT_RESULT);
    match text.chars().count() {
        length @ MAX_KEPT.. => ActionReport::shown_once(text, format!("The script gave {length} characters")),
        _ => ActionReport::with_summary(text.clone(), format!("The script gave: {text}")),
    }
}
