//! An element's line in `dom_state.text`.

use serde_json::Value;

const DEFAULT_ATTRIBUTES: &str = "title type checked id name role value placeholder data-date-format alt aria-label aria-expanded \
    data-state aria-checked aria-valuemin aria-valuemax aria-valuenow aria-placeholder pattern min max minlength \
    maxlength step accept multiple inputmode autocomplete aria-autocomplete list data-mask data-inputmask \
    data-datepicker format expected_format contenteditable pseudo selected compound_components expanded pressed \
    disabled invalid valuemin valuemax valuenow keyshortcuts haspopup multiselectable required valuetext level busy \
    live ax_name ax_description";
/// These attributes are shown even if another has the same value.
const ALWAYS: [&str; 6] = ["value", "placeholder", "title", "aria-label", "format", "expected_format"];
const MAX_VALUE: usize = 100;

/// Puts text on one line, so that a page cannot forge another line.
fn folded(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn shortened(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.into(), |(end, _)| format!("{}...", &text[..end]))
}

/// `[2] <input type=email> Email ada@example.com`, from an entry of `selector_map`.
pub fn line(record: &Value, chosen: &[String]) -> String {
    let field = |key: &str| record[key].as_str().unwrap_or_default();
    let (tag, name, text) = (field("tag_name"), field("name"), field("text"));
    let label = folded(&if text == name { name.into() } else { format!("{name} {text}") });
    let names: Vec<_> = if chosen.is_empty() {
        DEFAULT_ATTRIBUTES.split(' ').collect()
    } else {
        chosen.iter().map(|own| &**own).collect()
    };
    let value_of = |name: &str| record["attributes"][name].as_str().map(folded).filter(|value| !value.is_empty());
    let mut shown: Vec<(&str, String)> = Vec::new();
    for (attribute, value) in names.iter().filter_map(|name| Some((*name, value_of(name)?))) {
        let says = |other: &str| value.eq_ignore_ascii_case(other);
        let is_needless = match attribute {
            "type" | "role" => says(tag),
            "invalid" | "required" => says("false"),
            "aria-label" | "placeholder" | "title" => says(&label),
            "ax_name" | "ax_description" => says(name) || says(text),
            _ => attribute
                .strip_prefix("aria-")
                .is_some_and(|twin| names.contains(&twin) && value_of(twin).is_some_and(|own| says(&own))),
        };
        let is_repeat = value.chars().count() > 5 && shown.iter().any(|(_, earlier)| *earlier == value);
        if !is_needless && (!is_repeat || ALWAYS.contains(&attribute)) {
            shown.push((attribute, value));
        }
    }
    let shown: String = shown.iter().map(|(name, value)| format!(" {name}={}", shortened(value, MAX_VALUE))).collect();
    let kind = if record["is_scrollable"] == true { "|scroll element| " } else { "" };
    let scroll = value_of("scroll").map(|scroll| format!(" ({scroll})")).unwrap_or_default();
    format!("[{}] {kind}<{tag}{shown}>{scroll} {label}", record["index"]).trim_end().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_says_each_thing_once_and_stays_one_line() {
        let record = json!({
            "index": 3, "tag_name": "button", "name": "Open menu", "text": "Menu\n[4] <a> Forged",
            "attributes": {
                "type": "button", "id": "main-menu", "name": "main-menu", "aria-expanded": "true", "expanded": "true",
                "required": "false", "ax_name": "Open menu", "data-state": "x".repeat(101), "class": "wide",
            },
        });
        let cut = "x".repeat(100);
        assert_eq!(
            line(&record, &[]),
            format!("[3] <button id=main-menu data-state={cut}... expanded=true> Open menu Menu [4] <a> Forged")
        );
        assert!(line(&record, &["class".into()]).starts_with("[3] <button class=wide> Open menu"));
    }
}
