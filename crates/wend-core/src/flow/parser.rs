//! The grammar of a line.

mod blocks;
mod expectation;

use std::str::FromStr;
use std::sync::LazyLock;

use serde_json::{Value, json};

pub use self::blocks::Context;
use super::lexer::{Escapes, Lexer};
use super::print::placeholder;
use super::variables::{is_name, placeholders};
use super::{Control, Fault, Instruction, Line, Refs};
use crate::declaration::{Declaration, Form};
use crate::keys::Chord;
use crate::parameter::{Kind, Parameter, Syntax};
use crate::pointer::Offset;
use crate::step::Step;
use crate::target::{Description, ROLES, Ref, Target};
use crate::text::{Quoted, clip, nearest};
use crate::verb::Verb;

/// The first words that are no verb, each with its form and the words that people try in its place.
const OTHER_WORDS: [(&str, &str, &[&str]); 2] = [("write", "write: STEP", &[]), ("do", r#"do "GOAL""#, &[])];

/// The forms that a flow may use.
fn forms() -> impl DoubleEndedIterator<Item = (&'static Declaration, &'static Form)> + Clone {
    let all = Verb::declarations().iter().flat_map(|verb| verb.forms.iter().map(move |form| (verb, form)));
    all.filter(|(_, form)| form.usage.is_some())
}

/// Each word that a line may begin with, its usage, and its synonyms.
static FIRST_WORDS: LazyLock<Vec<(&str, String, &[&str])>> = LazyLock::new(|| {
    let mut words: Vec<(_, String, _)> = Vec::new();
    let own = forms().map(|(_, form)| (form.word, form.usage.unwrap_or_default(), form.synonyms));
    for (word, usage, synonyms) in own.chain(blocks::WORDS).chain(OTHER_WORDS) {
        match words.iter_mut().find(|(other, ..)| *other == word) {
            Some((_, usages, _)) => *usages += &format!(", or {usage}"),
            None => words.push((word, usage.into(), synonyms)),
        }
    }
    words
});

const TARGET_FORM: &str = r#"@e12, [ROLE] "NAME" [near|in "TEXT"] [number N], ROLE near|in "TEXT" or css "SELECTOR""#;

/// Whether the line goes on with what lets a role stand without a name.
fn is_at_place(lexer: &Lexer<'_>) -> bool {
    ["near", "in", "number"].iter().any(|word| lexer.peek_word().eq_ignore_ascii_case(word))
}

/// Parses one line that is neither blank nor a comment.
pub fn parse_line(source: &str, number: usize, refs: Refs, context: Context) -> Result<Line, Fault> {
    Parser { lexer: Lexer::new(source), source, number, refs, form: "", binds: None, context }.line()
}

/// Reads a tool's `target`: a ref, a flow target or, failing those, a CSS selector.
pub fn parse_target(text: &str) -> Result<Target, Fault> {
    let text = text.trim();
    let lexer = Lexer::new(text);
    let mut after_word = lexer.clone();
    let is_bare_role = ROLES.contains(&after_word.word().to_lowercase().as_str()) && is_at_place(&after_word);
    if text.is_empty() || is_bare_role || after_word.at_quote() || lexer.peek_word().parse::<Ref>().is_ok() {
        let (refs, context) = (Refs::Allowed, Context::default());
        let mut parser = Parser { lexer, source: text, number: 1, refs, form: TARGET_FORM, binds: None, context };
        let target = parser.target()?;
        return parser.end().map(|()| target);
    }
    Ok(Target::Css(text.to_owned()))
}

impl FromStr for Target {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        parse_target(text)
    }
}

/// Reads one line of a flow. The line may hold refs, and `{{` in it is plain text.
impl FromStr for Step {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        match parse_line(text, 1, Refs::Allowed, Context::default())? {
            Line { instruction: Instruction::Step(step), is_else: false, only_if, .. } if only_if.is_empty() => {
                Ok(step)
            }
            _ => Err(Fault::new(
                1,
                text,
                0,
                "expected one step".into(),
                "Run a line with if, do or a loop as a flow".into(),
            )),
        }
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    source: &'a str,
    number: usize,
    refs: Refs,
    /// The form of the step that is being read.
    form: &'static str,
    binds: Option<String>,
    context: Context,
}

impl Parser<'_> {
    fn line(&mut self) -> Result<Line, Fault> {
        let (mut only_if, mut write, mut is_else) = (Vec::new(), false, false);
        let instruction = loop {
            let at = self.lexer.at;
            match self.first_word()? {
                "else" if is_else || write || !only_if.is_empty() => {
                    return Err(self.fault(at, "else must begin its line".into(), None));
                }
                "else" if self.lexer.peek_word().eq_ignore_ascii_case("if") => {
                    is_else = true;
                    continue;
                }
                "else" => is_else = true,
                "if" => only_if.push(self.test()?),
                "write" => write = true,
                "do" if write => return Err(self.fault(0, "write: cannot stand before do".into(), None)),
                "do" => break Instruction::Do(self.name_text()?),
                word => match self.control(word)? {
                    Some(_) if write => return Err(self.fault(0, format!("write: cannot stand before {word}"), None)),
                    Some(control) => break Instruction::Control(control),
                    None => break Instruction::Step(Step { write, ..self.verb(word)?.into() }),
                },
            }
            self.colon()?;
            if self.lexer.at_end() && !write {
                let (number, source) = (self.number, self.source.into());
                return Ok(Line {
                    number,
                    source,
                    is_else,
                    only_if,
                    ..Line::of(Instruction::Control(Control::Branch))
                });
            }
        };
        if matches!(&instruction, Instruction::Control(control) if control.takes_block()) {
            self.colon()?;
            if !self.lexer.at_end() {
                let advice = "Put its steps on the next lines, and indent them".into();
                return Err(self.fault(self.lexer.at, "this line must end at its colon".into(), Some(advice)));
            }
        }
        self.end()?;
        let (number, source, binds) = (self.number, self.source.into(), self.binds.take());
        Ok(Line { number, source, is_else, only_if, binds, ..Line::of(instruction) })
    }

    fn colon(&mut self) -> Result<(), Fault> {
        if self.lexer.sign(':') { Ok(()) } else { Err(self.expected("a colon")) }
    }

    fn first_word(&mut self) -> Result<&'static str, Fault> {
        let at = self.lexer.at;
        let mut word = self.lexer.word().to_lowercase();
        if matches!(word.as_str(), "double" | "right" | "middle") && self.lexer.keyword("click") {
            word.push_str("-click");
        }
        if let Some((verb, form, _)) = FIRST_WORDS.iter().find(|(verb, ..)| *verb == word) {
            self.form = form;
            return Ok(verb);
        }
        let verbs = FIRST_WORDS.iter().map(|(verb, ..)| *verb);
        let by_meaning = FIRST_WORDS.iter().find(|(.., others)| others.contains(&word.as_str()));
        let by_spelling =
            || nearest(&word, verbs.clone()).and_then(|near| FIRST_WORDS.iter().find(|(verb, ..)| *verb == near));
        let advice = match by_meaning.or_else(by_spelling) {
            Some((_, form, _)) => format!("Did you mean: {form}"),
            None => format!("A step begins with one of: {}", verbs.collect::<Vec<_>>().join(", ")),
        };
        let message = if word.is_empty() {
            "expected a step".into()
        } else {
            format!("unknown step {}", Quoted(&clip(&word, 40)))
        };
        Err(self.fault(at, message, Some(advice)))
    }

    /// Reads the rest of a line that begins with `word`.
    fn verb(&mut self, word: &str) -> Result<Verb, Fault> {
        let mut own = forms().filter(|(_, form)| form.word == word);
        let chosen = own.clone().rfind(|(verb, form)| self.is_at(verb, form.template)).or_else(|| own.next());
        let (declaration, form) = chosen.ok_or_else(|| self.expected("a step"))?;
        let mut arguments = form.fixed.clone();
        for (at, part) in form.template.split(['[', ']']).enumerate() {
            let part =
                if at % 2 == 0 { Some(part) } else { part.split('|').find(|part| self.is_at(declaration, part)) };
            for token in part.unwrap_or_default().split_whitespace() {
                match placeholder(token).map(|name| declaration.parameter(name)) {
                    Some(Some(parameter)) => drop(arguments.insert(parameter.name.clone(), self.argument(parameter)?)),
                    Some(None) => self.binding()?,
                    None => self.keyword(token)?,
                }
            }
        }
        let verb = declaration.build::<Verb>(arguments).and_then(|verb| verb.check().map(|()| verb));
        verb.map_err(|problem| self.fault(0, problem, None))
    }

    /// Whether the line goes on as this part of a template begins.
    fn is_at(&self, declaration: &Declaration, part: &str) -> bool {
        let Some(token) = part.split_whitespace().next() else { return false };
        let is_next = |word: &str| self.lexer.peek_word().eq_ignore_ascii_case(word);
        match placeholder(token).and_then(|name| declaration.parameter(name)) {
            Some(parameter) if parameter.notes.syntax == Syntax::Distance => is_next("up") || is_next("down"),
            Some(Parameter { kind: Kind::Number | Kind::Integer { .. }, .. }) => self.peek_number().is_some(),
            Some(_) => self.lexer.at_quote(),
            None => is_next(placeholder(token).unwrap_or(token)),
        }
    }

    fn argument(&mut self, parameter: &Parameter) -> Result<Value, Fault> {
        let escapes = if parameter.notes.syntax == Syntax::Path { Escapes::No } else { Escapes::Yes };
        Ok(match (&parameter.kind, parameter.notes.syntax) {
            (Kind::Target, _) => json!(self.target()?),
            (Kind::Condition, _) => json!(self.condition()?),
            (Kind::Flag, _) => true.into(),
            (Kind::Texts, _) => self.texts(escapes)?.into(),
            (_, Syntax::Distance) => self.distance().into(),
            (_, Syntax::Url) => self.bare_text("a URL or path", Escapes::No)?.into(),
            (_, Syntax::Numbers) => self.numbers().into(),
            (_, Syntax::Joined) => self.lexer.run_of(|c| c.is_alphabetic() || c == '+').into(),
            (_, Syntax::Key) => self.key()?.into(),
            (_, Syntax::Name) => self.name_text()?.into(),
            (Kind::Text, _) => self.text(escapes)?.into(),
            (kind, _) => {
                let value = kind.read(&self.lexer.peek_word().into()).ok_or_else(|| self.expected(&kind.expected()))?;
                self.lexer.word();
                value
            }
        })
    }

    fn numbers(&mut self) -> &str {
        self.lexer.run_of(|c| c.is_ascii_digit() || "-., ".contains(c))
    }

    fn peek_number(&self) -> Option<f64> {
        self.lexer.peek_word().parse::<f64>().ok().filter(|number| number.is_finite())
    }

    /// Reads a distance in pages. A negative distance goes up.
    fn distance(&mut self) -> f64 {
        let sign = if self.lexer.word().eq_ignore_ascii_case("up") { -1.0 } else { 1.0 };
        let pages = self.peek_number();
        if pages.is_some() {
            self.lexer.word();
        }
        sign * pages.unwrap_or(1.0)
    }

    fn key(&mut self) -> Result<String, Fault> {
        let at = self.lexer.at;
        let key = self.bare_text("a key", Escapes::Yes)?;
        match key.parse::<Chord>() {
            Err(error) if placeholders(&key).next().is_none() => Err(self.fault(at, error.to_string(), None)),
            _ => Ok(key),
        }
    }

    fn target(&mut self) -> Result<Target, Fault> {
        let at = self.lexer.at;
        let word = self.lexer.word();
        if let Ok(reference) = word.parse() {
            return self.reference(at, reference);
        }
        if let Some(record) = self.whole_record(word) {
            return Ok(record);
        }
        let role = word.to_lowercase();
        if role == "css" {
            let selector = self.name_text()?;
            return Ok(match self.confinement()? {
                Some(record) => Target::CssIn { selector, record },
                None => Target::Css(selector),
            });
        }
        if role == "at" && !self.lexer.at_quote() {
            let Offset(x, y) = self.numbers().parse().map_err(|problem| self.fault(at, problem, None))?;
            let unsaved = "a point of the viewport lasts only one session: name the element before at";
            let is_allowed = self.refs == Refs::Allowed;
            return if is_allowed { Ok(Target::Point { x, y }) } else { Err(self.fault(at, unsaved.into(), None)) };
        }
        if !role.is_empty() && !ROLES.contains(&role.as_str()) {
            let shown = Quoted(&clip(word, 40)).to_string();
            if !self.lexer.at_quote() {
                return Err(self.fault(at, format!("a name goes in quotes: {shown}"), None));
            }
            let advice = match nearest(word, ROLES.iter().copied().chain(["css"])) {
                Some(role) => format!("Did you mean: {role} \"NAME\""),
                None => format!("Leave it out, or use one of: {}", ROLES.join(", ")),
            };
            return Err(self.fault(at, format!("unknown role {shown}"), Some(advice)));
        }
        let may_be_bare = self.context.has_bare_roles && !self.lexer.at_quote();
        let is_bare_role = !role.is_empty() && (may_be_bare || is_at_place(&self.lexer));
        let mut description = if is_bare_role { Description::default() } else { Description::named(self.name_text()?) };
        description.role = (!role.is_empty()).then_some(role);
        // A line copied whole from a snapshot ends in its ref.
        if let Ok(reference) = self.lexer.peek_word().parse() {
            self.lexer.word();
            return self.reference(at, reference);
        }
        description.record = self.confinement()?;
        description.is_inside = self.lexer.keyword("in");
        if description.is_inside || self.lexer.keyword("near") {
            description.near = Some(self.name_text()?);
        }
        description.record = description.record.take().or(self.confinement()?);
        if self.lexer.keyword("number") {
            let number = self.lexer.peek_word().parse();
            description.number = Some(number.map_err(|()| self.expected("a number from 1, or last"))?);
            self.lexer.word();
        }
        description.record = description.record.take().or(self.confinement()?);
        Ok(Target::Described(description))
    }

    fn reference(&self, at: usize, reference: Ref) -> Result<Target, Fault> {
        match self.refs {
            Refs::Allowed => Ok(Target::Ref(reference)),
            Refs::Refused => {
                Err(self.fault(at, format!("{reference} lasts only one session: name the element instead"), None))
            }
        }
    }

    fn binding(&mut self) -> Result<(), Fault> {
        self.keyword("as")?;
        let at = self.lexer.at;
        let name = if self.lexer.at_quote() { self.name_text()? } else { self.lexer.word().to_owned() };
        if !is_name(&name) {
            return Err(self.fault(at, "expected a name of letters, digits, _ and -".into(), None));
        }
        self.binds = Some(name);
        Ok(())
    }

    fn keyword(&mut self, keyword: &str) -> Result<(), Fault> {
        if self.lexer.keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("the word \"{keyword}\""))) }
    }

    fn text(&mut self, escapes: Escapes) -> Result<String, Fault> {
        if !self.lexer.at_quote() {
            return Err(self.expected("text in quotes"));
        }
        self.lexer
            .quoted(escapes)
            .ok_or_else(|| self.fault(self.lexer.at, "these quotes are never closed".into(), None))
    }

    /// Reads a quoted text that must not be blank.
    fn name_text(&mut self) -> Result<String, Fault> {
        let at = self.lexer.at;
        let text = self.text(Escapes::Yes)?;
        if text.trim().is_empty() { Err(self.fault(at, "the quotes are empty".into(), None)) } else { Ok(text) }
    }

    fn texts(&mut self, escapes: Escapes) -> Result<Vec<String>, Fault> {
        let mut texts = vec![self.text(escapes)?];
        while self.lexer.sign(',') || self.lexer.keyword("and") {
            texts.push(self.text(escapes)?);
        }
        Ok(texts)
    }

    /// The rest of the line, with or without quotes.
    fn bare_text(&mut self, what: &str, escapes: Escapes) -> Result<String, Fault> {
        if self.lexer.at_quote() {
            self.text(escapes)
        } else if self.lexer.at_end() {
            Err(self.expected(what))
        } else {
            Ok(self.lexer.remainder())
        }
    }

    fn end(&self) -> Result<(), Fault> {
        if self.lexer.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn expected(&self, what: &str) -> Fault {
        let message = match self.lexer.rest().split_whitespace().next() {
            Some(found) if !self.lexer.at_end() => {
                format!("expected {what}, found {}", clip(&found.replace(char::is_control, "?"), 40))
            }
            _ => format!("expected {what} before the end of the line"),
        };
        self.fault(self.lexer.at, message, None)
    }

    fn fault(&self, at: usize, message: String, advice: Option<String>) -> Fault {
        let advice = advice.unwrap_or_else(|| format!("The form is: {}", self.form));
        Fault::new(self.number, self.source, at, message, advice)
    }
}
