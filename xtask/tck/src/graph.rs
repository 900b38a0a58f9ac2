//! Builds a scenario's graph from its write statements, and puts it in a store.
//!
//! Only `CREATE` and `DELETE` are done here. Expressions and reading clauses go to the executor,
//! with each entry or link passed as a map of its properties and its position.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use frostline_key::Space;
use frostline_query::{Datum, Options, Query};
use frostline_store::{
    Contents, Draft, Generation, IdKind, LinkBatch, Properties, PropertyWriter, Publication, Shape,
    Store, Value,
};
use open_cypher::ast::{self, ClauseKind, ExprKind, LabelExpressionKind, PathFactorKind};

type Fields = BTreeMap<String, Value>;

const POSITION: &str = " position";

#[derive(Default)]
pub(crate) struct Graph {
    entries: Vec<(Vec<String>, Fields)>,
    /// `None` once deleted.
    links: Vec<Option<([usize; 2], String, Fields)>>,
}

impl Graph {
    pub(crate) fn publish(&self) -> Result<Generation> {
        let store = Store::in_memory();
        let (mut contents, mut batch, mut writer) =
            (Contents::new(), LinkBatch::new(), PropertyWriter::new());
        for (labels, fields) in &self.entries {
            contents.push(&Shape::new("things", labels), encode(fields, &mut writer)?, None);
        }
        for (position, link) in self.links.iter().enumerate() {
            if let Some((_, link_type, fields)) = link {
                batch.push(link_type, &position.to_string(), encode(fields, &mut writer)?);
            }
        }
        let mut draft = Draft::new(&store.base()?.1);
        let space = draft.space(&Space::new("tck.things", "1")?, IdKind::Ledger)?;
        let mut places = Vec::new();
        for row in 0..self.entries.len() {
            places.push(draft.place(space, row as u64 + 1)?);
            draft.put_entry(places[row], contents.get(row), []);
        }
        let ends = self.links.iter().flatten().map(|(ends, ..)| ends.map(|end| places[end]));
        draft.put_links("tck", &batch, ends.collect());
        store.publish(&draft.build()?, &Publication::default())?;
        Ok(store.base()?.1)
    }

    pub(crate) fn execute(&mut self, source: &str) -> Result<()> {
        let parsed = open_cypher::parse(source)?;
        let Some(ast::StatementKind::Query(statement)) =
            parsed.program.statements.first().map(|it| &it.kind)
        else {
            bail!("no statement");
        };
        let ast::QueryKind::Regular(query) = &statement.query.kind else { bail!("no query") };
        let statement = Statement { source, before: self.publish()? };
        let mut rows = vec![Fields::new()];
        for clause in &query.head.kind.clauses {
            match &clause.kind {
                ClauseKind::Create(create) => {
                    for row in &mut rows {
                        create
                            .pattern
                            .parts
                            .iter()
                            .try_for_each(|it| self.create(it, row, &statement))?;
                    }
                }
                ClauseKind::Delete(delete) => {
                    for (row, link) in rows
                        .iter()
                        .flat_map(|row| delete.expressions.iter().map(move |it| (row, it)))
                    {
                        self.links[position(&statement.value(link, row)?)?] = None;
                    }
                }
                ClauseKind::Match(_) | ClauseKind::Unwind(_) | ClauseKind::With(_) => {
                    rows = statement
                        .read(&format!("{} RETURN *", &source[clause.span.range()]), &rows)?;
                }
                ClauseKind::Return(_) => {}
                _ => bail!("cannot set up with `{}`", &source[clause.span.range()]),
            }
        }
        Ok(())
    }

