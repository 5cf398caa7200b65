//! Operators and their operands.

use std::rc::Rc;

use super::super::syntax::Expr;
use super::{DASHES, DOUBLE_QUOTES, Error, Parsed, Parser, SINGLE_QUOTES, is_name_part};

const COMPARISON: u8 = 2;
const TIGHTEST: u8 = 7;

fn precedence(operator: &str) -> u8 {
    match operator {
        "and" | "or" | "xor" => 0,
        "band" | "bor" | "bxor" => 1,
        "??" => 3,
        "+" | "-" => 4,
        "*" | "/" | "%" => 5,
        "f" => 6,
        ".." => TIGHTEST,
        _ => COMPARISON,
    }
}

impl Parser<'_> {
    /// Among a method's arguments a comma makes no list, so there `commas` is false.
    pub(super) fn expression(&mut self, commas: bool) -> Parsed<Expr> {
        let condition = self.binary(0, commas)?;
        self.skip_blanks();
        if self.rest().starts_with("??") || !self.eat("?") {
            return Ok(condition);
        }
        self.nested(|parser| {
            let then = parser.expression(commas)?;
            parser.expect(":")?;
            Ok(Expr::Ternary(Box::new([condition, then, parser.expression(commas)?])))
        })
    }

    fn binary(&mut self, level: u8, commas: bool) -> Parsed<Expr> {
        if level > TIGHTEST {
            return self.list(commas);
        }
        let first = self.binary(level + 1, commas)?;
        let mut rest = Vec::new();
        while let Some(operator) = self.attempt(|parser| parser.operator().filter(|found| precedence(found) == level)) {
            rest.push((operator, self.binary(level + 1, commas)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Binary(Box::new(first), rest) })
    }

    fn operator(&mut self) -> Option<String> {
        self.skip_blanks();
        let operator = if self.eat_any(&DASHES) {
            let name = self.take_while(|letter| letter.is_ascii_alphabetic());
            if name.is_empty() { "-" } else { name }
        } else {
            ["??", "..", "+", "*", "/", "%"].into_iter().find(|symbol| self.eat(symbol))?
        };
        (!self.rest().starts_with(['=', '>'])).then(|| operator.to_lowercase())
    }

    fn list(&mut self, commas: bool) -> Parsed<Expr> {
        let mut values = vec![self.unary()?];
        self.skip_blanks();
        while commas && self.eat(",") {
            values.push(self.unary()?);
            self.skip_blanks();
        }
        Ok(if values.len() == 1 { values.remove(0) } else { Expr::List(values) })
    }

    fn unary(&mut self) -> Parsed<Expr> {
        self.skip_lines();
        self.nested(|parser| {
            if let Some(amount) = parser.increment() {
                return Ok(Expr::Increment(Box::new(parser.unary()?), amount));
            } else if parser.eat(",") {
                return Ok(Expr::List(vec![parser.unary()?]));
            }
            let operator = if parser.eat("!") {
                "not".to_owned()
            } else if parser.eat("+") {
                "+".to_owned()
            } else if parser.eat_any(&DASHES) {
                parser.take_while(|letter| letter.is_ascii_alphabetic()).to_lowercase()
            } else {
                let value = parser.postfix()?;
                let spaced = |parser: &mut Self| {
                    parser.skip_blanks();
                    parser.increment().filter(|_| parser.at_statement_end())
                };
                return Ok(match parser.increment().or_else(|| parser.attempt(spaced)) {
                    Some(amount) => Expr::Increment(Box::new(value), amount),
                    None => value,
                });
            };
            Ok(Expr::Unary(operator, Box::new(parser.unary()?)))
        })
    }

    fn increment(&mut self) -> Option<f64> {
        if self.eat("++") { Some(1.0) } else { self.eat("--").then_some(-1.0) }
    }

    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let mut value = self.primary()?;
        loop {
            if self.eat("[") || self.eat("?[") {
                value = Expr::Index(Box::new(value), Box::new(self.expression(true)?));
                self.expect("]")?;
            } else if self.attempt(Self::member_operator).is_some() {
                let name = match self.take_while(is_name_part) {
                    "" => self.primary()?,
                    name => Expr::Text(name.to_lowercase()),
                };
                value = Expr::Member(Box::new(value), Box::new(name), self.method_arguments()?);
            } else {
                return Ok(value);
            }
            self.deepen()?;
        }
    }

    fn member_operator(&mut self) -> Option<()> {
        (self.eat(".") || self.eat("::") || self.eat("?.")).then_some(())?;
        if self.rest().starts_with(['\r', '\n']) {
            self.skip_lines();
        }
        self.peek().filter(|&next| is_name_part(next) || "$'\"(".contains(next)).map(drop)
    }

    fn method_arguments(&mut self) -> Parsed<Option<Vec<Expr>>> {
        if self.peek() == Some('{') {
            return Ok(Some(vec![self.primary()?]));
        } else if !self.eat("(") {
            return Ok(None);
        }
        let mut args = Vec::new();
        while !self.eat_ahead(")") {
            args.push(self.expression(false)?);
            self.eat_ahead(",");
        }
        Ok(Some(args))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        Ok(if self.eat("$(") {
            Expr::Output(self.statements_until(")")?)
        } else if self.eat("@(") {
            Expr::Array(self.statements_until(")")?)
        } else if self.eat("@{") {
            self.table()?
        } else if self.eat("@") {
            self.here_string()?
        } else if self.eat("(") {
            Expr::Group(Box::new(self.group()?))
        } else if self.eat("{") {
            let block = self.block_content()?;
            self.expect("}").map(|()| Expr::Block(Rc::new(block)))?
        } else if self.eat("[") {
            self.type_or_cast()?
        } else if self.eat_any(&SINGLE_QUOTES) {
            Expr::Text(self.single_quoted()?)
        } else if self.eat_any(&DOUBLE_QUOTES) {
            self.double_quoted()?
        } else if let Some(name) = self.variable() {
            Expr::Variable(name)
        } else {
            Expr::Number(self.number().ok_or(Error::Syntax)?)
        })
    }

    /// After the opening bracket, and without the `System.` that may be left out.
    pub(super) fn type_name(&mut self) -> Parsed<String> {
        let start = self.at;
        self.skip_brackets('[', ']')?;
        let name = self.text[start..self.at - 1].trim().to_lowercase();
        Ok(name.strip_prefix("system.").unwrap_or(&name).to_owned())
    }

    fn type_or_cast(&mut self) -> Parsed<Expr> {
        let name = self.type_name()?;
        let has_operand = self.attempt(|parser| {
            parser.skip_blanks();
            let rest = parser.rest();
            let next = rest.strip_prefix('-').filter(|rest| !rest.starts_with(char::is_alphabetic)).unwrap_or(rest);
            next.starts_with(|first: char| first.is_ascii_digit() || "$@(['\"{!".contains(first)).then_some(())
        });
        Ok(if has_operand.is_some() { Expr::Cast(name, Box::new(self.unary()?)) } else { Expr::Type(name) })
    }

    fn table(&mut self) -> Parsed<Expr> {
        let mut entries = Vec::new();
        while !self.eat_ahead("}") {
            self.skip_lines();
            let key = match self.take_while(|character| is_name_part(character) || matches!(character, '-' | '.')) {
                "" => self.unary()?,
                name => Expr::Text(name.to_owned()),
            };
            self.expect("=")?;
            entries.push((key, self.statement()?));
            while self.eat_ahead(";") {}
        }
        Ok(Expr::Table(entries))
    }

    pub(super) fn number(&mut self) -> Option<f64> {
        self.attempt(|parser| {
            let start = parser.at;
            let is_digit = |digit: char| digit.is_ascii_digit();
            parser.take_while(is_digit);
            parser.attempt(|parser| (parser.eat(".") && !parser.take_while(is_digit).is_empty()).then_some(()));
            if parser.at == start {
                return None;
            }
            parser.take_while(char::is_alphanumeric);
            super::super::value::parse_number(&parser.text[start..parser.at])
        })
    }
}
