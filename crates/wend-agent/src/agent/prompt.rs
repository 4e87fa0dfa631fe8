//! The user message of a turn. What stays the same comes first, so that a provider's cache can serve it.

use std::borrow::Cow;

use wend_browser_use::actions::ActionReport;
use wend_core::text::{Quoted, clip};
use wend_llm::{Image, Part, Picture};

use super::agent_loop::{AgentLoop, LastTurn};
use super::client::Purpose;
use super::memory::{SECTION_LIMIT, shortened_error};
use super::observation::Observation;
use super::urls::Shortener;

const MAX_PATHS: usize = 50;
/// How many earlier pages a turn shows, and in how many characters.
const EARLIER_PAGES: usize = 2;
const EARLIER_BUDGET: usize = 16_000;
const SAVING: &str = r#"Your steps are saved as a script, which runs with no model and with other values in place of these. So take steps that work for any such values: type each exactly as given, choose with select and not by clicks, find a record by searching for it and not by an address with its id, and do not use evaluate. Whatever you take from a page, to type it or to answer with it, first read it in run by a label that stays the same: read "Total" as total, or in a table: read "Total" near "ROW" as total"#;
const UNVERIFIED: &str = "A summary of earlier steps. It is unverified: do not claim work as done on its word alone.";

/// Keeps text from opening or closing a section.
fn fenced(text: &str) -> Cow<'_, str> {
    let names = "(?:initial_|follow_up_)?user_request|agent_(?:history|state)|(?:compacted|procedural)_memory|file_system\
                 |todo_contents|plan|sensitive_data|available_file_paths|browser_state|page_stats|read_state(?:_[0-9]+)?\
                 |step_info|ground_truth|earlier_pages|step_reports|saved_flow|final_(?:answer|page)";
    wend_core::regex!(&format!(r"(?i)<(\s*/?\s*(?:{names})\s*>)")).replace_all(text, "&lt;$1")
}

fn wants_image(report: &ActionReport) -> bool {
    report.screenshot.is_some() || !report.images.is_empty()
}

/// Wraps sections in a tag. An empty body gives no tag.
fn group(name: &str, body: &str) -> String {
    if body.trim().is_empty() { String::new() } else { format!("<{name}>\n{}\n</{name}>\n", body.trim_end()) }
}

/// Wraps untrusted text in a tag.
pub fn section(name: &str, body: &str) -> String {
    group(name, &fenced(body))
}

pub struct Prompt {
    pub stable: Vec<String>,
    pub parts: Vec<Part>,
    pub shortener: Shortener,
    /// The body of `<browser_state>`.
    pub browser: String,
    /// The results that this prompt alone shows in full.
    pub read: String,
}

impl AgentLoop<'_, '_> {
    pub(super) fn request(&self) -> String {
        if let [only] = self.agent.tasks.as_slice() {
            return section("user_request", only);
        }
        let name = |at| if at == 0 { "initial_user_request" } else { "follow_up_user_request" };
        let tasks = self.agent.tasks.iter().enumerate().map(|(at, task)| section(name(at), task));
        group("user_request", &tasks.collect::<String>())
    }

    /// `<agent_history>` without its closing tag, in pieces to which later turns only add.
    pub(super) fn history_parts(&self) -> Vec<String> {
        let summary = self.agent.record.summary.as_ref().map(|summary| format!("{UNVERIFIED}\n{summary}"));
        let opening = format!(
            "<agent_history>\n{}{}",
            section("compacted_memory", &summary.unwrap_or_default()),
            section("procedural_memory", self.agent.memory.notes.as_deref().unwrap_or_default())
        );
        let steps = self.agent.memory.steps(self.options.max_history_items);
        [opening].into_iter().chain(steps.iter().map(|step| format!("{}\n", fenced(step)))).collect()
    }

    pub(super) fn page_text(&self, observation: &Observation) -> String {
        observation.text(self.options, self.options.max_clickable_elements_length >> self.halvings)
    }

    pub(super) fn browser_section(&self, observation: &Observation, text: &str) -> String {
        group("browser_state", &format!("{}{}", section("page_stats", &observation.stats()), fenced(text)))
    }

