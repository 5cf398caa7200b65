//! The syntax tree. Names of variables, members, types and operators are in lower case.

use std::ops::Range;
use std::rc::Rc;

pub type Body = Vec<Statement>;

/// A script, a function or a script block.
#[derive(Debug, Default)]
pub struct Block {
    pub params: Vec<Param>,
    pub begin: Body,
    pub process: Option<Body>,
    pub end: Body,
    pub source: Source,
}

#[derive(Debug)]
pub struct Param {
    pub name: String,
    pub types: Vec<String>,
    pub default: Option<Expr>,
    pub from_pipeline: bool,
}

impl Param {
    pub fn is_mandatory(&self) -> bool {
        let demands = |attribute: &String| attribute.contains("mandatory") && !attribute.contains("$false");
        self.types.iter().any(|attribute| demands(attribute) && !attribute.contains("parametersetname"))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub script: Rc<str>,
    pub span: Range<usize>,
}

impl Source {
    pub fn text(&self) -> &str {
        &self.script[self.span.clone()]
    }
}

#[derive(Debug)]
pub enum Statement {
    Pipeline(Vec<Stage>),
    /// Each later link runs if success so far is as given: `true` for `&&`.
    Chain(Box<Statement>, Vec<(bool, Statement)>),
    /// The operator is empty for a plain `=`.
    Assign(Expr, &'static str, Box<Statement>),
    If(Vec<(Statement, Body)>, Body),
    ForEach(String, Box<Statement>, Body),
    Loop(Box<Loop>),
    /// The comparison operator, the subject, and the clauses, of which `default` has no pattern.
    Switch(&'static str, Box<Statement>, Vec<(Option<Expr>, Body)>),
    Try {
        body: Body,
        catches: Vec<Body>,
        finally: Body,
    },
    Trap(Body),
    Function(String, Rc<Block>),
    Jump(Stop, Body),
    /// `class`, `enum` and `using`.
    Declaration,
}

/// `for`, `while` and `do`.
#[derive(Debug, Default)]
pub struct Loop {
    pub start: Body,
    pub condition: Body,
    pub advance: Body,
    pub body: Body,
    pub runs_first: bool,
    pub until: bool,
}

/// Why the statements that follow are not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    Continue,
    Break,
    Return,
    /// Ends only its own statement, unless a `try` is waiting.
    Error,
    Throw,
    Exit,
}

#[derive(Debug)]
pub struct Stage {
    pub action: Action,
    pub redirects: Vec<Redirect>,
    pub source: Source,
}

#[derive(Debug)]
pub enum Action {
    Value(Expr),
    Command { name: Expr, args: Vec<Arg>, dotted: bool },
}

#[derive(Debug)]
pub enum Arg {
    /// `-Name` or `-Name:value`, without the dash.
    Parameter(String, Option<Expr>),
    Value(Expr),
    Splat(String),
    /// What follows `--%`.
    Verbatim(String),
}

#[derive(Debug)]
pub struct Redirect {
    pub takes_output: bool,
    pub appends: bool,
    pub target: Expr,
}

#[derive(Debug)]
pub enum Expr {
    Number(f64),
    Text(String),
    /// The pieces of a string with variables in it.
    Joined(Vec<Expr>),
    /// An argument without quotes.
    Bare(Box<Expr>),
    Variable(String),
    List(Vec<Expr>),
    Table(Vec<(Expr, Statement)>),
    Block(Rc<Block>),
    Group(Box<Statement>),
    /// `$(…)`
    Output(Body),
    /// `@(…)`
    Array(Body),
    Type(String),
    Cast(String, Box<Expr>),
    Unary(String, Box<Expr>),
    Increment(Box<Expr>, f64),
    /// Operators of one precedence, from left to right.
    Binary(Box<Expr>, Vec<(String, Expr)>),
    Ternary(Box<[Expr; 3]>),
    /// A property, or a method with its arguments.
    Member(Box<Expr>, Box<Expr>, Option<Vec<Expr>>),
    Index(Box<Expr>, Box<Expr>),
}
