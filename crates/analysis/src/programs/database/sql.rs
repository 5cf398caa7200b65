//! Splits SQL into statements, and tells by their keywords which can destroy data. Keywords carry across dialects
//! where a grammar would not, and strings, comments and quoted names never count.

use sqlparser::ast::Statement;
use sqlparser::dialect::{Dialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::model::{HOLE, with_stack};

const MAX_LEVELS: usize = 4000;
/// sqlparser limits its own recursion, but not how deep a chain such as `a + b + …` makes the tree.
const PARSER_STACK: usize = 16 << 20;
const LEVEL_STACK: usize = 16 << 10;

/// What holds rows. Dropping an index, a view or a function loses none.
const CONTAINERS: [&str; 8] = ["TABLE", "TABLES", "DATABASE", "SCHEMA", "KEYSPACE", "OWNED", "TABLESPACE", "USER"];
/// What `ALTER … DROP` can drop without losing a value.
const ATTRIBUTES: &str = "CONSTRAINT INDEX KEY PRIMARY FOREIGN CHECK DEFAULT NOT IDENTITY EXPRESSION";
/// Their bodies are stored, not run.
const ROUTINES: [&str; 7] = ["TRIGGER", "FUNCTION", "PROCEDURE", "PROC", "RULE", "POLICY", "EVENT"];

/// The tokens of one statement, without white space. Never empty.
pub struct Sql {
    pub tokens: Vec<Token>,
    /// For each token, its upper-case text if it is a bare word, and else nothing.
    words: Vec<String>,
}

pub fn split(dialect: &dyn Dialect, text: &str) -> Vec<Sql> {
    let mut tokens = Vec::new();
    let text = text.trim_start_matches('\u{feff}');
    let broken = Tokenizer::new(dialect, text).tokenize_with_location_into_buf(&mut tokens).is_err();
    let mut statements = Vec::new();
    let mut current = Sql { tokens: Vec::new(), words: Vec::new() };
    for token in tokens.into_iter().map(|token| token.token) {
        let ends = token == Token::SemiColon && !current.is_within_trigger()
            || matches!(&token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("go"))
                && dialect.is::<sqlparser::dialect::MsSqlDialect>();
        if ends {
            statements.push(std::mem::replace(&mut current, Sql { tokens: Vec::new(), words: Vec::new() }));
        } else if !matches!(token, Token::Whitespace(_)) {
            current.words.push(match &token {
                Token::Word(word) if word.quote_style.is_none() => word.value.to_uppercase(),
                _ => String::new(),
            });
            current.tokens.push(token);
        }
    }
    statements.push(current);
    statements.retain(|statement| !statement.tokens.is_empty());
    if broken && ["drop", "delete", "truncate", "update"].iter().any(|verb| text.to_lowercase().contains(verb)) {
        statements.push(Sql { tokens: vec![Token::make_word(&HOLE.to_string(), None)], words: vec![HOLE.into()] });
    }
    statements
}

impl Sql {
    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", String::as_str)
    }

    pub fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    /// Even what kind of statement it is will be known only when it runs.
    pub fn is_unknown(&self) -> bool {
        self.word(0).contains(HOLE) || self.tokens[0] == Token::Char(HOLE)
    }

    /// An upper bound on how deep its tree is: a list of values is flat, and any other token may add a level.
    fn levels(&self) -> usize {
        let is_flat = |token: &&Token| {
            matches!(
                token,
                Token::Comma | Token::Number(..) | Token::SingleQuotedString(_) | Token::LParen | Token::RParen
            )
        };
        self.tokens.iter().filter(|token| !is_flat(token)).count()
    }

    pub fn is_too_deep(&self) -> bool {
        self.levels() > MAX_LEVELS
    }

    /// Hands the parsed statement to `work`, with stack enough to print and free it. `None` if it does not parse.
    pub fn with_parsed<T>(&self, work: impl FnOnce(&Statement) -> T) -> Option<T> {
        (!self.is_too_deep()).then_some(())?;
        with_stack(PARSER_STACK + self.levels() * LEVEL_STACK, || self.parse_sqlite().map(|statement| work(&statement)))
    }

    fn parse_sqlite(&self) -> Option<Statement> {
        let mut parser = Parser::new(&SQLiteDialect {}).with_tokens(self.tokens.clone());
        parser.parse_statement().ok().filter(|_| parser.peek_token().token == Token::EOF)
    }

    fn defines(&self, kinds: &[&str]) -> bool {
        self.word(0) == "CREATE" && (1..4).any(|index| kinds.contains(&self.word(index)))
    }

    fn is_within_trigger(&self) -> bool {
        self.defines(&["TRIGGER"]) && self.has_word("BEGIN") && self.word(self.words.len() - 1) != "END"
    }

    /// The words that destroy data, such as `DROP TABLE users`. They include no value, which could be a secret.
    pub fn destruction(&self) -> Option<String> {
        let only_plans = self.word(0) == "EXPLAIN" && !self.words.iter().take(4).any(|word| word == "ANALYZE");
        if only_plans || matches!(self.word(0), "GRANT" | "REVOKE" | "SHOW") || self.defines(&ROUTINES) {
            return None;
        }
        let at = (0..self.words.len()).find(|&at| self.destroys_at(at))?;
        let names = self.tokens[at..].iter().take_while(|token| matches!(token, Token::Word(_) | Token::Period));
        let shown = names.take(6).map(Token::to_string).take_while(|word| !word.eq_ignore_ascii_case("where"));
        Some(shown.collect::<Vec<_>>().join(" ").replace(" . ", ".").replace(HOLE, "…"))
    }

    fn destroys_at(&self, at: usize) -> bool {
        let before = self.word(at.wrapping_sub(1));
        let next = self.word(at + 1);
        let names_something = matches!(self.tokens.get(at + 1), Some(Token::Word(_) | Token::Char(HOLE)));
        match self.word(at) {
            "DROP" if self.word(0) == "ALTER" => !ATTRIBUTES.split(' ').any(|attribute| attribute == next),
            "DROP" => CONTAINERS.contains(&next) || self.words.last().is_some_and(|last| last == "CASCADE"),
            "DELETE" | "TRUNCATE" => before != "ON" && names_something,
            "UPDATE" => !matches!(before, "ON" | "FOR" | "KEY") && next != "STATISTICS" && names_something,
            "REPLACE" => matches!(next, "INTO" | "TABLE" | "DATABASE") || at == 0,
            "OVERWRITE" => before == "INSERT",
            "RESTORE" => next == "DATABASE",
            _ => false,
        }
    }
}

/// Whether SQLite's shell would run `text` now, rather than wait for another line.
pub fn is_complete(text: &str) -> bool {
    let tokens = Tokenizer::new(&SQLiteDialect {}, text).tokenize().unwrap_or_default();
    tokens.iter().rfind(|token| !matches!(token, Token::Whitespace(_))) == Some(&Token::SemiColon)
        && split(&SQLiteDialect {}, text).last().is_none_or(|last| last.tokens.last() != Some(&Token::SemiColon))
}
