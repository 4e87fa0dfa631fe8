//! The last resort for a step that no longer resolves: the model points at an element, and code decides whether a
//! step may be written for it. The model sends no input of its own, and sees no other step.

use serde_json::json;
use wend_browser::{Element, Scope};
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{Instruction, Line};
use wend_core::matching::Purpose;
use wend_core::render;
use wend_core::target::{Description, Target};
use wend_core::text::clip;
use wend_session::StepRunner;
use wend_session::error::{Cause, Error, Result};
use wend_session::locator::{LocatorGenerator, ResolvedTarget};
use wend_session::pipeline::StepLog;

use crate::assistant::Assistant;
use crate::banner::{closing_step, declining_step};
use crate::outcome::ModelWork;
use crate::revise::targets_of;

const MAX_PAGE: usize = 40_000;

pub enum Repair {
    /// The step with another target.
    Retarget(Line, Box<ResolvedTarget>),
    /// A step that clears the way for the failed one.
    Precede(Line),
}

pub struct Repairer<'a, 's> {
    pub runner: &'a mut StepRunner<'s>,
    /// `None` unless the operator has let a model repair steps.
    pub assistant: Option<&'a mut dyn Assistant>,
    pub work: &'a mut ModelWork,
}

impl Repairer<'_, '_> {
    /// Returns what would let the `bound` line go on after `error`, which came before any input. An error says why
    /// nothing may.
    pub async fn repair(
        &mut self,
        written: &Line,
        bound: &Line,
        known: &[(Target, Fingerprint)],
        error: &Error,
    ) -> Result<Option<Repair>> {
        let Instruction::Step(step) = &bound.instruction else { return Ok(None) };
        let broken = match error.cause() {
            Some(Cause::NotFound(target) | Cause::Ambiguous { target, .. }) => Some(target),
            Some(Cause::Covered { .. }) => None,
            _ => return Ok(None),
        };
        if broken.is_none()
            && (self.assistant.is_some() || !known.is_empty())
            && let Some(step) = declining_step(&*self.runner.session.page().await?).await
        {
            return Ok(Some(Repair::Precede(step)));
        }
        let Some(assistant) = self.assistant.as_deref_mut() else { return Ok(None) };
        let (mut line, mut written) = (bound.clone(), written.clone());
        let pairs = targets_of(&mut line).into_iter().zip(targets_of(&mut written));
        let slot = pairs.into_iter().find(|(target, _)| Some(&**target) == broken);
        let old = match &slot {
            Some((Target::Described(old), _)) => old.clone(),
            Some((Target::CssIn { .. }, _)) => {
                return Err(Error::failed("nothing could show that a repair keeps the selector within its record"));
            }
            Some((bound, written)) if bound != written => {
                return Err(Error::failed("nothing could show that a repair keeps the variable in its selector"));
            }
            _ => Description::default(),
        };
        let was = known.iter().find(|(target, _)| Some(target) == broken).map(|(_, print)| json!(print).to_string());
        let wanted = match broken {
            Some(target) => format!(
                "the element that {target} meant. When it was learned, it was {}",
                was.as_deref().unwrap_or("not recorded")
            ),
            None => "the control that closes what is in the way, and that agrees to as little as possible".into(),
        };
        let task = format!(
            "<step>\n{}\n</step>\n<error>\n{error}\n</error>\nFind {wanted}.",
            StepLog::default().describe(step, None)
        );
        let element = ask_for_element(assistant, self.runner, &task, self.work).await?;
        let page = self.runner.session.page().await?;
        let mut print = element.fingerprint().await?;
        let label = element.label.in_context();
        let Some((target, _)) = slot else {
            let generator = LocatorGenerator { page: &page, element: &element, purpose: Purpose::Click };
            let sign = if print.area == "dialog" && !print.section.is_empty() { &print.section } else { &print.name };
            let step = closing_step(generator, &mut print.clone(), sign).await.filter(|_| print.record.is_empty());
            let step = step.ok_or_else(|| Error::failed(format!("the model chose {label}, which closes nothing")))?;
            return Ok(Some(Repair::Precede(step)));
        };
        let generator = LocatorGenerator {
            page: &page,
            element: &element,
            purpose: step.verb.declaration().purpose.unwrap_or(Purpose::Point),
        };
        let new = generator.redescribe(&old, &mut print).await.ok_or_else(|| {
            Error::failed(format!("the model chose {label}, which nothing shows to be of the same record"))
        })?;
        let asked = std::mem::replace(target, new.clone());
        let fingerprint = Some(print).filter(|print| !matches!(print.role.as_str(), "text" | "heading"));
        let resolution =
            ResolvedTarget { asked, target: Some(new), fingerprint, is_final: true, is_repair: true, offset: None };
        Ok(Some(Repair::Retarget(line, resolution.into())))
    }
}

async fn ask_for_element(
    assistant: &mut dyn Assistant,
    runner: &mut StepRunner<'_>,
    task: &str,
    work: &mut ModelWork,
) -> Result<Element> {
    let page = runner.session.page().await?;
    let seen = page.observe(Scope::Whole).await?;
    let shown = clip(&format!("{}\n{}", render::header(&seen), render::whole(&seen)), MAX_PAGE);
    let question = runner.session.redact(&format!("{task}\n<page>\n{shown}\n</page>"));
    let reference = assistant.choose_element(runner, &question, work).await?;
    let reference = reference.ok_or_else(|| Error::failed("the model found nothing in its place"))?;
    Ok(page.locate(&Target::Ref(reference), Purpose::Point).await?)
}
