//! Builds the sheets of outgoing links, which hold all that is known of a link.

use frostline_key::push_link_id;

use super::Draft;
use super::adjacency::{Edge, SlotEdge, adjacency_sheet, used_names};
use super::grouped::Grouped;
use super::layout::{Layout, Planned};
use super::link_names::{Names, number_in};
use super::new_links::{Item, NewLinks, Origin};
use super::output::Output;
use crate::chunk_digest::LinksDigest;
use crate::contents::Strings;
use crate::error::{LinkRow, StoreError};
use crate::manifest::{OutInfo, SLOTS};
use crate::node::{Direction, Node};
use crate::property_table::push_property_columns;
use crate::property_writer::PropertyWriter;
use crate::sheet::SheetWriter;
use crate::threads::map_on_cores;
use crate::value::Properties;

/// The content of the stored links of one chunk.
#[derive(Default)]
struct Stored {
    /// By row, the number of the source, and whether the draft removes the link.
    rows: Vec<(u32, bool)>,
    discriminators: Strings,
    properties: Strings,
}

/// What became of the links out of one chunk.
pub(super) struct Rebuilt {
    pub(super) info: Option<OutInfo>,
    /// All of them, by the chunk that they reach.
    pub(super) edges: Grouped<SlotEdge>,
    /// By chunk, whether one that reaches it came or went.
    pub(super) changed: Vec<bool>,
}

pub(super) struct OutBuilder<'a> {
    pub(super) draft: &'a Draft<'a>,
    pub(super) layout: &'a Layout<'a>,
    pub(super) names: &'a Names<'a>,
    pub(super) output: &'a Output,
}

impl OutBuilder<'_> {
    /// By chunk, its new links; `None` where they are as stored. `stale` chunks are rebuilt regardless.
    pub(super) fn build(
        &self,
        new: &NewLinks<'_>,
        stale: &[bool],
    ) -> Result<Vec<Option<Rebuilt>>, StoreError> {
        map_on_cores(self.layout.chunks.len(), |position| {
            let new = new.leaving(position);
            (stale[position] || !new.is_empty()).then(|| self.rebuild(position, &new)).transpose()
        })
    }

    fn read_stored(&self, position: usize) -> Result<(Vec<Item>, Stored), StoreError> {
        let (base, draft) = (self.layout.base, self.draft);
        let (mut items, mut stored, mut scratch) =
            (Vec::new(), Stored::default(), PropertyWriter::new());
        for row in self.layout.chunks[position].rows()?.iter() {
            let Some(was) = row.was else { continue };
            let chunk = base.chunk(was.chunk());
            let (Some(sheet), Some(out)) = (chunk.adjacency(Direction::Out)?, &chunk.info.out)
            else {
                continue;
            };
            let links = base.links(was, Direction::Out)?;
            for (sheet_row, link) in links.rows.clone().zip(links) {
                let Some(to) = self.layout.successor(link.to) else { continue };
                let source =
                    sheet.sources.as_ref().map_or(Ok(0), |sources| sources.number(sheet_row))?;
                let source = out
                    .sources
                    .get(source as usize)
                    .ok_or_else(|| base.inconsistent("a link has no source"))?;
                let removed =
                    draft.removed_sources.contains(source) || draft.removed_links.contains(&link);
                let number = stored.rows.len();
                stored.rows.push((number_in(&self.names.sources, source), removed));
                if let Some(column) = &sheet.discriminators {
                    stored.discriminators.set(number, &column.bytes(sheet_row)?);
                }
                if !removed && !sheet.properties.is_empty() {
                    stored.properties.set(number, sheet.properties.row(sheet_row, &mut scratch)?.0);
                }
                let link_type = self.names.stored_types[link.link_type.index()];
                let edge = Edge { from: Node::new(position, row.slot.into()), link_type, to };
                items.push(Item { edge, origin: Origin { batch: 0, row: number as u32 } });
            }
        }
        Ok((items, stored))
    }

    fn rebuild(&self, position: usize, new: &[Item]) -> Result<Rebuilt, StoreError> {
        let (stored_items, stored) = self.read_stored(position)?;
        let content = LinkContent { builder: self, stored: &stored };
        let mut sorted = Grouped::new(&[&stored_items, new], SLOTS, |item| item.edge.from.slot());
        sorted.sort_groups(|items| {
            items.sort_unstable_by_key(|item| {
                u64::from(item.edge.link_type) << 32 | item.edge.to.index() as u64
            });
        });

        let mut changed = vec![false; self.layout.chunks.len()];
        let mut kept = Vec::with_capacity(sorted.items.len());
        for parallel in sorted.items.chunk_by_mut(|a, b| a.edge == b.edge) {
            if parallel.len() > 1 {
                parallel.sort_unstable_by_key(|item| (content.discriminator(item), item.origin));
            }
            for same_id in
                parallel.chunk_by(|a, b| content.discriminator(a) == content.discriminator(b))
            {
                let survivor = content.survivor(same_id)?;
                changed[same_id[0].edge.to.chunk()] |=
                    survivor.is_some() != (same_id[0].origin.batch == 0);
                kept.extend(survivor);
            }
        }
        let edges: Vec<Edge> = kept.iter().map(|item| item.edge).collect();
        let info = (!kept.is_empty())
            .then(|| content.encode(&self.layout.chunks[position], &kept, &edges))
            .transpose()?;
        let by_target = edges.iter().map(|edge| (edge.to.chunk(), SlotEdge::of(edge)));
        Ok(Rebuilt { info, edges: Grouped::of(by_target, changed.len()), changed })
    }
}

