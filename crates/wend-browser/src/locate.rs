//! From a target to one element.

use wend_core::matching::{Choice, Purpose, choose};
use wend_core::target::{Description, ROLES, Target, answers_to, is_field};
use wend_core::text::{Quoted, likeness};

use crate::element::Element;
use crate::frame::Frame;
use crate::script::call;
use crate::script::types::{Found, Point, SelectorMatches};
use crate::tabs::Tabs;
use crate::{Error, Result, secrets};

const MAX_LISTED: usize = 8;
const MAX_SUGGESTED: usize = 4;

/// One match of a frame's latest search.
#[derive(Clone)]
pub struct Match {
    pub frame: Frame,
    pub index: usize,
}

impl Match {
    fn all_in(frame: &Frame, count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(|index| Self { frame: frame.clone(), index })
    }

    pub async fn element(&self) -> Result<Element> {
        let fingerprint = !self.frame.shared().lock().skips_fingerprints;
        Ok(Element::new(&self.frame, self.frame.evaluate(call::PickMatch { index: self.index, fingerprint }).await?))
    }
}

pub async fn locate(tabs: &Tabs, target: &Target, purpose: Purpose) -> Result<Element> {
    match target {
        Target::Ref(reference) => Element::from_ref(&tabs.shared, *reference).await,
        Target::Described(description) if description.is_record() => by_selector(tabs, target).await,
        Target::Described(description) => by_description(tabs, target, description, purpose).await,
        Target::Css(_) | Target::CssIn { .. } => by_selector(tabs, target).await,
        Target::Point { x, y } => {
            at_point(tabs, *x, *y).await?.ok_or_else(|| not_found(target, ", which is outside the viewport".into()))
        }
    }
}

/// What every frame finds, as one list, with the match behind each candidate and then behind each of the others.
pub async fn find(tabs: &Tabs, search: call::Find<'_>) -> Result<(Found, Vec<Match>)> {
    let (mut all, mut matches, mut others) = (Found::default(), Vec::new(), Vec::new());
    for (frame, mut found) in tabs.in_every_frame(search).await? {
        // Each frame numbers its elements from 0.
        for ancestor in found.candidates.iter_mut().chain(&mut found.landmarks).flat_map(|own| &mut own.path) {
            ancestor.key |= frame.world().document << 32;
        }
        matches.extend(Match::all_in(&frame, found.candidates.len()));
        others.extend(Match::all_in(&frame, found.others.len()));
        all.candidates.append(&mut found.candidates);
        all.landmarks.append(&mut found.landmarks);
        all.others.append(&mut found.others);
        all.roles.append(&mut found.roles);
        all.sections.append(&mut found.sections);
    }
    matches.append(&mut others);
    Ok((all, matches))
}

pub async fn find_css(tabs: &Tabs, selector: &str, within: Option<&str>) -> Result<Vec<(Frame, SelectorMatches)>> {
    secrets::check_selector(tabs, selector).await?;
    let frames = tabs.in_every_frame(call::FindCss { selector, within }).await?;
    if frames.iter().all(|(_, matches)| matches.valid) { Ok(frames) } else { Err(Error::BadSelector(selector.into())) }
}

/// Everything that the description may mean.
pub async fn search(tabs: &Tabs, description: &Description, purpose: Purpose) -> Result<(Found, Vec<Match>)> {
    let cells = purpose == Purpose::Read && description.role.is_none();
    let is_wanted = |role: &&str| description.bare_role().is_some_and(|wanted| answers_to(role, wanted));
    let roles: Vec<_> = ROLES.iter().copied().filter(is_wanted).collect();
    let near = description.near.as_deref();
    let within = description.record.as_deref();
    find(tabs, call::Find { name: &description.name, roles: &roles, near, within, lineup: false, cells }).await
}

