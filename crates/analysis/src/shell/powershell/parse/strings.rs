//! Strings, here-strings and the variables in them.

use super::super::syntax::Expr;
use super::{DOUBLE_QUOTES, Error, Parsed, Parser, SINGLE_QUOTES, is_name_part};

#[derive(Default)]
pub struct Pieces(Vec<Expr>);

impl Pieces {
    pub fn push(&mut self, piece: Expr) {
        self.0.push(piece);
    }

    fn push_char(&mut self, character: char) {
        match self.0.last_mut() {
            Some(Expr::Text(text)) => text.push(character),
            _ => self.0.push(Expr::Text(character.into())),
        }
    }

    pub fn finish(mut self) -> Expr {
        if matches!(self.0.as_slice(), [Expr::Text(_)]) { self.0.remove(0) } else { Expr::Joined(self.0) }
    }
}

impl Parser<'_> {
    /// With its scope or drive, as in `env:path`.
    pub(super) fn variable(&mut self) -> Option<String> {
        let name = self.attempt(|parser| {
            parser.eat("$").then_some(())?;
            let start = parser.at;
            if parser.eat("{") {
                return Some(parser.take_while(|character| character != '}')).filter(|_| parser.eat("}"));
            }
            if !parser.eat_any(&['?', '$', '^']) && !parser.take_while(is_name_part).is_empty() {
                parser.attempt(|parser| (parser.eat(":") && !parser.take_while(is_name_part).is_empty()).then_some(()));
            }
            Some(&parser.text[start..parser.at]).filter(|name| !name.is_empty())
        })?;
        // Outside Windows, the names of environment variables keep their case.
        Some(match name.split_once(':') {
            Some((drive, name)) if drive.eq_ignore_ascii_case("env") => format!("env:{name}"),
            _ => name.to_lowercase(),
        })
    }

    /// After the opening quote.
    pub(super) fn single_quoted(&mut self) -> Parsed<String> {
        let mut text = String::new();
        while !self.eat_any(&SINGLE_QUOTES) || self.rest().starts_with(SINGLE_QUOTES) {
            text.push(self.next()?);
        }
        Ok(text)
    }

    /// After the opening quote.
    pub(super) fn double_quoted(&mut self) -> Parsed<Expr> {
        let mut pieces = Pieces::default();
        while !self.eat_any(&DOUBLE_QUOTES) || self.rest().starts_with(DOUBLE_QUOTES) {
            self.expandable_piece(&mut pieces)?;
        }
        Ok(pieces.finish())
    }

    /// After the `@`.
    pub(super) fn here_string(&mut self) -> Parsed<Expr> {
        let expands = DOUBLE_QUOTES.contains(&self.next()?);
        let ends = if expands { ["\r\n\"@", "\n\"@"] } else { ["\r\n'@", "\n'@"] };
        self.take_while(|blank| matches!(blank, ' ' | '\t' | '\r'));
        let mut pieces = Pieces::default();
        if !self.eat(ends[1]) {
            self.eat("\n").then_some(()).ok_or(Error::Syntax)?;
            while !ends.iter().any(|end| self.eat(end)) {
                if expands { self.expandable_piece(&mut pieces)? } else { pieces.push_char(self.next()?) }
            }
        }
        Ok(pieces.finish())
    }

    /// One character, escape, variable or `$(…)`.
    pub(super) fn expandable_piece(&mut self, pieces: &mut Pieces) -> Parsed<()> {
        if self.eat("$(") {
            pieces.push(Expr::Output(self.nested(|parser| parser.statements_until(")"))?));
        } else if let Some(name) = self.variable() {
            pieces.push(Expr::Variable(name));
        } else if self.rest().starts_with("${") {
            return Err(Error::Syntax);
        } else if self.eat("`") {
            pieces.push_char(match self.next().unwrap_or('`') {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                other => other,
            });
        } else {
            pieces.push_char(self.next()?);
        }
        Ok(())
    }
}
