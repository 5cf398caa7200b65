//! Blocks and the statements that begin with a keyword.

use std::rc::Rc;

use super::super::syntax::{Block, Body, Expr, Loop, Param, Statement, Stop};
use super::{DOUBLE_QUOTES, Error, Parsed, Parser, SINGLE_QUOTES, ends_word, is_name_part};

const KEYWORDS: &[&str] = &[
    "if", "foreach", "for", "while", "do", "switch", "try", "trap", "function", "filter", "return", "exit", "throw",
    "break", "continue", "class", "enum", "using",
];

impl Parser<'_> {
    /// What stands between a block's braces.
    pub(super) fn block_content(&mut self) -> Parsed<Block> {
        let start = self.at;
        let mut block = Block::default();
        while self.keyword(&["using"]).is_some() {
            self.take_while(|character| !matches!(character, '\n' | ';'));
            self.eat(";");
        }
        let has_params = self.attempt(|parser| {
            while parser.eat_ahead("[") {
                parser.skip_brackets('[', ']').ok()?;
            }
            parser.keyword(&["param"]).filter(|_| parser.eat_ahead("("))
        });
        if has_params.is_some() {
            block.params = self.params()?;
        }
        while let Some(name) = self.attempt(|parser| {
            parser.keyword(&["begin", "process", "end", "clean", "dynamicparam"]).filter(|_| parser.eat_ahead("{"))
        }) {
            let body = self.statements_until("}")?;
            match name {
                "begin" => block.begin = body,
                "process" => block.process = Some(body),
                _ => block.end.extend(body),
            }
        }
        block.end.extend(self.statements()?);
        Ok(Block { source: self.source_from(start), ..block })
    }

    /// After the opening parenthesis.
    fn params(&mut self) -> Parsed<Vec<Param>> {
        let mut params = Vec::new();
        while !self.eat_ahead(")") {
            let mut types = Vec::new();
            while self.eat_ahead("[") {
                types.push(self.type_name()?);
            }
            self.skip_lines();
            let name = self.variable().ok_or(Error::Syntax)?;
            let default = if self.eat_ahead("=") { Some(self.expression(false)?) } else { None };
            let from_pipeline = types.iter().any(|attribute| attribute.contains("valuefrompipeline"));
            params.push(Param { name, types, default, from_pipeline });
            self.eat_ahead(",");
        }
        Ok(params)
    }

    /// Skips to just after the bracket that closes an open one.
    pub(super) fn skip_brackets(&mut self, open: char, close: char) -> Parsed<()> {
        let mut depth = 1_usize;
        while depth > 0 {
            self.skip_lines();
            match self.next()? {
                character if character == open => depth += 1,
                character if character == close => depth -= 1,
                quote if SINGLE_QUOTES.contains(&quote) => drop(self.single_quoted()?),
                quote if DOUBLE_QUOTES.contains(&quote) => {
                    while !self.eat_any(&DOUBLE_QUOTES) {
                        self.eat("`");
                        self.next()?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn statements(&mut self) -> Parsed<Body> {
        let mut body = Vec::new();
        loop {
            while self.eat_ahead(";") {}
            self.skip_lines();
            if self.peek().is_none_or(|next| matches!(next, ')' | '}')) {
                return Ok(body);
            }
            let statement = self.statement()?;
            if matches!(statement, Statement::Pipeline(_)) && !self.at_statement_end() {
                return Err(Error::Syntax);
            }
            // A final `&` sends the pipeline to the background.
            self.eat("&");
            body.push(statement);
        }
    }

    pub(super) fn statements_until(&mut self, end: &str) -> Parsed<Body> {
        let body = self.statements()?;
        self.expect(end).map(|()| body)
    }

    fn body(&mut self) -> Parsed<Body> {
        self.expect("{")?;
        self.statements_until("}")
    }

    /// After the opening parenthesis.
    pub(super) fn group(&mut self) -> Parsed<Statement> {
        let statement = self.statement()?;
        self.expect(")").map(|()| statement)
    }

    fn condition(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        self.group()
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        self.skip_lines();
        // A loop's label.
        self.attempt(|parser| (parser.eat(":") && !parser.take_while(is_name_part).is_empty()).then_some(()));
        self.nested(|parser| match parser.keyword(KEYWORDS) {
            Some(keyword) => parser.keyword_statement(keyword),
            None => parser.chain(),
        })
    }

    fn keyword_statement(&mut self, keyword: &str) -> Parsed<Statement> {
        Ok(match keyword {
            "if" => {
                let mut clauses = vec![(self.condition()?, self.body()?)];
                while self.keyword(&["elseif"]).is_some() {
                    clauses.push((self.condition()?, self.body()?));
                }
                Statement::If(clauses, if self.keyword(&["else"]).is_some() { self.body()? } else { Vec::new() })
            }
            "foreach" => {
                self.expect("(")?;
                self.skip_lines();
                let name = self.variable().ok_or(Error::Syntax)?;
                self.keyword(&["in"]).ok_or(Error::Syntax)?;
                Statement::ForEach(name, Box::new(self.group()?), self.body()?)
            }
            "for" | "while" | "do" => Statement::Loop(Box::new(self.repetition(keyword)?)),
            "switch" => self.switch()?,
            "try" => {
                let body = self.body()?;
                let mut catches = Vec::new();
                while self.keyword(&["catch"]).is_some() {
                    catches.push(self.handler()?);
                }
                let finally = if self.keyword(&["finally"]).is_some() { self.body()? } else { Vec::new() };
                Statement::Try { body, catches, finally }
            }
            "trap" => Statement::Trap(self.handler()?),
            "function" | "filter" => {
                self.skip_lines();
                let name = self.take_while(|character| !ends_word(character)).to_lowercase();
                let params = if self.eat_ahead("(") { self.params()? } else { Vec::new() };
                self.expect("{")?;
                let mut block = self.block_content()?;
                self.expect("}")?;
                block.params.extend(params);
                if keyword == "filter" {
                    block.process = Some(std::mem::take(&mut block.end));
                }
                Statement::Function(name.rsplit(':').next().unwrap_or(&name).to_owned(), Rc::new(block))
            }
            "break" | "continue" => {
                self.skip_blanks();
                self.take_while(is_name_part);
                Statement::Jump(if keyword == "break" { Stop::Break } else { Stop::Continue }, Vec::new())
            }
            "return" => Statement::Jump(Stop::Return, self.optional_statement()?),
            "exit" => Statement::Jump(Stop::Exit, self.optional_statement()?),
            "throw" => Statement::Jump(Stop::Throw, self.optional_statement()?),
            "using" => self.optional_statement().map(|_| Statement::Declaration)?,
            _ => {
                self.take_while(|character| character != '{');
                self.expect("{")?;
                self.skip_brackets('{', '}').map(|()| Statement::Declaration)?
            }
        })
    }

    fn optional_statement(&mut self) -> Parsed<Body> {
        Ok(if self.at_statement_end() && self.peek() != Some('&') { Vec::new() } else { vec![self.statement()?] })
    }

    /// The body of a `catch` or a `trap`, after the types that it takes.
    fn handler(&mut self) -> Parsed<Body> {
        while self.eat_ahead("[") {
            self.type_name()?;
            self.eat_ahead(",");
        }
        self.body()
    }

    fn repetition(&mut self, keyword: &str) -> Parsed<Loop> {
        let mut repeat = Loop::default();
        if keyword == "do" {
            let body = self.body()?;
            let until = self.keyword(&["while", "until"]).ok_or(Error::Syntax)? == "until";
            return Ok(Loop { condition: vec![self.condition()?], body, runs_first: true, until, ..repeat });
        } else if keyword == "while" {
            repeat.condition.push(self.condition()?);
        } else {
            self.expect("(")?;
            for part in [&mut repeat.start, &mut repeat.condition, &mut repeat.advance] {
                self.skip_lines();
                *part = self.optional_statement()?;
                self.eat_ahead(";");
            }
            self.expect(")")?;
        }
        Ok(Loop { body: self.body()?, ..repeat })
    }

    fn switch(&mut self) -> Parsed<Statement> {
        let mut operator = "eq";
        let mut reads_file = false;
        while !reads_file && self.eat_ahead("-") {
            match self.take_while(is_name_part).to_lowercase().chars().next() {
                Some('r') => operator = "match",
                Some('w') => operator = "like",
                first => reads_file = first == Some('f'),
            }
        }
        let subject = if reads_file {
            self.skip_blanks();
            self.argument().map(|_| self.unknown_statement())?
        } else {
            self.condition()?
        };
        self.expect("{")?;
        let mut clauses: Vec<(Option<Expr>, Body)> = Vec::new();
        while !self.eat_ahead("}") {
            self.skip_lines();
            let pattern = if self.keyword(&["default"]).is_some() { None } else { Some(self.argument()?) };
            clauses.push((pattern, self.body()?));
            while self.eat_ahead(";") {}
        }
        Ok(Statement::Switch(operator, Box::new(subject), clauses))
    }
}
