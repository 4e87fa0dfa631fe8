//! Setting a control of any kind to a value, and reading that back.

mod cell;
mod commit;
mod sections;
mod slider;
mod text;

use wend_browser::{Element, FieldInfo, Kind, Obstacle, Op};
use wend_core::declaration::Class;
use wend_core::flow::FieldKind;
use wend_core::matching::Purpose;
use wend_core::report::Failure;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip};
use wend_core::value::{boolean, holds, native};
use wend_core::verb::Verb;

pub use self::commit::OpenEdit;
use self::commit::is_date_or_time;
pub(super) use self::text::type_once;
use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

const MAX_VALUE_BYTES: usize = 4 << 20;

pub(super) fn shown(text: &str) -> String {
    Quoted(&clip(text, 200)).to_string()
}

/// Whether `value` asks for a tick.
pub(super) fn state_for(toggle: &Element, value: &str) -> Result<bool> {
    let unclear = || Error::failed(format!("{} takes \"true\" or \"false\", not {}", toggle.label, shown(value)));
    boolean(value).ok_or_else(unclear)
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
            let megabytes = MAX_VALUE_BYTES >> 20;
            return Err(Error::input(format!("the value is larger than {megabytes} MB. Upload it as a file")));
        }
        let element = self.resolve(target, Purpose::Fill).await?;
        let Some(element) = Box::pin(self.fill_if_cell(target, element, value, append)).await? else { return Ok(()) };
        let (field, info) = self.field(element).await?;
        if self.names_secret(value)? {
            let result = self.type_secret(&field, &info, value, append).await;
            return self.note_set(&field, None, result);
        }
        self.log.is_public = !info.secret;
        if info.secret || info.kind != Kind::Text {
            self.note_field(if info.secret { FieldKind::Password } else { FieldKind::Plain });
        }
        let label = &field.label;
        // A whole date or time that is given to one of its sections is meant for them all.
        let is_for_sections =
            label.role == "spinbutton" && is_date_or_time(value) && !field.sections().await?.is_empty();
        let kind = if is_for_sections { Kind::Sections } else { info.kind };
        let value = &self.value_for(&field, &info, kind, value).await?;
        match kind {
            Kind::Text if info.read_only && label.role == "combobox" => self.select(field, &[value.into()]).await,
            Kind::Text | Kind::Rich | Kind::Editor => self.write(&field, info, value, append).await,
            Kind::Native => {
                let result = self.set_native(&field, &info, value).await;
                self.note_set(&field, None, result)
            }
            Kind::Slider => {
                let result = slider::set(self, &field, &info, value).await;
                self.note_set(&field, None, result)
            }
            Kind::Sections => {
                let result = sections::set(self, &field, value).await;
                self.note_set(&field, None, result)
            }
            Kind::Select | Kind::Choice => self.select(field, &[value.into()]).await,
            Kind::Toggle => self.toggle(&field, &info, state_for(&field, value)?).await,
            Kind::Other if label.role == "group" => self.select(field, &[value.into()]).await,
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

    pub(super) async fn click_toggle(&mut self, field: &Element, info: &FieldInfo, checked: bool) -> Result<()> {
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
            let state = if checked { "unchecked" } else { "checked" };
            return Err(Error::failed(format!("{label} was clicked, and the page left it {state}")));
        }
        self.log.set.extend(label.reference);
        Ok(())
    }

    pub(super) async fn write(&mut self, field: &Element, info: FieldInfo, value: &str, append: bool) -> Result<()> {
        // What an editor or one box of a code shows is only a part of the value, so it cannot be checked later.
        let shows_a_part = info.kind == Kind::Editor || !info.boxes.is_empty();
        let result = text::enter(self, field, info, value, append).await;
        if shows_a_part { result } else { self.note_set(field, None, result) }
    }

    /// Adds a remark if the field has gone. That is no error, since a row that is ticked off may leave its list.
    pub(super) async fn mention_if_gone(&self, verb: &Verb) {
        let sets = verb.class() == Class::SetField;
        let Some((_, label)) = self.log.found.first().filter(|_| sets) else { return };
        let is_read_back = !self.log.set.is_empty() && !["checkbox", "radio", "switch"].contains(&&*label.role);
        let Some(reference) = label.reference.filter(|_| !is_read_back) else { return };
        if let Err(wend_browser::Error::Blocked { obstacle, .. }) =
            self.page.locate(&Target::Ref(reference), Purpose::Point).await
            && matches!(*obstacle, Obstacle::Gone)
        {
            self.remark(format!("{label} has gone, so its value could not be read back"));
        }
    }

    pub(super) async fn set_native(&mut self, field: &Element, info: &FieldInfo, value: &str) -> Result<()> {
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
        if let Some(after) = if_reachable(field.inspect().await)?.filter(|after| after.value != nearest) {
            let held = shown(&after.value);
            return Err(Error::failed(format!("{label} did not keep {}, and holds {held}", shown(&wanted))));
        }
        self.log.set.extend(label.reference.filter(|_| nearest == value));
        Ok(())
    }
}
