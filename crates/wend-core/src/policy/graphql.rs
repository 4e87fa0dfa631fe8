//! Reading as much of a GraphQL document as tells a query from a mutation.

/// Whether the text begins as a GraphQL document does.
pub(super) fn is_document(text: &str) -> bool {
    let start = tokens(text).into_iter().next();
    text.contains('{') && matches!(start, Some("{" | "query" | "mutation" | "subscription" | "fragment"))
}

/// Whether some definition in the document is a mutation.
pub(super) fn has_mutation(document: &str) -> bool {
    let mut depth = 0_usize;
    tokens(document).into_iter().any(|token| {
        match token {
            "{" | "(" => depth += 1,
            "}" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && token == "mutation"
    })
}

/// Whether every definition in the document is a query or a fragment.
pub(super) fn is_query(document: &str) -> bool {
    let mut depth = 0_usize;
    let mut begins_definition = true;
    for token in tokens(document) {
        if std::mem::take(&mut begins_definition) && !matches!(token, "{" | "query" | "fragment") {
            return false;
        }
        match token {
            "{" | "(" => depth += 1,
            "}" | ")" if depth == 0 => return false,
            "}" | ")" => depth -= 1,
            _ => {}
        }
        begins_definition = depth == 0 && token == "}";
    }
    begins_definition
}

/// The names and brackets of a GraphQL document, without its strings and comments.
fn tokens(mut rest: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '"' => string_length(rest),
            first if is_name(first) => rest.find(|c| !is_name(c)).unwrap_or(rest.len()),
            first => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        tokens.extend((is_name(first) || "{}()".contains(first)).then_some(token));
    }
    tokens
}

fn string_length(text: &str) -> usize {
    let (quote, escapes): (&[u8], &[&[u8]]) =
        if text.starts_with("\"\"\"") { (b"\"\"\"", &[b"\\\"\"\""]) } else { (b"\"", &[b"\\\"", b"\\\\"]) };
    let mut at = quote.len();
    while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        if rest.starts_with(quote) {
            return at + quote.len();
        }
        at += escapes.iter().find(|escape| rest.starts_with(escape)).map_or(1, |escape| escape.len());
    }
    text.len()
}
