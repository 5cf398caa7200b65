//! From tree-sitter's Python tree to the shared one.

use std::rc::Rc;

use tree_sitter::Node;

use super::super::syntax::{Expr, Function, Lower, NOTHING, UNKNOWN, parts};
use super::super::value::Value;
use super::strings::decode;

pub struct Lowering<'s> {
    source: &'s str,
    depth: usize,
    /// The names that the current function declares `global` or `nonlocal`.
    outer_names: Vec<&'s str>,
    yields: bool,
    in_context_manager: bool,
}

impl<'s> Lower<'s> for Lowering<'s> {
    fn source(&self) -> &'s str {
        self.source
    }

    fn depth(&mut self) -> &mut usize {
        &mut self.depth
    }

    fn convert(&mut self, node: Node) -> Expr {
        match node.kind() {
            "module"
            | "block"
            | "expression_statement"
            | "parenthesized_expression"
            | "await"
            | "as_pattern_target"
            | "ERROR" => {
                let mut all = self.all(node);
                if all.len() == 1 { all.remove(0) } else { Expr::Block(all) }
            }
            "identifier" | "dotted_name" => Expr::Variable(self.spelling(node).into()),
            "integer" | "float" => self.number(node),
            "true" | "false" => Expr::Literal(Value::Bool(node.kind() == "true")),
            "none" | "pass_statement" | "future_import_statement" => NOTHING,
            "string" => self.string(node),
            "concatenated_string" => Expr::Template(self.all(node)),
            "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern" | "list_pattern" => {
                Expr::List(self.all(node))
            }
            "list_splat" | "list_splat_pattern" => Expr::Spread(self.first(node).into()),
            "keyword_separator" => Expr::Spread(NOTHING.into()),
            "dictionary_splat" | "dictionary_splat_pattern" => Expr::Keyword("".into(), self.first(node).into()),
            "keyword_argument" => Expr::Keyword(self.field_text(node, "name").into(), self.field(node, "value").into()),
            "typed_parameter" => self.first(node),
            "default_parameter" | "typed_default_parameter" => {
                Expr::Defaulted(self.field(node, "name").into(), self.field(node, "value").into())
            }
            "dictionary" => Expr::Map(parts(node).into_iter().map(|entry| self.entry(entry)).collect()),
            "pair" => Expr::List(self.all(node)),
            "list_comprehension" | "set_comprehension" | "generator_expression" => self.comprehension(node),
            "dictionary_comprehension" => Expr::library("dict", vec![self.comprehension(node)]),
            "attribute" => self.field(node, "object").member(self.field_text(node, "attribute")),
            "subscript" => self.subscript(node),
            "call" => {
                let callee = self.field(node, "function").into();
                let is_generator =
                    node.child_by_field_name("arguments").is_some_and(|args| args.kind() != "argument_list");
                let args =
                    if is_generator { vec![self.field(node, "arguments")] } else { self.all_in(node, "arguments") };
                Expr::Call { callee, args, span: node.byte_range() }
            }
            "binary_operator" | "boolean_operator" => self.binary(node),
            "comparison_operator" => match <[Expr; 2]>::try_from(self.all(node)) {
                Ok([left, right]) => left.binary(self.field_text(node, "operators"), right),
                Err(chain) => Expr::Opaque(chain),
            },
            "unary_operator" => self.unary(node),
            "not_operator" => Expr::Not(self.first(node).into()),
            "conditional_expression" => match <[Expr; 3]>::try_from(self.all(node)) {
                Ok([then, condition, otherwise]) => condition.branch(then, otherwise),
                Err(parts) => Expr::Opaque(parts),
            },
            "assignment" if node.child_by_field_name("right").is_none() => NOTHING,
            "assignment" | "augmented_assignment" => {
                let value = if node.kind() == "assignment" { self.field(node, "right") } else { self.augmented(node) };
                self.field(node, "left").assign(value, !self.outer_names.contains(&self.field_text(node, "left")))
            }
            "named_expression" => self.field(node, "name").assign(self.field(node, "value"), true),
            "global_statement" | "nonlocal_statement" => {
                let names: Vec<&str> = parts(node).into_iter().map(|name| self.spelling(name)).collect();
                self.outer_names.extend(names);
                NOTHING
            }
            "lambda" => self.function(node),
            "function_definition" => self.field(node, "name").assign(self.function(node), true),
            "decorated_definition" => {
                let manages = parts(node).iter().any(|part| {
                    part.kind() == "decorator" && self.spelling(*part).trim_end().ends_with("contextmanager")
                });
                let outer = std::mem::replace(&mut self.in_context_manager, manages);
                let definition = self.field(node, "definition");
                self.in_context_manager = outer;
                definition
            }
            "class_definition" => {
                let class =
                    Expr::Class { bases: self.all_in(node, "superclasses"), body: self.field(node, "body").into() };
                self.field(node, "name").assign(class, true)
            }
            "import_statement" | "import_from_statement" => self.import(node),
            "if_statement" => {
                let alternatives: Vec<Node> = node.children_by_field_name("alternative", &mut node.walk()).collect();
                [node].into_iter().chain(alternatives).rev().fold(NOTHING, |otherwise, clause| match clause.kind() {
                    "else_clause" => self.field(clause, "body"),
                    _ => self.field(clause, "condition").branch(self.field(clause, "consequence"), otherwise),
                })
            }
            "else_clause" | "case_clause" => UNKNOWN.branch(self.last(node), NOTHING),
            "for_statement" => {
                let each = self.field(node, "right").for_each(self.field(node, "left"), self.field(node, "body"));
                Expr::Block(vec![each, self.field(node, "alternative")])
            }
            "while_statement" => Expr::Block(vec![self.while_loop(node), self.field(node, "alternative")]),
            "try_statement" => self.attempt(node),
            "with_statement" => self.with(node),
            "return_statement" => Expr::Return(self.first(node).into()),
            "raise_statement" => Expr::Raise(self.first(node).into()),
            "assert_statement" => self.first(node).branch(NOTHING, Expr::Raise(NOTHING.into())),
            "break_statement" => Expr::Break,
            "continue_statement" => Expr::Continue,
            "yield" if self.in_context_manager => Expr::Enter(self.first(node).into()),
            "yield" => {
                self.yields = true;
                let value = self.first(node);
                let item = || Expr::Variable("yield".into());
                let delegates = node.child(1).is_some_and(|word| word.kind() == "from");
                if delegates { value.for_each(item(), Expr::Yield(item().into())) } else { Expr::Yield(value.into()) }
            }
            _ => Expr::Opaque(self.all(node)),
        }
    }
}

