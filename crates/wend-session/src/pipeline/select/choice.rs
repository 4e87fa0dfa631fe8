//! Making the choice of a scripted dropdown exactly what was asked, and reading it back from what a person sees.

use wend_browser::{Chip, DropdownOption, FieldInfo, Kind, Op, OptionState, ShownChoice};
use wend_core::keys::Chord;
use wend_core::text::{Quoted, Tier, quoted_list, tier};

use super::list::{List, marked_in};
use super::ranking::{MAX_LISTED, is_named, path_of};
use crate::error::{Error, Result};
use crate::pipeline::{if_reachable, page_shows};

/// How many earlier choices one step takes away.
const MAX_DROPPED: usize = 500;

/// An option that is to be chosen.
struct Pick {
    wanted: String,
    /// The texts by which the dropdown may show the option.
    names: Vec<String>,
    /// The option, if it was clicked.
    offer: Option<DropdownOption>,
    /// What the dropdown showed before that.
    before: Vec<String>,
    /// What was typed to find it, while that may be all that the dropdown shows.
    typed: Option<String>,
    /// The list has marked the option as chosen.
    is_marked: bool,
    /// The click sent a request or led to another page.
    had_effect: bool,
    /// The option is a radio, a tick box or a segment, which is always shown.
    stands: bool,
}

/// The texts, and the parts of those that list several choices.
fn parts_of(texts: &[String]) -> impl Iterator<Item = &str> {
    texts.iter().flat_map(|text| [text.as_str()].into_iter().chain(text.split(", ").filter(move |part| part != text)))
}

impl Pick {
    fn is_called(&self, text: &str) -> bool {
        self.names.iter().any(|name| is_named(text, name))
    }

    /// Whether the dropdown shows the option: in full, or in a new text that holds it or abbreviates it and that
    /// fits no other option of `seen` better.
    fn is_shown_in(&self, after: &ShownChoice, seen: &[String]) -> bool {
        let is_rivals = |text: &str, name: &String| {
            let is_longer = |rival: &String| tier(rival, name) == Some(Tier::Words) && tier(text, rival).is_some();
            seen.iter().filter(|rival| !self.is_called(rival)).any(|rival| is_named(text, rival) || is_longer(rival))
        };
        let tells = |text: &str, name: &String| {
            let is_related = tier(text, name).or(tier(name, text)).is_some();
            let is_new = !parts_of(&self.before).any(|earlier| earlier == text);
            is_named(text, name) || (is_related && is_new && !is_rivals(text, name))
        };
        // An option that stands on the page shows its label whether or not it is chosen.
        if after.mark == OptionState::None && self.stands {
            return false;
        }
        let mut texts = after.texts.clone();
        let typed = self.typed.as_ref().filter(|_| after.mark == OptionState::Unseen);
        if let Some(at) = texts.iter().rposition(|text| Some(text) == typed) {
            texts.remove(at);
        }
        after.mark == OptionState::Chosen
            || parts_of(&texts).any(|text| self.names.iter().any(|name| tells(text, name)))
    }
}

struct Choosing<'p, 'a> {
    list: List<'p, 'a>,
    picks: Vec<Pick>,
    /// The dropdown is a text field, whose text may have been typed and never chosen.
    is_typed_into: bool,
}

/// Sets the choice, and returns the label of its last option. On failure the error says what has changed.
pub(super) async fn set(list: List<'_, '_>, info: &FieldInfo, values: &[String]) -> Result<String> {
    let before = list.dropdown.shown_choice(None).await?;
    let mut choosing = Choosing { list, picks: Vec::new(), is_typed_into: info.kind == Kind::Text && !info.read_only };
    let Err(error) = choosing.choose(values, &before).await else {
        return Ok(choosing.picks.pop().map(|mut pick| pick.names.swap_remove(0)).unwrap_or_default());
    };
    let list = &mut choosing.list;
    // The first error says more than one from tidying up after it.
    let _ = list.restore_search().await;
    let _ = list.close().await;
    let now = list.shown(None).await.ok().flatten().filter(|now| now.texts != before.texts);
    Err(match now {
        Some(now) => error.followed_by(&format!("It now shows: {}", choosing.summary(&now))),
        None => error,
    })
}

