//! Which option a text means. An option is chosen only by its whole label or value: "Hal" never picks "Hal Moss".

use wend_browser::{DropdownOption, DropdownOptions, Element};
use wend_core::matching::least;
use wend_core::page::Label;
use wend_core::text::{Quoted, Tier, nearest, quoted_list, tier};

use crate::error::{Error, Result};

pub(super) const MAX_LISTED: usize = 20;

/// How well an option answers to what is wanted: whether only by its value, and then how closely.
pub(super) type Rank = (bool, Tier);

pub(super) fn rank(names: &[String], value: &str, wanted: &str) -> Option<Rank> {
    let by_name = names.iter().filter_map(|name| tier(name, wanted)).min().filter(|&tier| tier < Tier::Words);
    by_name.map(|tier| (false, tier)).or((value == wanted && !value.is_empty()).then_some((true, Tier::Exact)))
}

pub(super) fn no_such_option(dropdown: &Label, wanted: &str, labels: &[String]) -> Error {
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
pub(super) fn best_match<T>(
    dropdown: &Label,
    wanted: &str,
    matches: Vec<(Rank, (T, &str, bool))>,
) -> Result<Option<T>> {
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

pub(super) fn find_option(
    dropdown: &Element,
    offered: &DropdownOptions,
    wanted: &str,
) -> Result<Option<DropdownOption>> {
    // The radios of a rating are called "1 star" to "5 stars", and a person gives only the number.
    let is_scale =
        offered.options.iter().all(|offer| offer.element.label.role == "radio" && number_of(offer).is_some());
    let ranked = offered.options.iter().filter_map(|offer| {
        let by_number = (is_scale && number_of(offer) == Some(wanted)).then_some((true, Tier::Loose));
        Some((rank(&offer.names, &offer.value, wanted).or(by_number)?, (offer, offer.value.as_str(), offer.disabled)))
    });
    Ok(best_match(&dropdown.label, wanted, ranked.collect())?.cloned())
}

/// The number of an option that is called by a number and one word, or whose name ends in a number.
fn number_of(offer: &DropdownOption) -> Option<&str> {
    let name = &offer.element.label.name;
    let leading = name.split_once(' ').filter(|(_, unit)| unit.chars().all(char::is_alphabetic));
    let ends = [leading.map(|(first, _)| first), name.rsplit(' ').next()];
    ends.into_iter().flatten().find(|word| word.parse::<f64>().is_ok())
}

pub(super) fn is_named(text: &str, name: &str) -> bool {
    tier(text, name).is_some_and(|tier| tier < Tier::Words)
}

/// The parts of a path through a tree or a cascader, such as "South / Mill". Any other text has none.
pub(super) fn path_of(wanted: &str) -> Vec<&str> {
    let mark = [" / ", " > ", " › ", "/"].into_iter().find(|mark| wanted.contains(mark));
    mark.map_or_else(Vec::new, |mark| wanted.split(mark).map(str::trim).collect())
}
