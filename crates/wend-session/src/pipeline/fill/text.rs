//! Typing a text into a field or an editor, and reading it back.

use std::collections::VecDeque;

use wend_browser::{Element, FieldInfo, Kind, Op, Settled, TextReceipt, Typing};
use wend_core::keys::Chord;
use wend_core::text::{count, fold, quoted_list};
use wend_core::value::{holds, native};

use super::commit::{are_chips, end_edit, is_date_or_time};
use super::shown;
use crate::error::{Error, Result};
use crate::pipeline::{Pipeline, if_reachable};

/// A longer text is never typed key by key.
const MAX_KEYED: usize = 300;

/// Sends the text once. A second way of typing is tried only if the page made no use of the first.
pub(super) async fn enter(
    pipeline: &mut Pipeline<'_>,
    field: &Element,
    mut info: FieldInfo,
    value: &str,
    append: bool,
) -> Result<()> {
    let label = &field.label;
    let (text, wanted) = texts_for(field, &info, value, append)?;
    pipeline.log.has_no_listeners = !info.heard;
    let mut methods = VecDeque::from(typing_methods(&label.role, &info, &text, append));
    let mut may_repeat = true;
    // A picker that opens on the focus redraws its field, so it gets to finish first.
    if info.kind == Kind::Text && info.hears_keys && is_date_or_time(&text) {
        pipeline.perform(Op::Press { element: Some(field.clone()), chords: vec![Chord::known("Shift")] }).await?;
    }
    let (mut held, mut is_used) = (String::new(), false);
    while let Some(how) = methods.pop_front().filter(|_| !is_used) {
        let op = Op::Type { element: field.clone(), info: Box::new(info.clone()), text: text.clone(), append, how };
        let (_, settled) = pipeline.execute(op.clone()).await?;
        check_neighbours(field, &info).await?;
        // A field that submits itself, as the last box of a code does, may be gone by now.
        let Some(after) = if_reachable(field.inspect().await)? else {
            return Ok(settled.delivered_to(field)?);
        };
        held = content(pipeline, field, &after, &wanted).await?;
        if has_taken(&after, &held, &wanted, append) {
            let is_as_given = end_edit(pipeline, field, &info.value, &after, op).await? && held == wanted;
            pipeline.log.set.extend(label.reference.filter(|_| is_as_given));
            return Ok(());
        }
        // A picker that opens may take the focus, once.
        if settled.missed() && held == info.value && std::mem::take(&mut may_repeat) {
            methods.push_front(how);
            continue;
        }
        if let (true, Err(error)) = (settled.missed(), settled.delivered_to(field)) {
            let error = Error::from(error);
            let is_untouched = held == info.value || info.secret;
            return Err(if is_untouched {
                error
            } else {
                error.followed_by(&format!("It now holds {}", shown(&held)))
            });
        }
        let receipt = field.text_receipt().await?;
        if are_chips(&text, &held, &receipt.beside) {
            return end_edit(pipeline, field, &info.value, &after, op).await.map(drop);
        }
        if held.is_empty() && (receipt.proxy || after.kind == Kind::Editor) && settled.failed_status.is_none() {
            pipeline
                .remark(format!("{label} passes its text on, so the value could not be read back. It was sent once"));
            return Ok(());
        }
        // A number field passes nothing on, and a second number takes the place of the first.
        is_used = match &*label.role {
            "spinbutton" => settled.sent,
            _ => may_have_used(&text, &info.value, &held, &receipt, &settled),
        };
        info = after;
    }
    let advice =
        if is_used && held.is_empty() { ". The page may have used it. Look before you fill it again" } else { "" };
    Err(Error::failed(match info.secret {
        true => format!("{label} did not keep the value{advice}"),
        false => format!("{label} did not take {}, and holds {}{advice}", shown(&text), shown(&held)),
    }))
}

/// Types into the editor of a cell, and leaves the edit open. Only one way is tried, since a grid may commit on any key.
pub(in crate::pipeline) async fn type_once(
    pipeline: &mut Pipeline<'_>,
    editor: &Element,
    info: FieldInfo,
    value: &str,
    append: bool,
) -> Result<()> {
    let (text, wanted) = texts_for(editor, &info, value, append)?;
    let how = if info.hears_keys { Typing::InsertThenKey } else { Typing::Insert };
    pipeline.perform(Op::Type { element: editor.clone(), info: Box::new(info), text, append, how }).await?;
    match if_reachable(editor.inspect().await)?.filter(|now| !holds(&now.value, &wanted)) {
        Some(now) => Err(Error::failed(format!("its editor made {} of {}", shown(&now.value), shown(&wanted)))),
        None => Ok(()),
    }
}

/// The text to type, and what the field is then to hold.
fn texts_for(field: &Element, info: &FieldInfo, value: &str, append: bool) -> Result<(String, String)> {
    let text = text_to_type(field, info, value, append)?;
    let wanted = if append { format!("{}{text}", info.value) } else { text.clone() };
    Ok((text, wanted))
}

