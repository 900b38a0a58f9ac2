//! Lowers queries and their clauses.

use open_cypher::ast::{self, ClauseKind};

use super::limits::MAX_COLUMNS;
use super::{Branch, Clause, Form, Item, Lowering, Name, Projection, Query, unsupported};
use crate::error::{Fault, Result};

impl Lowering<'_> {
    pub(super) fn program(&mut self, program: &ast::Program) -> Result<Query> {
        match program.statements.first().map(|statement| &statement.kind) {
            Some(ast::StatementKind::Query(statement)) => match &statement.mode {
                Some(mode) => Err(unsupported(mode.span, "EXPLAIN or PROFILE in the text")),
                None => self.query(&statement.query),
            },
            _ => Err(Fault::Syntax.error("the query is empty")),
        }
    }

    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Query> {
        let ast::QueryKind::Regular(regular) = &query.kind else {
            return Err(unsupported(query.span, "this kind of query"));
        };
        let mut branches = vec![self.branch(&regular.head)?];
        let mut distinct = None;
        for union in &regular.unions {
            let this = union.operator.kind != ast::UnionOperator::All;
            if *distinct.get_or_insert(this) != this {
                let message = "UNION and UNION ALL cannot be mixed";
                return Err(Fault::Syntax.at(union.operator.span.into(), message));
            }
            branches.push(self.branch(&union.query)?);
        }
        Ok(Query { branches, distinct: distinct.unwrap_or(false) })
    }

    fn branch(&mut self, query: &ast::SingleQuery) -> Result<Branch> {
        let mut branch = Branch { clauses: Vec::new(), result: None, place: query.span.into() };
        for clause in &query.kind.clauses {
            branch.place = clause.span.into();
            let writes = |name: &str| {
                let message = format!("{name} is not supported: queries only read");
                Err(Fault::Unsupported.at(clause.span.into(), message))
            };
            branch.clauses.push(match &clause.kind {
                ClauseKind::Match(found) => self.match_clause(found)?,
                ClauseKind::Unwind(unwind) => Clause::Unwind {
                    list: self.expr(&unwind.expression)?,
                    variable: (&unwind.variable).into(),
                },
                ClauseKind::With(with) => {
                    let condition = self.optional_condition(with.where_clause.as_ref())?;
                    let projection = self.projection(&with.projection)?;
                    Clause::With(Box::new(Projection { condition, ..projection }))
                }
                ClauseKind::Return(result) => {
                    branch.result = Some(self.projection(&result.projection)?);
                    continue;
                }
                ClauseKind::Create(_) => return writes("CREATE"),
                ClauseKind::Merge(_) => return writes("MERGE"),
                ClauseKind::Delete(_) => return writes("DELETE"),
                ClauseKind::Set(_) => return writes("SET"),
                ClauseKind::Remove(_) => return writes("REMOVE"),
                ClauseKind::Call(_) => return Err(unsupported(clause.span, "CALL")),
                _ => return Err(unsupported(clause.span, "this clause")),
            });
        }
        Ok(branch)
    }

    fn match_clause(&mut self, clause: &ast::MatchClause) -> Result<Clause> {
        if let Some(mode) = clause.mode.as_ref().filter(|mode| mode.kind != ast::PathMode::Trail) {
            return Err(unsupported(mode.span, "a path mode other than TRAIL"));
        }
        Ok(Clause::Match {
            optional: clause.optional,
            paths: clause
                .pattern
                .parts
                .iter()
                .map(|part| self.path(part))
                .collect::<Result<_>>()?,
            condition: self.optional_condition(clause.where_clause.as_ref())?,
        })
    }

    fn projection(&mut self, clause: &ast::ProjectionClause) -> Result<Projection> {
        if let Some(item) = clause.items.get(MAX_COLUMNS) {
            let message = format!("there are over {MAX_COLUMNS} columns");
            return Err(Fault::TooLarge.at(item.span.into(), message));
        }
        let skip = clause.skip.as_ref().or(clause.offset.as_ref());
        let mut projection = Projection {
            distinct: is_distinct(clause.quantifier.as_ref()),
            skip: skip.map(|count| self.expr(count)).transpose()?,
            limit: clause.limit.as_ref().map(|count| self.expr(count)).transpose()?,
            ..Projection::default()
        };
        for item in &clause.items {
            let ast::ProjectionItemKind::Expression { expression, alias } = &item.kind else {
                projection.star = Some(item.span.into());
                continue;
            };
            let value = self.expr(expression)?;
            let spelled = |text: &str| Name { text: text.to_owned(), place: value.place };
            let (name, aliased) = match (alias, &value.form) {
                (Some(alias), _) => (alias.into(), true),
                (None, Form::Variable(name)) => (spelled(name), true),
                (None, _) => (spelled(self.source.spelling(item.span.into())), false),
            };
            projection.items.push(Item { value, name, aliased });
        }
        for key in clause.order_by.iter().flat_map(|order| &order.items) {
            if let Some(nulls) = &key.nulls {
                return Err(unsupported(nulls.span, "NULLS FIRST or LAST"));
            }
            let descending = key
                .direction
                .as_ref()
                .is_some_and(|way| way.kind == ast::SortDirection::Descending);
            projection.order.push((self.expr(&key.expression)?, descending));
        }
        Ok(projection)
    }
}

pub(super) fn is_distinct(quantifier: Option<&ast::Node<ast::SetQuantifier>>) -> bool {
    quantifier.is_some_and(|quantifier| quantifier.kind == ast::SetQuantifier::Distinct)
}
