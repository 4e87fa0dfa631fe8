//! Choosing in a dropdown of any kind. An option is chosen only by its whole label or value: "Hal" never picks
//! "Hal Moss".

use wend_browser::{DropdownOption, DropdownOptions, Element, FieldInfo, Kind, Op, OptionState, ShownChoice, Typing};
use wend_core::keys::Chord;
use wend_core::matching::{Purpose, least};
use wend_core::page::Label;
use wend_core::report::Notice;
use wend_core::target::Target;
use wend_core::text::{Quoted, Tier, nearest, quoted_list, tier};
use wend_core::verb::Button;

use super::{Pipeline, if_reachable, page_shows};
use crate::error::{Error, Result};

const MAX_LISTED: usize = 20;
/// How far to scroll through a list that renders only the options in view.
const MAX_SCROLLS: usize = 300;

/// How well an option answers to what is wanted: whether only by its value, and then how closely.
type Rank = (bool, Tier);

fn rank(names: &[String], value: &str, wanted: &str) -> Option<Rank> {
    let by_name = names.iter().filter_map(|name| tier(name, wanted)).min().filter(|&tier| tier < Tier::Words);
    by_name.map(|tier| (false, tier)).or((value == wanted && !value.is_empty()).then_some((true, Tier::Exact)))
}

fn no_such_option(dropdown: &Label, wanted: &str, labels: &[String]) -> Error {
    let advice = match nearest(wanted, labels.iter().map(String::as_str)) {
        _ if labels.is_empty() => "It shows none".into(),
        Some(near) if labels.len() > MAX_LISTED => {
            format!("Did you mean {}? It has: {}", Quoted(near), quoted_list(labels, MAX_LISTED))
        }
        _ => format!("It has: {}", quoted_list(labels, MAX_LISTED)),
    };
    Error::failed(format!("{dropdown} has no option {}. {advice}", Quoted(wanted)))
}

/// The one option that `wanted` means, from its rank, its value and whether it is disabled. Options that have the same
/// value are one.
fn the_one<T>(dropdown: &Label, wanted: &str, matches: Vec<(Rank, (T, &str, bool))>) -> Result<Option<T>> {
    let mut best = least(matches.into_iter().map(|(rank, option)| ((rank, option.2), option)).collect());
    let values: Vec<_> = best.iter().map(|(_, value, _)| *value).collect();
    if values.len() > 1 && values.iter().any(|value| value.is_empty() || *value != values[0]) {
        let advice = if values.contains(&"") {
            "Open it and click the one you mean".into()
        } else {
            format!("Select by value: {}", quoted_list(&values, MAX_LISTED))
        };
        return Err(Error::failed(format!(
            "{dropdown} has {} options {}, so none was chosen. {advice}",
            values.len(),
            Quoted(wanted)
        )));
    }
    best.truncate(1);
    match best.pop() {
        Some((.., true)) => Err(Error::failed(format!("the option {} of {dropdown} is disabled", Quoted(wanted)))),
        option => Ok(option.map(|(option, ..)| option)),
    }
}

fn find_offer(dropdown: &Element, offered: &DropdownOptions, wanted: &str) -> Result<Option<DropdownOption>> {
    let ranked = offered.options.iter().filter_map(|offer| {
        Some((rank(&offer.names, &offer.value, wanted)?, (offer, offer.value.as_str(), offer.disabled)))
    });
    Ok(the_one(&dropdown.label, wanted, ranked.collect())?.cloned())
}

fn labels(offered: &DropdownOptions) -> Vec<String> {
    offered.options.iter().map(|offer| offer.element.label.name.clone()).collect()
}

/// An option that has been clicked, and that the list itself did not confirm.
struct Pick {
    offer: DropdownOption,
    before: ShownChoice,
    /// The labels of the other options.
    rivals: Vec<String>,
    /// What was typed to find it, while that may be all that the dropdown shows.
    typed: Option<String>,
    /// The click sent a request or led to another page.
    had_effect: bool,
}

fn is_named(text: &str, name: &str) -> bool {
    tier(text, name).is_some_and(|tier| tier < Tier::Words)
}