    fn create(
        &mut self,
        part: &ast::PatternPart,
        row: &mut Fields,
        statement: &Statement,
    ) -> Result<()> {
        let factors = &part.kind.path.kind.factors;
        let mut ends = Vec::new();
        for factor in factors.iter().step_by(2) {
            let PathFactorKind::Node(entry) = &factor.kind else { bail!("expected an entry") };
            let name = entry.variable.as_ref().map(|name| name.kind.text.clone());
            if let Some(known) = name.as_ref().and_then(|name| row.get(name)) {
                ends.push(position(known)?);
                continue;
            }
            let fields = statement.fields(entry.properties.as_deref(), row)?;
            row.extend(name.map(|name| (name, handle(self.entries.len(), fields.clone()))));
            ends.push(self.entries.len());
            self.entries.push((entry.labels.iter().flat_map(names).collect(), fields));
        }
        for (factor, ends) in factors.iter().skip(1).step_by(2).zip(ends.windows(2)) {
            let PathFactorKind::Relationship(link) = &factor.kind else { bail!("expected a link") };
            let backwards = link.direction.kind == ast::RelationshipDirection::Left;
            let ends = if backwards { [ends[1], ends[0]] } else { [ends[0], ends[1]] };
            let link_type =
                link.labels.iter().flat_map(names).next().context("a link has no type")?;
            self.links.push(Some((
                ends,
                link_type,
                statement.fields(link.properties.as_deref(), row)?,
            )));
        }
        Ok(())
    }
}

struct Statement<'a> {
    source: &'a str,
    before: Generation,
}

impl Statement<'_> {
    /// What `clauses` make of `rows`.
    fn read(&self, clauses: &str, rows: &[Fields]) -> Result<Vec<Fields>> {
        let names = rows.first().into_iter().flat_map(Fields::keys);
        let variables: String = names.map(|name| format!(", row.`{name}` AS `{name}`")).collect();
        let query =
            Query::parse(&format!("UNWIND $rows AS row WITH 1 AS ` `{variables} {clauses}"))?;
        let rows = Value::List(rows.iter().cloned().map(Value::Map).collect());
        let options =
            Options { parameters: [("rows".to_owned(), rows)].into(), ..Options::default() };
        let prepared = query.prepare(&self.before, &options)?;
        let named = |row: Vec<Datum>| {
            let cells = prepared.columns().zip(row).filter(|(name, _)| *name != " ");
            cells.map(|(name, cell)| Ok((name.to_owned(), self.passable(cell)?))).collect()
        };
        prepared.rows().map(|row| named(row?)).collect()
    }

    fn passable(&self, datum: Datum) -> Result<Value> {
        let graph = &self.before;
        Ok(match datum {
            Datum::Node(node) => handle(
                graph.id_number(node).context("no number")? as usize - 1,
                graph.properties(node)?,
            ),
            Datum::Link(link) => handle(graph.link_discriminator(link)?.parse()?, Fields::new()),
            other => other.to_value().context("a nested entry or link")?,
        })
    }

    fn value(&self, expr: &ast::Expr, row: &Fields) -> Result<Value> {
        let text = &self.source[expr.span.range()];
        // Most name no variable, and a statement may have hundreds.
        let used = row.iter().filter(|(name, _)| text.contains(*name));
        let row = used.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut rows = self.read(&format!("RETURN {text} AS value"), &[row])?;
        rows.pop().and_then(|mut row| row.remove("value")).context("no value")
    }

    fn fields(&self, map: Option<&ast::Expr>, row: &Fields) -> Result<Fields> {
        let Some(map) = map.filter(|map| matches!(map.kind, ExprKind::Map(_))) else {
            return Ok(Fields::new());
        };
        let Value::Map(fields) = self.value(map, row)? else { bail!("expected a map") };
        Ok(fields)
    }
}

fn encode<'w>(fields: &Fields, writer: &'w mut PropertyWriter) -> Result<Properties<'w>> {
    writer.clear();
    fields.iter().for_each(|(name, value)| writer.push_value(name, value));
    Ok(writer.finish()?)
}

fn handle(position: usize, mut fields: Fields) -> Value {
    fields.insert(POSITION.to_owned(), Value::Int(position as i64));
    Value::Map(fields)
}

fn position(handle: &Value) -> Result<usize> {
    match handle {
        Value::Map(fields) if let Some(Value::Int(position)) = fields.get(POSITION) => {
            Ok(*position as usize)
        }
        other => bail!("{other:?} is no entry or link"),
    }
}

fn names(labels: &ast::LabelExpression) -> Vec<String> {
    match &labels.kind {
        LabelExpressionKind::Name(name) => vec![name.kind.text.clone()],
        LabelExpressionKind::And(parts) => parts.iter().flat_map(names).collect(),
        _ => Vec::new(),
    }
}
