//! Replaces the links of the manifests at hand, and follows the keyed links of the others.

use std::collections::{BTreeMap, BTreeSet};

use frostline_store::{Link, LinkBatch, LinkRow, Place, SpillError, StoreError};
use frostline_system::threads;

use super::keyed::{self, DetachedLinks, KeyedLink, ResolvedLinks};
use super::keyed::{direct_source, keyed_source};
use super::repeats::{REPEATING_WORKSPACES, Repeats};
use crate::error::CollectError;
use crate::note::{Kind, first_part};
use crate::plan::draft::DraftWriter;
use crate::plan::placement::Placement;
use crate::plan::scope::{Scope, tally};
use crate::state::{Attachment, State};
use crate::tables::{End, LinkRows};
use frostline_sources::contents::TableWorkspace;

/// The changes to the links of tables.
pub(in crate::plan) struct TableLinks<'a> {
    placement: &'a Placement<'a>,
    manifests: Vec<(&'a TableWorkspace, &'a [LinkRows])>,
    /// The workspaces whose earlier links all go.
    cleared: &'a BTreeSet<String>,
    removed: Vec<Link>,
    keyed: BTreeMap<String, ResolvedLinks>,
    /// The next [`REPEATING_WORKSPACES`], unless no keyed links are replaced.
    repeating: Option<Vec<u8>>,
}

/// A batch that has keyed links, in memory.
struct Loaded<'a> {
    rows: &'a LinkRows,
    links: LinkBatch,
    /// The rows of those links, with their ends.
    keyed: Vec<(usize, [End; 2])>,
}

impl<'a> TableLinks<'a> {
    /// `may_repeat` looks up every keyed link anew, to find those that several workspaces give.
    pub(in crate::plan) fn plan(
        placement: &'a Placement<'a>,
        manifests: Vec<(&'a TableWorkspace, &'a [LinkRows])>,
        scope: &'a Scope<'_>,
        state: &mut State,
        may_repeat: bool,
    ) -> Result<Self, CollectError> {
        let (removed, keyed, repeating) = Default::default();
        let links =
            Self { placement, manifests, cleared: &scope.cleared, removed, keyed, repeating };
        let loaded = links.manifests.iter().map(|&(tables, rows)| links.load_keyed(tables, rows));
        let loaded = loaded.collect::<Result<Vec<_>, _>>()?;
        let mut declared = BTreeMap::new();
        for (&(tables, _), loaded) in links.manifests.iter().zip(&loaded) {
            declared.insert(tables.manifest.workspace(), links.declared_by_key(tables, loaded)?);
        }

        let detached = DetachedLinks::find(placement, scope)?;
        let stored = links.stored_to_follow(state, &detached, may_repeat)?;
        for (name, stored) in &stored {
            declared.insert(name, [stored.decode()?, detached.of(name)?].concat());
        }
        let (mut keyed, mut repeats) = (BTreeMap::new(), Repeats::default());
        for (name, declared) in declared {
            let workspace = state.workspace(name);
            let resolved = keyed::resolve(declared, name, workspace, placement, &mut repeats)?;
            keyed.insert(name.into(), resolved);
        }
        let repeating = Attachment::encode_list(&repeats.workspaces)?;
        Ok(Self { removed: detached.removed, keyed, repeating, ..links })
    }

    /// The keyed links of the manifests that are not at hand, where these must be looked up anew.
    fn stored_to_follow(
        &self,
        state: &State,
        detached: &DetachedLinks,
        may_repeat: bool,
    ) -> Result<Vec<(String, Attachment)>, CollectError> {
        let base = self.placement.base;
        let is_at_hand =
            |name: &str| self.manifests.iter().any(|it| it.0.manifest.workspace() == name);
        let mut touched = None;
        let mut is_touched = |part: &String| {
            touched.get_or_insert_with(|| touched_parts(self.placement)).contains_key(&**part)
        };
        let (mut stale, mut rest) = (Vec::new(), Vec::new());
        for (name, workspace) in &state.workspaces {
            if !workspace.holds_tables || is_at_hand(name) {
                continue;
            }
            if !detached.of(name)?.is_empty() || workspace.links_into.iter().any(&mut is_touched) {
                stale.push(name);
            } else if !workspace.links_into.is_empty() {
                rest.push(name);
            }
        }
        // Where workspaces repeat each other's links, one that drops a link may leave it to any other.
        let is_any_replaced =
            !(self.manifests.is_empty() && self.cleared.is_empty() && stale.is_empty());
        if may_repeat || is_any_replaced && base.attachment(REPEATING_WORKSPACES)?.is_some() {
            stale.append(&mut rest);
        }
        let read = |name: &String| Ok((name.clone(), Attachment::read(base, &keyed_source(name))?));
        stale.into_iter().map(read).collect()
    }

    /// The item that `end` is, if the link may be direct as far as this end goes.
    #[inline]
    fn own_row(&self, tables: &TableWorkspace, end: End) -> Option<usize> {
        let position = tables.first + end.row()? as usize;
        (!self.placement.is_shared(position)).then_some(position)
    }

