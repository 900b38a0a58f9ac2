//! Reading one property of many entries.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::Array;
use frostline_store::{Node, PropertyColumn};

use super::{Column, Context, Values};
use crate::datum::{Datum, View};
use crate::error::Result;
use crate::functions::graph;

/// A chunk's column is read whole once a batch has this many of its entries.
const WORTH_A_COLUMN: usize = 32;

type ByChunk = Arc<[OnceLock<Option<Box<PropertyColumn>>>]>;

/// The whole columns that a query has read, by property and chunk.
#[derive(Default)]
pub(crate) struct PropertyCache(Mutex<HashMap<String, ByChunk>>);

impl Context<'_> {
    pub(super) fn entry_property(self, nodes: &[Node], name: &str) -> Result<Column> {
        let (graph, pool) = (&self.env.graph, self.pool());
        if nodes.len() < WORTH_A_COLUMN {
            let value = |node: &Node| graph::property(View::Node(*node), name, self.env);
            return Column::of(nodes.iter().map(value).collect::<Result<_>>()?, pool);
        }
        let chunk = graph.chunk(nodes[0].chunk());
        if nodes.len() == chunk.len() && chunk.nodes()?.eq(nodes.iter().copied()) {
            match chunk.column(name)? {
                None => return Ok(Column::constant(Datum::Null)),
                Some(PropertyColumn::Bool(array)) => {
                    return Ok(Column::unpaid(Values::Bool(array)));
                }
                Some(PropertyColumn::Int(array)) => return Ok(Column::unpaid(Values::Int(array))),
                Some(PropertyColumn::Float(array)) => {
                    return Ok(Column::unpaid(Values::Float(array)));
                }
                Some(PropertyColumn::Text(array)) => {
                    return Ok(Column::unpaid(Values::Text(array)));
                }
                Some(_) => {}
            }
        }
        self.gather(nodes, name)
    }

    fn gather(self, nodes: &[Node], name: &str) -> Result<Column> {
        let (graph, pool) = (&self.env.graph, self.pool());
        let columns = self.load_columns(nodes, name)?;
        if let Some(numbers) = self.gather_integers(nodes, &columns)? {
            return Column::new(Values::Int(numbers.into()), pool);
        }
        let (mut views, mut owned) = (Vec::with_capacity(nodes.len()), Vec::new());
        for (at, node) in nodes.iter().enumerate() {
            let row = graph.chunk(node.chunk()).row_of(*node)?;
            let cell = match (columns[node.chunk()].get(), row) {
                (Some(Some(column)), Some(row)) => View::of_stored(column.get(row)),
                (Some(None), _) => Some(View::Null),
                _ => None,
            };
            if cell.is_none() {
                owned.push((at, graph::property(View::Node(*node), name, self.env)?));
            }
            views.push(cell.unwrap_or(View::Null));
        }
        owned.iter().for_each(|(at, value)| views[*at] = value.view());
        Column::of_views(&views, pool)
    }

    /// The values, if all are integers in columns that have been read.
    fn gather_integers(self, nodes: &[Node], columns: &ByChunk) -> Result<Option<Vec<i64>>> {
        let mut cells = Vec::with_capacity(nodes.len());
        for node in nodes {
            let column = columns[node.chunk()].get().and_then(Option::as_deref);
            match (column, self.env.graph.chunk(node.chunk()).row_of(*node)?) {
                (Some(PropertyColumn::Int(array)), Some(row))
                    if row < array.len() && array.is_valid(row) =>
                {
                    cells.push(&array.values()[row]);
                }
                _ => return Ok(None),
            }
        }
        // With nothing else in the loop, the cache misses overlap.
        Ok(Some(cells.into_iter().copied().collect()))
    }

    fn load_columns(self, nodes: &[Node], name: &str) -> Result<ByChunk> {
        let graph = &self.env.graph;
        let columns = (self.properties.0.lock().unwrap_or_else(PoisonError::into_inner))
            .entry(name.to_owned())
            .or_insert_with(|| graph.chunks().map(|_| OnceLock::new()).collect())
            .clone();
        let mut counts = vec![0; columns.len()];
        nodes.iter().for_each(|node| counts[node.chunk()] += 1);
        for ((chunk, count), cell) in graph.chunks().zip(counts).zip(&*columns) {
            if count >= WORTH_A_COLUMN && cell.get().is_none() {
                let column = chunk.column(name)?.map(Box::new);
                cell.get_or_init(|| column);
            }
        }
        Ok(columns)
    }
}
