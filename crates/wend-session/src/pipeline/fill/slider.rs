//! Moving a slider or a spin button that takes no text.

use wend_browser::{Element, FieldInfo, Op};
use wend_core::keys::Chord;

use super::shown;
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

const MAX_STEPS: f64 = 5000.0;

fn is_at(now: f64, wanted: f64) -> bool {
    (wanted - now).abs() < 1e-9
}

/// A slider that cannot stand at the value goes back to where it stood.
pub(super) async fn set(pipeline: &mut Pipeline<'_>, field: &Element, info: &FieldInfo, value: &str) -> Result<()> {
    let label = &field.label;
    let (least, most) = info.range;
    let wanted =
        value.trim().parse::<f64>().ok().filter(|wanted| label.role != "slider" || (least..=most).contains(wanted));
    let wanted = wanted
        .ok_or_else(|| Error::failed(format!("{label} takes a number from {least} to {most}, not {}", shown(value))))?;
    let first =
        info.number.ok_or_else(|| Error::failed(format!("{label} does not tell its value. Drag it instead")))?;
    let nearest = step_to(pipeline, field, first, wanted).await?;
    if is_at(nearest, wanted) {
        return Ok(());
    }
    let now = step_to(pipeline, field, nearest, first).await?;
    let advice =
        if is_at(nearest, first) { String::new() } else { format!(". The nearest that it takes is {nearest}") };
    Err(Error::failed(format!("{label} cannot be set to {wanted}, and stands at {now}{advice}")))
}

/// Presses the arrow keys, and returns where the slider then stands. The first press shows how large its steps are.
async fn step_to(pipeline: &mut Pipeline<'_>, field: &Element, mut now: f64, wanted: f64) -> Result<f64> {
    for [down, up] in [["ArrowLeft", "ArrowRight"], ["ArrowDown", "ArrowUp"]] {
        let mut step = f64::INFINITY;
        for round in 0..4 {
            let presses = if round == 0 { 1.0 } else { ((wanted - now).abs() / step).round() };
            if is_at(now, wanted) || !(1.0..=MAX_STEPS).contains(&presses) {
                break;
            }
            let chords = vec![Chord::known(if wanted > now { up } else { down }); presses as usize];
            pipeline.perform(Op::Press { element: Some(field.clone()), chords }).await?;
            let before = std::mem::replace(&mut now, field.inspect().await?.number.unwrap_or(f64::NAN));
            step = (now - before).abs() / presses;
        }
    }
    Ok(now)
}
