//! Cutting a long text into parts that fit in a reply.

/// The most bytes in one part. MCP clients take 40,000 characters, and a reply also holds notices and a footer.
pub const PART: usize = 36_000;

/// Cuts `text` into parts of at most `size` bytes: between lines, or failing that between words. The line break or
/// space at a cut is in neither part. There is always at least one part.
pub fn split(mut text: &str, size: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > size {
        let most = &text[..text.floor_char_boundary(size).max(text.ceil_char_boundary(1))];
        let cut = most.rfind('\n').or_else(|| most.rfind(' ')).filter(|&at| at > 0);
        parts.push(&most[..cut.unwrap_or(most.len())]);
        text = &text[cut.map_or(most.len(), |at| at + 1)..];
    }
    parts.push(text);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_prefers_a_line_break_and_then_a_space() {
        assert_eq!(split("one two\nthree four five", 12), ["one two", "three four", "five"]);
        assert_eq!(split("", 12), [""]);
    }

    #[test]
    fn a_long_word_is_cut_between_characters() {
        assert_eq!(split("ééééé", 5), ["éé", "éé", "é"]);
    }
}
