//! From a target to one element.

use serde::Deserialize;
use serde_json::{Value, json};
use wend_core::candidates::CandidateSet;
use wend_core::matching::{Candidate, Choice, Purpose, choose};
use wend_core::target::{Description, Target};
use wend_core::text::{Quoted, nearest};

use crate::element::RawLabel;
use crate::script::Call;
use crate::state::World;
use crate::{Context, Element, Error, Result};

const MAX_LISTED: usize = 8;

#[derive(Default, Deserialize)]
struct Found {
    candidates: Vec<Candidate>,
    landmarks: Vec<Candidate>,
    /// The names of the page's controls, where none is a candidate.
    others: Vec<String>,
    sections: Vec<String>,
}

#[derive(Deserialize)]
struct Selected {
    valid: bool,
    count: usize,
    shown: bool,
}

/// A match: its frame, and its position among that frame's matches.
type Place<'a> = (&'a World, usize);

impl Context {
    pub async fn locate(&self, target: &Target, purpose: Purpose) -> Result<Element> {
        match target {
            Target::Ref(reference) => self.dereference(*reference).await,
            Target::Described(description) => self.described(target, description, purpose).await,
            Target::Css(selector) => self.selected(target, selector).await,
            Target::Point { x, y } => self
                .element_at(*x, *y)
                .await?
                .ok_or_else(|| not_found(target, ", which is outside the viewport".into())),
        }
    }

    /// What every frame finds, as one list, with the place of each candidate.
    async fn gather(&self, request: Value) -> Result<(Found, Vec<(World, usize)>)> {
        let (mut all, mut places) = (Found::default(), Vec::new());
        for (world, mut found) in self.everywhere::<Found>("find", request).await? {
            // Each frame numbers its elements from 0.
            let paths =
                found.candidates.iter_mut().chain(&mut found.landmarks).flat_map(|candidate| &mut candidate.path);
            paths.for_each(|ancestor| ancestor.key |= world.document << 32);
            places.extend((0..found.candidates.len()).map(|at| (world.clone(), at)));
            all.candidates.append(&mut found.candidates);
            all.landmarks.append(&mut found.landmarks);
            all.others.append(&mut found.others);
            all.sections.append(&mut found.sections);
        }
        Ok((all, places))
    }

    /// Lines up the controls whose names hold `name`, with the places that hold `near`, and has `choose` pick one.
    pub async fn line_up<T>(
        &self,
        name: &str,
        near: Option<&str>,
        choose: impl FnOnce(&CandidateSet) -> Option<(usize, T)>,
    ) -> Result<Option<(Element, T)>> {
        let (Found { candidates, landmarks, sections, .. }, places) =
            self.gather(json!({ "name": name, "near": near, "lineup": true })).await?;
        let Some((at, why)) = choose(&CandidateSet { candidates, landmarks, sections }) else { return Ok(None) };
        Ok(Some((self.pick((&places[at].0, places[at].1)).await?, why)))
    }

    async fn described(&self, target: &Target, description: &Description, purpose: Purpose) -> Result<Element> {
        let cells = purpose == Purpose::Read && description.role.is_none();
        let (Found { candidates, landmarks, others, .. }, places) =
            self.gather(json!({ "name": description.name, "near": description.near, "cells": cells })).await?;
        let places: Vec<_> = places.iter().map(|(world, at)| (world, *at)).collect();
        let placed = |indices: &[usize]| indices.iter().map(|&at| places[at]).collect::<Vec<_>>();
        match choose(description, purpose, &candidates, &landmarks) {
            Choice::One(at) => self.pick(places[at]).await,
            Choice::Several(indices) => Err(self.ambiguous(target, &placed(&indices)).await?),
            Choice::None(namesakes) if namesakes.is_empty() => {
                let names = candidates.iter().flat_map(|candidate| candidate.names.first()).chain(&others);
                let hint = nearest(&description.name, names.map(String::as_str))
                    .map(|name| format!(". Did you mean {}?", Quoted(name)));
                Err(not_found(target, hint.unwrap_or_default()))
            }
            Choice::None(namesakes) => {
                let hint = format!(". The page has: {}", self.list(&placed(&namesakes)).await?.join("; "));
                Err(not_found(target, hint))
            }
        }
    }

    async fn selected(&self, target: &Target, selector: &str) -> Result<Element> {
        let frames = self.select_all(selector).await?;
        let any_shown = frames.iter().any(|(_, selected)| selected.shown);
        let frames = frames.iter().filter(|(_, selected)| selected.shown == any_shown);
        let places: Vec<_> =
            frames.flat_map(|(world, selected)| (0..selected.count).map(move |at| (world, at))).collect();
        match places.as_slice() {
            [] if selector.chars().all(|c| c.is_alphanumeric() || c == ' ') => {
                Err(not_found(target, format!(". If that is a name, put it in quotes: {}", Quoted(selector))))
            }
            [] => Err(not_found(target, String::new())),
            [only] => self.pick(*only).await,
            several => Err(self.ambiguous(target, several).await?),
        }
    }

    async fn select_all(&self, selector: &str) -> Result<Vec<(World, Selected)>> {
        self.check_selector(selector).await?;
        let frames: Vec<(World, Selected)> = self.everywhere("findCss", json!({ "selector": selector })).await?;
        if frames.iter().all(|(_, selected)| selected.valid) {
            Ok(frames)
        } else {
            Err(Error::BadSelector(selector.into()))
        }
    }

    /// Whether anything that matches the selector is shown.
    pub async fn shows(&self, selector: &str) -> Result<bool> {
        Ok(self.select_all(selector).await?.iter().any(|(_, selected)| selected.shown))
    }

    async fn pick(&self, (world, index): Place<'_>) -> Result<Element> {
        let raw: RawLabel =
            self.call(Call::new(world, "pick", json!({ "index": index, "marks": self.takes_fingerprints() }))).await?;
        Ok(self.element(world, raw))
    }

    async fn list(&self, places: &[Place<'_>]) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for &place in places.iter().take(MAX_LISTED) {
            lines.push(self.pick(place).await?.label.in_context());
        }
        lines.extend((places.len() > MAX_LISTED).then(|| format!("and {} more", places.len() - MAX_LISTED)));
        Ok(lines)
    }

    async fn ambiguous(&self, target: &Target, places: &[Place<'_>]) -> Result<Error> {
        Ok(Error::Ambiguous {
            target: Box::new(target.clone()),
            count: places.len(),
            candidates: self.list(places).await?,
        })
    }
}

fn not_found(target: &Target, hint: String) -> Error {
    Error::NotFound { target: Box::new(target.clone()), hint }
}
