//! Trying a condition that is about an element.

use wend_browser::Error::{Ambiguous, NotFound};
use wend_browser::{Element, Page};
use wend_core::cell::{Likeness, Locale, TwoReadings};
use wend_core::matching::Purpose;
use wend_core::target::{Target, is_field};
use wend_core::text::{Quoted, clip};
use wend_core::verb::{Condition, ElementState};

use crate::error::{Error, Result};

/// What a look at the page has found of a condition.
#[derive(Default)]
pub struct Finding {
    pub holds: bool,
    /// The finding is of what a field or a cell holds, which input can change without the site.
    pub is_of_field: bool,
    /// The element whose state was looked at.
    pub element: Option<Element>,
    /// How things stand, for the error if the condition does not hold.
    pub actual: String,
    /// Why neither the condition nor its opposite holds.
    pub doubt: Option<TwoReadings>,
}

impl From<bool> for Finding {
    fn from(holds: bool) -> Self {
        Self { holds, ..Self::default() }
    }
}

/// Whether the page shows anything that fits the target.
pub async fn target_exists(page: &Page, target: &Target) -> wend_browser::Result<bool> {
    if let Target::Css(selector) | Target::CssIn { selector, .. } = target {
        return page.shows_in(selector, target.record()).await;
    }
    match page.locate(target, Purpose::Exists).await {
        Ok(_) | Err(Ambiguous { .. }) => Ok(true),
        Err(NotFound { .. }) => Ok(false),
        Err(error) if error.is_gone() && matches!(target, Target::Ref(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// The target of a condition about an element, and what it is wanted for.
pub fn subject(condition: &Condition) -> Option<(&Target, Purpose)> {
    match condition {
        Condition::Exists(target) | Condition::Absent(target) => Some((target, Purpose::Exists)),
        Condition::Is(target, state) | Condition::IsNot(target, state) => Some(match state {
            ElementState::Value(_) => (target, Purpose::Read),
            ElementState::Checked => (target, Purpose::Check),
            ElementState::Disabled => (target, Purpose::Click),
        }),
        _ => None,
    }
}

/// Tries a condition that [needs a baseline](Condition::needs_baseline). `cell` is its element, if a search of the
/// page's tables has found that already.
pub async fn examine(page: &Page, condition: &Condition, cell: Option<Element>) -> Result<Finding> {
    let (state, wanted) = match condition {
        Condition::Selector(selector) => return Ok(page.shows(selector).await?.into()),
        Condition::Exists(target) => return Ok(target_exists(page, target).await?.into()),
        Condition::Absent(target) => return Ok((!target_exists(page, target).await?).into()),
        Condition::Is(_, state) => (state, true),
        Condition::IsNot(_, state) => (state, false),
        _ => return Ok(false.into()),
    };
    let Some((target, purpose)) = subject(condition) else { return Ok(false.into()) };
    let element = match cell {
        Some(cell) => cell,
        None => match page.locate(target, purpose).await {
            Err(error @ NotFound { .. }) => return Ok(Finding { actual: error.to_string(), ..false.into() }),
            found => found?,
        },
    };
    let (likeness, actual) = state_of(page, &element, target, state).await?;
    let role = element.label.role.as_str();
    let is_of_field =
        *state == ElementState::Checked || (*state != ElementState::Disabled && (is_field(role) || role == "cell"));
    let holds = likeness.is_same() == Some(wanted);
    let doubt = if let Likeness::Open(doubt) = likeness { Some(doubt) } else { None };
    Ok(Finding { holds, is_of_field, element: Some(element), actual: format!("{target} is {actual}"), doubt })
}

/// Compares the element's value with `wanted`. The page is asked how it writes only where that matters.
async fn compare(page: &Page, element: &Element, value: &str, wanted: &str) -> Result<Likeness> {
    let likeness = Locale::default().compare(value, wanted);
    if likeness.is_same().is_some() {
        return Ok(likeness);
    }
    // The value of a native input has a decimal point in every language.
    let is_native = matches!(element.label.role.as_str(), "spinbutton" | "slider")
        && matches!(element.inspect().await?.input_type.as_str(), "number" | "range");
    let locale = match is_native {
        true => Locale::of_page("en", ""),
        false => Locale::of_page(&element.language().await?, &page.texts(true).await?.join("\n")),
    };
    Ok(locale.compare(value, wanted))
}

/// Whether the element is in the state, and the words for the state that it is in.
async fn state_of(page: &Page, element: &Element, target: &Target, state: &ElementState) -> Result<(Likeness, String)> {
    let is_so = match state {
        ElementState::Value(wanted) => {
            let description = if let Target::Described(description) = target { Some(description) } else { None };
            let value = element.read_value(description).await?;
            let value = page.context().vault().redact(&value);
            return Ok((compare(page, element, &value, wanted).await?, Quoted(&clip(&value, 200)).to_string()));
        }
        ElementState::Checked => {
            let info = element.inspect().await?;
            let checked = match element.inner_field(&info) {
                Some(inner) => inner.inspect().await?.checked,
                None => info.checked,
            };
            checked.ok_or_else(|| Error::failed(format!("{} is nothing that can be checked", element.label)))?
        }
        ElementState::Disabled => element.describe_link().await?.disabled,
    };
    Ok((is_so.into(), format!("{}{state}", if is_so { "" } else { "not " })))
}
