//! Picks the keyed links out of a manifest that is at hand.

use frostline_sources::contents::TableWorkspace;
use frostline_store::{LinkBatch, SpillError};
use frostline_system::threads;

use super::keyed::KeyedLink;
use crate::error::CollectError;
use crate::plan::placement::Placement;
use crate::tables::{End, LinkRows};

/// A batch that has keyed links, in memory.
pub(super) struct Loaded<'a> {
    rows: &'a LinkRows,
    links: LinkBatch,
    /// The rows of those links, with their ends.
    keyed: Vec<(usize, [End; 2])>,
}

/// The item that `end` is, if the link may be direct as far as this end goes.
#[inline]
pub(super) fn own_row(
    placement: &Placement<'_>,
    tables: &TableWorkspace,
    end: End,
) -> Option<usize> {
    let position = tables.first + end.row()? as usize;
    (!placement.is_shared(position)).then_some(position)
}

/// Loads the batches that have links which may not be direct. Most tables have none.
pub(super) fn load_keyed<'a>(
    placement: &Placement<'_>,
    tables: &TableWorkspace,
    batches: &'a [LinkRows],
) -> Result<Vec<Loaded<'a>>, SpillError> {
    let any_shared = (tables.first..).take(tables.rows.len()).any(|at| placement.is_shared(at));
    let is_direct =
        |ends: &[End; 2]| ends.iter().all(|it| own_row(placement, tables, *it).is_some());
    let suspects = batches.iter().filter(|rows| any_shared || rows.has_outside_keys());
    let loaded = threads::try_map(suspects, |rows| {
        let (links, ends) = rows.load()?;
        let keyed: Vec<_> = ends.into_iter().enumerate().filter(|it| !is_direct(&it.1)).collect();
        Ok((!keyed.is_empty()).then_some(Loaded { rows, links, keyed }))
    })?;
    Ok(loaded.into_iter().flatten().collect())
}

/// The keyed links of `batches`. Refuses two that nothing tells apart.
pub(super) fn declared_by_key<'l>(
    placement: &'l Placement<'_>,
    tables: &TableWorkspace,
    batches: &'l [Loaded<'_>],
) -> Result<Vec<KeyedLink<'l>>, CollectError> {
    let of_batch = |Loaded { rows, links, keyed }: &'l Loaded<'_>| {
        let key = move |end: End| match end.row() {
            Some(row) => placement.key(tables.first + row as usize).key,
            None => rows.outside_key(end).unwrap_or_default(),
        };
        keyed.iter().map(move |&(row, ends)| {
            let link = KeyedLink {
                ends: ends.map(key),
                link_type: links.link_type(row),
                discriminator: links.discriminator(row),
                properties: links.properties(row).as_bytes(),
            };
            (link, *rows, row)
        })
    };
    let mut declared: Vec<_> =
        threads::map(batches, |rows| of_batch(rows).collect::<Vec<_>>()).concat();
    let identity = |link: &KeyedLink<'l>| (link.ends, link.link_type, link.discriminator);
    threads::sort_by(&mut declared, |a, b| identity(&a.0).cmp(&identity(&b.0)));
    match declared.windows(2).find(|pair| identity(&pair[0].0) == identity(&pair[1].0)) {
        Some([(link, rows, row), (_, later_rows, later_row)]) => Err(CollectError::ParallelLinks {
            link_type: link.link_type.into(),
            ends: link.ends.map(Into::into),
            rows: [rows.place(*row), later_rows.place(*later_row)],
        }),
        _ => Ok(declared.into_iter().map(|(link, ..)| link).collect()),
    }
}
