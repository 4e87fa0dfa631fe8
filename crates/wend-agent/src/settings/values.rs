//! Reading the value of a setting.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use wend_browser::options::Size;
use wend_core::text::Quoted;
use wend_core::value::boolean;
use wend_session::folder::resolved;

pub type Parsed<T> = Result<T, String>;

pub fn put<T>(place: &mut T, value: Parsed<T>) -> Parsed<()> {
    value.map(|value| *place = value)
}

pub fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

pub fn switch(text: &str) -> Parsed<bool> {
    boolean(text).ok_or_else(|| format!("{} is neither true nor false", Quoted(text)))
}

pub fn opposite(text: &str) -> Parsed<bool> {
    switch(text).map(|on| !on)
}

pub fn path(text: &str) -> Parsed<PathBuf> {
    if text.is_empty() { Err("the path is empty".into()) } else { Ok(resolved(&wend_os::from_home(text))) }
}

/// Reads a whole number, which may end in `.0` as in JSON.
pub fn whole(text: &str, least: u64, most: u64) -> Parsed<u64> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.fract() == 0.0 && *number >= 0.0);
    let number = number.map(|number| number as u64).filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("{} is not a whole number from {least} to {most}", Quoted(text)))
}

pub fn number<T: FromStr + PartialOrd + Display>(range: RangeInclusive<T>) -> impl Fn(&str) -> Parsed<T> {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("{} is not a number from {} to {}", Quoted(text), range.start(), range.end()))
    }
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    let seconds = text.trim().trim_end_matches('s').parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("{} is not a number of seconds from 0 to 86400", Quoted(text)))
}

/// `WxH`, `W,H`, or JSON: `{"width": W, "height": H}` or `[W, H]`.
pub fn pair<T: FromStr>(text: &str) -> Option<(T, T)> {
    #[derive(Deserialize)]
    struct Pair {
        #[serde(alias = "x")]
        width: Value,
        #[serde(alias = "y")]
        height: Value,
    }
    let number = |text: &str| text.trim().trim_matches('"').parse::<f64>().ok()?.to_string().parse().ok();
    if let Ok(Pair { width, height }) = serde_json::from_str(text) {
        return number(&width.to_string()).zip(number(&height.to_string()));
    }
    let (first, second) = text.split_once(['x', 'X', '×', ','])?;
    number(first).zip(number(second))
}

pub fn size(text: &str) -> Parsed<Size> {
    let size = pair(text).filter(|(width, height)| [width, height].iter().all(|side| (100..=10_000).contains(*side)));
    let size = size.map(|(width, height)| Size { width, height });
    size.ok_or_else(|| format!("{} is not a size. Write it like 1280x720, with sides from 100 to 10000", Quoted(text)))
}
