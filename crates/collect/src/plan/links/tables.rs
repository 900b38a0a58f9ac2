//! Replaces the links of the manifests at hand, and follows the keyed links of the others.

use std::collections::{BTreeMap, BTreeSet};

use frostline_sources::contents::TableWorkspace;
use frostline_store::{Link, LinkRow, Place, StoreError};

use super::at_hand::{declared_by_key, load_keyed, own_row};
use super::keyed::{self, DetachedLinks, ResolvedLinks, direct_source, keyed_source};
use super::repeats::{REPEATING, Repeats};
use crate::error::CollectError;
use crate::note::{Kind, first_part};
use crate::plan::draft::DraftWriter;
use crate::plan::placement::Placement;
use crate::plan::scope::{Scope, tally};
use crate::state::{Attachment, State};
use crate::tables::LinkRows;

/// The changes to the links of tables.
pub(in crate::plan) struct TableLinks<'a> {
    placement: &'a Placement<'a>,
    manifests: Vec<(&'a TableWorkspace, &'a [LinkRows])>,
    /// The workspaces whose earlier links all go.
    cleared: &'a BTreeSet<String>,
    removed: Vec<Link>,
    keyed: BTreeMap<String, ResolvedLinks>,
    /// The [`REPEATING`] attachment that the workspaces in `keyed` call for.
    repeating: Option<Vec<u8>>,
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
        let at_hand: BTreeMap<_, _> =
            manifests.iter().map(|&it| (it.0.manifest.workspace(), it)).collect();
        let detached = DetachedLinks::find(placement, scope)?;
        let (mut followed, settled) = stale_and_settled(placement, state, &at_hand, &detached);
        // Where workspaces repeat each other's links, one that drops a link may leave it to any other.
        let is_any_replaced =
            !(at_hand.is_empty() && scope.cleared.is_empty() && followed.is_empty());
        if may_repeat || is_any_replaced && placement.base.attachment(REPEATING)?.is_some() {
            followed.extend(settled);
        }

        // One workspace's links are in memory at a time.
        let names = at_hand.keys().copied().chain(followed.iter().map(String::as_str));
        let (mut keyed, mut repeats) = (BTreeMap::new(), Repeats::default());
        for name in names.collect::<BTreeSet<_>>() {
            let (loaded, stored);
            let declared = if let Some(&(tables, rows)) = at_hand.get(name) {
                loaded = load_keyed(placement, tables, rows)?;
                declared_by_key(placement, tables, &loaded)?
            } else {
                stored = Attachment::read(placement.base, &keyed_source(name))?;
                [stored.decode()?, detached.of(name)?].concat()
            };
            let workspace = state.workspace(name);
            let resolved = keyed::resolve(declared, name, workspace, placement, &mut repeats)?;
            keyed.insert(name.into(), resolved);
        }
        let (removed, repeating) = (detached.removed, repeats.attachment()?);
        Ok(Self { placement, manifests, cleared: &scope.cleared, removed, keyed, repeating })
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
            writer.draft.set_attachment(REPEATING, self.repeating.clone().map(Into::into));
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
            let key =
                |end| own_row(self.placement, tables, end).map(|at| self.placement.key(at).key);
            return CollectError::ParallelLinks {
                link_type: links.link_type(row).into(),
                ends: ends[row].map(|end| key(end).unwrap_or_default().into()),
                rows: [rows.place(row), later_rows.place(later_row)],
            };
        }
        error.into()
    }
}

/// The workspaces with keyed links whose manifests are not at hand: those with an end that this
/// collect may have changed, and the others.
fn stale_and_settled<T>(
    placement: &Placement<'_>,
    state: &State,
    at_hand: &BTreeMap<&str, T>,
    detached: &DetachedLinks,
) -> (Vec<String>, Vec<String>) {
    let mut touched = None;
    let mut is_touched = |part: &String| {
        touched.get_or_insert_with(|| touched_parts(placement)).contains_key(&**part)
    };
    let (mut stale, mut settled) = (Vec::new(), Vec::new());
    for (name, workspace) in &state.workspaces {
        if !workspace.holds_tables || at_hand.contains_key(name.as_str()) {
            continue;
        }
        if detached.has_any_of(name) || workspace.links_into.iter().any(&mut is_touched) {
            stale.push(name.clone());
        } else if !workspace.links_into.is_empty() {
            settled.push(name.clone());
        }
    }
    (stale, settled)
}

/// The first parts of the keys that come, go, change id, or may begin or cease to share one.
fn touched_parts<'p>(placement: &'p Placement<'_>) -> BTreeMap<&'p str, u64> {
    let items = placement
        .keys()
        .filter(|it| it.is_placed_anew() || it.is_kept && it.note.kind() == Kind::Row);
    let keys = items.map(|it| it.key).chain(placement.affected.gone().map(|gone| gone.key));
    tally(keys.map(first_part))
}
