//! Parses PowerShell. The same characters mean different things in an expression and among a command's arguments,
//! so there is no separate token stream. tree-sitter's grammar rejects or splits arguments such as `$dir\*` and
//! `"a \"$b\""`, which are the very ones that cause accidents.

mod commands;
mod expressions;
mod statements;
mod strings;

use std::rc::Rc;

use super::syntax::{Block, Source};
use crate::model::{MAX_NESTING, with_stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax,
    TooNested,
}

type Parsed<T> = Result<T, Error>;

const DASHES: [char; 4] = ['-', '–', '—', '―'];
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];

pub fn script(text: &str) -> Parsed<Block> {
    let mut parser = Parser { text, script: text.into(), at: 0, depth: 0 };
    let block = parser.block_content()?;
    if parser.peek().is_some() { Err(Error::Syntax) } else { Ok(block) }
}

struct Parser<'a> {
    text: &'a str,
    script: Rc<str>,
    at: usize,
    depth: usize,
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether a word without quotes ends here.
fn ends_word(character: char) -> bool {
    character.is_whitespace() || "{}();,|&".contains(character)
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Parsed<char> {
        let character = self.peek().ok_or(Error::Syntax)?;
        self.at += character.len_utf8();
        Ok(character)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn eat_any(&mut self, characters: &[char]) -> bool {
        self.rest().starts_with(characters) && self.next().is_ok()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|character| !belongs(character)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// Skips blanks and comments, but not the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|blank| (blank.is_whitespace() || blank == '\u{feff}') && !matches!(blank, '\n' | '\r'));
            if self.eat("<#") {
                self.at += self.rest().find("#>").map_or(self.rest().len(), |end| end + 2);
            } else if self.eat("#") {
                self.take_while(|character| !matches!(character, '\n' | '\r'));
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat_any(&['\n', '\r']) {
            self.skip_blanks();
        }
    }

    /// Takes `text` if it comes next, on this line or a later one.
    fn eat_ahead(&mut self, text: &str) -> bool {
        self.attempt(|parser| {
            parser.skip_lines();
            parser.eat(text).then_some(())
        })
        .is_some()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat_ahead(text) { Ok(()) } else { Err(Error::Syntax) }
    }

    /// Takes the next word, on this line or a later one, if it is one of `keywords`.
    fn keyword(&mut self, keywords: &[&'static str]) -> Option<&'static str> {
        self.attempt(|parser| {
            parser.skip_lines();
            let word = parser.take_while(|character| character.is_ascii_alphabetic());
            let ends = parser.peek().is_none_or(|next| ends_word(next) || "[$'\"@".contains(next));
            keywords.iter().copied().find(|keyword| ends && keyword.eq_ignore_ascii_case(word))
        })
    }

    /// Goes back if nothing is found. Only for a look at the next token, or parsing would take exponential time.
    fn attempt<T>(&mut self, look: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let found = look(self);
        if found.is_none() {
            self.at = start;
        }
        found
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        // A level of brackets is both a statement and an operand.
        if self.depth > 2 * MAX_NESTING { Err(Error::TooNested) } else { Ok(()) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = with_stack(0, || parse(self));
        self.depth = depth;
        parsed
    }

    fn source_from(&self, start: usize) -> Source {
        Source { script: self.script.clone(), span: start..start + self.text[start..self.at].trim_end().len() }
    }

    fn at_statement_end(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_none_or(|next| ";\n\r)}|&".contains(next))
    }
}
