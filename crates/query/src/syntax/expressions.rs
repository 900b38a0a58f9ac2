//! Lowers expressions.

use frostline_store::Value;
use open_cypher::Span;
use open_cypher::ast::{self, ExprKind};

use super::clauses::is_distinct;
use super::limits::MAX_DEPTH;
use super::operators::literal;
use super::{Answer, Expr, Fold, Form, Lowering, Name, Query, unsupported};
use crate::error::{Fault, Result};
use crate::functions::operators;

pub(super) type Parts = (Form, Vec<Expr>);

impl Lowering<'_> {
    pub(super) fn nested<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_DEPTH {
            let message = format!("this expression is nested over {MAX_DEPTH} deep");
            return Err(Fault::TooLarge.at(span.into(), message));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.lower(expr, false)
    }

    /// An expression in a place that needs a truth value, where a bare pattern is allowed.
    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.lower(expr, true)
    }

    pub(super) fn optional_condition(&mut self, expr: Option<&ast::Expr>) -> Result<Option<Expr>> {
        expr.map(|expr| self.condition(expr)).transpose()
    }

    fn lower(&mut self, mut expr: &ast::Expr, is_condition: bool) -> Result<Expr> {
        let span = expr.span;
        while let ExprKind::Parenthesized(inner) = &expr.kind {
            expr = inner;
        }
        let (form, args) = self.nested(span, |this| match &expr.kind {
            ExprKind::Pattern(pattern) if is_condition => this.pattern_condition(pattern),
            _ => this.parts(expr),
        })?;
        Ok(Expr::new(form, args, span.into()))
    }

    pub(super) fn each<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn or_literal(&mut self, expr: Option<&ast::Expr>, default: Value, span: Span) -> Result<Expr> {
        expr.map_or(Ok(constant(default, span)), |expr| self.expr(expr))
    }

    fn parts(&mut self, expr: &ast::Expr) -> Result<Parts> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Literal(value) => (Form::Literal(literal(value, "")?), Vec::new()),
            ExprKind::Variable(name) => (Form::Variable(name.kind.text.clone()), Vec::new()),
            ExprKind::Parameter(parameter) => match &parameter.name {
                ast::ParameterName::Named(name) | ast::ParameterName::Positional(name) => {
                    (Form::Parameter(name.clone()), Vec::new())
                }
                _ => return Err(unsupported(span, "this parameter")),
            },
            ExprKind::Wildcard => (Form::Literal(Value::Bool(true)), Vec::new()),
            ExprKind::List(items) => (Form::Operator(&operators::LIST), self.each(items)?),
            ExprKind::Map(fields) => (
                Form::Map(fields.iter().map(|field| field.key.kind.text.clone()).collect()),
                self.each(fields.iter().map(|field| &field.value))?,
            ),
            ExprKind::MapProjection(projection) => self.map_projection(projection, span)?,
            ExprKind::Unary { operator, operand } => self.unary(operator, operand)?,
            ExprKind::Binary { left, operator, right } => self.binary(left, operator, right)?,
            ExprKind::Is { expression, negated, predicate } => {
                let form = match (predicate, negated) {
                    (ast::IsPredicate::Null, false) => Form::Operator(&operators::IS_NULL),
                    (ast::IsPredicate::Null, true) => Form::Operator(&operators::IS_NOT_NULL),
                    (ast::IsPredicate::Label(test), false) => Form::HasLabels(self.labels(test)?),
                    _ => return Err(unsupported(span, "this kind of IS")),
                };
                (form, vec![self.expr(expression)?])
            }
            ExprKind::Property { expression, key } => {
                (Form::Property(key.into()), vec![self.expr(expression)?])
            }
            ExprKind::Index { expression, index }
            | ExprKind::DynamicProperty { expression, key: index } => {
                (Form::Operator(&operators::INDEX), self.each([&**expression, index])?)
            }
            ExprKind::Slice { expression, lower, upper } => {
                let list = self.expr(expression)?;
                let lower = self.or_literal(lower.as_deref(), Value::Int(0), span)?;
                let upper = self.or_literal(upper.as_deref(), Value::Int(i64::MAX), span)?;
                (Form::Operator(&operators::SLICE), vec![list, lower, upper])
            }
            ExprKind::Function(call) => self.call(call, span)?,
            ExprKind::Case(case) => self.case(case, span)?,
            _ => self.scoped_parts(expr)?,
        })
    }

    /// The expressions that bring in variables of their own.
    fn scoped_parts(&mut self, expr: &ast::Expr) -> Result<Parts> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::ListComprehension(each) => {
                let (condition, result) = (each.predicate.as_deref(), each.projection.as_deref());
                self.iterate(Fold::List, &each.variable, &each.list, condition, result)
            }
            ExprKind::QuantifiedPredicate(each) => {
                let fold = match each.kind.kind {
                    ast::QuantifiedPredicateKind::All => Fold::All,
                    ast::QuantifiedPredicateKind::Any => Fold::Any,
                    ast::QuantifiedPredicateKind::None => Fold::None,
                    ast::QuantifiedPredicateKind::Single => Fold::Single,
                    _ => return Err(unsupported(span, "this quantifier")),
                };
                self.iterate(fold, &each.variable, &each.list, Some(&each.predicate), None)
            }
            ExprKind::Reduce(reduce) => Ok((
                Form::Reduce {
                    total: (&reduce.accumulator).into(),
                    item: (&reduce.variable).into(),
                },
                self.each([&*reduce.list, &reduce.initial, &reduce.expression])?,
            )),
            ExprKind::PatternComprehension(each) => {
                let mut path = self.only_path(&each.pattern)?;
                path.variable = each.binding.as_ref().map(Name::from).or(path.variable);
                let condition = self.optional_condition(each.predicate.as_deref())?;
                let query = Query::matching(path, condition, Some(self.expr(&each.projection)?));
                Ok(subquery(Answer::List, query, false))
            }
            ExprKind::Subquery(inner) => {
                let answer = match inner.kind.kind {
                    ast::SubqueryExpressionKind::Exists => Answer::Exists,
                    ast::SubqueryExpressionKind::Count => Answer::Count,
                    ast::SubqueryExpressionKind::Collect => Answer::List,
                    _ => return Err(unsupported(span, "this subquery")),
                };
                Ok(subquery(answer, self.query(&inner.query)?, false))
            }
            ExprKind::Pattern(_) => {
                let message = "a pattern is only a condition; use COUNT { ... } or EXISTS { ... }";
                Err(Fault::Syntax.at(span.into(), message))
            }
            _ => Err(unsupported(span, "this expression")),
        }
    }

    fn only_path(&mut self, pattern: &ast::Pattern) -> Result<super::Path> {
        match pattern.parts.as_slice() {
            [part] => self.path(part),
            _ => Err(unsupported(pattern.span, "more than one path here")),
        }
    }

    fn pattern_condition(&mut self, pattern: &ast::Pattern) -> Result<Parts> {
        Ok(subquery(Answer::Exists, Query::matching(self.only_path(pattern)?, None, None), true))
    }

    fn iterate(
        &mut self,
        fold: Fold,
        item: &ast::Name,
        list: &ast::Expr,
        condition: Option<&ast::Expr>,
        result: Option<&ast::Expr>,
    ) -> Result<Parts> {
        let always = constant(Value::Bool(true), item.span);
        let condition = self.optional_condition(condition)?.unwrap_or(always);
        let result = result.map_or(Ok(variable(item)), |result| self.expr(result))?;
        Ok((Form::Iterate { fold, item: item.into() }, vec![self.expr(list)?, condition, result]))
    }

    fn call(&mut self, call: &ast::FunctionInvocation, span: Span) -> Result<Parts> {
        let parts: Vec<_> = call.name.parts.iter().map(|part| part.kind.text.as_str()).collect();
        let name = parts.join(".").to_lowercase();
        match (name.as_str(), call.arguments.as_slice()) {
            ("shortestpath" | "allshortestpaths", _) => {
                Err(unsupported(span, "a shortest path outside MATCH"))
            }
            ("exists", [ast::Node { kind: ExprKind::Pattern(pattern), .. }]) => {
                self.pattern_condition(pattern)
            }
            ("exists", [property @ ast::Node { kind: ExprKind::Property { .. }, .. }]) => {
                Ok((Form::Operator(&operators::IS_NOT_NULL), vec![self.expr(property)?]))
            }
            _ => {
                let distinct = is_distinct(call.quantifier.as_ref());
                Ok((Form::Call { name, distinct }, self.each(&call.arguments)?))
            }
        }
    }

    fn case(&mut self, case: &ast::CaseExpression, span: Span) -> Result<Parts> {
        let mut args = self.each(case.operand.as_deref())?;
        let operand = !args.is_empty();
        for branch in &case.alternatives {
            let place = branch.span.into();
            args.push(match branch.when.as_slice() {
                values if operand => {
                    Expr::new(Form::Operator(&operators::LIST), self.each(values)?, place)
                }
                [condition] => self.condition(condition)?,
                _ => return Err(Fault::Syntax.at(place, "this WHEN takes one condition")),
            });
            args.push(self.expr(&branch.then)?);
        }
        args.push(self.or_literal(case.else_expression.as_deref(), Value::Null, span)?);
        Ok((Form::Case { operand }, args))
    }

    fn map_projection(&mut self, projection: &ast::MapProjection, span: Span) -> Result<Parts> {
        use ast::MapProjectionItemKind as Item;
        if !matches!(projection.base.kind, ExprKind::Variable(_)) {
            return Err(Fault::Syntax.at(span.into(), "a map projection starts with a variable"));
        }
        let base = self.expr(&projection.base)?;
        let (mut names, mut values, mut all) = (Vec::new(), Vec::new(), false);
        for item in &projection.items {
            let (name, value) = match &item.kind {
                Item::Property(name) => {
                    let form = Form::Property(name.into());
                    (name, Expr::new(form, vec![base.clone()], item.span.into()))
                }
                Item::Variable(name) => (name, variable(name)),
                Item::Entry(field) => (&field.key, self.expr(&field.value)?),
                Item::AllProperties => {
                    all = true;
                    continue;
                }
                _ => return Err(unsupported(item.span, "this item")),
            };
            names.push(name.kind.text.clone());
            values.push(value);
        }
        let fields = Expr::new(Form::Map(names), values, span.into());
        let all = constant(Value::Bool(all), span);
        Ok((Form::Operator(&operators::PROJECT), vec![base, fields, all]))
    }
}

fn subquery(answer: Answer, query: Query, closed: bool) -> Parts {
    (Form::Subquery { answer, query: Box::new(query), closed }, Vec::new())
}

fn constant(value: Value, span: Span) -> Expr {
    Expr::new(Form::Literal(value), Vec::new(), span.into())
}

fn variable(name: &ast::Name) -> Expr {
    Expr::new(Form::Variable(name.kind.text.clone()), Vec::new(), name.span.into())
}
