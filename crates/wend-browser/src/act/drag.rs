//! Dragging. A drag begins with the pointer, and if the page starts an HTML drag, goes on as one.

use serde_json::{Value, json};
use wend_core::verb::Button;

use super::input::{Command, dispatch, mouse, move_pointer};
use super::wait_for_paint;
use crate::Result;
use crate::element::Element;
use crate::script::call;
use crate::script::types::Point;
use crate::state::Delivery;
use crate::tabs::Tabs;

/// Pages take a move for a drag once it passes a few pixels, and pick the target from the moves after that.
const THRESHOLD: f64 = 12.0;
const STEPS: u8 = 6;

pub fn drag_event(kind: &str, point: Point, data: &Value) -> Command {
    ("Input.dispatchDragEvent", json!({ "type": kind, "x": point.x, "y": point.y, "data": data }))
}

pub async fn drag(
    tabs: &Tabs,
    from: &Element,
    start: Point,
    to: &Element,
    end: Option<(f64, f64)>,
    via: &[(f64, f64)],
) -> Result<()> {
    let intercept = |enabled: bool| ("Input.setInterceptDrags", json!({ "enabled": enabled }));
    let press =
        vec![intercept(true), mouse("mouseMoved", start, None, 0), mouse("mousePressed", start, Some(Button::Left), 1)];
    dispatch(&tabs.shared, press).await?;
    let carried = carry(tabs, from, start, to, end, via).await;
    // Whatever happened, the button must not stay down.
    let data = tabs.shared.lock().activity.drag.take();
    let point = *carried.as_ref().unwrap_or(&start);
    let finish = data.map(|data| drag_event(if carried.is_ok() { "drop" } else { "dragCancel" }, point, &data));
    for command in finish.into_iter().chain([mouse("mouseReleased", point, Some(Button::Left), 1), intercept(false)]) {
        dispatch(&tabs.shared, vec![command]).await?;
    }
    carried.map(drop)
}

/// Moves what has been picked up to its target, and says where that is.
async fn carry(
    tabs: &Tabs,
    from: &Element,
    start: Point,
    to: &Element,
    end: Option<(f64, f64)>,
    via: &[(f64, f64)],
) -> Result<Point> {
    wait_for_paint(tabs).await?;
    if !matches!(tabs.shared.lock().activity.delivery, Delivery::Delivered) {
        return Ok(start);
    }
    let goal = async |scroll: bool| match end {
        Some((x, y)) => Ok(Point::at(x, y)),
        None => to.to_viewport(to.evaluate(call::DropPoint { id: to.id, scroll }).await?, false).await,
    };
    let via: Vec<_> = via.iter().map(|&(x, y)| Point::at(x, y)).collect();
    let toward = if let Some(&first) = via.first() { first } else { goal(false).await? };
    let reach = match end.is_none() && from.frame.world().frame == to.frame.world().frame {
        true => to.evaluate(call::HalfSizeInList { id: to.id, from: from.id }).await?,
        false => None,
    };
    let distance = (toward.x - start.x).hypot(toward.y - start.y).max(THRESHOLD);
    let mut at = start;
    for part in [0.5, 1.0] {
        at = between(start, toward, part * THRESHOLD / distance);
        move_pointer(&tabs.shared, at, true).await?;
    }
    from.evaluate(call::WaitForPaint {}).await?;

    let end = goal(true).await?;
    if end.scrolled {
        wait_for_paint(tabs).await?;
    }
    // A list may have made room already, and moved the target out of the place that is meant.
    let end = if reach.is_some() && !end.scrolled { toward } else { end };
    let (corner, end) = reach.map_or((at, end), |reach| past_centre(start, end, reach));
    let leg = |from, to| (1..=STEPS).map(move |step| between(from, to, f64::from(step) / f64::from(STEPS)));
    let sideways = leg(at, corner).filter(|_| (corner.x - at.x).abs() > THRESHOLD);
    let corners: Vec<_> = [corner].into_iter().chain(via).chain([end]).collect();
    // A drawing keeps its corners whatever lies between them, and each move takes a frame.
    let parts = (usize::from(STEPS) / (corners.len() - 1)).max(1);
    let mut points: Vec<_> = sideways.collect();
    for pair in corners.windows(2) {
        points.extend((1..=parts).map(|part| between(pair[0], pair[1], part as f64 / parts as f64)));
    }
    let mut data = None;
    for point in points.into_iter().chain([end]) {
        // The browser may tell of an HTML drag only some moves after it began, and ignores the pointer from then on.
        if data.is_none() {
            data = tabs.shared.lock().activity.drag.clone();
            if let Some(data) = &data {
                dispatch(&tabs.shared, vec![drag_event("dragEnter", at, data)]).await?;
            }
        }
        match &data {
            Some(data) => drop(dispatch(&tabs.shared, vec![drag_event("dragOver", point, data)]).await?),
            None => move_pointer(&tabs.shared, point, true).await?,
        }
        if reach.is_some() {
            to.evaluate(call::AwaitMotion {}).await?;
        }
    }
    wait_for_paint(tabs).await.map(|()| end)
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