/// Looks up the content of one chunk's links, stored and new.
struct LinkContent<'a> {
    builder: &'a OutBuilder<'a>,
    stored: &'a Stored,
}

impl<'a> LinkContent<'a> {
    #[inline]
    fn strings(&self, item: &Item) -> (&'a Strings, &'a Strings) {
        match item
            .origin
            .batch
            .checked_sub(1)
            .map(|batch| self.builder.draft.links[batch as usize].batch)
        {
            Some(batch) => (&batch.discriminators, &batch.properties),
            None => (&self.stored.discriminators, &self.stored.properties),
        }
    }

    #[inline]
    fn discriminator(&self, item: &Item) -> &'a [u8] {
        self.strings(item).0.get(item.origin.row as usize)
    }

    #[inline]
    fn properties(&self, item: &Item) -> Properties<'a> {
        Properties(self.strings(item).1.get(item.origin.row as usize))
    }

    #[inline]
    fn source(&self, item: &Item) -> u32 {
        match item.origin.batch.checked_sub(1) {
            Some(batch) => self.builder.names.batch_sources[batch as usize],
            None => self.stored.rows[item.origin.row as usize].0,
        }
    }

    /// Which of the links with one id, the stored one first, the next generation has.
    #[inline]
    fn survivor(&self, same_id: &[Item]) -> Result<Option<Item>, StoreError> {
        let (stored, new) = same_id.split_at((same_id[0].origin.batch == 0).into());
        let stored = stored.first().filter(|item| !self.stored.rows[item.origin.row as usize].1);
        match (stored, new) {
            (_, [first, second, ..]) => Err(self.duplicate(Some(first), second)),
            (Some(stored), [new]) if self.source(stored) != self.source(new) => {
                Err(self.duplicate(None, new))
            }
            (stored, new) => Ok(new.first().or(stored).copied()),
        }
    }

    #[cold]
    fn duplicate(&self, first: Option<&Item>, second: &Item) -> StoreError {
        let OutBuilder { layout, names, .. } = self.builder;
        let (from, to) = (layout.id(second.edge.from), layout.id(second.edge.to));
        let discriminator = String::from_utf8_lossy(self.discriminator(second));
        let mut link = String::new();
        push_link_id(
            &mut link,
            from.as_end(),
            names.types[second.edge.link_type as usize],
            to.as_end(),
            &discriminator,
        );
        let row = |item: &Item| LinkRow {
            batch: item.origin.batch.saturating_sub(1) as usize,
            row: item.origin.row as usize,
        };
        StoreError::DuplicateLink { link, first: first.map(row), second: row(second) }
    }

    fn encode(
        &self,
        chunk: &Planned<'_>,
        items: &[Item],
        edges: &[Edge],
    ) -> Result<OutInfo, StoreError> {
        let OutBuilder { layout, names, output, .. } = self.builder;
        let mut digest = LinksDigest::default();
        let (mut has_discriminators, mut has_properties) = (false, false);
        for from_one in items.chunk_by(|a, b| a.edge.from == b.edge.from) {
            digest.begin(chunk.id(from_one[0].edge.from.slot()), from_one.len());
            for item in from_one {
                let (to, discriminator, properties) =
                    (item.edge.to, self.discriminator(item), self.properties(item));
                let to = (layout.id(to), layout.chunks[to.chunk()].space_number);
                digest.push(
                    names.types[item.edge.link_type as usize],
                    to,
                    discriminator,
                    properties,
                );
                has_discriminators |= !discriminator.is_empty();
                has_properties |= !properties.is_empty();
            }
        }

        let mut content = SheetWriter::default();
        let (sources, source_numbers) =
            used_names(&names.sources, items.iter().map(|item| self.source(item)));
        content.push_unless_zero("source", source_numbers);
        if has_discriminators {
            content.push_unless_empty(
                "discriminator",
                items.iter().map(|item| self.discriminator(item)),
            )?;
        }
        if has_properties {
            push_property_columns(
                &mut content,
                &items.iter().map(|item| self.properties(item)).collect::<Vec<_>>(),
            )?;
        }
        let adjacency = adjacency_sheet(layout, names, output, edges, Direction::Out, content)?;
        Ok(OutInfo { digest: digest.finish(), adjacency, sources })
    }
}
