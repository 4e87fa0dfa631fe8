//! Setting a control of any kind to a value, and reading that back.

use wend_browser::{Element, FieldInfo, Kind, Op, Settled, TextReceipt, Typing};
use wend_core::flow::FieldKind;
use wend_core::keys::Chord;
use wend_core::matching::Purpose;
use wend_core::report::{Failure, Notice};
use wend_core::target::Target;
use wend_core::text::{Quoted, clip, count, fold, quoted_list};
use wend_core::value::{boolean, holds, native};

use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

const MAX_VALUE_BYTES: usize = 4 << 20;
/// A longer text is never typed key by key.
const MAX_KEYED: usize = 300;
const MAX_SLIDER_STEPS: f64 = 5000.0;

fn shown(text: &str) -> String {
    Quoted(&clip(text, 200)).to_string()
}

impl Pipeline<'_> {
    /// The element, or the one field that it labels or wraps.
    pub(super) async fn field(&self, element: Element) -> Result<(Element, FieldInfo)> {
        let info = element.info().await?;
        match element.inner_field(&info) {
            Some(inner) => Ok((inner.clone(), inner.inspect().await?)),
            None => Ok((element, info)),
        }
    }

    pub(super) async fn fill(&mut self, target: &Target, value: &str, append: bool) -> Result<()> {
        if value.len() > MAX_VALUE_BYTES {
            return Err(Error::input(format!(
                "the value is larger than {} MB. Upload it as a file",
                MAX_VALUE_BYTES >> 20
            )));
        }
        let element = self.resolve(target, Purpose::Fill).await?;
        let (field, info) = self.field(element).await?;
        if let Some(secret) = self.reveal(value)? {
            let result = self.confide(&field, &info, secret, append).await;
            return self.note_set(&field, None, result);
        }
        self.trace.is_public = !info.secret;
        if info.secret || info.kind != Kind::Text {
            self.note_field(if info.secret { FieldKind::Password } else { FieldKind::Plain });
        }
        let label = &field.label;
        match info.kind {
            Kind::Text if info.read_only && label.role == "combobox" => self.select(field, &[value.into()]).await,
            Kind::Text | Kind::Rich | Kind::Editor => self.write(&field, info, value, append).await,
            Kind::Native => {
                let result = self.set_native(&field, &info, value).await;
                self.note_set(&field, None, result)
            }
            Kind::Slider => {
                let result = self.slide(&field, &info, value).await;
                self.note_set(&field, None, result)
            }
            Kind::Select | Kind::Choice => self.select(field, &[value.into()]).await,
            Kind::Toggle => {
                let checked = boolean(value).ok_or_else(|| {
                    Error::failed(format!("{label} takes \"true\" or \"false\", not {}", shown(value)))
                })?;
                self.toggle(&field, &info, checked).await
            }
            Kind::File => Err(Error::new(Failure::TakesFile, format!("{label} takes a file. Upload to it instead"))),
            Kind::Option | Kind::Other => {
                Err(Error::failed(format!("{label} is not a field. If it opens one, click it first")))
            }
        }
    }

    pub(super) async fn check(&mut self, target: &Target, checked: bool) -> Result<()> {
        let element = self.resolve(target, Purpose::Check).await?;
        let (field, info) = self.field(element).await?;
        self.toggle(&field, &info, checked).await
    }

    async fn toggle(&mut self, field: &Element, info: &FieldInfo, checked: bool) -> Result<()> {
        let result = self.click_toggle(field, info, checked).await;
        self.note_set(field, None, result)
    }

    async fn click_toggle(&mut self, field: &Element, info: &FieldInfo, checked: bool) -> Result<()> {
        let label = &field.label;
        match info.checked {
            None => return Err(Error::failed(format!("{label} cannot be ticked. Click it instead"))),
            Some(now) if now == checked => return Ok(()),
            Some(_) if !checked && label.role.ends_with("radio") => {
                return Err(Error::failed(format!("{label} is cleared only by checking another of its group")));
            }
            Some(_) => {}
        }
        self.click_on(field).await?;
        if if_reachable(field.inspect().await)?.is_some_and(|after| after.checked != Some(checked)) {
            return Err(Error::failed(format!(
                "{label} was clicked, and the page left it {}",
                if checked { "unchecked" } else { "checked" }
            )));
        }
        self.trace.set.extend(label.reference);
        Ok(())
    }

    pub(super) async fn write(&mut self, field: &Element, info: FieldInfo, value: &str, append: bool) -> Result<()> {
        // What an editor or one box of a code shows is only a part of the value, so it cannot be checked later.
        let shows_a_part = info.kind == Kind::Editor || !info.boxes.is_empty();
        let result = self.type_text(field, info, value, append).await;
        if shows_a_part { result } else { self.note_set(field, None, result) }
    }

    /// Sends the text once. A second way of typing is tried only if the page made no use of the first.
    async fn type_text(&mut self, field: &Element, mut info: FieldInfo, value: &str, append: bool) -> Result<()> {
        let label = &field.label;
        let text = fitting(field, &info, value, append)?;
        let wanted = if append { format!("{}{text}", info.value) } else { text.clone() };
        self.trace.is_unheard = !info.heard;
        let mut ways = ways_to_type(&info, &text, append).into_iter();
        let (mut held, mut is_used) = (String::new(), false);
        while let Some(how) = ways.next().filter(|_| !is_used) {
            let op = Op::Type { element: field.clone(), info: Box::new(info.clone()), text: text.clone(), append, how };
            let (_, settled) = self.execute(op).await?;
            self.check_neighbours(field, &info).await?;
            // A field that submits itself, as the last box of a code does, may be gone by now.
            let Some(after) = if_reachable(field.inspect().await)? else {
                return Ok(settled.delivered_to(field)?);
            };
            held = self.content(field, &after, &wanted).await?;
            if has_taken(&after, &held, &wanted, append) {
                self.trace.set.extend(label.reference.filter(|_| held == wanted));
                return Ok(());
            }
            if settled.missed() {
                settled.delivered_to(field)?;
            }
            let receipt = field.text_receipt().await?;
            if held.is_empty() && (receipt.proxy || after.kind == Kind::Editor) && settled.failed_status.is_none() {
                let remark =
                    format!("{label} passes its text on, so the value could not be read back. It was sent once");
                self.page.context().notify(Notice::Remark(remark));
                return Ok(());
            }
            is_used = may_have_used(&text, &info.value, &held, receipt, &settled);
            info = after;
        }
        let advice =
            if is_used && held.is_empty() { ". The page may have used it. Look before you fill it again" } else { "" };
        Err(Error::failed(match info.secret {
            true => format!("{label} did not keep the value{advice}"),
            false => format!("{label} did not take {}, and holds {}{advice}", shown(&text), shown(&held)),
        }))
    }

    /// Fails if typing into one block of an editor has cost the page other blocks.
    async fn check_neighbours(&self, field: &Element, info: &FieldInfo) -> Result<()> {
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
    async fn content(&mut self, field: &Element, info: &FieldInfo, wanted: &str) -> Result<String> {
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
            self.execute(Op::Press { element: Some(field.clone()), chords: vec![Chord::select_all()] }).await?;
        }
        let copied = field.copied_text().await?.replace("\r\n", "\n");
        if by_keys && !copied.is_empty() {
            self.execute(Op::Press { element: None, chords: vec![Chord::known("ArrowRight")] }).await?;
        }
        Ok(if copied.is_empty() && !by_keys { info.value.clone() } else { copied })
    }

    async fn set_native(&mut self, field: &Element, info: &FieldInfo, value: &str) -> Result<()> {
        let label = &field.label;
        let wanted = native(&info.input_type, value).map_err(|problem| Error::failed(format!("{label}: {problem}")))?;
        let nearest = field.would_hold(&wanted).await?;
        if !holds(&nearest, &wanted) {
            let advice = if nearest.is_empty() {
                "Write it as the snapshot shows".into()
            } else {
                format!("The nearest that it takes is {}", shown(&nearest))
            };
            return Err(Error::failed(format!("{label} cannot hold {}. {advice}", shown(value))));
        }
        self.execute(Op::SetNative { element: field.clone(), value: wanted.clone() }).await?;
        match if_reachable(field.inspect().await)? {
            Some(after) if after.value != nearest => Err(Error::failed(format!(
                "{label} did not keep {}, and holds {}",
                shown(&wanted),
                shown(&after.value)
            ))),
            _ => {
                self.trace.set.extend(label.reference.filter(|_| nearest == value));
                Ok(())
            }
        }
    }

    /// Moves an ARIA slider with the arrow keys. The first press shows how large its steps are.
    async fn slide(&mut self, field: &Element, info: &FieldInfo, value: &str) -> Result<()> {
        let label = &field.label;
        let (least, most) = info.range;
        let wanted =
            value.trim().parse::<f64>().ok().filter(|wanted| label.role != "slider" || (least..=most).contains(wanted));
        let wanted = wanted.ok_or_else(|| {
            Error::failed(format!("{label} takes a number from {least} to {most}, not {}", shown(value)))
        })?;
        let mut now =
            info.number.ok_or_else(|| Error::failed(format!("{label} does not tell its value. Drag it instead")))?;
        for [down, up] in [["ArrowLeft", "ArrowRight"], ["ArrowDown", "ArrowUp"]] {
            let mut step = f64::INFINITY;
            for round in 0..3 {
                let presses = if round == 0 { 1.0 } else { ((wanted - now).abs() / step).round() };
                if (wanted - now).abs() < 1e-9 || !(1.0..=MAX_SLIDER_STEPS).contains(&presses) {
                    break;
                }
                let chords = vec![Chord::known(if wanted > now { up } else { down }); presses as usize];
                self.execute(Op::Press { element: Some(field.clone()), chords }).await?;
                let before = std::mem::replace(&mut now, field.inspect().await?.number.unwrap_or(f64::NAN));
                step = (now - before).abs() / presses;
            }
        }
        if (wanted - now).abs() < 1e-9 {
            Ok(())
        } else {
            Err(Error::failed(format!("{label} cannot be set to {wanted}, and stands at {now}")))
        }
    }
}