impl Pick {
    /// Whether the dropdown shows the option: in full, or in a new text that holds it or abbreviates it and that
    /// fits no other option better.
    fn is_shown_in(&self, after: &ShownChoice) -> bool {
        let is_rivals = |text: &String, name: &String| {
            let is_longer = |rival: &String| tier(rival, name) == Some(Tier::Words) && tier(text, rival).is_some();
            self.rivals.iter().any(|rival| is_named(text, rival) || is_longer(rival))
        };
        let tells = |text: &String, name: &String| {
            let is_related = tier(text, name).or(tier(name, text)).is_some();
            is_named(text, name) || (is_related && !self.before.texts.contains(text) && !is_rivals(text, name))
        };
        let typed = self.typed.as_ref().filter(|_| after.mark == OptionState::Unseen);
        let typed_at = after.texts.iter().rposition(|text| Some(text) == typed);
        let mut texts = after.texts.iter().enumerate().filter(|(at, _)| Some(*at) != typed_at);
        after.mark == OptionState::Chosen
            || texts.any(|(_, text)| self.offer.names.iter().any(|name| tells(text, name)))
    }
}

impl Pipeline<'_> {
    pub(super) async fn select(&mut self, element: Element, values: &[String]) -> Result<()> {
        let info = element.info().await?;
        // A wrapper stands for a native select, but a scripted dropdown is more than the search field inside it.
        let (field, inner) = self.field(element.clone()).await?;
        if inner.kind == Kind::Select {
            let result = self.select_native(&field, &inner, values).await;
            return self.note_set(&field, None, result);
        }
        if let ([value], true) = (values, inner.suggests) {
            return self.write(&field, inner, value, false).await;
        }
        if !matches!(info.kind, Kind::Choice | Kind::Other | Kind::Text | Kind::Rich) || values.is_empty() {
            let advice = if values.is_empty() {
                "needs a value to select"
            } else {
                "is not a dropdown. Fill or click it instead"
            };
            return Err(Error::failed(format!("{} {advice}", element.label)));
        }
        let result = self.select_each(&element, &info, values).await;
        self.note_set(&element, values.last().map(String::as_str), result)
    }

    async fn select_each(&mut self, element: &Element, info: &FieldInfo, values: &[String]) -> Result<()> {
        let mut picked = Vec::new();
        let mut result = Ok(());
        for value in values {
            result = self.select_scripted(element, info, value, &mut picked).await;
            if result.is_err() {
                break;
            }
        }
        self.close_list(element).await?;
        result?;
        for pick in picked {
            self.confirm(element, &pick).await?;
        }
        Ok(())
    }

    async fn select_native(&mut self, select: &Element, info: &FieldInfo, values: &[String]) -> Result<()> {
        let label = &select.label;
        if values.len() != 1 && !info.multiple {
            return Err(Error::failed(format!("{label} takes exactly one value")));
        }
        self.trace.is_unheard = !info.heard;
        let indices = loop {
            let options = select.native_options().await?;
            let index_of = |wanted: &String| {
                let ranked = options.iter().enumerate().filter_map(|(at, option)| {
                    Some((
                        rank(std::slice::from_ref(&option.label), &option.value, wanted)?,
                        (at, option.value.as_str(), option.disabled),
                    ))
                });
                let labels = || {
                    options
                        .iter()
                        .filter(|option| !option.disabled)
                        .map(|option| option.label.clone())
                        .collect::<Vec<_>>()
                };
                the_one(label, wanted, ranked.collect())?.ok_or_else(|| no_such_option(label, wanted, &labels()))
            };
            match values.iter().map(index_of).collect::<Result<Vec<_>>>() {
                // A list with nothing to choose from may still be waiting for its options.
                Err(_) if options.len() < 2 && tokio::time::Instant::now() < self.deadline => self.page.changed().await,
                indices => break indices?.into_iter().map(|at| (at, options[at].value.clone())).collect::<Vec<_>>(),
            }
        };
        let (_, settled) = self
            .execute(Op::Choose { element: select.clone(), indices: indices.iter().map(|(at, _)| *at).collect() })
            .await?;
        let Some(after) = if_reachable(select.native_options().await)? else { return Ok(()) };
        // A list that hands its choice on to another loses the option, which is no failure.
        let is_undone = |(_, value): &(usize, String)| {
            let mut same = after.iter().filter(|option| option.value == *value).peekable();
            same.peek().is_some() && same.all(|option| !option.selected)
        };
        if !indices.iter().any(is_undone) {
            self.trace.set.extend(label.reference);
            return Ok(());
        }
        let chosen: Vec<_> = after.iter().filter(|option| option.selected).map(|option| &option.label).collect();
        let undone = format!("the page set {label} back to {}", quoted_list(&chosen, MAX_LISTED));
        // A menu of commands carries one out, and then shows its title again.
        if !settled.sent || settled.failed_status.is_some() {
            return Err(Error::failed(undone));
        }
        self.page.context().notify(Notice::Remark(format!("After sending a request, {undone}")));
        Ok(())
    }

    /// Opens the list, finds the option and clicks it. What the list itself does not confirm goes to `picked`.
    async fn select_scripted(
        &mut self,
        dropdown: &Element,
        info: &FieldInfo,
        wanted: &str,
        picked: &mut Vec<Pick>,
    ) -> Result<()> {
        let before = dropdown.shown_choice(None).await?;
        let mut offered = self.open_list(dropdown).await?;
        let mut seen = labels(&offered);
        let mut offer = find_offer(dropdown, &offered, wanted)?;
        let mut typed = None;
        if let Some(search) = offered.search.clone().filter(|_| offer.is_none()) {
            let info = Box::new(search.inspect().await?);
            let how = if info.hears_keys { Typing::InsertThenKey } else { Typing::Insert };
            self.execute(Op::Type { element: search, info, text: wanted.into(), append: false, how }).await?;
            (self.list_is_open, typed) = (true, Some(wanted.into()));
            offered = dropdown.dropdown_options(true).await?;
            offer = find_offer(dropdown, &offered, wanted)?;
            seen.splice(..0, labels(&offered));
        }
        if let Some(pane) = offered.pane.clone().filter(|_| offer.is_none()) {
            offer = self.scroll_for(dropdown, &pane, wanted).await?;
        }
        let Some(offer) = offer else {
            // A list may leave out what has been chosen already.
            let is_chosen = info.kind != Kind::Text
                && before.texts.iter().any(|text| text == wanted && *text != dropdown.label.name);
            return if is_chosen { Ok(()) } else { Err(no_such_option(&dropdown.label, wanted, &seen)) };
        };
        // A second click would undo the choice.
        let is_listed = before.texts.iter().any(|text| offer.names.iter().any(|name| is_named(text, name)));
        if offer.mark == OptionState::Chosen || (offer.mark == OptionState::Doubtful && is_listed) {
            return Ok(());
        }
        seen.retain(|label| *label != offer.element.label.name);
        picked.extend(self.pick(dropdown, Pick { offer, before, rivals: seen, typed, had_effect: false }).await?);
        Ok(())
    }

    /// Clicks an option, and gives the pick back unless the list confirms it.
    async fn pick(&mut self, dropdown: &Element, pick: Pick) -> Result<Option<Pick>> {
        let option = &pick.offer.element;
        let settled = self.click_on(option).await?;
        let mut now = if_reachable(dropdown.shown_choice(Some(option)).await)?;
        // The mark did not stay with the cursor, so it was a choice, which the click has undone.
        let is_undone =
            pick.offer.mark == OptionState::Doubtful && now.as_ref().is_some_and(|now| now.mark == OptionState::None);
        if is_undone {
            self.click_on(option).await?;
            now = if_reachable(dropdown.shown_choice(Some(option)).await)?;
        }
        // A list that closes by itself has taken the choice, and so has one that empties its search field.
        let typed = pick.typed.filter(|typed| {
            now.as_ref().is_some_and(|now| now.mark != OptionState::Unseen && now.search.as_ref() == Some(typed))
        });
        let is_confirmed = now.is_some_and(|now| {
            now.mark == OptionState::Chosen
                || (now.mark == OptionState::Doubtful && (is_undone || now.texts != pick.before.texts))
        });
        let had_effect = settled.arrived || (settled.sent && settled.failed_status.is_none());
        Ok((!is_confirmed).then_some(Pick { typed, had_effect, ..pick }))
    }

    async fn open_list(&mut self, dropdown: &Element) -> Result<DropdownOptions> {
        let offered = dropdown.dropdown_options(self.list_is_open).await?;
        if !offered.options.is_empty() {
            return Ok(offered);
        }
        dropdown.note_closed().await?;
        self.click_on(dropdown).await?;
        self.list_is_open = true;
        Ok(dropdown.dropdown_options(true).await?)
    }

    /// Closes a list that this step opened and that is still open. Some pages save the choice only then.
    async fn close_list(&mut self, dropdown: &Element) -> Result<()> {
        if !std::mem::take(&mut self.list_is_open) {
            return Ok(());
        }
        let shown = if_reachable(dropdown.shown_choice(None).await)?;
        let Some(shown) = shown.filter(|shown| shown.open) else { return Ok(()) };
        let escape = Op::Press { element: None, chords: vec![Chord::known("Escape")] };
        let toggle = Op::Click { element: dropdown.clone(), button: Button::Left, count: 1, at: None };
        // If the list ignores Escape, the dialog around it would close, and lose what has been entered.
        for way in if shown.in_dialog { [toggle, escape] } else { [escape, toggle] } {
            self.execute(way).await?;
            if !if_reachable(dropdown.shown_choice(None).await)?.is_some_and(|now| now.open) {
                return Ok(());
            }
        }
        let remark = format!("The list of {} stays open, and may save only when closed", dropdown.label);
        self.page.context().notify(Notice::Remark(remark));
        Ok(())
    }

    async fn scroll_for(&mut self, dropdown: &Element, pane: &Element, wanted: &str) -> Result<Option<DropdownOption>> {
        for round in 0..MAX_SCROLLS {
            let (moved, _) = self
                .execute(Op::Scroll { element: Some(pane.clone()), pages: if round == 0 { -1e6 } else { 0.95 } })
                .await?;
            let offer = find_offer(dropdown, &dropdown.dropdown_options(self.list_is_open).await?, wanted)?;
            if offer.is_some() || (moved == false && round > 0) {
                return Ok(offer);
            }
        }
        Ok(None)
    }

    async fn confirm(&self, dropdown: &Element, pick: &Pick) -> Result<()> {
        let (option, label) = (&pick.offer.element, &dropdown.label);
        let problem = match if_reachable(dropdown.shown_choice(Some(option)).await)? {
            Some(after) if pick.is_shown_in(&after) => return Ok(()),
            Some(after) => format!("{label} does not show it as chosen. It shows: {}", quoted_list(&after.texts, 5)),
            None if pick.had_effect || self.has_moved_on(dropdown, &option.label.name).await? => return Ok(()),
            None => format!("{label} has gone, and nothing shows that it was chosen. Look before you try again"),
        };
        Err(Error::failed(format!("{} was clicked, and {problem}", option.label)))
    }

    /// Whether something has taken the place of a dropdown that is gone, as the next step of a form does.
    async fn has_moved_on(&self, dropdown: &Element, choice: &str) -> Result<bool> {
        let fresh = if_reachable(dropdown.dropdown_options(true).await)?;
        Ok(fresh.is_none_or(|fresh| !fresh.options.is_empty()) || page_shows(self.page, choice).await?)
    }

    pub(super) async fn options(&mut self, target: &Target) -> Result<Vec<String>> {
        let element = self.resolve(target, Purpose::Select).await?;
        let (field, info) = self.field(element.clone()).await?;
        if info.kind == Kind::Select {
            return Ok(field.native_options().await?.into_iter().map(|option| option.label).collect());
        }
        let labels = labels(&self.open_list(&element).await?);
        self.close_list(&element).await.map(|()| labels)
    }
}
