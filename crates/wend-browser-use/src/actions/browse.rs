//! The actions that become a step of the pipeline.

use std::time::Duration;

use serde_json::Value;
use url::form_urlencoded::byte_serialize;
use wend_browser::Kind;
use wend_core::flow::parse_target;
use wend_core::matching::Purpose;
use wend_core::notice::Notice;
use wend_core::page::Label;
use wend_core::report::Effect;
use wend_core::step::{Action as Verb, Condition, Step};
use wend_core::target::{Description, Target};
use wend_core::text::{Quoted, clip};
use wend_session::StepResult;
use wend_session::error::{Error, Result};
use wend_session::output::{MAX_OPTIONS, Output};
use wend_session::pipeline::StepOptions;

use super::ActionList;
use crate::action::names_element;
use crate::{Action, ActionResult};

const MAX_SCRIPT_RESULT: usize = 20_000;
/// A longer result is shown once.
pub const MAX_KEPT: usize = 10_000;
const MAX_WAIT_MS: usize = 120_000;

/// A label without its ref, which means nothing once its page has gone.
fn named(label: &Label) -> String {
    let near = label.near.clone().filter(|near| *near != label.name);
    Label { reference: label.reference.filter(|_| label.name.is_empty()), near, ..label.clone() }.in_context()
}

fn quoted(text: &str) -> String {
    Quoted(&clip(text, 200)).to_string()
}

impl ActionList<'_, '_, '_> {
    pub(super) async fn browse(&mut self, action: &mut Action) -> Result<ActionResult> {
        let targets = action.places_mut().into_iter().map(|place| self.target(place)).collect::<Vec<_>>();
        let targets: Vec<_> = targets.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let mut step = Step { expect: action.conditions(), ..self.verb(action, &targets).await?.into() };
        let mut options = StepOptions { routing: self.routing(), ..self.actions.runner.session.step_options() };
        match action.name() {
            "wait_for" => {
                step.timeout = Some(Duration::from_millis(action.whole("timeout_ms", 5000).min(MAX_WAIT_MS) as u64))
            }
            "find_text" => {
                options = StepOptions { timeout: Duration::ZERO, ..self.actions.runner.session.step_options() }
            }
            _ => {}
        }
        let done = match self.actions.runner.step(&step, options).await.judged() {
            Err(error)
                if action.name() == "find_text" && matches!(error.cause(), Some(wend_session::Cause::NotFound(_))) =>
            {
                return Ok(ActionResult::saying(format!("Text '{}' not found on the page", action.text("text"))));
            }
            done => done?,
        };
        for (place, label) in action.places_mut().into_iter().zip(&done.found) {
            let position = label.reference.and_then(|reference| self.numbering.position(reference));
            // An index would send a replay to the middle of the element, not to the point.
            if let (Some(position), false) = (position, done.was_pointed) {
                place["index"] = position.into();
            }
        }
        self.set.extend(&done.set);
        let mut result = wording(action, &step.action, &done);
        self.is_not_scrolled = done.report.notices.iter().any(|notice| matches!(notice, Notice::NotScrolled { .. }));
        match done.report.effect {
            Effect::Nothing => {
                result.note("No effect: nothing changed, and nothing was sent");
                result = result.with("outcome", "no_effect");
            }
            Effect::Unseen => result.note("Its text and controls are as they were, but the page may look different"),
            Effect::Done => {}
        }
        Ok(result)
    }

    /// Reads what names an element. A model's index is rewritten as the position that a record holds.
    fn target(&self, place: &mut Value) -> Result<Option<Target>> {
        if !names_element(place) {
            return Ok(None);
        }
        let text = |name: &str| place[name].as_str().filter(|text| !text.is_empty());
        let target = if let Some(index) = place["index"].as_u64().filter(|index| *index > 0) {
            Target::Ref(self.numbering.reference(index)?)
        } else if let Some(reference) = text("ref") {
            let parsed = reference.parse().or_else(|()| format!("e{reference}").parse());
            Target::Ref(parsed.map_err(|()| Error::failed(format!("{} is not a ref such as @e12", quoted(reference))))?)
        } else if let Some(selector) = text("selector") {
            Target::Css(selector.into())
        } else if let Some((x, y)) = place["coordinate_x"].as_f64().zip(place["coordinate_y"].as_f64()) {
            let (x, y) =
                self.helpers.to_css.map_or(Some((x, y)), |to_css| to_css(x, y)).ok_or_else(|| {
                    Error::failed(format!("({x}, {y}) is outside the screenshot, so nothing was done"))
                })?;
            (place["coordinate_x"], place["coordinate_y"]) = ((x.round() as i64).into(), (y.round() as i64).into());
            Target::Point { x, y }
        } else {
            let description = text("description").unwrap_or_default();
            let as_in_flows = parse_target(description).ok().filter(|target| !matches!(target, Target::Css(_)));
            as_in_flows.unwrap_or_else(|| Target::Described(Description::named(description.trim())))
        };
        self.numbering.record(place);
        Ok(Some(target))
    }

    async fn verb(&mut self, action: &Action, targets: &[Target]) -> Result<Verb> {
        let text = |name| action.text(name).to_owned();
        let target = || targets[0].clone();
        Ok(match action.name() {
            "search" => Verb::Open { url: self.search_url(action)?, new_tab: false },
            "navigate" => Verb::Open { url: text("url"), new_tab: action.flag("new_tab", false) },
            "go_back" => Verb::Back,
            "go_forward" => Verb::Forward,
            "switch_tab" => Verb::SwitchTab(text("tab_id")),
            "close_tab" => Verb::CloseTab(Some(text("tab_id"))),
            "click" => self.click(target()).await?,
            "input" => Verb::Fill { target: target(), value: text("text"), append: !action.flag("clear", true) },
            "send_keys" => Verb::keys(text("keys")),
            "scroll" => {
                let pages = action.number("pages", 1.0).abs() * if action.flag("down", true) { 1.0 } else { -1.0 };
                Verb::Scroll { pages, target: targets.first().cloned() }
            }
            "find_text" => {
                Verb::ScrollTo(Target::Described(Description { number: Some(1), ..Description::named(text("text")) }))
            }
            "scroll_to" => Verb::ScrollTo(target()),
            "hover" => Verb::Hover(target()),
            "drag" => Verb::Drag { from: target(), to: targets[1].clone() },
            "get_dropdown_options" => Verb::Options(target()),
            "select_dropdown_option" => Verb::Select { target: target(), values: vec![text("text")] },
            "upload_file" => {
                Verb::Upload { target: target(), paths: vec![self.uploadable(action.text("path")).await?] }
            }
            "wait_for" => Verb::Expect(match action.optional("selector") {
                Some(selector) => Condition::Selector(selector.into()),
                None => Condition::Text(text("text")),
            }),
            "dialog" => {
                Verb::Dialog { accept: action.flag("accept", false), text: action.optional("text").map(Into::into) }
            }
            "evaluate" => Verb::Evaluate(text("code")),
            other => return Err(Error::input(format!("{other} takes no step"))),
        })
    }

    /// What a native dropdown or a file field opens is drawn outside the page, where nothing could be done with it.
    async fn click(&mut self, target: Target) -> Result<Verb> {
        let page = self.actions.runner.session.page().await?;
        let Ok(element) = page.locate(&target, Purpose::Click).await else { return Ok(Verb::click(target)) };
        match element.info().await.map(|traits| traits.kind) {
            Ok(Kind::Select) if element.label.role == "combobox" => Ok(Verb::Options(target)),
            Ok(Kind::File) => Err(Error::failed(format!("{} takes a file. Use upload_file on it", element.label))),
            _ => Ok(Verb::click(target)),
        }
    }

    fn search_url(&self, action: &Action) -> Result<String> {
        let engine = match action.optional("engine").unwrap_or("duckduckgo").to_lowercase().as_str() {
            "duckduckgo" => "https://duckduckgo.com/?q={query}",
            "google" => "https://www.google.com/search?q={query}&udm=14",
            "bing" => "https://www.bing.com/search?q={query}",
            other => {
                return Err(Error::input(format!("{} is no engine. Use duckduckgo, google or bing", quoted(other))));
            }
        };
        let template = self.actions.settings.search_url.as_deref().unwrap_or(engine);
        Ok(template.replace("{query}", &byte_serialize(action.text("query").as_bytes()).collect::<String>()))
    }
}

