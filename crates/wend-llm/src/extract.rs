//! Finding the JSON in a reply that may wrap it in thoughts, prose or a code fence.

use serde::de::IgnoredAny;
use serde_json::Value;

/// Each attempt may read to the end of the text, so their number is limited.
const MAX_ATTEMPTS: usize = 64;

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The thoughts in a reply, and the answer after them. A chat template may have opened `<think>` for the model.
pub fn split_thoughts(text: &str) -> (&str, &str) {
    let is_json = || {
        let unfenced = text.trim().trim_matches('`').trim_start_matches("json");
        serde_json::from_str::<IgnoredAny>(unfenced).is_ok()
    };
    match (text.split_once("</think>"), text.trim_start().strip_prefix("<think>")) {
        (Some((thoughts, response)), _) if !is_json() => {
            (thoughts.trim_start().trim_start_matches("<think>"), response)
        }
        (None, Some(unfinished)) => (unfinished, ""),
        _ => ("", text),
    }
}

/// The largest JSON object in `text`, after its thoughts.
pub fn json_object(text: &str) -> Option<Value> {
    let (_, mut rest) = split_thoughts(text);
    let mut largest = None;
    for _ in 0..MAX_ATTEMPTS {
        let Some(start) = rest.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let found = match values.next() {
            // What lies inside an object that never ends is a part of the answer, and must not pass for the whole.
            Some(Err(error)) if error.is_eof() => break,
            parsed => parsed.and_then(Result::ok).map(|value| (values.byte_offset(), value)),
        };
        rest = &rest[start + found.as_ref().map_or(1, |(length, _)| *length)..];
        largest = largest.into_iter().chain(found).max_by_key(|(length, _): &(usize, Value)| *length);
    }
    largest.map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn thoughts_are_not_the_answer() {
        assert_eq!(
            json_object("maybe {\"action\": [\"a much longer draft\"]}</think>{\"a\": 1}"),
            Some(json!({ "a": 1 }))
        );
        assert_eq!(json_object("no JSON {here}"), None);
        assert_eq!(json_object("<think>perhaps {\"a\": 1}"), None);
        assert_eq!(json_object("```json\n{\"a\": \"</think>\"}\n```"), Some(json!({ "a": "</think>" })));
    }

    #[test]
    fn a_part_of_an_unfinished_object_is_not_the_answer() {
        assert_eq!(json_object("{\"action\": [{\"done\": {}}"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_object_is_found_in_any_prose(before in "[a-z {}`\n]{0,30}", after in "[a-z {}`\n]{0,30}", memory in "\\PC{0,30}") {
            let object = json!({ "memory": memory, "action": [{ "done": {} }] });
            prop_assert_eq!(json_object(&format!("{before}```json\n{object}\n```{after}")), Some(object));
        }
    }
}
