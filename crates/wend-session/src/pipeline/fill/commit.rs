//! Ending an edit. A value is set only once the page has committed it, which many do when the field loses the focus.

use wend_browser::{Element, FieldInfo, Kind, Op, Settled};
use wend_core::text::fold;
use wend_core::value::{is_moment, is_reformatted, native};

use super::shown;
use crate::error::{Error, Result};
use crate::pipeline::pointer::Click;
use crate::pipeline::{NextInput, Pipeline, if_reachable, page_shows};

/// Whether a text is groups of digits in the way of a date or a time, valid or not.
pub(super) fn is_date_or_time(text: &str) -> bool {
    let groups: Vec<_> = text.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
    let is_numeric =
        text.chars().filter(|c| c.is_alphabetic()).count() <= 2 && groups.iter().all(|group| group.len() <= 4);
    let is_joined = groups.len() > 2 || (groups.len() == 2 && text.contains([':', '/']));
    (is_numeric && is_joined) || (!text.trim().is_empty() && native("date", text).is_ok())
}

/// Whether the field has turned its text into chips: each part of it is among the new texts `beside` the field, but for
/// a last one that it still holds.
pub(super) fn are_chips(text: &str, held: &str, beside: &[String]) -> bool {
    let core = |text: &str| fold(text.trim_matches(|c: char| !c.is_alphanumeric()));
    [&[',', ';', '\n'][..], &[',', ';', '\n', ' ']].into_iter().any(|separators| {
        let mut parts: Vec<_> = text.split(separators).map(core).filter(|part| !part.is_empty()).collect();
        let is_rest_held = held.trim().is_empty() || parts.pop() == Some(core(held));
        is_rest_held && !parts.is_empty() && parts.iter().all(|part| beside.iter().any(|chip| core(chip) == *part))
    })
}

/// The op that has typed into a field, for that field as it is `now`.
fn again(typing: &Op, now: FieldInfo) -> Op {
    let mut op = typing.clone();
    if let Op::Type { info, .. } = &mut op {
        **info = now;
    }
    op
}

/// Takes the focus from a field and closes its picker. Returns the field as it then is, unless it has gone.
async fn leave(
    pipeline: &mut Pipeline<'_>,
    field: &Element,
    text: &str,
    by_enter: bool,
) -> Result<(Settled, Option<FieldInfo>)> {
    let (_, mut settled) = pipeline.execute(Op::EndEdit { element: field.clone(), by_enter }).await?;
    // Some pickers commit only when they close, and Escape would take the date back.
    if is_date_or_time(text)
        && let Some((element, at)) = if_reachable(field.spot_outside_picker().await)?.flatten()
    {
        settled.merge(pipeline.click_as(&element, Click::At(at)).await?);
    }
    Ok((settled, if_reachable(field.inspect().await)?))
}

/// Ends the edit of a field that `typing` has left as `typed` describes, and checks what the page makes of that.
/// `earlier` is what the field held before. Says whether the field still holds the text as it was typed.
pub(super) async fn end_edit(
    pipeline: &mut Pipeline<'_>,
    field: &Element,
    earlier: &str,
    typed: &FieldInfo,
    typing: Op,
) -> Result<bool> {
    let next = pipeline.options.next_input;
    if !typed.awaits_blur || next == NextInput::Keys {
        pipeline.log.open_edit =
            typed.awaits_blur.then(|| OpenEdit { field: field.clone(), typed: typed.clone() }.into());
        return Ok(true);
    }
    let (label, text) = (&field.label, &typed.value);
    let (mut settled, mut left) = leave(pipeline, field, text, false).await?;
    let is_dropped = |settled: &Settled, left: &FieldInfo| {
        !settled.sent && !is_reformatted(&left.value, text) && (left.value.is_empty() || left.value == earlier)
    };
    // Some pickers take a typed date only with Enter.
    if let Some(dropped) = left.take_if(|left| is_dropped(&settled, left) && typed.hears_keys && is_moment(text)) {
        pipeline.perform(again(&typing, dropped)).await?;
        (settled, left) = leave(pipeline, field, text, true).await?;
    }
    let is_sent = settled.has_reached_site();
    let Some(left) = left else {
        if is_sent
            || text.trim().is_empty()
            || pipeline.page.dialog().is_some()
            || page_shows(pipeline.page, text).await?
        {
            return Ok(false);
        }
        return Err(Error::failed(format!(
            "{label} closed when it lost the focus, and the page does not show {}. If it needs Enter, click it, type and press that",
            shown(text)
        )));
    };
    if is_taken(field, text, &left, is_sent).await? {
        return Ok(left.value == *text);
    }
    // A field that waits for Enter drops its text too. Only a number or a date is known to have been refused.
    let is_value = label.role == "spinbutton" || is_date_or_time(text);
    let may_need_key = typed.own_keys || (typed.hears_keys && left.value.is_empty());
    if next == NextInput::Unknown && is_dropped(&settled, &left) && may_need_key && !is_value {
        pipeline.perform(again(&typing, left)).await?;
        pipeline.remark(format!(
            "{label} drops its text when it loses the focus, so the value is not set yet. Enter may set it"
        ));
        return Ok(false);
    }
    Err(not_kept(field, text, &left))
}

/// Whether a field that has lost the focus still holds `text` in some spelling, or has passed it on.
async fn is_taken(field: &Element, text: &str, left: &FieldInfo, is_sent: bool) -> Result<bool> {
    Ok(left.kind != Kind::Text
        || is_reformatted(&left.value, text)
        || (left.value.is_empty() && (is_sent || are_chips(text, "", &field.text_receipt().await?.beside))))
}

fn not_kept(field: &Element, text: &str, left: &FieldInfo) -> Error {
    let (label, text, held) = (&field.label, shown(text), shown(&left.value));
    Error::failed(format!("{label} did not keep {text} when the edit ended, and holds {held}"))
}

/// An edit that was not ended, because keys follow it.
pub struct OpenEdit {
    field: Element,
    typed: FieldInfo,
}

impl OpenEdit {
    /// Checks what the page has made of the text, now that Tab has been pressed in its field.
    pub(in crate::pipeline) async fn check_after_tab(&self, pipeline: &Pipeline<'_>) -> Result<()> {
        let (field, text) = (&self.field, &self.typed.value);
        let Some(left) = if_reachable(field.inspect().await)? else { return Ok(()) };
        if is_taken(field, text, &left, pipeline.log.sent).await? {
            return Ok(());
        }
        // A page that listens for Tab may complete the text, or move it to a list.
        let is_used = self.typed.hears_keys
            && !is_date_or_time(text)
            && match left.value.is_empty() {
                true => page_shows(pipeline.page, text).await?,
                false => text.contains(char::is_alphabetic) && fold(&left.value).starts_with(&fold(text)),
            };
        if is_used { Ok(()) } else { Err(not_kept(field, text, &left)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chips_must_account_for_the_whole_text() {
        let beside = ["oak ×".to_owned(), "Red elm".to_owned()];
        assert!(are_chips("oak,ash", "ash", &beside) && are_chips("oak; red elm,", "", &beside));
        assert!(!are_chips("oak,fir,ash", "ash", &beside) && !are_chips("1,5", "5", &beside));
        assert!(!are_chips("oak", "oa", &beside) && !are_chips("ash", "ash", &beside));
    }
}