/// The first line of the content is browser-use's, which scripts match on. The memory names what a number cannot.
fn wording(action: &Action, verb: &Verb, done: &StepResult) -> ActionResult {
    let label = |at: usize| done.found.get(at).map(named).unwrap_or_default();
    let element = action.given["index"].as_u64().map_or_else(|| label(0), |index| format!("element {index}"));
    let (text, output) = (action.text("text"), done.output.to_text());
    let (content, memory) = match (action.name(), verb) {
        (_, Verb::Options(_)) => (unquoted(&done.output), format!("{output} (in {})", label(0))),
        (_, Verb::Click { target: Target::Point { x, y }, .. }) => {
            (format!("Clicked coordinates ({x:.0}, {y:.0})"), format!("Clicked a point on {}", label(0)))
        }
        (_, Verb::Click { target, .. }) if done.was_pointed => {
            return ActionResult::saying(format!("Clicked {target}, found by sight"));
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
            return ActionResult::saying(match (name, verb) {
                ("search", _) => format!("Searched for {}", quoted(action.text("query"))),
                (_, Verb::Open { url, .. }) => format!("Navigated to {url}"),
                (_, Verb::Dialog { accept: true, .. }) => "Accepted the dialog".into(),
                (_, Verb::Dialog { .. }) => "Dismissed the dialog".into(),
                (_, Verb::Back) => "Navigated back".into(),
                (_, Verb::Forward) => "Navigated forward".into(),
                (_, Verb::SwitchTab(tab)) => format!("Switched to tab {tab}"),
                (_, Verb::CloseTab(_)) => format!("Closed tab {}", action.text("tab_id")),
                (_, Verb::Expect(condition)) => format!("Found {condition}"),
                (_, Verb::Drag { from, to }) if done.was_pointed => format!("Dragged {from} to {to}"),
                (_, Verb::Drag { .. }) => format!("Dragged {} to {}", label(0), label(1)),
                ("find_text", _) => format!("Scrolled to text: {text}"),
                _ => format!("Sent keys '{}'", action.text("keys")),
            });
        }
    };
    ActionResult::remembered(content, memory)
}

/// A dropdown's options, as browser-use lists them.
fn unquoted(output: &Output) -> String {
    let Output::Options(labels) = output else { return output.to_text() };
    let shown: Vec<_> = labels.iter().take(MAX_OPTIONS).map(|label| clip(label, 80)).collect();
    let rest = (labels.len() > MAX_OPTIONS).then(|| format!(" and {} more", labels.len() - MAX_OPTIONS));
    format!("Dropdown options: {}{}", shown.join(", "), rest.unwrap_or_default())
}

fn script_result(json: &str) -> ActionResult {
    let text = clip(&serde_json::from_str::<String>(json).unwrap_or_else(|_| json.into()), MAX_SCRIPT_RESULT);
    match text.chars().count() {
        length @ MAX_KEPT.. => ActionResult::shown_once(text, format!("The script gave {length} characters")),
        _ => ActionResult::remembered(text.clone(), format!("The script gave: {text}")),
    }
}
