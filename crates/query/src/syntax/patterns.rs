//! Lowers graph patterns.

use open_cypher::Span;
use open_cypher::ast::{self, LabelExpressionKind, PathFactorKind, PathSelector, QuantifierKind};

use super::{Element, Heading, Hop, Labels, Length, Lowering, Path, Shortest, unsupported};
use crate::error::{Fault, Result};

impl Lowering<'_> {
    pub(super) fn path(&mut self, part: &ast::PatternPart) -> Result<Path> {
        let mut shortest = part.kind.selector.as_ref().map(selector).transpose()?.flatten();
        let mut factors = part.kind.path.kind.factors.as_slice();
        if let [ast::Node { kind: PathFactorKind::LegacyShortest { all, pattern }, .. }] = factors {
            shortest = Some(if *all { Shortest::All } else { Shortest::One });
            factors = &pattern.kind.factors;
        }
        let mut factors = factors.iter();
        let start = self.entry(factors.next(), part.span)?;
        let mut hops = Vec::new();
        while let Some(factor) = factors.next() {
            let PathFactorKind::Relationship(link) = &factor.kind else {
                return Err(misplaced(Some(factor), part.span));
            };
            hops.push(self.hop(link, factor.span, factors.next())?);
        }
        let searchable = |hop: &Hop| hop.length.is_none_or(|length| length.min <= 1);
        if shortest.is_some() && !matches!(hops.as_slice(), [hop] if searchable(hop)) {
            let what = "a shortest path of several parts, or with a least length over 1,";
            return Err(unsupported(part.span, what));
        }
        Ok(Path { variable: part.kind.binding.as_ref().map(Into::into), shortest, start, hops })
    }

    fn entry(&mut self, factor: Option<&ast::PathFactor>, around: Span) -> Result<Element> {
        let Some(ast::Node { kind: PathFactorKind::Node(entry), span }) = factor else {
            return Err(misplaced(factor, around));
        };
        let ast::NodePattern { variable, labels, properties, where_clause } = entry;
        self.element(variable, labels, properties, where_clause, *span)
    }

    fn hop(
        &mut self,
        link: &ast::RelationshipPattern,
        span: Span,
        end: Option<&ast::PathFactor>,
    ) -> Result<Hop> {
        let length = match (&link.legacy_quantifier, &link.graph_quantifier) {
            (None, None) => None,
            (Some(quantifier), None) => Some(length(quantifier, 1)?),
            (None, Some(quantifier)) => Some(length(quantifier, 0)?),
            _ => return Err(Fault::Syntax.at(span.into(), "this link has two lengths")),
        };
        let heading = match link.direction.kind {
            ast::RelationshipDirection::Right => Heading::Out,
            ast::RelationshipDirection::Left => Heading::In,
            _ => Heading::Either,
        };
        let ast::RelationshipPattern { variable, labels, properties, where_clause, .. } = link;
        let link = self.element(variable, labels, properties, where_clause, span)?;
        Ok(Hop { link, heading, length, end: self.entry(end, span)? })
    }

    fn element(
        &mut self,
        variable: &Option<ast::Name>,
        labels: &Option<ast::LabelExpression>,
        properties: &Option<Box<ast::Expr>>,
        condition: &Option<Box<ast::Expr>>,
        span: Span,
    ) -> Result<Element> {
        let properties = match properties.as_deref() {
            None => &[][..],
            Some(ast::Node { kind: ast::ExprKind::Map(fields), .. }) => fields,
            Some(other) => {
                let message = "a pattern's properties are written out, as in {name: $name}";
                return Err(Fault::Syntax.at(other.span.into(), message));
            }
        };
        Ok(Element {
            variable: variable.as_ref().map(Into::into),
            labels: labels.as_ref().map(|labels| self.labels(labels)).transpose()?,
            properties: (properties.iter())
                .map(|field| Ok(((&field.key).into(), self.expr(&field.value)?)))
                .collect::<Result<_>>()?,
            condition: self.optional_condition(condition.as_deref())?,
            place: span.into(),
        })
    }

    pub(super) fn labels(&mut self, test: &ast::LabelExpression) -> Result<Labels> {
        self.nested(test.span, |this| {
            let mut each = |tests: &[ast::LabelExpression]| {
                tests.iter().map(|test| this.labels(test)).collect::<Result<_>>()
            };
            Ok(match &test.kind {
                LabelExpressionKind::Name(name) => Labels::Name(name.into()),
                LabelExpressionKind::Wildcard => Labels::Any,
                LabelExpressionKind::And(tests) => Labels::All(each(tests)?),
                LabelExpressionKind::Or(tests) => Labels::Either(each(tests)?),
                LabelExpressionKind::Not(inner) => Labels::Not(Box::new(this.labels(inner)?)),
                LabelExpressionKind::Parenthesized(inner) => this.labels(inner)?,
                _ => return Err(unsupported(test.span, "this label expression")),
            })
        })
    }
}

fn misplaced(factor: Option<&ast::PathFactor>, around: Span) -> crate::QueryError {
    match factor.map(|factor| (&factor.kind, factor.span)) {
        None | Some((PathFactorKind::Node(_) | PathFactorKind::Relationship(_), _)) => {
            Fault::Syntax
                .at(around.into(), "a path has entries and links in turn, as in (a)-[r]->(b)")
        }
        Some((_, span)) => unsupported(span, "a bracketed or repeated part of a path"),
    }
}

fn selector(selector: &ast::Node<PathSelector>) -> Result<Option<Shortest>> {
    let one = |count: &Option<String>| count.as_deref().is_none_or(|count| count == "1");
    Ok(match &selector.kind {
        PathSelector::All => None,
        PathSelector::AnyShortest => Some(Shortest::One),
        PathSelector::AllShortest => Some(Shortest::All),
        PathSelector::Any { count } if one(count) => Some(Shortest::One),
        PathSelector::Shortest { count, groups } if one(count) => {
            Some(if *groups { Shortest::All } else { Shortest::One })
        }
        _ => return Err(unsupported(selector.span, "a count of paths other than 1")),
    })
}

/// `least` is what a missing lower bound means: 1 in `[*..3]`, and 0 in `{,3}`.
fn length(quantifier: &ast::Quantifier, least: usize) -> Result<Length> {
    let number = |digits: &String| {
        let too_large = |_| Fault::Value.at(quantifier.span.into(), "this length is too large");
        digits.replace('_', "").parse::<usize>().map_err(too_large)
    };
    let (min, max) = match &quantifier.kind {
        QuantifierKind::ZeroOrMore => (least, usize::MAX),
        QuantifierKind::OneOrMore => (1, usize::MAX),
        QuantifierKind::Optional => (0, 1),
        QuantifierKind::Fixed(count) => (number(count)?, number(count)?),
        QuantifierKind::Range { lower, upper } => (
            lower.as_ref().map_or(Ok(least), number)?,
            upper.as_ref().map_or(Ok(usize::MAX), number)?,
        ),
        _ => return Err(unsupported(quantifier.span, "this length")),
    };
    Ok(Length { min, max })
}
