//! Splits cmd's text into commands. Percent signs have been expanded by then, so a variable's value can hold
//! operators. Quotes stay in the text: each program removes them in its own way.

use crate::model::{MAX_NESTING, with_stack};

#[derive(Debug, PartialEq)]
pub enum Command {
    Simple(String, Vec<Redirect>),
    Group(Vec<Command>, Vec<Redirect>),
    /// Commands joined by one of `&`, `&&`, `||` and `|`.
    List(&'static str, Vec<Command>),
    If {
        words: Vec<String>,
        then: Box<Command>,
        otherwise: Option<Box<Command>>,
    },
    For {
        options: Vec<String>,
        variable: char,
        set: String,
        body: Box<Command>,
    },
}

#[derive(Debug, PartialEq)]
pub struct Redirect {
    pub mode: Mode,
    pub takes_output: bool,
    pub target: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    Append,
}

/// From the loosest to the tightest.
const OPERATORS: [&str; 4] = ["&", "||", "&&", "|"];

pub fn is_delimiter(character: char) -> bool {
    matches!(character, ' ' | '\t' | ',' | ';' | '=' | '\u{3000}')
}

/// The arguments of a built-in command, quotes included.
pub fn words(text: &str) -> Vec<&str> {
    let mut quoted = false;
    let separates = |character: char| {
        quoted ^= character == '"';
        !quoted && is_delimiter(character)
    };
    text.split(separates).filter(|word| !word.is_empty()).collect()
}

pub fn unquote(word: &str) -> String {
    word.replace('"', "")
}

/// Parses one line, and asks for `more` while a parenthesis is open or after a final caret.
pub fn line(first: &str, more: &mut dyn FnMut() -> Option<String>) -> Result<Command, Error> {
    let mut parser = Parser { text: first.chars().collect(), at: 0, more, groups: 0, depth: 0, error: Error::Syntax };
    parser.list(0).ok_or(parser.error)
}

pub enum Error {
    Syntax,
    TooNested,
}

struct Parser<'a> {
    text: Vec<char>,
    at: usize,
    more: &'a mut dyn FnMut() -> Option<String>,
    groups: usize,
    depth: usize,
    /// Why parsing failed, if it does.
    error: Error,
}

