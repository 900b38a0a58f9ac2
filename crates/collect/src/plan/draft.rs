//! Builds the next generation from the placed keys and their links.

use frostline_graph::NodeSet;
use frostline_key::Id;
use frostline_sources::contents::LinksByManifest;
use frostline_store::{
    Draft, EntryList, KeyRecord, LazyContent, OntologyDocument, Place, Scratch, SpaceHandle,
};
use frostline_system::threads::side_by_side;

use super::guards::{HEADER_NAMES, HeaderNames};
use super::id_table::{IdForm, IdHandle, IdTable};
use super::links::{JobLinks, TableLinks};
use super::placement::{PlacedKey, Placement};
use super::scope::Scope;
use super::{NextGeneration, changes};
use crate::error::CollectError;
use crate::options::Options;
use crate::state::{Attachment, CALLERS, STATE, State};

/// What a generation needs beside its keys and links.
pub(super) struct Extras<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) ontologies: Vec<OntologyDocument>,
    pub(super) state: State,
    /// A rebuild may go back to an earlier spelling of a column.
    pub(super) is_rebuilding: bool,
    pub(super) links_may_repeat: bool,
    pub(super) scratch: &'a Scratch,
    pub(super) options: &'a Options,
}

pub(super) fn build<'l>(
    placement: &Placement<'_>,
    links: impl FnOnce() -> Result<&'l LinksByManifest, CollectError>,
    Extras { scope, ontologies, mut state, is_rebuilding, links_may_repeat, scratch, options }: Extras<'_>,
) -> Result<NextGeneration, CollectError> {
    let (base, sources) = (placement.base, placement.affected.source_keys.sources);
    let mut writer =
        DraftWriter { draft: Draft::new(base), ids: placement.ids, spaces: Vec::new() };
    let (places, job_links) =
        side_by_side(|| writer.put_entries(placement), || JobLinks::plan(placement));
    let (places, job_links) = (places?, job_links?);
    let links = links()?;
    let manifests = sources.tables.iter().zip(links.iter().map(Vec::as_slice)).collect();
    let table_links = TableLinks::plan(placement, manifests, scope, &mut state, links_may_repeat)?;
    table_links.write(&mut writer, &places)?;
    job_links.write(&mut writer)?;

    let mut draft = writer.draft;
    for _ in base.minted()..placement.minted {
        draft.mint();
    }
    for (digest, file) in sources.kept_files() {
        let location = file.location().to_owned();
        draft.keep_evidence_file(digest, file.length(), location);
    }
    draft.set_ontologies(ontologies);
    draft.set_attachment(STATE, Some(Attachment::encode(&state)?.into()));
    let is_checked =
        |name: &&String| !is_rebuilding && !scope.new_workspaces.contains(&name.as_str());
    let checked = state.workspaces.keys().filter(is_checked).cloned().collect();
    let header_names = HeaderNames::update(base, &checked, &state, sources, links)?;
    // A store of the first release has none, and a collect with nothing new must not change it.
    if changes::any(placement) || base.attachment(HEADER_NAMES)?.is_some() {
        draft.set_attachment(HEADER_NAMES, header_names.attachment()?.map(Into::into));
    }
    let attached = options
        .attach
        .as_ref()
        .map(|attach| attach(base, sources.records(), &scope.kept_workspaces(&state)));
    draft.set_attachment(
        CALLERS,
        attached.transpose().map_err(CollectError::Caller)?.map(Into::into),
    );
    draft.set_scratch(scratch.clone());
    draft.set_cancel(options.cancel.clone().unwrap_or_default());
    let built = draft.build().map_err(|error| table_links.explain(error))?;
    header_names.check(base, built.generation())?;

    // This comes last, so that it has the memory that the draft needed.
    let changes = changes::list(placement, scope)?;
    let pending_links = state.workspaces.values().map(|workspace| workspace.pending_links).sum();
    let pending_inputs = job_links.pending;
    Ok(NextGeneration { built, changes, pending_inputs, pending_links })
}

/// A draft that takes [`IdHandle`]s.
pub(super) struct DraftWriter<'a> {
    pub(super) draft: Draft<'a>,
    ids: &'a IdTable<'a>,
    /// By [`IdHandle::space`], what the draft calls the spaces that it has been told of.
    spaces: Vec<Option<SpaceHandle>>,
}

impl<'a> DraftWriter<'a> {
    #[inline]
    fn place(&mut self, id: IdHandle) -> Result<Place, CollectError> {
        Ok(match self.ids.form(id) {
            IdForm::StoredPublic(node) => self.draft.place_of(node),
            IdForm::NewPublic(id) => self.draft.place_public(&Id::new(id)?)?,
            IdForm::Numbered(space, number, kind) => {
                let position = id.space as usize;
                self.spaces.resize(self.spaces.len().max(position + 1), None);
                let handle = match self.spaces[position] {
                    Some(handle) => handle,
                    None => *self.spaces[position].insert(self.draft.space(space, kind)?),
                };
                self.draft.place(handle, number)?
            }
        })
    }

    pub(super) fn places(
        &mut self,
        ends: &[[IdHandle; 2]],
    ) -> Result<Vec<[Place; 2]>, CollectError> {
        ends.iter().map(|[from, to]| Ok([self.place(*from)?, self.place(*to)?])).collect()
    }

    /// Puts the entries that change and removes those that lose all their keys. Returns the place
    /// of the key at each position, or none where it shares its id.
    fn put_entries(&mut self, placement: &'a Placement<'a>) -> Result<Vec<Place>, CollectError> {
        let mut lost_a_key = NodeSet::default();
        lost_a_key.extend(placement.affected.gone().map(|gone| gone.node));
        lost_a_key.extend(placement.keys().filter_map(PlacedKey::moved_from).map(|it| it.node));
        for node in lost_a_key.iter().filter(|node| !placement.has(self.ids.of(*node))) {
            self.draft.remove_entry(node);
        }

        let is_as_stored = |it: PlacedKey<'_>| {
            it.stored.is_some_and(|stored| {
                let same_record = stored.same_note && stored.segment == it.assigned.segment();
                same_record && stored.same_content && !lost_a_key.contains(stored.node)
            })
        };
        self.draft.reserve(0, 0, self.ids.new_public_count());
        let as_stored: Vec<_> = placement.keys().map(is_as_stored).collect();
        let mut unshared = vec![Place::NOWHERE; as_stored.len()];
        let mut changed = unshared.clone();
        for entry in placement.entries() {
            let (place, first) = (self.place(entry.id())?, entry.first_position());
            if entry.positions().len() == 1 {
                unshared[first] = place;
            }
            if !entry.positions().all(|position| as_stored[position]) {
                changed[first] = place;
            }
        }
        self.draft.put_entries(placement, changed);
        Ok(unshared)
    }
}

/// The draft knows an entry by the position of its first key.
impl EntryList for Placement<'_> {
    fn content(&self, position: usize) -> LazyContent<'_> {
        self.affected.key(position).content
    }

    fn keys<'s>(&'s self, position: usize, keys: &mut Vec<KeyRecord<'s>>) {
        let record = |it: PlacedKey<'s>| KeyRecord {
            key: it.key,
            segment: it.assigned.segment(),
            note: it.note.0,
        };
        match self.key(position) {
            first if first.is_shared => keys.extend(self.keys_of(first.id()).map(record)),
            only => keys.push(record(only)),
        }
    }
}
