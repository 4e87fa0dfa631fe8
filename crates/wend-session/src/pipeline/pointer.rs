//! Steps of the pointer and the wheel.

use wend_browser::{Before, Element, Kind, Op, Scope, Settled};
use wend_core::matching::Purpose;
use wend_core::pointer::{Modifiers, Offset};
use wend_core::report::Notice;
use wend_core::target::Target;
use wend_core::text::quoted_list;
use wend_core::verb::Button;

use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

/// How a click of the left button differs from a plain one.
#[derive(Clone, Copy)]
pub(super) enum Click {
    Plain,
    Double,
    /// With these keys held.
    Holding(u8),
    /// At this point of the viewport.
    At((f64, f64)),
}

pub(super) fn left_click(element: &Element, how: Click) -> Op {
    let (count, modifiers, at) = match how {
        Click::Plain => (1, 0, None),
        Click::Double => (2, 0, None),
        Click::Holding(keys) => (1, keys, None),
        Click::At(point) => (1, 0, Some(point)),
    };
    Op::Click { element: element.clone(), button: Button::Left, count, modifiers, at }
}

impl Pipeline<'_> {
    pub(super) async fn click(
        &mut self,
        target: &Target,
        button: Button,
        count: u8,
        modifiers: Option<Modifiers>,
        at: Option<Offset>,
    ) -> Result<()> {
        let element = self.resolve(target, Purpose::Click).await?;
        // The list of a native dropdown is drawn outside the page, where no snapshot could show it.
        if element.label.role == "combobox" && element.info().await?.kind == Kind::Select {
            let options: Vec<_> = element.native_options().await?.into_iter().map(|option| option.label).collect();
            let options = quoted_list(&options, 30);
            return Err(Error::failed(format!("{} needs no click. Select one of: {options}", element.label)));
        }
        if element.label.role == "link" && !self.acted {
            self.page.await_pending(Before::Leave, self.options.site_timeout).await?;
        }
        self.log.is_open_ended = true;
        let at = match at {
            Some(offset) => self.points_within(&element, &[offset]).await?.pop(),
            None => self.point_of(target),
        };
        let modifiers = modifiers.map_or(0, |held| held.0);
        let (_, settled) = self.execute(Op::Click { element, button, count, modifiers, at }).await?;
        self.mention_chooser(&settled);
        Ok(())
    }

    /// A plain click, as a part of some other step.
    pub(super) async fn click_on(&mut self, element: &Element) -> Result<Settled> {
        self.click_as(element, Click::Plain).await
    }

    pub(super) async fn click_as(&mut self, element: &Element, how: Click) -> Result<Settled> {
        Ok(self.execute(left_click(element, how)).await?.1)
    }

    pub(super) async fn hover(&mut self, target: &Target) -> Result<()> {
        if let Some(device) = self.page.context().emulation().device {
            return Err(Error::failed(format!("the emulated {} cannot hover. Click, which taps", device.name)));
        }
        let element = self.resolve(target, Purpose::Point).await?;
        self.log.is_open_ended = true;
        self.perform(Op::Hover { element, at: self.point_of(target) }).await
    }

    pub(super) async fn drag(&mut self, source: &Target, destination: &Target) -> Result<()> {
        let from = self.resolve(source, Purpose::Point).await?;
        let to = self.resolve(destination, Purpose::Point).await?;
        let page = self.page;
        let look = async || {
            let content =
                page.observe(Scope::Whole).await?.nodes.into_iter().map(|node| (node.name, node.detail.value));
            wend_browser::Result::Ok((from.position().await?, to.position().await?, content.collect::<Vec<_>>()))
        };
        let (before, places) = (look().await?, from.places_in_list(&to).await?);
        let points = [self.point_of(source), self.point_of(destination)];
        let (_, settled) =
            self.execute(Op::Drag { from: from.clone(), to: to.clone(), points, via: Vec::new() }).await?;
        // A list puts an item in its target's place, or beside the target.
        if let (Some((start, goal)), Some((now, target))) =
            (places, if_reachable(from.places_in_list(&to).await)?.flatten())
            && ![start, goal].contains(&now)
            && now.abs_diff(target) > 1
        {
            let problem = format!("{} was dragged from place {start} to {} in place {goal}", from.label, to.label);
            return Err(Error::failed(format!("{problem}, and has stopped in place {now}")));
        }
        // What is drawn on a canvas cannot be read back.
        let is_taken = settled.sent || [&from, &to].iter().any(|end| end.label.role == "canvas");
        self.log.is_open_ended = true;
        if is_taken || if_reachable(look().await)?.is_none_or(|after| after != before) {
            return Ok(());
        }
        Err(Error::failed(format!(
            "{} was dragged to {}, and nothing moved. It may have a handle to drag it by",
            from.label, to.label
        )))
    }

    pub(super) async fn scroll(&mut self, pages: f64, target: Option<&Target>) -> Result<()> {
        let element = self.resolve_scope(target).await?;
        let (moved, _) = self.execute(Op::Scroll { element, pages }).await?;
        if moved == false {
            self.page.context().notify(Notice::NotScrolled { is_up: pages < 0.0 });
        }
        Ok(())
    }
}
