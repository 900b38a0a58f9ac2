//! Builds the sheets of incoming links.

use super::adjacency::{Edge, adjacency_sheet};
use super::grouped::Grouped;
use super::layout::Layout;
use super::link_names::Names;
use super::links_out::Rebuilt;
use super::output::Output;
use crate::error::StoreError;
use crate::manifest::{AdjacencyInfo, SLOTS};
use crate::node::{Direction, Node};
use crate::sheet::SheetWriter;

/// The links that reach the chunk at `position`: stored ones, unless their own chunk was rebuilt.
pub(super) fn rebuild(
    layout: &Layout<'_>,
    names: &Names<'_>,
    output: &Output,
    outgoing: &[Option<Rebuilt>],
    position: usize,
) -> Result<Option<AdjacencyInfo>, StoreError> {
    let mut stored = Vec::new();
    for row in layout.chunks[position].rows()?.iter() {
        let Some(was) = row.was else { continue };
        let to = Node::new(position, row.slot.into());
        stored.extend(layout.base.links(was, Direction::In)?.neighbours().filter_map(
            |(link_type, from)| {
                let from =
                    layout.successor(from).filter(|from| outgoing[from.chunk()].is_none())?;
                Some(Edge { from, link_type: names.stored_types[link_type.index()], to })
            },
        ));
    }
    // Rebuilt chunks come in id order, and so do their links: only stored ones need merging in.
    let rebuilt = outgoing.iter().enumerate().flat_map(|(from, rebuilt)| {
        let edges = rebuilt.as_ref().map_or(&[][..], |rebuilt| rebuilt.edges.group(position));
        edges.iter().map(move |edge| edge.between(from, position))
    });
    let all = rebuilt.chain(stored.iter().copied());
    let mut sorted = Grouped::of(all.map(|edge| (edge.to.slot(), edge)), SLOTS);
    if !stored.is_empty() {
        sorted.sort_groups(|edges| edges.sort_by_key(|edge| (edge.from, edge.link_type)));
    }
    let edges = &sorted.items;
    (!edges.is_empty())
        .then(|| {
            adjacency_sheet(layout, names, output, edges, Direction::In, SheetWriter::default())
        })
        .transpose()
}
