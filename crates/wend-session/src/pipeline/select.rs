//! Choosing in a dropdown of any kind. Afterwards the choice is exactly what was asked, whatever it was before.

mod choice;
mod list;
mod ranking;

use wend_browser::{Element, FieldInfo, Kind, Op};
use wend_core::cell::split_list;
use wend_core::matching::Purpose;
use wend_core::target::Target;
use wend_core::text::quoted_list;

use self::list::{List, labels};
use self::ranking::{MAX_LISTED, best_match, no_such_option, rank};
use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

impl Pipeline<'_> {
    /// The dropdown that a person would work for `element`, which may be its label or the hidden select behind it.
    async fn dropdown(&self, element: Element) -> Result<(Element, FieldInfo)> {
        let info = element.info().await?;
        let is_stood_for = info.kind == Kind::Select || matches!(&*element.label.role, "text" | "heading" | "group");
        match element.inner_field(&info).filter(|_| is_stood_for) {
            Some(shown) => Ok((shown.clone(), shown.inspect().await?)),
            None => Ok((element, info)),
        }
    }

    /// With `each`, the values are lists, which may also be empty.
    pub(super) async fn select_in(&mut self, target: &Target, values: &[String], each: bool) -> Result<()> {
        let element = self.resolve(target, Purpose::Select).await?;
        let items: Vec<_> = values.iter().filter(|_| each).flat_map(|list| split_list(list)).collect();
        self.select(element, if each { &items } else { values }).await
    }

    pub(super) async fn select(&mut self, element: Element, values: &[String]) -> Result<()> {
        let (element, info) = self.dropdown(element).await?;
        // A wrapper stands for a native select, but a scripted dropdown is more than the search field inside it.
        let (field, inner) = self.field(element.clone()).await?;
        if inner.kind == Kind::Select {
            let result = self.select_native(&field, &inner, values).await;
            return self.note_set(&field, None, result);
        }
        if let ([value], true) = (values, inner.suggests) {
            return self.write(&field, inner, value, false).await;
        }
        if !matches!(info.kind, Kind::Choice | Kind::Other | Kind::Text | Kind::Rich) {
            return Err(Error::failed(format!("{} is not a dropdown. Fill or click it instead", element.label)));
        }
        let result = choice::set(List::of(self, &element), &info, values).await;
        let last = result.as_ref().ok().filter(|_| !values.is_empty()).cloned();
        self.note_set(&element, last.as_deref(), result.map(drop))
    }

    async fn select_native(&mut self, select: &Element, info: &FieldInfo, values: &[String]) -> Result<()> {
        let label = &select.label;
        if values.len() != 1 && !info.multiple {
            return Err(Error::failed(format!("{label} takes exactly one value")));
        }
        self.log.has_no_listeners = !info.heard;
        let (indices, options) = loop {
            let options = select.native_options().await?;
            let enabled: Vec<_> =
                options.iter().filter(|option| !option.disabled).map(|option| option.label.clone()).collect();
            let index_of = |wanted: &String| {
                let ranked = options.iter().enumerate().filter_map(|(at, option)| {
                    let rank = rank(std::slice::from_ref(&option.label), &option.value, wanted)?;
                    Some((rank, (at, option.value.as_str(), option.disabled)))
                });
                best_match(label, wanted, ranked.collect())?.ok_or_else(|| no_such_option(label, wanted, &enabled))
            };
            match values.iter().map(index_of).collect::<Result<Vec<_>>>() {
                // A list with nothing to choose from may still be waiting for its options.
                Err(_) if options.len() < 2 && tokio::time::Instant::now() < self.deadline => self.page.changed().await,
                indices => break (indices?, options),
            }
        };
        let (_, settled) = self.execute(Op::Choose { element: select.clone(), indices: indices.clone() }).await?;
        let Some(after) = if_reachable(select.native_options().await)? else { return Ok(()) };
        // A list that hands its choice on to another loses the option, which is no failure.
        let is_undone = |&at: &usize| {
            let mut same = after.iter().filter(|option| option.value == options[at].value).peekable();
            same.peek().is_some() && same.all(|option| !option.selected)
        };
        if !indices.iter().any(is_undone) {
            self.log.set.extend(label.reference);
            return Ok(());
        }
        let chosen: Vec<_> = after.iter().filter(|option| option.selected).map(|option| &option.label).collect();
        let undone = format!("the page set {label} back to {}", quoted_list(&chosen, MAX_LISTED));
        // A menu of commands carries one out, and then shows its title again.
        if !settled.sent || settled.failed_status.is_some() {
            return Err(Error::failed(undone));
        }
        self.remark(format!("After sending a request, {undone}"));
        Ok(())
    }

    pub(super) async fn options(&mut self, target: &Target) -> Result<Vec<String>> {
        let element = self.resolve(target, Purpose::Select).await?;
        let (element, _) = self.dropdown(element).await?;
        let (field, info) = self.field(element.clone()).await?;
        if info.kind == Kind::Select {
            return Ok(field.native_options().await?.into_iter().map(|option| option.label).collect());
        }
        let mut list = List::of(self, &element);
        let labels = labels(&list.open().await?);
        list.close().await.map(|()| labels)
    }
}
