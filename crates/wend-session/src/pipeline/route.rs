//! From a target to its element: directly, through the tree of roles and names, or last by vision.

use futures_util::future::BoxFuture;
use wend_browser::{Before, Element, Scope};
use wend_core::matching::Purpose;
use wend_core::page::Label;
use wend_core::target::{Description, Nth, ROLES, Target};
use wend_core::text::{Tier, tier};

use super::Pipeline;
use crate::error::{Error, Result};
use crate::trajectory::{Route, RouteKind};

type Point = (f64, f64);

const BY_NAME: &str = "one element has that name";

/// Finds what is described in a screenshot.
pub trait Vision: Sync {
    /// The point in CSS pixels, or `None` if nothing matches. `viewport` is the size that the PNG shows.
    fn find<'a>(&'a self, png: &'a [u8], viewport: Point, description: &'a str)
    -> BoxFuture<'a, Result<Option<Point>>>;

    /// Whether every target is found by vision, even one that the tree could find.
    fn is_forced(&self) -> bool;
}

/// What may be tried when a description, taken as it is written, does not name one element.
#[derive(Clone, Copy, Default)]
pub struct Routing<'a> {
    /// Read the description as a phrase, such as "the Save button".
    pub free_text: bool,
    pub vision: Option<&'a dyn Vision>,
}

/// Interprets a phrase: "the Save button" as `button "Save"`, and then as `"Save"`.
fn interpretations(phrase: &str) -> Vec<Description> {
    let role_of = |word: &str| match word.to_lowercase().as_str() {
        "input" | "box" | "dropdown" => Some("field".to_owned()),
        word => ROLES.contains(&word).then(|| word.to_owned()),
    };
    let mut words: Vec<_> = phrase.split_whitespace().collect();
    if words.len() > 1 && matches!(words[0].to_lowercase().as_str(), "the" | "a" | "an") {
        words.remove(0);
    }
    let named = |words: &[&str]| Description::named(words.join(" ").trim_matches(['"', '\'', '“', '”', '‘', '’']));
    let mut interpretations = vec![named(&words)];
    let ends = [words.split_last(), words.split_first()].into_iter().flatten().filter(|(_, rest)| !rest.is_empty());
    for (role, rest) in ends.filter_map(|(word, rest)| Some((role_of(word)?, rest))) {
        interpretations.extend([Description { role: Some(role), ..named(rest) }, named(rest)]);
    }
    interpretations.retain(|interpretation| interpretation.name != phrase && !interpretation.name.is_empty());
    interpretations
}

/// "Click the red circle" holds the words "red circle", and is not that circle.
fn only_mentions(element: &Element, description: &Description) -> bool {
    let is_prose = matches!(element.label.role.as_str(), "text" | "heading") && description.role.is_none();
    is_prose && tier(&element.label.name, &description.name).is_none_or(|tier| tier == Tier::Words)
}

