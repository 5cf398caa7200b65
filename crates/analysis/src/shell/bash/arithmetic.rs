//! `$((…))`, over rable's tree. A result that cannot be told is `None`.

use rable::{Node, NodeKind};

use super::Bash;
use super::lexer::Quoting;
use super::program::parser_stack;
use crate::model::{Word, with_stack};

const MAX_EXPRESSION_BYTES: usize = 1000;

impl Bash<'_, '_> {
    pub(super) fn calculate(&mut self, raw: &str) -> Option<i64> {
        let text = self.expand_whole(raw, Quoting::Double).text;
        if text.trim().is_empty() {
            return Some(0);
        }
        if let Some(number) = number(text.trim()) {
            return Some(number);
        }
        // Whatever is unknown becomes a variable with no usable value, so assignments around it still count.
        let text = Some(text.replace(crate::model::HOLE, UNKNOWN)).filter(|text| text.len() <= MAX_EXPRESSION_BYTES)?;
        let command = format!("(( {text} ))");
        with_stack(parser_stack(&command), || match &rable::parse(&command, false).ok()?.first()?.kind {
            NodeKind::ArithmeticCommand { expression, .. } => self.evaluate(expression.as_deref()?),
            _ => None,
        })
    }

    fn evaluate(&mut self, node: &Node) -> Option<i64> {
        match &node.kind {
            NodeKind::ArithNumber { value } => number(value),
            NodeKind::ArithVar { name } if name == UNKNOWN || name == "RANDOM" || name == "SECONDS" => None,
            NodeKind::ArithVar { name } => {
                self.state.get(name).filter(|value| !value.is_empty()).map_or(Some(0), |value| number(value.trim()))
            }
            NodeKind::ArithBinaryOp { op, left, right } => {
                let left = self.evaluate(left);
                let right = self.evaluate(right);
                binary(op, left?, right?)
            }
            NodeKind::ArithUnaryOp { op, operand } => self.evaluate(operand).map(|value| match op.as_str() {
                "-" => value.wrapping_neg(),
                "!" => i64::from(value == 0),
                "~" => !value,
                _ => value,
            }),
            NodeKind::ArithPreIncr { operand } => self.update(operand, "+", Some(1)),
            NodeKind::ArithPreDecr { operand } => self.update(operand, "-", Some(1)),
            NodeKind::ArithPostIncr { operand } => self.update(operand, "+", Some(1))?.checked_sub(1),
            NodeKind::ArithPostDecr { operand } => self.update(operand, "-", Some(1))?.checked_add(1),
            NodeKind::ArithAssign { op, target, value } => {
                let value = self.evaluate(value);
                self.update(target, op.strip_suffix('=')?, value)
            }
            NodeKind::ArithTernary { condition, if_true, if_false } => {
                let chosen = if self.evaluate(condition)? != 0 { if_true } else { if_false };
                self.evaluate(chosen.as_deref()?)
            }
            NodeKind::ArithComma { left, right } => {
                self.evaluate(left);
                self.evaluate(right)
            }
            _ => None,
        }
    }

    /// An empty `operator` is a plain assignment.
    fn update(&mut self, target: &Node, operator: &str, operand: Option<i64>) -> Option<i64> {
        let NodeKind::ArithVar { name } = &target.kind else { return None };
        let value = match operator {
            "" => operand,
            _ => self.evaluate(target).zip(operand).and_then(|(old, operand)| binary(operator, old, operand)),
        };
        self.state.set(name, vec![value.map_or_else(Word::unknown, |value| value.to_string().into())]);
        value
    }
}

const UNKNOWN: &str = "__unknown__";

fn number(text: &str) -> Option<i64> {
    match text.split_once('#') {
        Some((base, digits)) => {
            i64::from_str_radix(digits, base.parse().ok().filter(|base| (2..=36).contains(base))?).ok()
        }
        None if text.starts_with("0x") => i64::from_str_radix(&text[2..], 16).ok(),
        None => i64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn binary(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "**" => left.checked_pow(right.try_into().ok()?)?,
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "&&" => i64::from(left != 0 && right != 0),
        "||" => i64::from(left != 0 || right != 0),
        "<" => i64::from(left < right),
        "<=" => i64::from(left <= right),
        ">" => i64::from(left > right),
        ">=" => i64::from(left >= right),
        "==" => i64::from(left == right),
        "!=" => i64::from(left != right),
        _ => return None,
    })
}
