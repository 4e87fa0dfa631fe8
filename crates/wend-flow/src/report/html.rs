//! HTML that is built from elements and texts, so that no text can become markup.

use wend_core::secret::without_passwords;
use wend_core::text::inert;

/// The page runs no script and loads nothing, whatever should slip into it.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

#[derive(Debug, Clone, Default)]
pub struct Html(String);

impl FromIterator<Self> for Html {
    fn from_iter<T: IntoIterator<Item = Self>>(parts: T) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

impl Html {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The record of an older run may hold the password of an address.
fn escaped(text: &str) -> String {
    let text = inert(&without_passwords(text)).replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('\'', "&apos;").replace('"', "&quot;")
}

pub fn text(text: impl AsRef<str>) -> Html {
    Html(escaped(text.as_ref()))
}

/// `tag` may have classes, as in `p.note.wide`.
pub fn el_with(
    tag: &'static str,
    attributes: &[(&'static str, &str)],
    children: impl IntoIterator<Item = Html>,
) -> Html {
    let (name, classes) = tag.split_once('.').unwrap_or((tag, ""));
    let classes = classes.replace('.', " ");
    let attributes = attributes.iter().copied().chain((!classes.is_empty()).then_some(("class", classes.as_str())));
    let attributes: String = attributes.map(|(name, value)| format!(" {name}=\"{}\"", escaped(value))).collect();
    let Html(inner) = children.into_iter().collect();
    Html(if name == "img" { format!("<img{attributes}>") } else { format!("<{name}{attributes}>{inner}</{name}>") })
}

pub fn el(tag: &'static str, children: impl IntoIterator<Item = Html>) -> Html {
    el_with(tag, &[], children)
}

/// An element that holds one text. With no text there is no element.
pub fn text_el(tag: &'static str, words: impl AsRef<str>) -> Html {
    if words.as_ref().is_empty() { Html::default() } else { el(tag, [text(words)]) }
}

/// `state` picks the colour: `ok`, `failed`, `refused`, `needs-review`, or any other for grey.
pub fn badge(state: &str) -> Html {
    el_with("span.badge", &[("data-state", state)], [text(state.replace(['_', '-'], " "))])
}

/// A row of numbers, each with what it counts.
pub fn figures(figures: impl IntoIterator<Item = (String, String)>) -> Html {
    el("ul.figures", figures.into_iter().map(|(value, name)| el("li", [text_el("b", value), text(" "), text(name)])))
}

/// A figure for the minute of an RFC 3339 time.
pub fn time_figure(time: &str) -> Option<(String, String)> {
    Some((String::new(), format!("{} UTC", time.get(..16)?.replace('T', " "))))
}

/// A row of a list, which opens to show its `body`.
pub fn details(cells: impl IntoIterator<Item = Html>, body: impl IntoIterator<Item = Html>) -> Html {
    el("details", [el("summary", cells), el("div", body)])
}

pub fn page(title: &str, body: impl IntoIterator<Item = Html>) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n{}\n<style>\n{}</style>\n{}\n</html>\n",
        text_el("title", format!("{title} · wend")).0,
        include_str!("style.css"),
        el("main", body).0
    )
}