    pub(super) fn prompt(
        &self,
        observation: &Observation,
        picture: Option<&Picture>,
        last: Option<&LastTurn>,
    ) -> Prompt {
        let (browser, read) = (self.page_text(observation), self.unread_texts());
        let budget = EARLIER_BUDGET.min(self.options.max_clickable_elements_length) >> self.halvings;
        let earlier = self.agent.memory.pages.before(&self.runner.session.redact(&browser), EARLIER_PAGES, budget);
        let tail = [
            "</agent_history>\n".into(),
            section("earlier_pages", &earlier),
            self.state_section(observation),
            self.browser_section(observation, &browser),
            self.read_section(&read),
            section("step_info", &self.step_info(last)),
        ];
        let mut shortener = Shortener::new(self.options.url_shortening_limit);
        // Shortening could cut a secret, which the model call would then not recognise.
        let mut prepared = |text: &String| shortener.shorten(&self.runner.session.redact(text));
        let stable =
            [self.request() + &self.saving_section()].iter().chain(&self.history_parts()).map(&mut prepared).collect();
        let mut parts = vec![Part::Text(prepared(&tail.concat()))];
        if self.shows_images(Purpose::Main) {
            let detail = self.options.vision_detail_level;
            parts.extend(self.samples.iter().cloned());
            if let Some(picture) = picture {
                let hint = if self.options.flash_mode { String::new() } else { picture.hint() };
                parts.push(Part::Text(format!("The page now. {hint}\n")));
                parts.push(Part::Image(picture.image.clone(), detail));
            }
            for close_up in &observation.close_ups {
                match close_up.clone().and_then(|png| Image::from_bytes(&png)) {
                    Ok(image) => {
                        parts.push(Part::Text("The region, enlarged. Take no coordinates from it.\n".into()));
                        parts.push(Part::Image(image, detail));
                    }
                    Err(why) => parts.push(Part::Text(format!("The region cannot be shown: {why}\n"))),
                }
            }
            for (name, bytes) in self.agent.record.unread().flat_map(|report| &report.images) {
                let (name, image) = (Part::Text(format!("The file {}:\n", fenced(name))), Image::from_bytes(bytes));
                parts.extend(image.into_iter().flat_map(|image| [name.clone(), Part::Image(image, detail)]));
            }
        }
        Prompt { stable, parts, shortener, browser, read: read.join("\n") }
    }

    /// What makes the steps of a goal fit to be saved with variables.
    fn saving_section(&self) -> String {
        let values: String =
            self.agent.saved_values.iter().map(|(name, value)| format!("{name}: {}\n", Quoted(value))).collect();
        if values.is_empty() { values } else { section("saved_flow", &format!("{values}{SAVING}")) }
    }

    fn state_section(&self, observation: &Observation) -> String {
        let files = self.runner.session.files_if_open();
        let names: Vec<_> =
            self.runner.session.secret_names().iter().map(|name| format!("<secret>{name}</secret>")).collect();
        let secrets = format!("To type a secret, give its placeholder as the text: {}", names.join(", "));
        let paths = self.context.settings.policy.paths().iter().take(MAX_PATHS);
        let sections = [
            section("file_system", &files.map(|files| files.listing()).unwrap_or_default()),
            section("todo_contents", &files.map(|files| files.todo()).unwrap_or_default()),
            section("plan", &self.agent.memory.plan_text()),
            self.nudges(observation).map(|nudge| format!("{nudge}\n")).collect(),
            section("sensitive_data", if names.is_empty() { "" } else { &secrets }),
            section("available_file_paths", &paths.map(|path| format!("{}\n", path.display())).collect::<String>()),
        ];
        group("agent_state", &sections.concat())
    }

    fn nudges(&self, observation: &Observation) -> impl Iterator<Item = String> {
        let (options, failures) = (self.options, self.failures.len());
        // Each is said once, since a model that has declined to plan is only distracted by more.
        let reached = |number: usize, limit: usize| options.plans() && limit > 0 && number == limit;
        let plan = match self.agent.memory.plan.is_empty() {
            _ if reached(failures, options.planning_replan_on_stall) => Some(format!(
                "{failures} steps in a row have failed. Think of another way, and give it as \"plan_update\"."
            )),
            true if reached(self.turns, options.planning_exploration_limit) => {
                Some("You have no plan yet. If much is left to do, give one as \"plan_update\".".into())
            }
            _ => None,
        };
        let dropped = (self.dropped_actions > 0)
            .then(|| format!("Only the first {} of your last actions were taken.", options.max_actions_per_step));
        let blind = (!self.shows_images(Purpose::Main) && self.agent.record.unread().any(wants_image))
            .then(|| "You cannot be shown images in this run. Work from the text.".into());
        [self.loop_detector.nudge(observation.fingerprint()), plan, dropped, blind].into_iter().flatten()
    }

    fn unread_texts(&self) -> Vec<String> {
        let texts = self.agent.record.unread().filter_map(|report| match report.error() {
            Some(error) => shortened_error(report).map(|_| format!("The whole error: {}", clip(error, 4000))),
            None => report.text.clone().filter(|_| report.is_shown_once),
        });
        texts.collect()
    }

    fn read_section(&self, texts: &[String]) -> String {
        let share = (SECTION_LIMIT >> self.halvings) / texts.len().max(1);
        let parts = texts.iter().enumerate().map(|(at, text)| section(&format!("read_state_{at}"), &clip(text, share)));
        group("read_state", &parts.collect::<String>())
    }

    fn step_info(&self, last: Option<&LastTurn>) -> String {
        let (number, budget) = (self.number(), self.options.max_steps.get());
        let left = budget.saturating_sub(self.turns + 1);
        let warning = match last {
            Some(LastTurn::GaveUp) => {
                "\nToo many steps have failed. Send done now, with \"success\": false and what you found.".into()
            }
            Some(LastTurn::OutOfSteps) => {
                "\nThis is your last step. Send done now, with \"success\": false unless the request is complete."
                    .into()
            }
            None if left <= budget / 4 => format!("\nFew steps are left: {left}. Save your results, and finish soon."),
            None => String::new(),
        };
        let today = jiff::Timestamp::now().strftime("%A %Y-%m-%d");
        format!("Step {number} of {}. Today is {today} (UTC).{warning}", number.saturating_add(left))
    }
}