impl Choosing<'_, '_> {
    async fn choose(&mut self, values: &[String], before: &ShownChoice) -> Result<()> {
        let marked: Vec<_> = marked_in(&self.list.open().await?).collect();
        for value in values {
            let pick = self.add(value).await?;
            self.picks.push(pick);
        }
        let has_dropped = self.drop_others(before, marked).await?;
        // Each change may have undone an earlier one, and a click on what was chosen already may have cleared it.
        for (at, value) in values.iter().enumerate() {
            let pick = &self.picks[at];
            let was_shown = parts_of(&pick.before).any(|text| pick.is_called(text));
            if (has_dropped || was_shown) && self.is_lost(pick).await? {
                self.picks[at] = self.add(value).await?;
            }
        }
        if self.picks.len() > 1 {
            for at in 0..self.picks.len() {
                self.picks[at].is_marked &= !self.is_lost(&self.picks[at]).await?;
            }
        }
        self.list.close().await?;
        if values.is_empty() && !self.list.is_multiple && !has_dropped && before.chips.is_empty() && !self.is_typed_into
        {
            return Err(Error::failed(format!("{} needs a value to select", self.list.dropdown.label)));
        }
        for pick in self.picks.iter().filter(|pick| !pick.is_marked) {
            self.confirm(pick).await?;
        }
        Ok(())
    }

    /// Finds an option, and clicks it unless it is chosen.
    async fn add(&mut self, wanted: &str) -> Result<Pick> {
        let before = self.list.shown_now(None).await?;
        let path = path_of(wanted);
        let mut names = vec![wanted.to_owned()];
        names.extend([" / ", "/", " > "].map(|mark| path.join(mark)).into_iter().filter(|name| !name.is_empty()));
        let has_chip = |names: &[String]| {
            before.chips.iter().any(|chip| names.iter().any(|name| is_named(&chip.element.label.name, name)))
        };
        let found = if has_chip(&names) { None } else { self.list.find(wanted).await? };
        let typed = self.list.typed.clone();
        let mut pick = Pick {
            wanted: wanted.into(),
            names,
            offer: None,
            before: before.texts.clone(),
            typed: None,
            is_marked: false,
            had_effect: false,
            stands: false,
        };
        let Some(offer) = found else {
            // A list may leave out what has been chosen already.
            let is_shown = |text: &String| text == wanted && *text != self.list.dropdown.label.name;
            if has_chip(&pick.names)
                || (!self.is_typed_into && !self.list.stands() && before.texts.iter().any(is_shown))
            {
                return self.list.restore_search().await.map(|()| pick);
            }
            return Err(self.list.no_such_option(wanted));
        };
        pick.names.splice(..0, offer.names.iter().cloned());
        pick.stands = self.list.stands() && offer.element.label.role != "option";
        // A second click would undo the choice.
        let is_listed = parts_of(&before.texts).any(|text| pick.is_called(text));
        pick.is_marked = offer.mark == OptionState::Chosen || (offer.mark == OptionState::Doubtful && is_listed);
        // Only a click closes a search, and takes the typed text out of the field.
        if (pick.is_marked || has_chip(&pick.names)) && (typed.is_none() || self.list.is_multiple) {
            self.list.restore_search().await?;
        } else {
            self.click(&offer, typed, &mut pick).await?;
        }
        Ok(Pick { offer: Some(offer), ..pick })
    }

