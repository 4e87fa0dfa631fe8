//! Targets and flows: checking an element against its lock, and noting how a flow could name it.

use wend_browser::Element;
use wend_browser::Error::{Ambiguous, NotFound};
use wend_core::fingerprint::{Fingerprint, Level};
use wend_core::flow::Variables;
use wend_core::matching::Purpose;
use wend_core::pointer::Offset;
use wend_core::target::{Description, Target};

use super::Pipeline;
use crate::error::Result;
use crate::locator::{LocatorDetail, LocatorGenerator, ResolvedTarget, before_count};

impl Pipeline<'_> {
    /// Finds the element that was learned as `known`. The level is set if the description alone did not find it.
    pub(super) async fn find_by_lock(
        &mut self,
        description: &Description,
        known: &Fingerprint,
        purpose: Purpose,
    ) -> Result<(Element, Option<Level>)> {
        let (page, asked) = (self.page, Target::Described(description.clone()));
        let found = match page.locate(&asked, purpose).await {
            Err(error) if !matches!(error, NotFound { .. } | Ambiguous { .. }) => return Err(error.into()),
            found => found,
        };
        let print = found.as_ref().ok().and_then(|element| element.fingerprint.as_deref());
        let known = &known.as_described(description, print);
        // The controls of a loop's records differ in their keys, so the lock is asked only where the name fails.
        if description.record.is_some() && found.is_ok() {
            return Ok((found?, None));
        }
        if print.is_some_and(|print| print.is_unchanged_from(known, description)) {
            return Ok((found?, None));
        }
        // Elements of the same name are searched first: they are few, and one with the same keys is a certain match.
        let (near, within) = (description.near.as_deref(), description.record.as_deref());
        let is_certain = |(_, level): &(usize, Level)| matches!(level, Level::Exact | Level::Stable);
        let namesake =
            page.line_up(&description.name, near, within, |all| all.recognise(known, description).filter(is_certain));
        let recognised = match namesake.await? {
            None => page.line_up("", near, within, |all| all.recognise(known, description)).await?,
            recognised => recognised,
        };
        match (recognised, found) {
            (Some((element, _)), Ok(found)) if found.is(&element) && has_same_name(&found, known) => Ok((found, None)),
            (Some((element, level)), _) => {
                let mut print = element.fingerprint().await?;
                let target =
                    LocatorGenerator { page, element: &element, purpose }.redescribe(description, &mut print).await;
                let repair = ResolvedTarget {
                    asked,
                    target,
                    fingerprint: Some(print),
                    is_final: true,
                    is_repair: true,
                    offset: None,
                };
                self.log.resolved.push(repair);
                Ok((element, Some(level)))
            }
            (None, Ok(other)) => {
                let hint = format!(
                    ". The page has {}, which is not the control in the flow's lock. If that is right, edit the step \
                     or delete the lock",
                    other.label.in_context()
                );
                Err(NotFound { target: Box::new(asked), hint }.into())
            }
            (None, Err(error)) => Err(error.into()),
        }
    }

    /// Records how a flow could name the element. `is_literal` says that `asked` would find it as written.
    pub(super) async fn note_resolved(
        &mut self,
        asked: &Target,
        element: &Element,
        purpose: Purpose,
        is_literal: bool,
    ) {
        if self.log.resolved.iter().any(|resolved| resolved.asked == *asked) {
            return;
        }
        let mut resolved = ResolvedTarget::as_asked(asked, element);
        let generator = LocatorGenerator { page: self.page, element, purpose };
        match (&self.log.locators, asked) {
            (LocatorDetail::Thorough(_), Target::Described(description)) if description.number.is_some() => {
                let among = generator.among(description).await;
                if let Some(print) = &mut resolved.fingerprint {
                    print.among = Some(among);
                }
            }
            (LocatorDetail::Off, _) => {}
            _ if is_literal
                && !matches!(asked, Target::Described(own) if own.name == element.label.name && before_count(&element.label).is_some()) =>
                {}
            (locators, _) => {
                let mut print = element.fingerprint().await.unwrap_or_default();
                resolved.target = match (locators, generator.describe_quickly(&print)) {
                    (LocatorDetail::Thorough(variables), _) => generator.describe(&mut print, variables).await,
                    (_, None) => generator.describe(&mut print, &Variables::default()).await,
                    (_, target) => target,
                };
                resolved.is_final = matches!(locators, LocatorDetail::Thorough(_));
                resolved.fingerprint =
                    Some(print).filter(|print| !matches!(print.role.as_str(), "text" | "heading" | ""));
                // A place in a picture or a pane is more than the element that it falls on.
                if let Some(point) = self.point_of(asked)
                    && matches!(element.label.role.as_str(), "canvas" | "element" | "image" | "slider" | "scrollable")
                {
                    resolved.offset = offset_within(element, point).await;
                    resolved.target.take_if(|_| resolved.offset.is_none());
                }
            }
        }
        self.log.resolved.push(resolved);
    }
}

/// A description that matches only some words of the element's name is out of date, though it still finds it.
fn has_same_name(found: &Element, known: &Fingerprint) -> bool {
    found.fingerprint.as_ref().is_some_and(|print| print.has_name_of(known))
}

/// A point of the viewport, from the element's top left. There is none where the element is scaled or turned.
async fn offset_within(element: &Element, (x, y): (f64, f64)) -> Option<Offset> {
    let corners = element.points_at(&[Offset(0.0, 0.0), Offset(100.0, 100.0)]).await.ok()?;
    let [(left, top), (right, bottom)] = corners[..] else { return None };
    let is_plain = (right - left - 100.0).abs() < 1.0 && (bottom - top - 100.0).abs() < 1.0;
    is_plain.then(|| Offset((x - left).round(), (y - top).round()))
}
