//! Several values in one cell.

/// The items of a list, which commas, semicolons or line breaks separate. Empty items are left out.
///
/// An item that holds a separator stands in double quotes. A comma does not separate within brackets, nor between two
/// digits of a list that has other separators, so `1,5; 2,5` has two items. A JSON array gives its elements.
pub fn split_list(text: &str) -> Vec<String> {
    if let Ok(items) = serde_json::from_str::<Vec<serde_json::Value>>(text) {
        let items = items.iter().filter(|item| !item.is_null()).map(crate::text::text_of);
        // An escape may have hidden a secret's placeholder from whoever defused the whole text.
        return items.filter(|item| !item.trim().is_empty()).map(|item| crate::secret::defused(&item)).collect();
    }
    let separators = separators(text);
    let is_in_number = |&(at, sign): &(usize, &str)| {
        sign == ","
            && text[..at].ends_with(|c: char| c.is_ascii_digit())
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let has_others = separators.iter().any(|&(at, sign)| sign != "," || text[at + 1..].starts_with(' '));
    let mut items = Vec::new();
    let mut start = 0;
    for (at, sign) in separators.into_iter().filter(|own| !(has_others && is_in_number(own))).chain([(text.len(), "")])
    {
        let item = text[start..at].trim();
        let quoted = item.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        items.push(quoted.map_or_else(|| item.to_owned(), |inner| inner.replace("\"\"", "\"")));
        start = at + sign.len();
    }
    items.retain(|item| !item.is_empty());
    items
}

/// Each separator that is outside quotes and brackets, with its position.
fn separators(text: &str) -> Vec<(usize, &str)> {
    let token = crate::regex!(r#"^\s*"(?:[^"]|"")*"|([,;\r\n，；、])(?:[ \t]*"(?:[^"]|"")*")?|\([^()\r\n]*\)"#);
    token.captures_iter(text).filter_map(|found| found.get(1)).map(|sign| (sign.start(), sign.as_str())).collect()
}