    async fn click(&mut self, offer: &DropdownOption, typed: Option<String>, pick: &mut Pick) -> Result<()> {
        let option = &offer.element;
        let settled = self.list.click(option).await?;
        let mut now = self.list.shown(Some(option)).await?;
        // The mark did not stay with the cursor, so it was a choice, which the click has undone.
        let is_undone =
            offer.mark != OptionState::None && now.as_ref().is_some_and(|now| now.mark == OptionState::None);
        if is_undone {
            self.list.click(option).await?;
            now = self.list.shown(Some(option)).await?;
        }
        // A list that closes by itself has taken the choice, and so has one that empties its search field.
        pick.typed = typed.filter(|typed| {
            now.as_ref().is_some_and(|now| now.mark != OptionState::Unseen && now.search.as_ref() == Some(typed))
        });
        pick.is_marked = now.is_some_and(|now| {
            now.mark == OptionState::Chosen
                || (now.mark == OptionState::Doubtful && (is_undone || now.texts != pick.before))
        });
        pick.had_effect = settled.has_reached_site();
        Ok(())
    }

    /// Whether neither the list nor the dropdown shows an option as chosen, where one of them would.
    async fn is_lost(&self, pick: &Pick) -> Result<bool> {
        let Some(now) = self.list.shown(pick.offer.as_ref().map(|offer| &offer.element)).await? else {
            return Ok(false);
        };
        // A dropdown that only counts its choices cannot tell which they are.
        let cannot_tell = now.mark == OptionState::Doubtful || (now.mark == OptionState::Unseen && counts(&now));
        Ok(!cannot_tell && !pick.is_shown_in(&now, &self.list.seen))
    }

    fn is_wanted(&self, text: &str) -> bool {
        let is_on_path = |pick: &Pick| path_of(&pick.wanted).iter().any(|part| is_named(text, part));
        self.picks.iter().any(|pick| pick.is_called(text) || is_on_path(pick))
    }

    /// Takes away what was chosen before and is not wanted. Says whether there was any.
    async fn drop_others(&mut self, before: &ShownChoice, mut marked: Vec<String>) -> Result<bool> {
        let Some(mut now) = self.list.shown(None).await? else { return Ok(false) };
        let mut has_dropped = false;
        for _ in 0..MAX_DROPPED {
            // A chip that stays beside a wanted one shows that the dropdown takes several choices.
            let has_wanted_chip = now.chips.iter().any(|chip| self.is_wanted(&chip.element.label.name));
            let takes_several = self.list.is_multiple || has_wanted_chip || counts(&now);
            let is_other = |chip: &&Chip| {
                let text = &chip.element.label.name;
                // The chip of a wanted option may abbreviate it.
                let is_new = !before.texts.iter().any(|earlier| earlier.contains(text));
                let is_picked = is_new && self.picks.iter().any(|pick| pick.offer.is_some());
                let is_choice = takes_several || (chip.remover.is_some() && self.list.seen.contains(text));
                is_choice && !is_picked && !self.is_wanted(text)
            };
            let Some(chip) = now.chips.iter().find(is_other).cloned() else { break };
            self.drop_chip(&chip).await?;
            (has_dropped, now) = (true, self.list.shown_now(None).await?);
            if now.chips.iter().any(|other| other.element.label.name == chip.element.label.name) {
                return Err(self.stays(&chip.element.label.name));
            }
            marked.retain(|label| !is_named(label, &chip.element.label.name));
        }
        // A list that takes one choice has closed, or has moved its mark.
        let takes_several = self.list.is_multiple || self.picks.len() > 1 || now.open || self.list.stands();
        if !takes_several {
            return Ok(has_dropped);
        }
        if !self.list.stands() && (counts(&now) || counts(before)) {
            self.list.restore_search().await?;
            marked = self.list.all_marked().await?;
        }
        let is_option = |text: &&str| self.list.seen.iter().any(|label| label == text);
        let is_earlier = |text: &&str| parts_of(&before.texts).any(|earlier| earlier == *text);
        let is_label = |text: &&str| *text == self.list.dropdown.label.name;
        let listed = parts_of(&now.texts).filter(|text| is_option(text) && is_earlier(text) && !is_label(text));
        marked.extend(listed.filter(|_| !self.list.stands()).map(str::to_owned));
        marked.sort();
        marked.dedup();
        marked.retain(|label| !self.is_wanted(label));
        for label in marked.iter().take(MAX_DROPPED) {
            has_dropped |= self.untick(label).await?;
        }
        Ok(has_dropped)
    }