/// Fails if typing into one block of an editor has cost the page other blocks.
async fn check_neighbours(field: &Element, info: &FieldInfo) -> Result<()> {
    let lost = if info.among_blocks { field.lost_neighbours().await? } else { Vec::new() };
    if lost.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!(
        "{} was typed into, and other content has gone with its old text: {}. Undo that or reload before you save",
        field.label,
        quoted_list(&lost, 3)
    )))
}

/// What a field holds. An editor renders only a part of a long text, and so is asked for a copy of all of it.
async fn content(pipeline: &mut Pipeline<'_>, field: &Element, info: &FieldInfo, wanted: &str) -> Result<String> {
    if !info.boxes.is_empty() {
        return Ok(info.boxes.concat());
    }
    if info.kind == Kind::Text || (info.kind == Kind::Rich && fold(&info.value) == fold(wanted)) {
        return Ok(info.value.clone());
    }
    if info.terminal {
        return Ok(String::new());
    }
    let by_keys = info.kind == Kind::Editor;
    if by_keys {
        pipeline.execute(Op::Press { element: Some(field.clone()), chords: vec![Chord::select_all()] }).await?;
    }
    let copied = field.copied_text().await?.replace("\r\n", "\n");
    if by_keys && !copied.is_empty() {
        pipeline.execute(Op::Press { element: None, chords: vec![Chord::known("ArrowRight")] }).await?;
    }
    Ok(if copied.is_empty() && !by_keys { info.value.clone() } else { copied })
}

/// The text to type, or why the field cannot take it. This is known before anything is typed.
fn text_to_type(field: &Element, info: &FieldInfo, value: &str, append: bool) -> Result<String> {
    let label = &field.label;
    if info.input_type == "number" {
        return native("number", value).map_err(|problem| Error::failed(format!("{label}: {problem}")));
    }
    let is_code = !info.boxes.is_empty();
    let text = if is_code { value.replace([' ', '-'], "") } else { value.replace("\r\n", "\n") };
    let room = if is_code { Some(info.boxes.len()) } else { info.max_length };
    let length = text.encode_utf16().count() + if append { info.value.encode_utf16().count() } else { 0 };
    if let Some(room) = room.filter(|&room| length > room) {
        let room = count(room, "character");
        return Err(Error::failed(format!("{label} takes at most {room}, and the value has {length}")));
    }
    Ok(text)
}

/// The methods to try in order: the cheapest that the page is likely to accept, then a fallback.
fn typing_methods(role: &str, info: &FieldInfo, text: &str, append: bool) -> Vec<Typing> {
    let is_short = text.chars().count() <= MAX_KEYED;
    // The first digits of a number may be below its least value, and be put right at once.
    let is_amount = role == "spinbutton" && !text.is_empty();
    let mut methods = match info.kind {
        // A terminal may take a paste and give no sign of that. It takes a line break only in a paste, though.
        Kind::Editor if info.terminal && !text.contains('\n') => vec![Typing::Insert],
        Kind::Editor => vec![Typing::Paste],
        Kind::Rich => vec![Typing::Insert, Typing::Paste],
        _ if !info.boxes.is_empty() || (info.own_keys && is_short) => vec![Typing::Keys],
        _ if !is_short => vec![Typing::Insert],
        _ if info.hears_keys && (is_date_or_time(text) || is_amount) && !append => {
            vec![Typing::InsertWhole, Typing::Paste, Typing::Keys]
        }
        // A field for tags listens for the key of the separator.
        _ if info.hears_keys && info.is_bare && text.contains([',', ';']) => vec![Typing::Keys],
        _ if info.hears_keys => vec![Typing::InsertThenKey, Typing::Keys],
        _ => vec![Typing::Insert, Typing::Keys],
    };
    if append {
        methods.truncate(1);
    }
    methods
}

/// Whether the page may have made use of a text that its field does not hold, and would do so again. It has not if
/// nothing else came of the text, and the page either kept it out of the field or drew the field anew without it, as a
/// mask that takes only keys does. A field that is left empty may have passed the text on.
fn may_have_used(text: &str, before: &str, held: &str, receipt: &TextReceipt, settled: &Settled) -> bool {
    let characters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let (before, kept) = (characters(before), characters(held));
    // The last character may have been sent as a key.
    let without_key = text.chars().next_back().and_then(|key| kept.strip_suffix(key)).unwrap_or(&kept);
    let is_ignored = !held.is_empty() && (kept == before || without_key.is_empty() || without_key == before);
    let has_effect = receipt.answered || receipt.proxy || settled.sent || settled.failed_status.is_some();
    has_effect || (receipt.entered && !is_ignored)
}

fn has_taken(info: &FieldInfo, held: &str, wanted: &str, append: bool) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    match info.kind {
        // One character for one box of a code leaves the others as they are.
        Kind::Text if !info.boxes.is_empty() && wanted.chars().count() == 1 => holds(&info.value, wanted),
        Kind::Text if info.secret => held == wanted,
        Kind::Text => holds(held, wanted),
        Kind::Editor if !append => held.trim_end() == wanted.trim_end(),
        // An editor may add spacing, but not run words together.
        _ => {
            let has_each_word = append || held.split_whitespace().count() >= wanted.split_whitespace().count();
            has_each_word && squeezed(&fold(held)) == squeezed(&fold(wanted))
        }
    }
}