impl Pipeline<'_> {
    pub(super) async fn resolve(&mut self, target: &Target, purpose: Purpose) -> Result<Element> {
        let mut route = Route {
            route: RouteKind::Direct,
            reason: "a ref, selector or point needs no search",
            candidates: Vec::new(),
            target: target.to_string(),
            element: None,
            point: None,
        };
        let forced = self.options.routing.vision.filter(|vision| vision.is_forced() && purpose != Purpose::Read);
        // The last of a list is another element in each run, so no lock can know it.
        let is_last = matches!(target, Target::Described(Description { number: Some(Nth::Last), .. }));
        let known = self.options.known.iter().find(|(own, _)| own == target && !is_last);
        let cell = if forced.is_some() { None } else { Box::pin(self.find_in_tables(target, purpose)).await? };
        let found = match (target, forced, known) {
            _ if let Some(cell) = cell => {
                (route.route, route.reason) = (RouteKind::Tree, BY_NAME);
                Ok(cell)
            }
            (Target::Ref(_) | Target::Described(_), Some(vision), _) => {
                self.resolve_by_vision(vision, target, purpose, &mut route).await
            }
            (Target::Described(description), _, Some((_, known))) => {
                (route.route, route.reason) = (RouteKind::Lock, "nothing fits both its name and its lock");
                self.find_by_lock(description, known, purpose).await.map(|(element, level)| {
                    (route.route, route.reason) =
                        level.map_or((RouteKind::Tree, BY_NAME), |level| (RouteKind::Lock, level.reason()));
                    element
                })
            }
            (Target::Described(description), ..) => self.search(description, purpose, &mut route).await,
            _ => self.page.locate(target, purpose).await.map_err(Error::from),
        };
        route.element = found.as_ref().ok().map(|element| element.label.in_context());
        let is_literal = matches!(target, Target::Css(_) | Target::CssIn { .. }) || route.reason == BY_NAME;
        self.log.routes.push(route);
        let mut element = found?;
        if self.awaits_scripts(&element, purpose).await? {
            self.page.await_pending(Before::Input, self.options.site_timeout).await?;
            // The scripts may have drawn the control anew, or changed what it holds.
            element.forget_info();
        }
        self.log.found.push((target.clone(), element.label.clone()));
        self.note_target(target);
        self.note_resolved(target, &element, purpose, is_literal).await;
        Ok(element)
    }

    /// Whether the control may be one that a server has rendered, and that the page's scripts have yet to take over.
    /// They would drop what it had been given by then.
    async fn awaits_scripts(&self, element: &Element, purpose: Purpose) -> Result<bool> {
        let takes_input = !matches!(purpose, Purpose::Read | Purpose::Point) && element.label.role != "link";
        Ok(takes_input && self.page.is_starting() && !element.info().await?.has_listeners)
    }

    /// Resolves the target that limits a scroll or a read to one element, if there is one.
    pub(super) async fn resolve_scope(&mut self, target: Option<&Target>) -> Result<Option<Element>> {
        let Some(target) = target else { return Ok(None) };
        self.resolve(target, Purpose::Point).await.map(Some)
    }

    /// Where exactly to point, if the target is a point or was found by vision.
    pub(super) fn point_of(&self, target: &Target) -> Option<Point> {
        match target {
            Target::Point { x, y } => Some((*x, *y)),
            _ => self.log.routes.iter().find(|route| route.target == target.to_string())?.point,
        }
    }

    async fn search(&mut self, description: &Description, purpose: Purpose, route: &mut Route) -> Result<Element> {
        use wend_browser::Error::{Ambiguous, NotFound};
        let Routing { free_text, vision } = self.options.routing;
        let page = self.page;
        let locate =
            async |interpretation: &Description| page.locate(&Target::Described(interpretation.clone()), purpose).await;
        let (mut found, mut interpretation) = (locate(description).await, description.clone());
        (route.route, route.reason) = (RouteKind::Tree, BY_NAME);
        let is_bare = *description == Description::named(&description.name);
        if free_text && is_bare && matches!(found, Err(NotFound { .. })) {
            for other in interpretations(&description.name) {
                let again = locate(&other).await;
                if !matches!(again, Err(NotFound { .. })) {
                    (found, interpretation, route.reason) = (again, other, "one element fits the phrase");
                    break;
                }
            }
        }
        route.reason = match &found {
            Err(NotFound { .. }) => "the tree has no match",
            Err(Ambiguous { candidates, .. }) => {
                route.candidates.clone_from(candidates);
                "the tree has several matches"
            }
            Ok(element) if vision.is_some() && purpose != Purpose::Read && only_mentions(element, &interpretation) => {
                route.candidates.push(element.label.in_context());
                "the tree has only a text that mentions it"
            }
            Ok(_) => return Ok(found?),
            Err(_) => {
                route.reason = "the page could not be searched";
                return Ok(found?);
            }
        };
        let Some(vision) = vision else { return Ok(found?) };
        route.route = RouteKind::Vision;
        let words = if is_bare { description.name.clone() } else { description.to_string() };
        route.point = self.look_for(vision, &words).await?;
        match (route.point, found) {
            (Some((x, y)), _) => Ok(page.locate(&Target::Point { x, y }, purpose).await?),
            (None, Ok(element)) => {
                (route.route, route.reason) =
                    (RouteKind::Tree, "a text mentions it, and the screenshot has nothing better");
                Ok(element)
            }
            // This error has no cause that waiting could clear, so the model is not asked over and over.
            (None, Err(error)) => Err(Error::failed(format!("{error}\nNor was it found in a screenshot"))),
        }
    }

    /// Finds a target in a screenshot alone. A ref supplies only the words to look for.
    async fn resolve_by_vision(
        &mut self,
        vision: &dyn Vision,
        target: &Target,
        purpose: Purpose,
        route: &mut Route,
    ) -> Result<Element> {
        let words = match target {
            Target::Described(description) => description.to_string(),
            _ => Label { reference: None, ..self.page.locate(target, purpose).await?.label }.in_context(),
        };
        (route.route, route.reason) = (RouteKind::Vision, "every target is looked for by sight");
        route.point = self.look_for(vision, &words).await?;
        let (x, y) = route.point.ok_or_else(|| Error::failed(format!("{words} was not found in a screenshot")))?;
        Ok(self.page.locate(&Target::Point { x, y }, purpose).await?)
    }

    /// Asks the vision model once for each step, however often the step is retried.
    async fn look_for(&mut self, vision: &dyn Vision, words: &str) -> Result<Option<Point>> {
        if let Some((_, point)) = self.log.vision_results.iter().find(|(asked, _)| asked == words) {
            return Ok(*point);
        }
        let (png, measures) = tokio::try_join!(self.page.screenshot(Scope::Viewport, &[]), self.page.metrics())?;
        let point = vision.find(&png, (measures.viewport.0 as f64, measures.viewport.1 as f64), words).await?;
        self.log.vision_results.push((words.into(), point));
        self.renew_deadline();
        Ok(point)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_read_without_its_article_and_by_its_role() {
        let read = |phrase| interpretations(phrase).iter().map(ToString::to_string).collect::<Vec<_>>();
        assert_eq!(read("the 'Save' button"), [r#""Save' button""#, r#"button "Save""#, r#""Save""#]);
        assert_eq!(read("link Next page"), [r#"link "Next page""#, r#""Next page""#]);
        assert!(read("button").is_empty() && read("red circle").is_empty());
    }
}
