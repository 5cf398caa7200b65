//! The tree that Python and JavaScript are both lowered to. A statement is an expression whose value is ignored.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use super::value::Value;
use crate::model::{MAX_NESTING, with_stack};

pub enum Expr {
    Literal(Value),
    Variable(Rc<str>),
    /// Syntax that is not modelled. Its parts are followed, and its value derives from theirs.
    Opaque(Vec<Expr>),
    TooNested,
    Template(Vec<Expr>),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Spread(Box<Expr>),
    Member(Box<Expr>, Rc<str>),
    Index(Box<Expr>, Box<Expr>),
    Slice(Box<[Expr; 3]>),
    Call {
        callee: Box<Expr>,
        args: Vec<Expr>,
        span: Range<usize>,
    },
    Keyword(Rc<str>, Box<Expr>),
    Binary(String, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    /// One that `declares` binds in the innermost scope, and any other where the name is bound already.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        declares: bool,
    },
    /// A target, and the value that it gets when none is given.
    Defaulted(Box<Expr>, Box<Expr>),
    Function(Rc<Function>),
    Class {
        bases: Vec<Expr>,
        body: Box<Expr>,
    },
    Block(Vec<Expr>),
    Scoped(Box<Expr>),
    If(Box<[Expr; 3]>),
    For {
        target: Box<Expr>,
        items: Box<Expr>,
        body: Box<Expr>,
    },
    While {
        condition: Box<Expr>,
        body: Box<Expr>,
    },
    Try {
        body: Box<Expr>,
        handlers: Vec<Expr>,
        otherwise: Box<Expr>,
        finally: Box<Expr>,
    },
    /// The resource, then the target and the body.
    With(Box<Expr>, Rc<[Expr; 2]>),
    /// The `yield` of a `contextmanager`, where the body of the `with` runs.
    Enter(Box<Expr>),
    /// The list of all that is yielded within.
    Collect(Box<Expr>),
    Yield(Box<Expr>),
    Return(Box<Expr>),
    Raise(Box<Expr>),
    Break,
    Continue,
}

pub struct Function {
    pub parameters: Vec<Expr>,
    pub body: Expr,
}

pub const NOTHING: Expr = Expr::Literal(Value::None);
pub const UNKNOWN: Expr = Expr::Opaque(Vec::new());

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Literal(Value::text(text))
    }

    pub fn member(self, name: &str) -> Self {
        Self::Member(self.into(), name.into())
    }

    pub fn assign(self, value: Self, declares: bool) -> Self {
        Self::Assign { target: self.into(), value: value.into(), declares }
    }

    pub fn binary(self, operator: &str, right: Self) -> Self {
        Self::Binary(operator.to_owned(), self.into(), right.into())
    }

    pub fn branch(self, then: Self, otherwise: Self) -> Self {
        Self::If([self, then, otherwise].into())
    }

    pub fn for_each(self, target: Self, body: Self) -> Self {
        Self::For { target: target.into(), items: self.into(), body: body.into() }
    }

    /// A call of a library function that the syntax implies.
    pub fn library(name: &str, args: Vec<Self>) -> Self {
        Self::Call { callee: Self::Literal(Value::Library(name.into())).into(), args, span: 0..0 }
    }

    /// The variables that these statements assign to.
    pub fn assigned(&self, names: &mut Vec<Rc<str>>) {
        match self {
            Self::Assign { target, .. } => {
                if let Self::Variable(name) = target.as_ref() {
                    names.push(name.clone());
                }
            }
            Self::Try { body, finally, .. } => [body, finally].iter().for_each(|part| part.assigned(names)),
            Self::Block(parts) | Self::Opaque(parts) => parts.iter().for_each(|part| part.assigned(names)),
            Self::If(parts) => parts.iter().for_each(|part| part.assigned(names)),
            Self::Scoped(body) | Self::For { body, .. } | Self::While { body, .. } => body.assigned(names),
            Self::With(_, block) => block[1].assigned(names),
            _ => {}
        }
    }
}

