//! A cursor over one line of a flow.

use super::variables::{double_backslashes, placeholders};

const DOUBLE_QUOTES: &[char] = &['"', '“', '”', '„', '«', '»'];
const SINGLE_QUOTES: &[char] = &['\'', '‘', '’', '‚'];

/// Whether a backslash escapes the next character. In a path it does not, so Windows paths can be pasted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    Yes,
    No,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    line: &'a str,
    /// The byte offset of the next token.
    pub at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(line: &'a str) -> Self {
        let mut lexer = Self { line, at: 0 };
        lexer.advance(0);
        lexer
    }

    pub fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    fn advance(&mut self, bytes: usize) {
        let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
        self.at = self.line.len() - self.rest()[bytes..].trim_start_matches(is_blank).len();
    }

    /// Whether nothing is left, or only a comment.
    pub fn at_end(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with('#')
    }

    pub fn at_quote(&self) -> bool {
        self.rest().starts_with(DOUBLE_QUOTES) || self.rest().starts_with(SINGLE_QUOTES)
    }

    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c: char| !(c.is_alphanumeric() || "-_@.".contains(c))).unwrap_or(rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Takes the characters from here on that pass `test`.
    pub fn run_of(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let run = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.advance(run.len());
        run.trim_end()
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let taken = &self.rest()[..bytes];
        self.advance(bytes);
        taken
    }

    /// Takes `keyword` if it comes next, in any case.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.peek_word().eq_ignore_ascii_case(keyword);
        if found {
            self.word();
        }
        found
    }

    pub fn sign(&mut self, sign: char) -> bool {
        let found = self.rest().starts_with(sign);
        if found {
            self.advance(sign.len_utf8());
        }
        found
    }

    /// Everything up to the end or a comment. A `#` within a word, as in a URL, or within a placeholder begins no comment.
    pub fn remainder(&mut self) -> String {
        let rest = self.rest();
        let mut spans = placeholders(rest).map(|(span, _)| span).peekable();
        let comment = rest.match_indices('#').map(|(at, _)| at).find(|&at| {
            while spans.next_if(|span| span.end <= at).is_some() {}
            rest[..at].ends_with(char::is_whitespace) && spans.peek().is_none_or(|span| at < span.start)
        });
        let end = comment.unwrap_or(rest.len());
        self.advance(end);
        path_template(rest[..end].trim_end())
    }

    /// The text in the quotes that begin here, or `None` if they are not closed.
    pub fn quoted(&mut self, escapes: Escapes) -> Option<String> {
        let opener = self.rest().chars().next()?;
        let body = &self.rest()[opener.len_utf8()..];
        let (partners, family): (&[char], _) = match opener {
            '"' => (&['"'], DOUBLE_QUOTES),
            '\'' => (&['\''], SINGLE_QUOTES),
            '“' | '”' => (&['”'], DOUBLE_QUOTES),
            '„' => (&['“', '”'], DOUBLE_QUOTES),
            '«' | '»' => (&['«', '»'], DOUBLE_QUOTES),
            _ => (&['’', '‘'], SINGLE_QUOTES),
        };
        // Editors curl only some quotes, so any kind closes the text where its partner is missing.
        let (text, used) = scan(body, partners, escapes).or_else(|| scan(body, family, escapes))?;
        self.advance(opener.len_utf8() + used);
        let text = if matches!(opener, '«' | '»') { text.trim() } else { &text };
        Some(if escapes == Escapes::No { path_template(text) } else { text.to_owned() })
    }
}

/// In a Windows path, such as `C:\docs\{{file}}`, the backslash before a placeholder separates and does not escape.
fn path_template(path: &str) -> String {
    if path.contains('/') || path.starts_with("\\{{") { path.to_owned() } else { double_backslashes(path, "{{") }
}

/// The text before the first of `closers`, and the bytes up to and including that.
fn scan(body: &str, closers: &[char], escapes: Escapes) -> Option<(String, usize)> {
    let mut text = String::new();
    let mut is_before_braces = false;
    let mut filters_end = 0;
    let mut chars = body.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        // The quotes of a filter, as in `{{Due | date "YYYY"}}`, close nothing.
        if c == '{' && !body[..at].ends_with('\\') {
            let filtered = crate::regex!(r#"^\{\{[^{}"|]*\|[^{}]*\}\}"#).find(&body[at..]);
            filters_end = filtered.map_or(filters_end, |found| at + found.end());
        }
        // Backslashes before `{{` are part of the template, and are read when its variables are filled in.
        if c == '\\' && !body[..at].ends_with('\\') {
            is_before_braces = body[at..].trim_start_matches('\\').starts_with("{{");
        }
        let next = chars.peek().map(|&(_, next)| next);
        let is_apostrophe = SINGLE_QUOTES.contains(&c) && next.is_some_and(char::is_alphanumeric);
        if closers.contains(&c) && !is_apostrophe && at >= filters_end {
            return Some((text, at + c.len_utf8()));
        }
        let escaped =
            next.filter(|_| c == '\\' && escapes == Escapes::Yes && !is_before_braces).and_then(|next| match next {
                'n' => Some('\n'),
                't' => Some('\t'),
                '\\' | '/' | '\'' => Some(next),
                _ => DOUBLE_QUOTES.contains(&next).then_some(next),
            });
        if escaped.is_some() {
            chars.next();
        }
        text.push(escaped.unwrap_or(c));
    }
    None
}