async fn by_description(tabs: &Tabs, target: &Target, description: &Description, purpose: Purpose) -> Result<Element> {
    let (Found { candidates, landmarks, others, roles, .. }, matches) = search(tabs, description, purpose).await?;
    let matches_at = |indices: &[usize]| indices.iter().map(|&at| matches[at].clone()).collect::<Vec<_>>();
    match choose(description, purpose, &candidates, &landmarks) {
        Choice::One(at) => matches[at].element().await,
        Choice::Several(indices) => Err(ambiguous(target, &matches_at(&indices)).await?),
        Choice::None(namesakes) if namesakes.is_empty() => {
            let named = candidates.into_iter().map(|own| (own.role, own.names.into_iter().next().unwrap_or_default()));
            let controls: Vec<_> = named.chain(roles.into_iter().zip(others)).collect();
            let sets_field = matches!(purpose, Purpose::Fill | Purpose::Select | Purpose::Check | Purpose::Upload);
            let fields: Vec<_> = (0..controls.len()).filter(|&at| sets_field && is_field(&controls[at].0)).collect();
            let nearest = nearest_names(&description.name, &controls, &fields);
            let hint = match (nearest.is_empty(), fields.is_empty()) {
                (false, _) => format!(". Did you mean {}?", list(&matches_at(&nearest)).await?.join(" or ")),
                (true, false) => format!(". The fields are: {}", list(&matches_at(&fields)).await?.join("; ")),
                (true, true) => String::new(),
            };
            Err(not_found(target, hint))
        }
        Choice::None(namesakes) => {
            Err(not_found(target, format!(". The page has: {}", list(&matches_at(&namesakes)).await?.join("; "))))
        }
    }
}

/// The positions of the controls whose names are most like `name`. Where there are `fields`, only those count.
fn nearest_names(name: &str, controls: &[(String, String)], fields: &[usize]) -> Vec<usize> {
    let counts = |at: &usize| fields.is_empty() || fields.contains(at);
    let mut alike: Vec<_> =
        (0..controls.len()).filter(counts).filter_map(|at| Some((likeness(name, &controls[at].1)?, at))).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    alike.into_iter().take(MAX_SUGGESTED).map(|(_, at)| at).collect()
}

/// The selector that finds a target. A loop's record is the scope of its own search.
fn selector_of(target: &Target) -> &str {
    if let Target::Css(selector) | Target::CssIn { selector, .. } = target { selector } else { ":scope" }
}

/// Hidden matches count only where none is shown.
pub async fn css_matches(tabs: &Tabs, target: &Target) -> Result<Vec<Match>> {
    let frames = find_css(tabs, selector_of(target), target.record()).await?;
    let any_shown = frames.iter().any(|(_, matches)| matches.shown);
    let frames = frames.iter().filter(|(_, matches)| matches.shown == any_shown);
    Ok(frames.flat_map(|(frame, matches)| Match::all_in(frame, matches.count)).collect())
}

async fn by_selector(tabs: &Tabs, target: &Target) -> Result<Element> {
    let selector = selector_of(target);
    match css_matches(tabs, target).await?.as_slice() {
        [] if selector.chars().all(|c| c.is_alphanumeric() || c == ' ') => {
            Err(not_found(target, format!(". If that is a name, put it in quotes: {}", Quoted(selector))))
        }
        [] => Err(not_found(target, String::new())),
        [only] => only.element().await,
        several => Err(ambiguous(target, several).await?),
    }
}

/// The element at a point of the viewport, in whichever frame.
async fn at_point(tabs: &Tabs, mut x: f64, mut y: f64) -> Result<Option<Element>> {
    let mut frame = tabs.main_frame().await?;
    loop {
        let owner = match frame.evaluate(call::ElementAtPoint { x, y }).await?.map(|raw| Element::new(&frame, raw)) {
            Some(owner) if owner.label.role == "frame" => owner,
            element => return Ok(element),
        };
        Point { x, y, .. } = owner.evaluate(call::IntoFrame { id: owner.id, x, y }).await?;
        frame = frame.child(owner.id).await?;
    }
}

async fn list(matches: &[Match]) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for one in matches.iter().take(MAX_LISTED) {
        lines.push(one.element().await?.label.in_context());
    }
    lines.extend((matches.len() > MAX_LISTED).then(|| format!("and {} more", matches.len() - MAX_LISTED)));
    Ok(lines)
}

async fn ambiguous(target: &Target, matches: &[Match]) -> Result<Error> {
    Ok(Error::Ambiguous { target: Box::new(target.clone()), count: matches.len(), candidates: list(matches).await? })
}

fn not_found(target: &Target, hint: String) -> Error {
    Error::NotFound { target: Box::new(target.clone()), hint }
}
