//! From places within an element to points of the tab's viewport.

use wend_core::pointer::Offset;

use crate::Result;
use crate::element::Element;
use crate::script::call;
use crate::script::types::Point;

impl Element {
    /// Width and height in CSS pixels.
    pub async fn size(&self) -> Result<(f64, f64)> {
        let (left, top, right, bottom) = self.evaluate(call::Corners { id: self.id }).await?;
        Ok((right - left, bottom - top))
    }

    /// Where each offset from the element's top left lies now.
    pub async fn points_at(&self, offsets: &[Offset]) -> Result<Vec<(f64, f64)>> {
        let (left, top, ..) = self.evaluate(call::Corners { id: self.id }).await?;
        let mut points = Vec::new();
        for Offset(x, y) in offsets {
            let point = self.to_viewport(Point::at(left + x, top + y), false).await?;
            points.push((point.x, point.y));
        }
        Ok(points)
    }

    /// A point at which a press reaches the element, which is scrolled into view if need be.
    pub async fn point_to_press(&self) -> Result<(f64, f64)> {
        let locate = async || {
            self.to_viewport(self.evaluate(call::ClickablePoint { id: self.id, presses: true }).await?, true).await
        };
        let mut point = locate().await?;
        if point.scrolled {
            self.evaluate(call::WaitForPaint {}).await?;
            point = locate().await?;
        }
        Ok((point.x, point.y))
    }

    /// Scrolls the element into view, and waits until the page has drawn that.
    pub async fn reveal(&self) -> Result<()> {
        self.to_viewport(self.evaluate(call::ScrollToElement { id: self.id }).await?, true).await?;
        self.evaluate(call::WaitForPaint {}).await
    }
}