impl Parser<'_> {
    fn peek(&self) -> Option<char> {
        self.text.get(self.at).copied()
    }

    fn next_line(&mut self) -> Option<()> {
        self.text = (self.more)()?.chars().collect();
        self.at = 0;
        Some(())
    }

    fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        while self.peek().is_some_and(&skipped) {
            self.at += 1;
        }
    }

    fn sees(&self, text: &str) -> bool {
        let ahead = self.text.get(self.at..self.at + text.len()).unwrap_or_default();
        ahead.iter().map(char::to_ascii_lowercase).eq(text.chars())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip(is_delimiter);
        let ends = self.text.get(self.at + keyword.len()).is_none_or(|&next| is_delimiter(next) || "(/".contains(next));
        ends && self.eat(keyword)
    }

    fn list(&mut self, level: usize) -> Option<Command> {
        let Some(&operator) = OPERATORS.get(level) else {
            if self.depth == MAX_NESTING {
                self.error = Error::TooNested;
                return None;
            }
            self.depth += 1;
            let command = with_stack(0, || self.command());
            self.depth -= 1;
            return command;
        };
        let mut commands = vec![self.list(level + 1)?];
        loop {
            self.skip(is_delimiter);
            if self.sees(&operator.repeat(2)) || !self.eat(operator) {
                return if commands.len() == 1 { commands.pop() } else { Some(Command::List(operator, commands)) };
            }
            commands.push(self.list(level + 1)?);
        }
    }

    fn command(&mut self) -> Option<Command> {
        self.skip(|character| is_delimiter(character) || character == '@');
        if self.sees(":") || self.keyword("rem") {
            self.at = self.text.len();
        } else if self.eat("(") {
            return self.group();
        } else if self.keyword("if") {
            return self.condition();
        } else if self.keyword("for") {
            return self.repetition();
        }
        let (text, redirects) = self.text_and_redirects()?;
        Some(Command::Simple(text, redirects))
    }

    fn group(&mut self) -> Option<Command> {
        self.groups += 1;
        let mut commands = vec![self.list(0)?];
        while !self.eat(")") {
            self.peek().is_none().then(|| self.next_line())??;
            commands.push(self.list(0)?);
        }
        self.groups -= 1;
        let mut redirects = Vec::new();
        while {
            self.skip(is_delimiter);
            self.redirect(&mut redirects)?
        } {}
        Some(Command::Group(commands, redirects))
    }

    fn condition(&mut self) -> Option<Command> {
        let mut words = Vec::new();
        for modifier in ["/i", "not"] {
            words.extend(self.keyword(modifier).then(|| modifier.to_owned()));
        }
        let first = self.word()?;
        let is_unary = ["exist", "defined", "errorlevel", "cmdextversion"].contains(&first.to_lowercase().as_str());
        words.push(first);
        if !is_unary {
            self.skip(|blank| blank == ' ');
            words.push(if self.eat("==") { "equ".to_owned() } else { self.word()? });
        }
        words.push(self.word()?);
        let then = Box::new(self.list(0)?);
        let otherwise = if self.keyword("else") { Some(Box::new(self.list(0)?)) } else { None };
        Some(Command::If { words, then, otherwise })
    }

    fn repetition(&mut self) -> Option<Command> {
        let mut options = Vec::new();
        while !self.keyword("in") {
            options.push(self.word()?);
        }
        let variable = options.pop()?.trim_start_matches('%').chars().next()?;
        self.skip(is_delimiter);
        self.eat("(").then_some(())?;
        let mut set = String::new();
        while !self.eat(")") {
            if self.peek().is_none() {
                self.next_line()?;
                set.push(' ');
            } else {
                self.take(&mut set);
            }
        }
        self.keyword("do").then_some(())?;
        Some(Command::For { options, variable, set, body: Box::new(self.list(0)?) })
    }

    fn at_operator(&self) -> bool {
        self.peek().is_none_or(|next| matches!(next, '&' | '|') || (next == ')' && self.groups > 0))
    }

    /// Takes a character, an escaped one, or a quoted stretch. A backslash escapes nothing.
    fn take(&mut self, text: &mut String) {
        if self.eat("^") && self.peek().is_none() {
            self.next_line();
        } else if self.peek() == Some('"') && self.text.get(self.at.wrapping_sub(1)) != Some(&'^') {
            let length = self.text[self.at + 1..].iter().position(|&next| next == '"');
            let end = length.map_or(self.text.len(), |length| self.at + length + 2);
            text.extend(&self.text[self.at..end]);
            self.at = end;
            return;
        }
        text.extend(self.peek());
        self.at = (self.at + 1).min(self.text.len());
    }

    fn word(&mut self) -> Option<String> {
        self.skip(is_delimiter);
        let mut word = String::new();
        while !self.at_operator() && self.peek().is_some_and(|next| !is_delimiter(next) && !"<>".contains(next)) {
            self.take(&mut word);
        }
        Some(word).filter(|word| !word.is_empty())
    }

    fn text_and_redirects(&mut self) -> Option<(String, Vec<Redirect>)> {
        let mut text = String::new();
        let mut redirects = Vec::new();
        while !self.at_operator() {
            let in_word =
                self.peek().is_some_and(|next| next.is_ascii_digit()) && text.ends_with(|last| !is_delimiter(last));
            if in_word || !self.redirect(&mut redirects)? {
                self.take(&mut text);
            }
        }
        Some((text.trim_start().to_owned(), redirects))
    }

    /// Whether one came next.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Option<bool> {
        let handle = self.peek().filter(char::is_ascii_digit);
        self.at += usize::from(handle.is_some());
        let operators = [(">>", Mode::Append), (">", Mode::Write), ("<", Mode::Read)];
        let Some((_, mode)) = operators.into_iter().find(|(operator, _)| self.eat(operator)) else {
            self.at -= usize::from(handle.is_some());
            return Some(false);
        };
        let merges = self.eat("&");
        let target = unquote(&self.word()?);
        let takes_output = mode != Mode::Read && matches!(handle, None | Some('1'));
        redirects.extend((!merges).then_some(Redirect { mode, takes_output, target }));
        Some(true)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn carets_and_quotes_hide_every_operator(text in r"[a文&|<>()^\\ 2]{0,20}") {
            let escaped: String = text.chars().flat_map(|character| ['^', character]).collect();
            let simple = |text: String| Some(Command::Simple(text, Vec::new()));
            prop_assert_eq!(line(&format!("echo {escaped}"), &mut || None).ok(), simple(format!("echo {text}")));
            prop_assert_eq!(line(&format!("echo \"{text}\""), &mut || None).ok(), simple(format!("echo \"{text}\"")));
        }
    }
}
