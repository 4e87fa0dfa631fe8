//! Calling a tool that the page offers by WebMCP.

use serde_json::Map;
use tokio::time::Instant;
use wend_browser::{Op, PageToolOutcome};
use wend_core::secret::mentions_secret;
use wend_core::text::{Quoted, clip};

use super::Pipeline;
use crate::error::{Error, Result};

const MAX_ANSWER: usize = 8_000;

impl Pipeline<'_> {
    pub(super) async fn call_page_tool(&mut self, name: &str, input: Option<&str>) -> Result<()> {
        if input.is_some_and(mentions_secret) {
            return Err(Error::input("a secret can go only into a text field"));
        }
        let input = input.map_or(Ok(Map::new()), serde_json::from_str);
        let input = input.map_err(|_| Error::input(r#"input must be a JSON object, such as {"id": 7}"#))?;
        let (tools, timeout, shown) = (self.page.tools(), self.options.site_timeout, clip(name, 128));
        let tool = Quoted(&shown);
        let Some(mut call) = tools.find(name, self.deadline, timeout).await else {
            let names: Vec<_> = tools.list().into_iter().map(|tool| tool.name).collect();
            return Err(Error::failed(match names.is_empty() {
                true => "this page offers no tools. Use its controls".into(),
                false => format!("this page has no tool {tool}. It has {}", Quoted(&clip(&names.join("|"), 1000))),
            }));
        };
        call.tool().check(&input).map_err(Error::input)?;
        call.input = input;
        let (began, questions) = (Instant::now(), self.answered_questions());
        let (invocation, _) = self.execute(Op::CallPageTool(Box::new(call.clone()))).await?;
        // The time that a person took does not count against the tool.
        let deadline = (if self.answered_questions() > questions { Instant::now() } else { began }) + timeout;
        match tools.outcome(&call, invocation.as_str().unwrap_or_default(), deadline).await {
            PageToolOutcome::Answered(text) if text.is_empty() => self.remark(format!("{tool} has run")),
            PageToolOutcome::Answered(text) => {
                self.remark(format!("{tool} answered {}", Quoted(&clip(&text, MAX_ANSWER))));
            }
            PageToolOutcome::FilledForm => self.remark(format!("{tool} has filled a form, and has not submitted it")),
            PageToolOutcome::AwaitsDialog => {}
            PageToolOutcome::Failed(why) => {
                return Err(Error::failed(format!("the page's tool {tool} failed: {}", Quoted(&clip(&why, 1000)))));
            }
            PageToolOutcome::Unanswered => {
                let seconds = timeout.as_secs_f64();
                return Err(Error::failed(format!(
                    "the page's tool {tool} gave no answer within {seconds} s, and may or may not have acted"
                )));
            }
        }
        Ok(())
    }

    fn answered_questions(&self) -> usize {
        self.log.checks.iter().filter(|check| check.answer.is_some()).count()
    }
}