/// Turns one language's parse tree into an [`Expr`].
pub trait Lower<'s> {
    fn source(&self) -> &'s str;

    /// How deep the node being lowered is.
    fn depth(&mut self) -> &mut usize;

    fn convert(&mut self, node: Node) -> Expr;

    fn lower(&mut self, node: Node) -> Expr {
        // Each of a row of clauses, such as `elif`, is lowered to a level of its own.
        let clauses = match node.kind() {
            "with_statement" => node.named_child(0).map_or(1, |items| items.named_child_count()),
            kind if kind.ends_with("comprehension") || kind == "generator_expression" => node.named_child_count(),
            "if_statement" => node.children_by_field_name("alternative", &mut node.walk()).count(),
            _ => 1,
        };
        let levels = clauses.max(1);
        // A block and its statement are two levels of the tree for one of the text.
        if *self.depth() + levels > 2 * MAX_NESTING {
            return Expr::TooNested;
        }
        *self.depth() += levels;
        let lowered = with_stack(0, || self.convert(node));
        *self.depth() -= levels;
        lowered
    }

    fn spelling(&self, node: Node) -> &'s str {
        self.source().get(node.byte_range()).unwrap_or_default()
    }

    fn field_text(&self, node: Node, name: &str) -> &'s str {
        node.child_by_field_name(name).map_or("", |field| self.spelling(field))
    }

    fn field(&mut self, node: Node, name: &str) -> Expr {
        node.child_by_field_name(name).map_or(NOTHING, |field| self.lower(field))
    }

    fn first(&mut self, node: Node) -> Expr {
        parts(node).first().map_or(NOTHING, |part| self.lower(*part))
    }

    fn all(&mut self, node: Node) -> Vec<Expr> {
        parts(node).into_iter().map(|part| self.lower(part)).collect()
    }

    fn all_in(&mut self, node: Node, field: &str) -> Vec<Expr> {
        node.child_by_field_name(field).map_or(Vec::new(), |list| self.all(list))
    }

    fn number(&self, node: Node) -> Expr {
        self.spelling(node).replace('_', "").parse().map_or(UNKNOWN, |number| Expr::Literal(Value::Number(number)))
    }

    fn binary(&mut self, node: Node) -> Expr {
        self.field(node, "left").binary(self.field_text(node, "operator"), self.field(node, "right"))
    }

    fn unary(&mut self, node: Node) -> Expr {
        let argument = self.field(node, "argument");
        match self.field_text(node, "operator") {
            "-" => Expr::Literal(Value::Number(0.0)).binary("-", argument),
            "!" => Expr::Not(argument.into()),
            _ => Expr::Opaque(vec![argument]),
        }
    }

    /// The new value in `a += b`. A target is lowered twice, so one with a call in it is not read again.
    fn augmented(&mut self, node: Node) -> Expr {
        let old = if self.field_text(node, "left").contains(['(', '=']) { UNKNOWN } else { self.field(node, "left") };
        old.binary(self.field_text(node, "operator").trim_end_matches('='), self.field(node, "right"))
    }

    fn while_loop(&mut self, node: Node) -> Expr {
        Expr::While { condition: self.field(node, "condition").into(), body: self.field(node, "body").into() }
    }
}

/// The named children, without comments.
pub fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|part| !part.is_extra() || part.is_error()).collect()
}

/// The text that a backslash escape stands for. `None` for one that the languages read differently.
pub fn unescape(escape: &str) -> Option<String> {
    let body = escape.strip_prefix('\\')?;
    let code = |digits: &str, radix| char::from_u32(u32::from_str_radix(digits.trim_matches(['{', '}']), radix).ok()?);
    let letter = match body.chars().next()? {
        '\n' | '\r' => return Some(String::new()),
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\x08',
        'f' => '\x0c',
        'v' => '\x0b',
        'x' | 'u' | 'U' => code(&body[1..], 16)?,
        '0'..='7' => code(body, 8)?,
        same @ ('\\' | '\'' | '"') => same,
        _ => return None,
    };
    Some(letter.into())
}