    async fn drop_chip(&mut self, chip: &Chip) -> Result<()> {
        let name = &chip.element.label.name;
        // An open list may lie over the chips, or take the first click outside it for itself.
        if (self.list.is_multiple || chip.remover.is_none())
            && self.list.seen.contains(name)
            && self.untick(name).await?
        {
            return Ok(());
        }
        self.list.restore_search().await?;
        self.list.close().await?;
        let shown = self.list.shown_now(None).await?;
        let Some(chip) = shown.chips.iter().find(|chip| chip.element.label.name == *name) else { return Ok(()) };
        self.list.click_closed(chip.remover.as_ref().unwrap_or(&chip.element)).await?;
        if chip.remover.is_none() {
            self.list.pipeline.perform(Op::Press { element: None, chords: vec![Chord::known("Delete")] }).await?;
        }
        Ok(())
    }

    /// Clicks an option that is chosen, and says whether it was.
    async fn untick(&mut self, label: &str) -> Result<bool> {
        let Some(offer) = self.list.find(label).await? else { return Ok(false) };
        let stands = self.list.stands();
        let is_chosen = |shown: Option<ShownChoice>| {
            shown.is_some_and(|shown| {
                shown.mark == OptionState::Chosen || (!stands && parts_of(&shown.texts).any(|text| text == label))
            })
        };
        if !is_chosen(self.list.shown(Some(&offer.element)).await?) {
            return Ok(false);
        }
        self.list.click(&offer.element).await?;
        if is_chosen(self.list.shown(Some(&offer.element)).await?) { Err(self.stays(label)) } else { Ok(true) }
    }

    fn stays(&self, label: &str) -> Error {
        Error::failed(format!("{} keeps {}, which was chosen before", self.list.dropdown.label, Quoted(label)))
    }

    /// What the dropdown shows, without its own name.
    fn summary(&self, shown: &ShownChoice) -> String {
        let texts: Vec<_> = match &shown.chips[..] {
            [] => shown.texts.iter().filter(|text| **text != self.list.dropdown.label.name).collect(),
            chips => chips.iter().map(|chip| &chip.element.label.name).collect(),
        };
        if texts.is_empty() { "nothing".into() } else { quoted_list(&texts, MAX_LISTED) }
    }

    async fn confirm(&self, pick: &Pick) -> Result<()> {
        let option = pick.offer.as_ref().map(|offer| &offer.element);
        let label = &self.list.dropdown.label;
        let problem = match self.list.shown(option).await? {
            Some(after) if pick.is_shown_in(&after, &self.list.seen) => return Ok(()),
            Some(_) => format!("{label} does not show it as chosen"),
            None if pick.had_effect || self.has_moved_on(&pick.names[0]).await? => return Ok(()),
            None => format!("{label} has gone, and nothing shows that it was chosen. Look before you try again"),
        };
        let clicked = option.map_or_else(
            || format!("{} was asked for", Quoted(&pick.wanted)),
            |option| format!("{} was clicked", option.label),
        );
        Err(Error::failed(format!("{clicked}, and {problem}")))
    }

    /// Whether something has taken the place of a dropdown that is gone, as the next step of a form does.
    async fn has_moved_on(&self, choice: &str) -> Result<bool> {
        let fresh = if_reachable(self.list.dropdown.dropdown_options(true, None).await)?;
        Ok(fresh.is_none_or(|fresh| !fresh.options.is_empty()) || page_shows(self.list.pipeline.page, choice).await?)
    }
}

/// Whether the dropdown counts some of its choices instead of naming them, as in "+2" and "3 selected".
fn counts(shown: &ShownChoice) -> bool {
    shown.texts.iter().any(|text| {
        let counted = text.rsplit_once('+').map_or(text.as_str(), |(_, rest)| rest).trim_start();
        let rest = counted.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.len() < counted.len() && (text.contains('+') || rest.starts_with(' '))
    })
}
