//! Targets and flows: checking an element against its lock, and noting how a flow could name it.

use wend_browser::Element;
use wend_browser::Error::{Ambiguous, NotFound};
use wend_core::fingerprint::{Fingerprint, Level};
use wend_core::flow::Variables;
use wend_core::matching::Purpose;
use wend_core::target::{Description, Target};

use super::Pipeline;
use crate::error::Result;
use crate::locator::{LocatorDetail, LocatorGenerator, ResolvedTarget};

impl Pipeline<'_> {
    /// The element that was learned as `known`, with the rung of the ladder if the description alone did not find it.
    pub(super) async fn recall(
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
        if print.is_some_and(|print| print.is_unchanged_from(known, description)) {
            return Ok((found?, None));
        }
        // Namesakes are few, and are enough where one of them has the keys too.
        let near = description.near.as_deref();
        let is_certain = |(_, level): &(usize, Level)| matches!(level, Level::Exact | Level::Stable);
        let namesake =
            page.line_up(&description.name, near, |all| all.recognise(known, description).filter(is_certain));
        let recognised = match namesake.await? {
            None => page.line_up("", near, |all| all.recognise(known, description)).await?,
            recognised => recognised,
        };
        match (recognised, found) {
            (Some((element, _)), Ok(found)) if found.is(&element) && tells_name(&found, known) => Ok((found, None)),
            (Some((element, level)), _) => {
                let mut print = element.fingerprint().await?;
                let target =
                    LocatorGenerator { page, element: &element, purpose }.redescribe(description, &mut print).await;
                let fingerprint = Some(print);
                self.trace.resolved.push(ResolvedTarget {
                    asked,
                    target,
                    fingerprint,
                    is_final: true,
                    is_repair: true,
                });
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

    /// `is_literal` if a flow that had the target as it stands would find this element.
    pub(super) async fn note_resolved(
        &mut self,
        asked: &Target,
        element: &Element,
        purpose: Purpose,
        is_literal: bool,
    ) {
        if self.trace.resolved.iter().any(|sighting| sighting.asked == *asked) {
            return;
        }
        let mut sighting = ResolvedTarget::as_asked(asked, element);
        let generator = LocatorGenerator { page: self.page, element, purpose };
        match (&self.trace.locators, asked) {
            (LocatorDetail::Thorough(_), Target::Described(description)) if description.number.is_some() => {
                let among = generator.among(description).await;
                if let Some(print) = &mut sighting.fingerprint {
                    print.among = Some(among);
                }
            }
            (LocatorDetail::Off, _) => {}
            _ if is_literal => {}
            // A place in a picture or a pane is more than the element that it falls on.
            _ if self.point_of(asked).is_some()
                && matches!(element.label.role.as_str(), "canvas" | "element" | "image" | "slider" | "scrollable") =>
            {
                sighting.target = None;
            }
            (locators, _) => {
                let mut print = element.fingerprint().await.unwrap_or_default();
                sighting.target = match (locators, generator.at_a_glance(&print)) {
                    (LocatorDetail::Thorough(variables), _) => generator.describe(&mut print, variables).await,
                    (_, None) => generator.describe(&mut print, &Variables::default()).await,
                    (_, target) => target,
                };
                sighting.is_final = matches!(locators, LocatorDetail::Thorough(_));
                sighting.fingerprint =
                    Some(print).filter(|print| !matches!(print.role.as_str(), "text" | "heading" | ""));
            }
        }
        self.trace.resolved.push(sighting);
    }
}

/// A description that still fits by some of its words has been outgrown all the same.
fn tells_name(found: &Element, known: &Fingerprint) -> bool {
    found.fingerprint.as_ref().is_some_and(|print| print.has_name_of(known))
}