impl<'s> Lowering<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { source, depth: 0, outer_names: Vec::new(), yields: false, in_context_manager: false }
    }

    fn last(&mut self, node: Node) -> Expr {
        parts(node).last().map_or(NOTHING, |part| self.lower(*part))
    }

    fn string(&mut self, node: Node) -> Expr {
        let prefix = node.child(0).map_or("", |start| self.spelling(start)).to_lowercase();
        let piece = |part: Node| match part.kind() {
            "string_content" => {
                Some(Expr::text(&decode(self.spelling(part), prefix.contains('r'), prefix.contains('f'))))
            }
            "interpolation" if parts(part).len() == 1 => Some(self.first(part)),
            "interpolation" => {
                let specification = self.field_text(part, "format_specifier").strip_prefix(':').unwrap_or("!");
                Some(Expr::library("format", vec![self.first(part), Expr::text(specification)]))
            }
            _ => None,
        };
        Expr::Template(parts(node).into_iter().filter_map(piece).collect())
    }

    fn entry(&mut self, entry: Node) -> (Expr, Expr) {
        match entry.kind() {
            "pair" => (self.field(entry, "key"), self.field(entry, "value")),
            _ => (Expr::Spread(self.first(entry).into()), NOTHING),
        }
    }

    fn comprehension(&mut self, node: Node) -> Expr {
        let each = Expr::Yield(self.field(node, "body").into());
        let loops = parts(node).into_iter().skip(1).rev().fold(each, |body, clause| match clause.kind() {
            "if_clause" => self.first(clause).branch(body, NOTHING),
            _ => self.field(clause, "right").for_each(self.field(clause, "left"), body),
        });
        Expr::Collect(Expr::Scoped(loops.into()).into())
    }

    fn subscript(&mut self, node: Node) -> Expr {
        let whole = self.field(node, "value");
        let Some(slice) = node.child_by_field_name("subscript").filter(|key| key.kind() == "slice") else {
            return Expr::Index(whole.into(), self.field(node, "subscript").into());
        };
        let mut bounds = [whole, NOTHING, NOTHING];
        let mut colons = 0;
        for part in slice.children(&mut slice.walk()) {
            match part.kind() {
                ":" => colons += 1,
                _ if colons < 2 => bounds[colons + 1] = self.lower(part),
                _ => bounds[1] = UNKNOWN,
            }
        }
        Expr::Slice(bounds.into())
    }

    fn function(&mut self, node: Node) -> Expr {
        let outer = (std::mem::take(&mut self.outer_names), std::mem::take(&mut self.yields));
        let listed = node.child_by_field_name("parameters").map_or(Vec::new(), parts);
        let parameters = listed
            .into_iter()
            .filter(|part| part.kind() != "positional_separator")
            .map(|part| self.lower(part))
            .collect();
        let mut body = self.field(node, "body");
        if self.yields {
            body = Expr::Collect(body.into());
        }
        if self.yields || node.kind() == "lambda" {
            body = Expr::Return(body.into());
        }
        (self.outer_names, self.yields) = outer;
        Expr::Function(Rc::new(Function { parameters, body }))
    }

    fn import(&mut self, node: Node) -> Expr {
        let import = |name: &str| Expr::library("importlib.import_module", vec![Expr::text(name)]);
        let from = self.field_text(node, "module_name");
        let mut steps = Vec::new();
        for item in node.children_by_field_name("name", &mut node.walk()) {
            let (name, alias) = match item.kind() {
                "aliased_import" => (self.field_text(item, "name"), Some(self.field_text(item, "alias"))),
                _ => (self.spelling(item), None),
            };
            let top = name.split('.').next().unwrap_or(name);
            let value = match alias {
                _ if !from.is_empty() => import(from).member(name),
                Some(_) => import(name),
                None => Expr::Block(vec![import(name), import(top)]),
            };
            steps.push(Expr::Variable(alias.unwrap_or(top).into()).assign(value, true));
        }
        if steps.is_empty() { Expr::library("import *", vec![import(from)]) } else { Expr::Block(steps) }
    }

    fn attempt(&mut self, node: Node) -> Expr {
        let mut handlers = Vec::new();
        let mut otherwise = NOTHING;
        let mut finally = NOTHING;
        for clause in parts(node) {
            match clause.kind() {
                "except_clause" | "except_group_clause" => handlers.push(self.last(clause)),
                "else_clause" => otherwise = self.last(clause),
                "finally_clause" => finally = self.last(clause),
                _ => {}
            }
        }
        Expr::Try {
            body: self.field(node, "body").into(),
            handlers,
            otherwise: otherwise.into(),
            finally: finally.into(),
        }
    }

    fn with(&mut self, node: Node) -> Expr {
        let items = parts(node).first().map_or(Vec::new(), |clause| parts(*clause));
        let body = self.field(node, "body");
        items.into_iter().filter_map(|item| item.child_by_field_name("value")).rev().fold(body, |body, item| {
            let (resource, target) = match item.kind() {
                "as_pattern" => (self.first(item), self.field(item, "alias")),
                _ => (self.lower(item), NOTHING),
            };
            Expr::With(resource.into(), Rc::new([target, body]))
        })
    }
}
