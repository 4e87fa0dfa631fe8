//! Credentials that wend was never given, and knows only by the names of their headers and fields.

use super::MASK;

const NAMES: &str = "token|secret|api[_-]?key|authorization|cookie|session[_-]?id|jwt|signature";
const PASSWORDS: &str = "password|passwd|passphrase|password[_-]?confirm(?:ation)?|password[12]";

/// The value of a header as it may be shown. A cookie keeps its name and attributes, and an authorization its scheme.
pub fn mask_header(name: &str, value: &str) -> String {
    let name = name.to_lowercase();
    match name.as_str() {
        "cookie" => regex!(r"(^|;\s*)([^=;]*=)?[^;]*").replace_all(value, format!("${{1}}${{2}}{MASK}")).into(),
        "set-cookie" => regex!(r"(?m)^([^=;\n]*=)?[^;\n]*").replace_all(value, format!("${{1}}{MASK}")).into(),
        _ if name.ends_with("authorization") => match value.split_once(' ') {
            Some((scheme, _)) if scheme.len() < 12 => format!("{scheme} {MASK}"),
            _ => MASK.into(),
        },
        _ if regex!(&format!(r"{NAMES}|\b(?:auth|key|session|csrf|xsrf|password)\b")).is_match(&name) => MASK.into(),
        _ => mask_fields(value, false),
    }
}

/// Masks the credentials in an address, a form or JSON. In an `error`, a field named for a password holds the complaint
/// about it, and stays.
pub fn mask_fields(text: &str, is_error: bool) -> String {
    fn in_json(names: &str) -> String {
        format!(r#"(?i)((?:{names})\\?"\s*:\s*\\?")(?:[^"\\]|\\.)*"#)
    }
    let in_form = regex!(&format!(r#"(?i)((?:{NAMES}|{PASSWORDS})(?:%5D|\])?=)[^&\s"'<;]+"#));
    let in_part = regex!(&format!(r#"(?i)((?:{NAMES}|{PASSWORDS})\]?"\r\n\r\n)[^\r]+"#));
    let by_shape = regex!(r"(\bBearer )[\w.~+/=-]{16,}|\beyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]*)?");
    let password = (!is_error).then(|| regex!(&in_json(PASSWORDS)));
    let patterns = [regex!(&in_json(NAMES)), in_form, in_part, by_shape].into_iter().chain(password);
    patterns.fold(text.to_owned(), |text, pattern| pattern.replace_all(&text, format!("${{1}}{MASK}")).into())
}
