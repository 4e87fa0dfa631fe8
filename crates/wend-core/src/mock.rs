//! Answers that wend gives in place of a site.

use std::fmt::{self, Display};

use url::Url;

use crate::secret::mentions_secret;
use crate::text::{Quoted, clip, glob};

const MAX_BODY_BYTES: usize = 1 << 20;

/// Addresses, in which `*` stands for any text. One that begins with `/` is a path on any site.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MockPattern(String);

impl MockPattern {
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let is_pattern = ["*", "/", "http://", "https://"].iter().any(|start| text.starts_with(start));
        if !is_pattern || text.contains(char::is_whitespace) {
            return Err(format!(
                "{} is not a pattern. Write it like */api/items, /api/items/* or https://shop.example/api/*",
                Quoted(&clip(text, 60))
            ));
        }
        Ok(Self(text.into()))
    }

    /// The query counts only if the pattern needs it to match.
    pub fn matches(&self, url: &Url) -> bool {
        use url::Position::{AfterPath, AfterQuery, BeforePath, BeforeScheme};
        let start = if self.0.starts_with('/') { BeforePath } else { BeforeScheme };
        matches!(url.scheme(), "http" | "https")
            && [AfterPath, AfterQuery].into_iter().any(|end| glob(&self.0, &url[start..end]))
    }

    /// Whether clearing this pattern clears `other` too.
    pub fn covers(&self, other: &Self) -> bool {
        glob(&self.0, &other.0)
    }

    /// The one origin that the pattern can match, if it names one.
    pub fn origin(&self) -> Option<Url> {
        let (scheme, rest) = self.0.split_once("://").filter(|_| self.0.starts_with("http"))?;
        let (authority, _) = rest.split_once('/').filter(|(authority, _)| !authority.contains('*'))?;
        Url::parse(&format!("{scheme}://{authority}")).ok()
    }
}

impl Display for MockPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted(&clip(&self.0, 200)).fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MockAnswer {
    Response {
        status: u16,
        body: String,
    },
    /// The request fails as it would with no connection.
    Abort,
}

impl MockAnswer {
    pub fn new(status: Option<u16>, body: Option<&str>, abort: bool) -> Result<Self, String> {
        match (status, body.unwrap_or_default()) {
            (None, _) if body.is_none() && abort => Ok(Self::Abort),
            _ if abort => {
                Err("a mock takes a status and a body, or abort, or clear, as in: mock \"*/api/items\" status 200 body \"[]\"".into())
            }
            (Some(300..400), _) => Err("a mock cannot redirect. Give a status such as 200, 404 or 500".into()),
            (_, body) if body.len() > MAX_BODY_BYTES => Err("a mock's body may be at most 1 MB".into()),
            (_, body) if mentions_secret(body) => Err("a secret can go only into a text field".into()),
            (status, body) => Ok(Self::Response { status: status.unwrap_or(200), body: body.into() }),
        }
    }

    /// The page gets text that it may run.
    pub fn has_body(&self) -> bool {
        matches!(self, Self::Response { body, .. } if !body.is_empty())
    }
}

impl Display for MockAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Response { status, .. } => status.fmt(f),
            Self::Abort => f.write_str("aborted"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_with_or_without_the_query() {
        let url = Url::parse("https://shop.test/api/items?page=2").unwrap();
        let matches = |pattern: &str| MockPattern::new(pattern).unwrap().matches(&url);
        assert!(
            ["*/api/items", "/api/items", "/api/*", "*items?page=2", "https://shop.test/*"].into_iter().all(matches)
        );
        assert!(!["/items", "*/api", "*items?page=3", "https://other.test/*"].into_iter().any(matches));
    }
}
