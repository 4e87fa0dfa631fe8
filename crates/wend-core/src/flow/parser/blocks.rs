//! The grammar of the lines that are no step, and of the records that a target may be confined to.

use super::{Parser, is_at_place};
use crate::flow::control::{Claim, Control, Source, Test};
use crate::flow::lexer::Escapes;
use crate::flow::variables::{is_variable_name, placeholders};
use crate::flow::{Fault, MAX_TURNS};
use crate::records::{Paging, Query, Series};
use crate::target::{Description, Ref, Target};
use crate::text::{Quoted, clip, nearest};

/// The first words of those lines, each with its form and the words that people try in its place.
pub const WORDS: [(&str, &str, &[&str]); 9] = [
    ("if", CONDITION_FORM, &["when", "unless"]),
    ("else", "else:, else: STEP or else if CONDITION:", &["otherwise", "elif", "elseif"]),
    ("include", r#"include "FILE" [with NAME="VALUE", …]"#, &["import", "call", "run"]),
    ("repeat", "repeat N times: or repeat until CONDITION:", &["while", "loop", "until"]),
    ("for", FOR_FORM, &["foreach", "each"]),
    ("collect", r#"collect each TARGET as NAME [following "NAME"|scrolling]:, or collect list as NAME"#, &[]),
    ("visit", r#"visit link "NAME": with steps under it. For an address: open URL"#, &[]),
    ("skip", r#"skip "WHY""#, &["continue"]),
    ("fail", r#"fail "WHY""#, &["abort", "error"]),
];

const CONDITION_FORM: &str =
    r#"if [no] "TEXT":, if [no] TARGET exists:, if "VALUE" is [not] "VALUE": or if "VALUE" is [not] empty:"#;
const FOR_FORM: &str = r#"for each NAME in rows:, in "{{LIST}}":, in table ["NAME"] [following "NAME"]: or in TARGET [following "NAME"|scrolling]:"#;
/// These words have a meaning of their own where a record's name could stand.
const RESERVED: [&str; 12] =
    ["at", "css", "no", "in", "rows", "table", "list", "each", "page", "url", "address", "sent"];

/// What the blocks around a line let it say.
#[derive(Clone, Default)]
pub struct Context {
    /// The names of the loops over the page's records, which `in NAME` may use.
    pub records: Vec<String>,
    /// The names of the other loops.
    pub others: Vec<String>,
    /// The line is in a `collect each`, where a role needs no name.
    pub has_bare_roles: bool,
}

fn is_one_variable(text: &str) -> bool {
    placeholders(text).next().is_some_and(|(span, _)| span == (0..text.len()))
}

impl Parser<'_> {
    /// Reads the rest of a line that begins with `word`, up to any colon. `None` if the line is a step.
    pub(super) fn control(&mut self, word: &str) -> Result<Option<Control>, Fault> {
        Ok(Some(match word {
            "include" => self.include()?,
            "repeat" if self.lexer.keyword("until") => Control::RepeatUntil(self.test()?),
            "repeat" => Control::Repeat(self.turns()?),
            "for" => self.for_each()?,
            "collect" if self.lexer.keyword("each") => {
                let series = Series::Matches(self.matches()?.into());
                self.binding()?;
                Control::CollectEach(Query { series, paging: self.paging()? })
            }
            "collect" if self.lexer.keyword("list") => {
                self.binding()?;
                Control::CollectList(self.paging()?)
            }
            "visit" => Control::Visit(self.target()?),
            "skip" => Control::Skip(self.name_text()?),
            "fail" => Control::Fail(self.name_text()?),
            _ => return Ok(None),
        }))
    }

    pub(super) fn test(&mut self) -> Result<Test, Fault> {
        let is_negated = self.lexer.keyword("no");
        let mut after = self.lexer.clone();
        if after.at_quote() && after.quoted(Escapes::Yes).is_some() {
            if !is_negated && after.keyword("is") {
                return self.comparison();
            }
            if !is_at_place(&after) && !after.keyword("exists") {
                return Ok(Test { claim: Claim::Shows(self.name_text()?), is_negated });
            }
        }
        let target = self.target()?;
        if !self.lexer.keyword("exists") && target.record().is_none() {
            return Err(self.expected("the word \"exists\""));
        }
        Ok(Test { claim: Claim::Exists(target), is_negated })
    }

    fn comparison(&mut self) -> Result<Test, Fault> {
        let at = self.lexer.at;
        let left = self.text(Escapes::Yes)?;
        self.keyword("is")?;
        let is_negated = self.lexer.keyword("not");
        let right = if self.lexer.keyword("empty") { None } else { Some(self.text(Escapes::Yes)?) };
        // `if "Status" is "Paid"` looks like a question about the page, and would never be true.
        if std::iter::once(&left).chain(&right).all(|text| placeholders(text).next().is_none()) {
            let advice = format!("To test what the page shows, first write: read {} as NAME", Quoted(&clip(&left, 40)));
            return Err(self.fault(
                at,
                "this compares no variable, so it always ends the same way".into(),
                Some(advice),
            ));
        }
        let claim = match right {
            Some(right) => Claim::Equal(left, right),
            None => Claim::Empty(left),
        };
        Ok(Test { claim, is_negated })
    }

    fn include(&mut self) -> Result<Control, Fault> {
        let at = self.lexer.at;
        let path = self.text(Escapes::No)?;
        if path.trim().is_empty() || path.contains("{{") {
            let advice = "Write the file's name itself. To choose between files, put each include under an if";
            return Err(self.fault(at, "an included file is known before the run".into(), Some(advice.into())));
        }
        let mut with = Vec::new();
        let mut has_more = self.lexer.keyword("with");
        while has_more {
            let at = self.lexer.at;
            let name = if self.lexer.at_quote() { self.name_text()? } else { self.lexer.word().to_owned() };
            if !is_variable_name(&name) {
                return Err(self.fault(at, "expected a variable's name".into(), None));
            }
            if !self.lexer.sign('=') {
                return Err(self.expected("="));
            }
            with.push((name, self.text(Escapes::Yes)?));
            has_more = self.lexer.sign(',') || self.lexer.keyword("and") || !self.lexer.at_end();
        }
        Ok(Control::Include { path, with })
    }

    fn turns(&mut self) -> Result<String, Fault> {
        let at = self.lexer.at;
        let count = match self.lexer.rest().find("}}") {
            _ if self.lexer.at_quote() => self.name_text()?,
            Some(close) if self.lexer.rest().starts_with("{{") => self.lexer.take(close + 2).to_owned(),
            _ => self.lexer.word().to_owned(),
        };
        if !is_one_variable(&count) && !count.parse().is_ok_and(|count: usize| count <= MAX_TURNS) {
            return Err(self.fault(at, format!("expected a whole number up to {MAX_TURNS}, or a variable"), None));
        }
        if !self.lexer.keyword("time") {
            self.keyword("times")?;
        }
        Ok(count)
    }

    fn for_each(&mut self) -> Result<Control, Fault> {
        self.keyword("each")?;
        let name = self.loop_name()?;
        self.keyword("in")?;
        let mut after = self.lexer.clone();
        let list = after.at_quote().then(|| after.quoted(Escapes::Yes)).flatten();
        let source = if self.lexer.keyword("rows") {
            Source::Rows
        } else if list.is_some_and(|list| is_one_variable(&list)) && after.sign(':') {
            Source::List(self.name_text()?)
        } else if self.lexer.keyword("table") {
            let series = Series::Table(self.lexer.at_quote().then(|| self.name_text()).transpose()?);
            Source::Page(Query { series, paging: self.paging()? })
        } else {
            Source::Page(Query { series: Series::Matches(self.matches()?.into()), paging: self.paging()? })
        };
        Ok(Control::ForEach { name, source })
    }

    fn loop_name(&mut self) -> Result<String, Fault> {
        let at = self.lexer.at;
        let name = self.lexer.word();
        let is_same = |other: &str| other.eq_ignore_ascii_case(name);
        let is_word = name.starts_with(char::is_alphabetic) && !name.contains(['.', '@']) && name.len() <= 100;
        let problem = if !is_word || name.parse::<Ref>().is_ok() || RESERVED.into_iter().any(is_same) {
            "expected a name for the record"
        } else if self.context.records.iter().chain(&self.context.others).any(|other| is_same(other)) {
            "a loop around this one has that name"
        } else {
            return Ok(name.to_owned());
        };
        Err(self.fault(at, problem.into(), Some("Choose a word of its own, as in: for each order in …".into())))
    }

    /// Reads a target that stands for all its matches.
    fn matches(&mut self) -> Result<Target, Fault> {
        let at = self.lexer.at;
        let had_bare_roles = std::mem::replace(&mut self.context.has_bare_roles, true);
        let target = self.target()?;
        self.context.has_bare_roles = had_bare_roles;
        match &target {
            Target::Described(description) if description.number.is_none() && !description.is_record() => Ok(target),
            Target::Css(_) | Target::CssIn { .. } => Ok(target),
            _ => {
                let advice = r#"Describe all of them, as in: link "Details" or css ".card""#;
                Err(self.fault(at, "this is one element, and no list".into(), Some(advice.into())))
            }
        }
    }

    fn paging(&mut self) -> Result<Paging, Fault> {
        if self.lexer.keyword("following") {
            return self.target().map(Paging::Following);
        }
        if self.lexer.keyword("on") {
            self.keyword("this")?;
            return self.keyword("page").map(|()| Paging::ThisPage);
        }
        Ok(if self.lexer.keyword("scrolling") { Paging::Scrolling } else { Paging::Unpaged })
    }

    fn record_named(&self, word: &str) -> Option<String> {
        self.context.records.iter().find(|name| name.eq_ignore_ascii_case(word)).cloned()
    }

    /// The record itself, if `word` is its name and no part of a longer target.
    pub(super) fn whole_record(&self, word: &str) -> Option<Target> {
        let record = self.record_named(word).filter(|_| !self.lexer.at_quote() && !is_at_place(&self.lexer))?;
        Some(Target::Described(Description { record: Some(record), ..Description::default() }))
    }

    /// Reads `in NAME`, if that comes next.
    pub(super) fn confinement(&mut self) -> Result<Option<String>, Fault> {
        let mut after = self.lexer.clone();
        if !after.keyword("in") || after.peek_word().is_empty() {
            return Ok(None);
        }
        let (at, word) = (after.at, after.word());
        if let Some(record) = self.record_named(word) {
            self.lexer = after;
            return Ok(Some(record));
        }
        let shown = clip(word, 40);
        let advice = if self.context.others.iter().any(|name| name.eq_ignore_ascii_case(word)) {
            format!(
                "That loop does not go through the page. Name its record by a text: near \"{{{{{shown}.COLUMN}}}}\""
            )
        } else if word == "css" {
            "Put all of it into one selector, or name the place by a text: in \"TEXT\"".into()
        } else if let Some(name) = nearest(word, self.context.records.iter().map(String::as_str)) {
            format!("Did you mean: in {name}")
        } else {
            format!("Put a text in quotes, or this line under: for each {shown} in …")
        };
        Err(self.fault(at, format!("no record of the page is called {shown} here"), Some(advice)))
    }
}
