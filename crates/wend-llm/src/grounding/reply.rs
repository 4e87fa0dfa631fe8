//! Reading a point out of the many forms in which models give one.

/// What comes before the numbers, most telling first, and what ends them.
const FORMS: &[(&str, &[char])] = &[
    ("point_2d", &[']', '}']),
    ("box_2d", &[']', '}']),
    ("<point>", &['<']),
    ("<bbox>", &['<']),
    ("<|box_start|>", &['<']),
    ("start_box='", &['\'']),
    ("\"point\"", &[']', '}']),
    ("(", &[')']),
    ("[", &[']']),
];
const DENIALS: &[&str] = &["not there", "not found", "not visible", "not present", "there is no", "there are none"];

/// The x and y of the first point in `reply`, or of the centre of its first box.
pub fn point(reply: &str, y_first: bool) -> Option<(f64, f64)> {
    let lower = reply.to_lowercase();
    if DENIALS.iter().any(|denial| lower.contains(denial)) && !lower.contains("_2d") {
        return None;
    }
    let named = |axis: &str| numbers(lower.split_once(axis)?.1.split([',', '}']).next()?).first().copied();
    if let Some(point) = named("\"x\"").zip(named("\"y\"")) {
        return Some(point);
    }
    let mut spans =
        FORMS.iter().flat_map(|(start, ends)| lower.split(start).skip(1).filter_map(|rest| rest.split(*ends).next()));
    let (first, second) = spans.find_map(|span| match numbers(span)[..] {
        // Words between the numbers make it a remark, such as a size or a row and column.
        _ if span.split(|c: char| !c.is_alphabetic()).any(|word| !["", "x", "y"].contains(&word)) => None,
        [first, second] => Some((first, second)),
        [first, second, third, fourth] => Some((f64::midpoint(first, third), f64::midpoint(second, fourth))),
        _ => None,
    })?;
    Some(if y_first { (second, first) } else { (first, second) })
}

fn numbers(text: &str) -> Vec<f64> {
    text.split(|c: char| !(c.is_ascii_digit() || c == '.' || c == '-')).filter_map(|word| word.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_denial_is_no_point() {
        for reply in
            ["not there", "Not there. I looked near (10, 20).", r#"{"point_2d": null}"#, "[]", "(row 2, column 3)"]
        {
            assert_eq!(point(reply, false), None, "{reply}");
        }
    }

    #[test]
    fn gemini_gives_y_first() {
        assert_eq!(point(r#"[{"point": [20, 10], "label": "Save 2"}]"#, true), Some((10.0, 20.0)));
        assert_eq!(point(r#"{"box_2d": [10, 0, 30, 20]}"#, true), Some((10.0, 20.0)));
        assert_eq!(point(r#"{"x": 10, "y": 20}"#, true), Some((10.0, 20.0)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_form_is_read(x in -50..2000_i32, y in -50..2000_i32, prose in "[a-m .\n]{0,20}") {
            let (left, top, right, bottom) = (x - 4, y - 2, x + 4, y + 2);
            for form in [
                format!("```json\n[{{\"label\": \"tab (1, 2)\", \"point_2d\": [{x}, {y}]}}]\n```"),
                format!("{{\"bbox_2d\": [{left}, {top}, {right}, {bottom}]}}"),
                format!("({x},{y})"),
                format!("<point>{x} {y}</point>"),
                format!("Action: click(start_box='({x},{y})')"),
                format!("click(start_box='<|box_start|>({left},{top}),({right},{bottom})<|box_end|>')"),
                format!("click(x={x}, y={y})"),
            ] {
                prop_assert_eq!(point(&format!("{prose}{form}{prose}"), false), Some((x.into(), y.into())), "{}", form);
            }
        }
    }
}
