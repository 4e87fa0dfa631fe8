//! The grammar of what follows `expect` and `wait for`.

use super::Parser;
use crate::flow::Fault;
use crate::flow::lexer::Escapes;
use crate::target::{Description, Target};
use crate::verb::{Condition, ElementState};

impl Parser<'_> {
    pub(super) fn condition(&mut self) -> Result<Condition, Fault> {
        if self.lexer.keyword("sent") {
            return Ok(Condition::Sent);
        }
        if self.lexer.keyword("rejection") {
            return Ok(Condition::Rejection(self.lexer.at_quote().then(|| self.name_text()).transpose()?));
        }
        let mut all = vec![self.alternative()?];
        while self.lexer.keyword("or") {
            all.push(self.alternative()?);
        }
        Ok(if all.len() == 1 { all.remove(0) } else { Condition::AnyOf(all) })
    }

    fn alternative(&mut self) -> Result<Condition, Fault> {
        if self.lexer.keyword("url") {
            return self.name_text().map(Condition::Url);
        }
        let is_negative = self.lexer.keyword("no");
        let target = self.target()?;
        if !is_negative && self.lexer.keyword("is") {
            return self.element_state(target);
        }
        let says_exists = self.lexer.keyword("exists");
        Ok(match target {
            Target::Css(selector) if is_negative => Condition::NoSelector(selector),
            Target::Css(selector) => Condition::Selector(selector),
            Target::Described(own) if !says_exists && own == Description::named(&own.name) => {
                if is_negative {
                    Condition::NoText(own.name)
                } else {
                    Condition::Text(own.name)
                }
            }
            target if is_negative => Condition::Absent(target),
            target => Condition::Exists(target),
        })
    }

    /// Reads what follows `is`.
    fn element_state(&mut self, target: Target) -> Result<Condition, Fault> {
        let says_not = self.lexer.keyword("not");
        let words = [
            ("checked", ElementState::Checked, false),
            ("unchecked", ElementState::Checked, true),
            ("disabled", ElementState::Disabled, false),
            ("enabled", ElementState::Disabled, true),
            ("empty", ElementState::Value(String::new()), false),
        ];
        let (state, is_opposite) = match words.into_iter().find(|(word, ..)| self.lexer.keyword(word)) {
            Some((_, state, is_opposite)) => (state, is_opposite),
            None if self.lexer.at_quote() => (ElementState::Value(self.text(Escapes::Yes)?), false),
            None => return Err(self.expected("a value in quotes, empty, checked or disabled")),
        };
        Ok(if says_not == is_opposite { Condition::Is(target, state) } else { Condition::IsNot(target, state) })
    }
}
