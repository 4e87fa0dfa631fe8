//! `--puzzles`, as in `Mirror:5,Box_Folding:[0:3]+[10:15]`.

use wend_core::text::{Quoted, quoted_list};

const USUAL_COUNT: u32 = 20;
const MAX_INDEX: u32 = 10_000;

/// The indices after a type's colon.
fn indices(text: &str) -> Option<Vec<u32>> {
    let number = |text: &str| text.trim().parse().ok().filter(|number| *number <= MAX_INDEX);
    let range = |text: &str| {
        let (from, to) = text.trim().strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
        Some(number(from)?..number(to)?)
    };
    let ranges: Vec<_> = match number(text) {
        Some(count) => std::iter::once(0..count).collect(),
        None => text.split('+').map(range).collect::<Option<_>>()?,
    };
    ranges.iter().all(|range| !range.is_empty()).then(|| ranges.into_iter().flatten().collect())
}

/// Each puzzle as its type and index, in order.
pub fn select(written: Option<&str>, installed: &[String]) -> Result<Vec<(String, u32)>, String> {
    let Some(written) = written else {
        return Ok(installed.iter().flat_map(|kind| (0..USUAL_COUNT).map(|index| (kind.clone(), index))).collect());
    };
    let mut chosen = Vec::new();
    for item in written.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let (name, which) = item.split_once(':').map_or((item, None), |(name, which)| (name.trim(), Some(which)));
        let kind = installed.iter().find(|kind| kind.eq_ignore_ascii_case(name));
        let kind =
            kind.ok_or_else(|| format!("the server has no {}, only {}", Quoted(name), quoted_list(installed, 50)))?;
        let indices = which.map_or_else(|| Some((0..USUAL_COUNT).collect()), indices);
        let indices = indices.ok_or_else(|| {
            format!("write {} like {kind}:5 or {kind}:[0:3]+[10:15], up to {MAX_INDEX}", Quoted(item))
        })?;
        chosen.extend(indices.into_iter().map(|index| (kind.clone(), index)));
    }
    if chosen.is_empty() { Err("name at least one type".into()) } else { Ok(chosen) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_and_half_open_ranges_are_read_and_mistakes_are_named() {
        let select = |text| super::select(text, &["Mirror".into(), "Box".into()]);
        let chosen = select(Some("mirror:2, Box: [0:1] + [10:12],")).unwrap();
        let chosen: Vec<_> = chosen.iter().map(|(kind, index)| format!("{kind}{index}")).collect();
        assert_eq!(chosen, ["Mirror0", "Mirror1", "Box0", "Box10", "Box11"]);
        assert_eq!([None, Some("Box")].map(|text| select(text).unwrap().len()), [40, 20]);
        for text in ["", "Dice:1", "Box:", "Box:0", "Box:-1", "Box:[3:1]", "Box:[0:2", "Box:99999999999"] {
            assert!(select(Some(text)).is_err(), "{text}");
        }
    }
}
