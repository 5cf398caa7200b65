//! From tree-sitter's JavaScript tree to the shared one.

use std::rc::Rc;

use tree_sitter::Node;

use super::super::syntax::{Expr, Function, Lower, NOTHING, UNKNOWN, parts, unescape};
use super::super::texts;
use super::super::value::Value;

pub struct Lowering<'s> {
    source: &'s str,
    depth: usize,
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
            "program" => self.statements(node),
            "statement_block" => Expr::Scoped(self.statements(node).into()),
            "expression_statement"
            | "parenthesized_expression"
            | "await_expression"
            | "sequence_expression"
            | "else_clause"
            | "lexical_declaration"
            | "variable_declaration"
            | "class_body"
            | "computed_property_name"
            | "template_substitution"
            | "ERROR" => Expr::Block(self.all(node)),
            "identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "this"
            | "meta_property"
            | "import" => Expr::Variable(self.spelling(node).into()),
            "property_identifier" | "private_property_identifier" | "string_fragment" => {
                Expr::text(self.spelling(node))
            }
            "escape_sequence" => {
                Expr::text(&unescape(self.spelling(node)).unwrap_or_else(|| self.spelling(node).replacen('\\', "", 1)))
            }
            "string" | "template_string" => Expr::Template(self.all(node)),
            "number" => self.number(node),
            "true" | "false" => Expr::Literal(Value::Bool(node.kind() == "true")),
            "null" | "undefined" => NOTHING,
            "regex" => Expr::Literal(texts::pattern(
                &Value::text(self.field_text(node, "pattern")),
                self.field_text(node, "flags"),
            )),
            "array" | "array_pattern" => self.array(node),
            "object" | "object_pattern" => Expr::Map(parts(node).into_iter().map(|entry| self.entry(entry)).collect()),
            "spread_element" | "rest_pattern" => Expr::Spread(self.first(node).into()),
            "assignment_pattern" | "object_assignment_pattern" => {
                Expr::Defaulted(self.field(node, "left").into(), self.field(node, "right").into())
            }
            "member_expression" => self.field(node, "object").member(self.field_text(node, "property")),
            "subscript_expression" => Expr::Index(self.field(node, "object").into(), self.field(node, "index").into()),
            "call_expression" | "new_expression" => {
                let callee =
                    self.field(node, if node.kind() == "new_expression" { "constructor" } else { "function" }).into();
                let is_tagged = node.child_by_field_name("arguments").is_some_and(|args| args.kind() != "arguments");
                let args = if is_tagged { vec![self.field(node, "arguments")] } else { self.all_in(node, "arguments") };
                Expr::Call { callee, args, span: node.byte_range() }
            }
            "binary_expression"
                if self.spelling(node).starts_with("require.main ") && self.field_text(node, "right") == "module" =>
            {
                let is_main = Expr::Variable("import.meta".into()).member("main");
                is_main.binary(self.field_text(node, "operator"), Expr::Literal(Value::Bool(true)))
            }
            "binary_expression" => self.binary(node),
            "unary_expression" => self.unary(node),
            "update_expression" => {
                let operator = self.field_text(node, "operator");
                let name = self.field_text(node, "argument");
                let old = if name.contains(['.', '[']) { UNKNOWN } else { Expr::Variable(name.into()) };
                let new = old.binary(operator.get(1..).unwrap_or_default(), Expr::Literal(Value::Number(1.0)));
                Expr::Opaque(vec![self.field(node, "argument").assign(new, false)])
            }
            "assignment_expression" => self.field(node, "left").assign(self.field(node, "right"), false),
            "augmented_assignment_expression" => self.field(node, "left").assign(self.augmented(node), false),
            "variable_declarator" => {
                let is_var = node.parent().is_some_and(|parent| parent.kind() == "variable_declaration");
                self.field(node, "name").assign(self.field(node, "value"), !is_var)
            }
            "function_expression" | "arrow_function" => self.function(node),
            "generator_function" | "generator_function_declaration" | "function_declaration" | "method_definition" => {
                Expr::Variable(self.field_text(node, "name").into()).assign(self.function(node), true)
            }
            "field_definition" => {
                Expr::Variable(self.field_text(node, "property").into()).assign(self.field(node, "value"), true)
            }
            "class" | "class_declaration" => {
                let heritage = parts(node).into_iter().find(|part| part.kind() == "class_heritage");
                let class = Expr::Class {
                    bases: heritage.map_or(Vec::new(), |bases| self.all(bases)),
                    body: self.field(node, "body").into(),
                };
                self.field(node, "name").assign(class, true)
            }
            "import_statement" => self.import(node),
            "export_statement" => self.export(node),
            "if_statement" | "ternary_expression" => {
                self.field(node, "condition").branch(self.field(node, "consequence"), self.field(node, "alternative"))
            }
            "switch_statement" => self.switch(node),
            "for_in_statement" => {
                let items = self.field(node, "right");
                let items = if self.field_text(node, "operator") == "in" {
                    Expr::library("Object.keys", vec![items])
                } else {
                    items
                };
                Expr::Scoped(items.for_each(self.field(node, "left"), self.field(node, "body")).into())
            }
            "for_statement" => {
                // As a `finally`, the increment follows a `continue` too.
                let body = self.field(node, "body").into();
                let finally = self.field(node, "increment").into();
                let body = Expr::Try { body, handlers: Vec::new(), otherwise: NOTHING.into(), finally }.into();
                let rounds = Expr::While { condition: self.field(node, "condition").into(), body };
                Expr::Scoped(Expr::Block(vec![self.field(node, "initializer"), rounds]).into())
            }
            "while_statement" => self.while_loop(node),
            "do_statement" => Expr::While { condition: UNKNOWN.into(), body: self.field(node, "body").into() },
            "try_statement" => {
                let mut clause = |name| node.child_by_field_name(name).map(|clause| self.field(clause, "body"));
                let handlers = clause("handler").into_iter().collect();
                let finally = clause("finalizer").unwrap_or(NOTHING).into();
                Expr::Try { body: self.field(node, "body").into(), handlers, otherwise: NOTHING.into(), finally }
            }
            "return_statement" => Expr::Return(self.first(node).into()),
            "throw_statement" => Expr::Raise(self.first(node).into()),
            "break_statement" => Expr::Break,
            "continue_statement" => Expr::Continue,
            _ => Expr::Opaque(self.all(node)),
        }
    }
}

