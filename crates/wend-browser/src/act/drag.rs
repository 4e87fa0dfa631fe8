//! Dragging. It begins with the pointer; if the page starts an HTML drag, it goes on as one.

use serde_json::{Value, json};
use wend_core::verb::Button;

use super::input::{Command, mouse};
use crate::frames::Point;
use crate::state::Landing;
use crate::{Context, Element, Result};

/// Pages take a move for a drag once it passes a few pixels, and pick the target from the moves after that.
const THRESHOLD: f64 = 12.0;
const STEPS: u8 = 6;

pub fn drag_event(kind: &str, point: Point, data: &Value) -> Command {
    ("Input.dispatchDragEvent", json!({ "type": kind, "x": point.x, "y": point.y, "data": data }))
}

impl Context {
    pub(super) async fn drag(&self, from: &Element, start: Point, to: &Element, end: Option<(f64, f64)>) -> Result<()> {
        let intercept = |enabled: bool| ("Input.setInterceptDrags", json!({ "enabled": enabled }));
        let press = vec![
            intercept(true),
            mouse("mouseMoved", start, None, 0),
            mouse("mousePressed", start, Some(Button::Left), 1),
        ];
        self.dispatch(press).await?;
        let carried = self.carry(from, start, to, end).await;
        // Whatever happened, the button must not stay down.
        let data = self.shared.lock().activity.drag.take();
        let point = *carried.as_ref().unwrap_or(&start);
        let finish = data.map(|data| drag_event(if carried.is_ok() { "drop" } else { "dragCancel" }, point, &data));
        for command in
            finish.into_iter().chain([mouse("mouseReleased", point, Some(Button::Left), 1), intercept(false)])
        {
            self.dispatch(vec![command]).await?;
        }
        carried.map(drop)
    }

    /// Moves what has been picked up to its target, and says where that is.
    async fn carry(&self, from: &Element, start: Point, to: &Element, end: Option<(f64, f64)>) -> Result<Point> {
        self.drawn().await?;
        if !matches!(self.shared.lock().activity.landing, Landing::Landed) {
            return Ok(start);
        }
        let goal = async |scroll: bool| match end {
            Some((x, y)) => Ok(Point::at(x, y)),
            None => self.to_viewport(to, self.ask(to, "landingPoint", json!({ "scroll": scroll })).await?, false).await,
        };
        let toward = goal(false).await?;
        let reach: Option<(f64, f64)> = match end.is_none() && from.world.frame == to.world.frame {
            true => self.ask(to, "reachAmongPeers", json!({ "from": from.id })).await?,
            false => None,
        };
        let distance = (toward.x - start.x).hypot(toward.y - start.y).max(THRESHOLD);
        let mut at = start;
        for part in [0.5, 1.0] {
            at = between(start, toward, part * THRESHOLD / distance);
            self.move_pointer(at, true).await?;
        }
        self.ask::<()>(from, "drawn", json!({})).await?;

        let end = goal(true).await?;
        if end.scrolled {
            self.drawn().await?;
        }
        let data = self.shared.lock().activity.drag.clone();
        if let Some(data) = &data {
            self.dispatch(vec![drag_event("dragEnter", at, data)]).await?;
        }
        // A list may have made room already, and moved the target out of the place that is meant.
        let end = if reach.is_some() && !end.scrolled { toward } else { end };
        let (corner, end) = reach.map_or((at, end), |reach| past_centre(start, end, reach));
        let leg = |from, to| (1..=STEPS).map(move |step| between(from, to, f64::from(step) / f64::from(STEPS)));
        let sideways = leg(at, corner).filter(|_| (corner.x - at.x).abs() > THRESHOLD);
        for point in sideways.chain(leg(corner, end)).chain([end]) {
            match &data {
                Some(data) => drop(self.dispatch(vec![drag_event("dragOver", point, data)]).await?),
                None => self.move_pointer(point, true).await?,
            }
        }
        self.drawn().await.map(|()| end)
    }
}

/// The corner and the end of the way to a peer's place. A sorted list gives that place only to a pointer that has passed
/// its centre, and tells before from after by the direction of the last moves.
fn past_centre(start: Point, centre: Point, (across, down): (f64, f64)) -> (Point, Point) {
    if (centre.y - start.y).abs() > down {
        (Point::at(centre.x, start.y), Point::at(centre.x, centre.y + (down / 2.0).copysign(centre.y - start.y)))
    } else {
        (start, Point::at(centre.x + (across / 2.0).copysign(centre.x - start.x), centre.y))
    }
}

fn between(from: Point, to: Point, part: f64) -> Point {
    Point::at(from.x + (to.x - from.x) * part, from.y + (to.y - from.y) * part)
}