/// The text to type, or why the field cannot take it. This is known before anything is typed.
fn fitting(field: &Element, info: &FieldInfo, value: &str, append: bool) -> Result<String> {
    let label = &field.label;
    if info.input_type == "number" {
        return native("number", value).map_err(|problem| Error::failed(format!("{label}: {problem}")));
    }
    let is_code = !info.boxes.is_empty();
    let text = if is_code { value.replace([' ', '-'], "") } else { value.replace("\r\n", "\n") };
    let room = if is_code { Some(info.boxes.len()) } else { info.max_length };
    let length = text.encode_utf16().count() + if append { info.value.encode_utf16().count() } else { 0 };
    match room.filter(|&room| length > room) {
        Some(room) => Err(Error::failed(format!(
            "{label} takes at most {}, and the value has {length}",
            count(room, "character")
        ))),
        None => Ok(text),
    }
}

/// The cheapest way that the page is likely to understand, then the one for pages that it did not suit.
fn ways_to_type(info: &FieldInfo, text: &str, append: bool) -> Vec<Typing> {
    let is_short = text.chars().count() <= MAX_KEYED;
    let mut ways = match info.kind {
        // A terminal may take a paste and give no sign of that. It takes a line break only in a paste, though.
        Kind::Editor if info.terminal && !text.contains('\n') => vec![Typing::Insert],
        Kind::Editor => vec![Typing::Paste],
        Kind::Rich => vec![Typing::Insert, Typing::Paste],
        _ if !info.boxes.is_empty() || (info.own_keys && is_short) => vec![Typing::Keys],
        _ if !is_short => vec![Typing::Insert],
        _ if info.hears_keys => vec![Typing::InsertThenKey, Typing::Keys],
        _ => vec![Typing::Insert, Typing::Keys],
    };
    if append {
        ways.truncate(1);
    }
    ways
}

/// Whether the page may have made use of a text that its field does not hold, and would do so again. It has not if
/// nothing else came of the text, and the page either kept it out of the field or drew the field anew without it, as a
/// mask that takes only keys does. A field that is left empty may have passed the text on.
fn may_have_used(text: &str, before: &str, held: &str, receipt: TextReceipt, settled: &Settled) -> bool {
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