impl<'s> Lowering<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { source, depth: 0 }
    }

    /// Function declarations and imports take effect first.
    fn statements(&mut self, node: Node) -> Expr {
        let mut statements = parts(node);
        statements.sort_by_key(|statement| {
            let kind = statement.child_by_field_name("declaration").unwrap_or(*statement).kind();
            !matches!(kind, "function_declaration" | "import_statement")
        });
        Expr::Block(statements.into_iter().map(|statement| self.lower(statement)).collect())
    }

    /// A comma with nothing before it leaves a gap, as in `const [, , dir] = process.argv`.
    fn array(&mut self, node: Node) -> Expr {
        let mut items = Vec::new();
        let mut filled = false;
        for part in node.children(&mut node.walk()).filter(|part| !part.is_extra()) {
            if part.is_named() {
                items.push(self.lower(part));
            } else if part.kind() == "," && !filled {
                items.push(NOTHING);
            }
            filled = part.is_named();
        }
        Expr::List(items)
    }

    fn entry(&mut self, entry: Node) -> (Expr, Expr) {
        match entry.kind() {
            "pair" | "pair_pattern" => (self.field(entry, "key"), self.field(entry, "value")),
            "method_definition" => (self.field(entry, "name"), self.function(entry)),
            "object_assignment_pattern" => (Expr::text(self.field_text(entry, "left")), self.lower(entry)),
            "spread_element" => (self.lower(entry), NOTHING),
            _ => (Expr::text(self.spelling(entry)), self.lower(entry)),
        }
    }

    fn function(&mut self, node: Node) -> Expr {
        let mut parameters = self.all_in(node, "parameters");
        parameters.extend(node.child_by_field_name("parameter").map(|only| self.lower(only)));
        let is_block = node.child_by_field_name("body").is_some_and(|body| body.kind() == "statement_block");
        let body = self.field(node, "body");
        Expr::Function(Rc::new(Function { parameters, body: if is_block { body } else { Expr::Return(body.into()) } }))
    }

    fn switch(&mut self, node: Node) -> Expr {
        let subject = || Expr::Variable("switch".into());
        let mut chain = NOTHING;
        let mut shared = None;
        for case in node.child_by_field_name("body").map_or(Vec::new(), parts).into_iter().rev() {
            // A case with no statements of its own falls through to the next.
            shared = Some(case).filter(|case| case.child_by_field_name("body").is_some()).or(shared);
            let statements: Vec<Node> =
                shared.map_or(Vec::new(), |case| case.children_by_field_name("body", &mut case.walk()).collect());
            let body = if shared == Some(case) {
                Expr::Block(statements.into_iter().map(|part| self.lower(part)).collect())
            } else {
                NOTHING
            };
            let matches = subject().binary("===", self.field(case, "value"));
            chain = match chain {
                _ if case.kind() == "switch_default" && matches!(chain, Expr::Literal(_)) => body,
                Expr::If(next) if shared != Some(case) => {
                    let [condition, then, otherwise] = *next;
                    matches.binary("||", condition).branch(then, otherwise)
                }
                chain => matches.branch(body, chain),
            };
        }
        // A loop of one round gives `break` something to leave.
        Expr::List(vec![self.field(node, "value")]).for_each(subject(), chain)
    }

    fn import(&mut self, node: Node) -> Expr {
        let mut steps = vec![
            Expr::Variable("import ".into()).assign(Expr::library("require", vec![self.field(node, "source")]), true),
        ];
        let module = || Expr::Variable("import ".into());
        let clause = parts(node).into_iter().find(|part| part.kind() == "import_clause");
        for part in clause.map_or(Vec::new(), parts) {
            match part.kind() {
                "identifier" => {
                    steps.push(self.lower(part).assign(Expr::library("import default", vec![module()]), true))
                }
                "namespace_import" => steps.push(self.first(part).assign(module(), true)),
                _ => steps.extend(parts(part).into_iter().map(|item| {
                    let (name, alias) = self.renaming(item);
                    Expr::Variable(alias.into()).assign(module().member(name), true)
                })),
            }
        }
        Expr::Block(steps)
    }

    fn renaming(&self, item: Node) -> (&'s str, &'s str) {
        let name = self.field_text(item, "name");
        (name, item.child_by_field_name("alias").map_or(name, |alias| self.spelling(alias)))
    }

    fn export(&mut self, node: Node) -> Expr {
        let export = |name: &str, value: Expr| Expr::Variable("exports".into()).member(name).assign(value, false);
        let is_default = node.child(1).is_some_and(|word| word.kind() == "default");
        let mut steps = vec![self.field(node, "declaration")];
        steps.extend(node.child_by_field_name("value").map(|value| export("default", self.lower(value))));
        for part in parts(node) {
            let is_list = matches!(part.kind(), "lexical_declaration" | "variable_declaration" | "export_clause");
            for item in if is_list { parts(part) } else { vec![part] } {
                let (name, alias) = self.renaming(item);
                steps.extend(
                    (!name.is_empty())
                        .then(|| export(if is_default { "default" } else { alias }, Expr::Variable(name.into()))),
                );
            }
        }
        Expr::Block(steps)
    }
}
