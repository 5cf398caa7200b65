//! Pipelines, and a command's arguments.

use super::super::syntax::{Action, Arg, Expr, Redirect, Stage, Statement};
use super::strings::Pieces;
use super::{DASHES, DOUBLE_QUOTES, Error, Parsed, Parser, SINGLE_QUOTES, ends_word};
use crate::model::HOLE;

const ASSIGNMENTS: [&str; 7] = ["", "+", "-", "*", "/", "%", "??"];

impl Parser<'_> {
    pub(super) fn chain(&mut self) -> Parsed<Statement> {
        let first = self.pipeline()?;
        let mut links = Vec::new();
        loop {
            self.skip_blanks();
            let on_success = self.eat("&&");
            if !on_success && !self.eat("||") {
                return Ok(if links.is_empty() { first } else { Statement::Chain(Box::new(first), links) });
            }
            self.skip_lines();
            links.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Statement> {
        let start = self.at;
        let mut stages = Vec::new();
        if self.at_expression() {
            let value = self.expression(true)?;
            self.skip_blanks();
            let assigns =
                |operator: &&str| self.rest().strip_prefix(operator).is_some_and(|rest| rest.starts_with('='));
            if let Some(operator) = ASSIGNMENTS.into_iter().find(assigns) {
                self.at += operator.len() + 1;
                return Ok(Statement::Assign(value, operator, Box::new(self.statement()?)));
            }
            let mut redirects = Vec::new();
            while self.redirect(&mut redirects)? {}
            stages.push(Stage { action: Action::Value(value), redirects, source: self.source_from(start) });
        } else {
            stages.push(self.command()?);
        }
        while self.attempt(|parser| (parser.eat_ahead("|") && !parser.eat("|")).then_some(())).is_some() {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(Statement::Pipeline(stages))
    }

    pub(super) fn unknown_statement(&self) -> Statement {
        let action = Action::Value(Expr::Text(HOLE.into()));
        Statement::Pipeline(vec![Stage { action, redirects: Vec::new(), source: self.source_from(self.at) }])
    }

    fn at_expression(&mut self) -> bool {
        let start = self.at;
        // `7z` is a command, and `7kb` a number.
        let is_number = self.number().is_some() && (self.eat("..") || !self.rest().starts_with(['.', '\\', '_']));
        self.at = start;
        is_number || self.at_value() || self.rest().starts_with(['[', '!', '+', ',']) || self.rest().starts_with(DASHES)
    }

    fn at_value(&self) -> bool {
        let rest = self.rest();
        let after_at = rest.strip_prefix('@').unwrap_or(rest);
        rest.starts_with('$')
            || after_at.starts_with(['(', '{'])
            || after_at.starts_with(SINGLE_QUOTES)
            || after_at.starts_with(DOUBLE_QUOTES)
    }

    fn command(&mut self) -> Parsed<Stage> {
        let start = self.at;
        let is_operator = |rest: &str| rest.starts_with(|next: char| next.is_whitespace() || "$'\"({".contains(next));
        let dotted = self.rest().strip_prefix('.').is_some_and(is_operator);
        if dotted || self.rest().starts_with('&') {
            self.at += 1;
            self.skip_blanks();
        }
        let name = self.argument()?;
        let mut args = Vec::new();
        let mut redirects = Vec::new();
        while !self.at_statement_end() {
            if self.redirect(&mut redirects)? {
            } else if self.eat("--%") {
                args.push(Arg::Verbatim(self.verbatim()));
            } else if let Some(name) = self.parameter_name() {
                let value = if self.eat(":") { Some(self.argument_list()?) } else { None };
                args.push(Arg::Parameter(name, value));
            } else if let Some(name) = self.splat() {
                args.push(Arg::Splat(name));
            } else {
                args.push(Arg::Value(self.argument_list()?));
            }
        }
        Ok(Stage { action: Action::Command { name, args, dotted }, redirects, source: self.source_from(start) })
    }

    fn verbatim(&mut self) -> String {
        let mut quoted = false;
        let ends = |character: char| {
            quoted ^= character == '"';
            matches!(character, '\n' | '\r') || (character == '|' && !quoted)
        };
        let text = self.rest().split(ends).next().unwrap_or_default();
        self.at += text.len();
        text.trim().to_owned()
    }

    fn parameter_name(&mut self) -> Option<String> {
        self.attempt(|parser| {
            parser.eat_any(&DASHES).then_some(())?;
            let name = parser.take_while(|character| !ends_word(character) && !":'\"$`>".contains(character));
            let is_whole = parser.peek().is_none_or(|next| !"'\"$`,".contains(next));
            (is_whole && name.starts_with(|first: char| first.is_alphabetic() || first == '?')).then(|| name.to_owned())
        })
    }

    fn splat(&mut self) -> Option<String> {
        self.attempt(|parser| {
            parser.eat("@").then_some(())?;
            let name = parser.take_while(super::is_name_part);
            (!name.is_empty() && parser.peek().is_none_or(ends_word)).then(|| name.to_lowercase())
        })
    }

    /// Whether one came next. One stream merged into another, as in `2>&1`, touches no file.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        self.skip_blanks();
        let takes_output = self.attempt(|parser| {
            let other_stream = parser.eat_any(&['2', '3', '4', '5', '6']);
            let _ = other_stream || parser.eat_any(&['1', '*']);
            parser.eat(">").then_some(!other_stream)
        });
        let Some(takes_output) = takes_output else { return Ok(false) };
        if !self.eat("&1") && !self.eat("&2") {
            let appends = self.eat(">");
            self.skip_blanks();
            redirects.push(Redirect { takes_output, appends, target: self.argument()? });
        }
        Ok(true)
    }

    fn argument_list(&mut self) -> Parsed<Expr> {
        let mut values = Vec::new();
        loop {
            self.skip_lines();
            values.push(self.argument()?);
            self.skip_blanks();
            if !self.eat(",") {
                return Ok(if values.len() == 1 { values.remove(0) } else { Expr::List(values) });
            }
        }
    }

    /// An argument that starts with a quote ends with its closing quote, whatever follows. So `"a \"$b\""` is two
    /// arguments, and the first ends in a backslash.
    pub(super) fn argument(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let is_glued =
            self.variable().is_some() && self.peek().is_some_and(|next| !ends_word(next) && !".[".contains(next));
        let is_variable = self.at > start;
        self.at = start;
        let is_lone_dollar = self.rest().starts_with('$') && !is_variable && !self.rest().starts_with("$(");
        if self.at_value() && !is_glued && !is_lone_dollar {
            return self.nested(Self::postfix);
        }
        let mut pieces = Pieces::default();
        while self.peek().is_some_and(|next| !ends_word(next)) {
            if self.eat_any(&SINGLE_QUOTES) {
                pieces.push(Expr::Text(self.single_quoted()?));
            } else if self.eat_any(&DOUBLE_QUOTES) {
                pieces.push(self.double_quoted()?);
            } else if self.rest().starts_with("`\n") || self.rest().starts_with("`\r") {
                break;
            } else {
                self.expandable_piece(&mut pieces)?;
            }
        }
        if self.at == start { Err(Error::Syntax) } else { Ok(Expr::Bare(Box::new(pieces.finish()))) }
    }
}