    /// Loads the batches that have links which may not be direct. Most tables have none.
    fn load_keyed(
        &self,
        tables: &TableWorkspace,
        batches: &'a [LinkRows],
    ) -> Result<Vec<Loaded<'a>>, SpillError> {
        let any_shared =
            (tables.first..).take(tables.rows.len()).any(|at| self.placement.is_shared(at));
        let is_direct = |ends: &[End; 2]| ends.iter().all(|it| self.own_row(tables, *it).is_some());
        let suspects = batches.iter().filter(|rows| any_shared || rows.has_outside_keys());
        let loaded = threads::try_map(suspects, |rows| {
            let (links, ends) = rows.load()?;
            let keyed: Vec<_> =
                ends.into_iter().enumerate().filter(|it| !is_direct(&it.1)).collect();
            Ok((!keyed.is_empty()).then_some(Loaded { rows, links, keyed }))
        })?;
        Ok(loaded.into_iter().flatten().collect())
    }

    fn declared_by_key<'l>(
        &'l self,
        tables: &TableWorkspace,
        batches: &'l [Loaded<'_>],
    ) -> Result<Vec<KeyedLink<'l>>, CollectError> {
        let of_batch = |Loaded { rows, links, keyed }: &'l Loaded<'_>| {
            let key = move |end: End| match end.row() {
                Some(row) => self.placement.key(tables.first + row as usize).key,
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
            Some([(link, rows, row), (_, later_rows, later_row)]) => {
                Err(CollectError::ParallelLinks {
                    link_type: link.link_type.into(),
                    ends: link.ends.map(Into::into),
                    rows: [rows.place(*row), later_rows.place(*later_row)],
                })
            }
            _ => Ok(declared.into_iter().map(|(link, ..)| link).collect()),
        }
    }

    /// Must put the draft's first links, so that [`Self::explain`] can tell their rows.
    /// `places` has, by position, those of the keys that have an id to themselves.
    pub(in crate::plan) fn write(
        &'a self,
        writer: &mut DraftWriter<'a>,
        places: &'a [Place],
    ) -> Result<(), CollectError> {
        for name in self.cleared {
            writer.draft.remove_links_of(&direct_source(name));
            writer.draft.remove_links_of(&keyed_source(name));
            writer.draft.set_attachment(&keyed_source(name), None);
        }
        for &(tables, batches) in &self.manifests {
            let source = direct_source(tables.manifest.workspace());
            writer.draft.remove_links_of(&source);
            let own_rows = &places[tables.first..][..tables.rows.len()];
            writer.draft.put_spilled_links(&source, batches.iter().map(|it| &it.links), own_rows);
        }
        if !(self.cleared.is_empty() && self.keyed.is_empty()) {
            writer
                .draft
                .set_attachment(REPEATING_WORKSPACES, self.repeating.clone().map(Into::into));
        }
        self.removed.iter().for_each(|link| writer.draft.remove_link(*link));
        for (name, resolved) in &self.keyed {
            let source = keyed_source(name);
            writer.draft.remove_links_of(&source);
            writer.draft.set_attachment(&source, resolved.attachment.clone().map(Into::into));
            for (source, it) in [(direct_source(name), &resolved.direct), (source, &resolved.keyed)]
            {
                if !it.links.is_empty() {
                    let places = writer.places(&it.ends)?;
                    writer.draft.put_links(&source, &it.links, places);
                }
            }
        }
        Ok(())
    }

    /// Words the store's refusal of two direct links with one id in terms of their files.
    pub(in crate::plan) fn explain(&self, error: StoreError) -> CollectError {
        let locate = |LinkRow { batch, row }| {
            let of_manifest = |&(tables, all): &(&'a TableWorkspace, &'a [LinkRows])| {
                all.iter().map(move |rows| (tables, rows))
            };
            let (tables, rows) = self.manifests.iter().flat_map(of_manifest).nth(batch)?;
            Some((tables, rows, row))
        };
        if let StoreError::DuplicateLink { first: Some(first), second, .. } = error
            && let (Some((tables, rows, row)), Some((_, later_rows, later_row))) =
                (locate(first), locate(second))
            && let Ok((links, ends)) = rows.load()
        {
            let key = |end| self.own_row(tables, end).map(|at| self.placement.key(at).key);
            return CollectError::ParallelLinks {
                link_type: links.link_type(row).into(),
                ends: ends[row].map(|end| key(end).unwrap_or_default().into()),
                rows: [rows.place(row), later_rows.place(later_row)],
            };
        }
        error.into()
    }
}

/// The first parts of the keys that come, go, change id, or may begin or cease to share one.
fn touched_parts<'p>(placement: &'p Placement<'_>) -> BTreeMap<&'p str, u64> {
    let items = placement
        .keys()
        .filter(|it| it.is_placed_anew() || it.is_kept && it.note.kind() == Kind::Row);
    let keys = items.map(|it| it.key).chain(placement.affected.gone().map(|gone| gone.key));
    tally(keys.map(first_part))
}
