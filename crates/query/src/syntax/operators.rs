//! Lowers operators and literals.

use frostline_store::Value;
use open_cypher::ast::{self, BinaryOperator, ExprKind, LiteralKind, UnaryOperator};

use super::expressions::Parts;
use super::{Connective, Form, Lowering, unsupported};
use crate::datum::Comparator;
use crate::error::{Fault, Result};
use crate::functions::operators;

impl Lowering<'_> {
    pub(super) fn unary(
        &mut self,
        operator: &ast::Node<UnaryOperator>,
        operand: &ast::Expr,
    ) -> Result<Parts> {
        Ok(match (operator.kind, &operand.kind) {
            // The least integer has no positive twin to negate.
            (UnaryOperator::Minus, ExprKind::Literal(number))
                if matches!(number.kind, LiteralKind::Integer(_)) =>
            {
                (Form::Literal(literal(number, "-")?), Vec::new())
            }
            (UnaryOperator::Minus, _) => {
                (Form::Operator(&operators::NEGATE), vec![self.expr(operand)?])
            }
            (UnaryOperator::Plus, _) => {
                (Form::Operator(&operators::PLUS), vec![self.expr(operand)?])
            }
            (UnaryOperator::Not, _) => {
                (Form::Operator(&operators::NOT), vec![self.condition(operand)?])
            }
            _ => return Err(unsupported(operator.span, "this operator")),
        })
    }

    pub(super) fn binary(
        &mut self,
        left: &ast::Expr,
        operator: &ast::Node<BinaryOperator>,
        right: &ast::Expr,
    ) -> Result<Parts> {
        if let Some(last) = comparator(operator.kind) {
            let (comparators, operands) = chain(left, last, right, comparator);
            return Ok((Form::Compare(comparators), self.each(operands)?));
        }
        let function = match operator.kind {
            BinaryOperator::And | BinaryOperator::Or => {
                let (_, operands) =
                    chain(left, (), right, |op| (op == operator.kind).then_some(()));
                let and = operator.kind == BinaryOperator::And;
                return Ok((
                    Form::Logic(if and { Connective::And } else { Connective::Or }),
                    operands.into_iter().map(|side| self.condition(side)).collect::<Result<_>>()?,
                ));
            }
            BinaryOperator::Xor => {
                let sides = vec![self.condition(left)?, self.condition(right)?];
                return Ok((Form::Operator(&operators::XOR), sides));
            }
            BinaryOperator::RegexMatch => &operators::MATCHES,
            BinaryOperator::In => &operators::IN,
            BinaryOperator::StartsWith => &operators::STARTS_WITH,
            BinaryOperator::EndsWith => &operators::ENDS_WITH,
            BinaryOperator::Contains => &operators::CONTAINS,
            BinaryOperator::Add => &operators::ADD,
            BinaryOperator::Concat => &operators::CONCATENATE,
            BinaryOperator::Subtract => &operators::SUBTRACT,
            BinaryOperator::Multiply => &operators::MULTIPLY,
            BinaryOperator::Divide => &operators::DIVIDE,
            BinaryOperator::Remainder => &operators::REMAINDER,
            BinaryOperator::Power => &operators::POWER,
            _ => return Err(unsupported(operator.span, "this operator")),
        };
        Ok((Form::Operator(function), self.each([left, right])?))
    }
}

/// Flattens a left-leaning run of operators without recursing.
fn chain<'e, T>(
    mut left: &'e ast::Expr,
    last: T,
    right: &'e ast::Expr,
    continues: impl Fn(BinaryOperator) -> Option<T>,
) -> (Vec<T>, Vec<&'e ast::Expr>) {
    let (mut operators, mut operands) = (vec![last], vec![right]);
    while let ExprKind::Binary { left: rest, operator, right } = &left.kind
        && let Some(operator) = continues(operator.kind)
    {
        operators.push(operator);
        operands.push(right);
        left = rest;
    }
    operands.push(left);
    operators.reverse();
    operands.reverse();
    (operators, operands)
}

fn comparator(operator: BinaryOperator) -> Option<Comparator> {
    Some(match operator {
        BinaryOperator::Equal => Comparator::Equal,
        BinaryOperator::NotEqual => Comparator::NotEqual,
        BinaryOperator::Less => Comparator::Less,
        BinaryOperator::LessEqual => Comparator::LessOrEqual,
        BinaryOperator::Greater => Comparator::Greater,
        BinaryOperator::GreaterEqual => Comparator::GreaterOrEqual,
        _ => return None,
    })
}

pub(super) fn literal(literal: &ast::Literal, sign: &str) -> Result<Value> {
    let too_large = || Fault::Value.at(literal.span.into(), "this number does not fit in 64 bits");
    Ok(match &literal.kind {
        LiteralKind::Null => Value::Null,
        LiteralKind::Boolean(value) => Value::Bool(*value),
        LiteralKind::String(text) => Value::Text(text.value.clone()),
        LiteralKind::Integer(number) => {
            let (radix, prefix) = match number.radix {
                ast::IntegerRadix::Hexadecimal => (16, 2),
                ast::IntegerRadix::Octal => (8, 2),
                _ => (10, 0),
            };
            let digits = number.text.get(prefix..).unwrap_or_default().replace('_', "");
            let parsed = i64::from_str_radix(&format!("{sign}{digits}"), radix);
            Value::Int(parsed.map_err(|_| too_large())?)
        }
        LiteralKind::Float(number) if number.text.starts_with(char::is_alphabetic) => {
            Value::Float(number.text.parse().map_err(|_| too_large())?)
        }
        LiteralKind::Float(number) => {
            let digits = number.text.trim_end_matches(['f', 'F', 'd', 'D']).replace('_', "");
            let finite = digits.parse().ok().filter(|number: &f64| number.is_finite());
            Value::Float(finite.ok_or_else(too_large)?)
        }
        _ => return Err(unsupported(literal.span, "this literal")),
    })
}
