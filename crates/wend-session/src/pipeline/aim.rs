//! Pointer input at places that the step gives in pixels.

use wend_browser::{Element, Op, Scope};
use wend_core::matching::Purpose;
use wend_core::pointer::{Offset, Stroke};
use wend_core::target::Target;

use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

type Point = (f64, f64);

impl Pipeline<'_> {
    /// Fails unless all the points are in the viewport, where alone the pointer can go.
    async fn check_in_view(&self, points: &[Point]) -> Result<()> {
        let (width, height) = self.page.metrics().await?.viewport;
        let is_in_view = |(x, y): &&Point| (0.0..width as f64).contains(x) && (0.0..height as f64).contains(y);
        match points.iter().find(|point| !is_in_view(point)) {
            Some((x, y)) => Err(Error::failed(format!(
                "the pointer would go to {x:.0},{y:.0}, outside the viewport of {width} by {height} pixels, so nothing \
                 was done. Scroll first, or take a nearer point"
            ))),
            None => Ok(()),
        }
    }

    /// The points of the viewport at these offsets from the element's top left. The first must be on the element.
    pub(super) async fn points_within(&self, element: &Element, offsets: &[Offset]) -> Result<Vec<Point>> {
        let (width, height) = element.size().await?;
        let is_outside = |Offset(x, y): &&Offset| !(0.0..width).contains(x) || !(0.0..height).contains(y);
        if let Some(first) = offsets.first().filter(is_outside) {
            let label = &element.label;
            return Err(Error::failed(format!(
                "{first} is outside {label}, which is {width:.0} by {height:.0} pixels"
            )));
        }
        // This also finds what covers the element, and reaches it in a pane that has scrolled it away.
        element.point_to_press().await?;
        let points = element.points_at(offsets).await?;
        if self.check_in_view(&points).await.is_ok() {
            return Ok(points);
        }
        element.reveal().await?;
        let points = element.points_at(offsets).await?;
        self.check_in_view(&points).await.map(|()| points)
    }

    /// Drags by a distance, or else along a path.
    pub(super) async fn drag_freely(
        &mut self,
        source: &Target,
        by: Option<Offset>,
        path: Option<&Stroke>,
    ) -> Result<()> {
        let element = self.resolve(source, Purpose::Point).await?;
        let path = path.map_or(&[][..], |path| &path.0);
        let points = match (by, self.point_of(source)) {
            (Some(Offset(right, down)), point) => {
                let (x, y) = if let Some(point) = point { point } else { element.point_to_press().await? };
                let points = vec![(x, y), (x + right, y + down)];
                self.check_in_view(&points).await.map(|()| points)?
            }
            (None, Some((x, y))) => {
                let points: Vec<_> = path.iter().map(|Offset(right, down)| (x + right, y + down)).collect();
                self.check_in_view(&points).await.map(|()| points)?
            }
            (None, None) => self.points_within(&element, path).await?,
        };
        let [start, via @ .., end] = &points[..] else { return Err(Error::input("a path needs two points")) };
        let page = self.page;
        let look =
            async || wend_browser::Result::Ok((element.position().await?, page.observe(Scope::Whole).await?.nodes));
        let before = look().await?;
        let (from, to, points) = (element.clone(), element.clone(), [Some(*start), Some(*end)]);
        let (_, settled) = self.execute(Op::Drag { from, to, points, via: via.to_vec() }).await?;
        self.log.is_open_ended = true;
        // What is drawn cannot be read back.
        let is_taken = settled.sent || settled.may_look_different || element.label.role == "canvas";
        if is_taken || if_reachable(look().await)?.is_none_or(|after| after != before) {
            self.log.may_look_different = true;
            return Ok(());
        }
        Err(Error::failed(format!(
            "{} was dragged, and nothing moved. It may have a handle to drag it by",
            element.label
        )))
    }
}
