//! A verb as a line, by the forms of its declaration.

use std::fmt::{self, Display};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::parameter::{Kind, Parameter, Syntax};
use crate::step::Step;
use crate::target::Target;
use crate::text::Quoted;
use crate::verb::{Condition, Verb};

/// The parameter that a token such as `{target}` stands for.
pub fn placeholder(token: &str) -> Option<&str> {
    token.strip_prefix('{')?.strip_suffix('}')
}

/// Prints a verb as a line. `binds` is the name that the verb's result gets.
pub fn line(verb: &Verb, binds: Option<&str>) -> String {
    let (declaration, arguments) = (verb.declaration(), json!(verb));
    // `None` if an argument of the part is absent.
    let fill = |part: &str| {
        let word = |token: &str| match placeholder(token) {
            None => Some(token.to_owned()),
            Some("as") => Some(binds.map(|name| format!("as {name}")).unwrap_or_default()),
            Some(name) => argument(declaration.parameter(name)?, &arguments[name]),
        };
        part.split_whitespace().map(word).collect::<Option<Vec<_>>>()
    };
    let fitting =
        declaration.forms.iter().rev().filter(|form| form.fixed.iter().all(|(name, own)| arguments[name] == *own));
    let mut lines = fitting.filter_map(|form| {
        let mut words = vec![form.word.to_owned()];
        for (at, part) in form.template.split(['[', ']']).enumerate() {
            words.extend(if at % 2 == 0 { fill(part)? } else { part.split('|').find_map(fill).unwrap_or_default() });
        }
        words.retain(|word| !word.is_empty());
        Some(words.join(" "))
    });
    lines.next().unwrap_or_else(|| declaration.name.clone())
}

fn argument(parameter: &Parameter, value: &Value) -> Option<String> {
    let text = |value: &Value| {
        let text = value.as_str()?;
        Some(match parameter.notes.syntax {
            Syntax::Url | Syntax::Key if is_plain_word(text) => text.into(),
            Syntax::Numbers | Syntax::Joined => text.into(),
            Syntax::Path => quoted_path(text),
            _ => Quoted(text).to_string(),
        })
    };
    match (&parameter.kind, value) {
        (Kind::Target, _) => Some(Target::deserialize(value).ok()?.to_string()),
        (Kind::Condition, _) => Some(Condition::deserialize(value).ok()?.to_string()),
        (Kind::OneOf(_), Value::String(word)) => Some(word.clone()),
        // A flag prints nothing, since the words before it already say it.
        (_, Value::Bool(is_on)) => is_on.then(String::new),
        (_, Value::Number(number)) if parameter.notes.syntax == Syntax::Distance => {
            number.as_f64().map(|pages| format!("{} {}", if pages < 0.0 { "up" } else { "down" }, pages.abs()))
        }
        (_, Value::Number(number)) => Some(number.to_string()),
        (_, Value::Array(values)) => Some(values.iter().filter_map(text).collect::<Vec<_>>().join(", ")),
        _ => text(value),
    }
}

/// A backslash in a path escapes nothing.
pub fn quoted_path(path: &str) -> String {
    Quoted(path).to_string().replace("\\\\", "\\")
}

fn is_plain_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || "{./".contains(c))
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '<')
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.write { "write: " } else { "" }, line(&self.verb, None))
    }
}
