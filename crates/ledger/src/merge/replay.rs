//! Doing the other copy's acts again in this one.

use std::collections::BTreeMap;

use frostline_key::{Digest, Id};
use frostline_segment::{Absorbed, Damage, Fingerprint, check_pins};

use super::Clash;
use crate::{Act, Book, CompactId, Family, LedgerError, Standing, Writer};

type AliasDigests = BTreeMap<Id, BTreeMap<String, Digest>>;

pub(super) struct Replayed {
    pub(super) clashes: Vec<Clash>,
    pub(super) renumbered: BTreeMap<Id, Id>,
    /// A clash that renumbering cannot settle, with which the replay must not be committed.
    pub(super) unsettled: Option<LedgerError>,
}

/// Adds to `writer` what `theirs` has and it lacks, settling each clash in the writer's favour.
pub(super) fn replay(
    writer: &mut Writer<'_>,
    theirs: &Book,
    common: u64,
) -> Result<Replayed, LedgerError> {
    let families = theirs
        .families()
        .map(|family| writer.add_family(theirs.family_name(family), theirs.space(family).base()));
    let families = families.collect::<Result<_, _>>()?;
    let mut state = Replay {
        theirs,
        families,
        moved: BTreeMap::new(),
        clashes: Vec::new(),
        unsettled: None,
        alias_digests: BTreeMap::new(),
    };

    // An earlier merge may have taken in the start of their branch.
    let standing_at = |segment| writer.standing(&theirs.checkpoint_at(segment)?).ok();
    let known = (common..=theirs.chain.last_number())
        .rev()
        .find_map(|segment| Some((segment, standing_at(segment)?)));
    let (known, standing) = known.unwrap_or((common, Standing::Extends(common)));
    for (old, new) in standing.renumbered() {
        if let Ok(old) = theirs.find_id(old.as_str()) {
            state.moved.insert(old, writer.find_id(new.as_str())?);
        }
    }

    for act in theirs.acts_after(known) {
        if act.binding.alias { state.alias(writer, act)? } else { state.assignment(writer, act)? }
    }
    let spelled = state.moved.iter().map(|(old, new)| (theirs.id(*old), writer.id(*new)));
    let renumbered: BTreeMap<_, _> = spelled.collect();
    writer.absorbed = absorbed(theirs, common, known, &renumbered, state.alias_digests);
    Ok(Replayed { clashes: state.clashes, renumbered, unsettled: state.unsettled })
}

/// Their segments after `known`, and all that those had absorbed in their turn.
fn absorbed(
    theirs: &Book,
    common: u64,
    known: u64,
    renumbered: &BTreeMap<Id, Id>,
    alias_digests: AliasDigests,
) -> Vec<Absorbed> {
    let checkpoints = theirs.segments()[known as usize..].iter().map(|segment| segment.running);
    let own = Absorbed {
        alias_digests,
        checkpoints: checkpoints.collect(),
        common,
        first_segment: known + 1,
        renumbered: renumbered.clone(),
    };
    let inherited = theirs.absorbed().filter(|(merge, _)| *merge > known).map(|(_, history)| {
        let mut both = renumbered.clone();
        for (old, new) in &history.renumbered {
            both.insert(old.clone(), renumbered.get(new).unwrap_or(new).clone());
        }
        both.retain(|old, new| old != new);
        Absorbed {
            alias_digests: BTreeMap::new(),
            checkpoints: history.checkpoints.clone(),
            common: history.common.min(common),
            first_segment: history.first_segment,
            renumbered: both,
        }
    });
    std::iter::once(own).chain(inherited).collect()
}

struct Replay<'a> {
    theirs: &'a Book,
    /// Our handle for each of their families.
    families: Vec<Family>,
    /// Their ids that have another spelling here.
    moved: BTreeMap<CompactId, CompactId>,
    clashes: Vec<Clash>,
    unsettled: Option<LedgerError>,
    alias_digests: AliasDigests,
}

impl Replay<'_> {
    fn same_spelling(&self, theirs: CompactId) -> CompactId {
        CompactId { family: self.families[theirs.family.index()], ..theirs }
    }

    fn translate(&self, theirs: CompactId) -> CompactId {
        self.moved.get(&theirs).copied().unwrap_or_else(|| self.same_spelling(theirs))
    }

    /// Whether the key is, here, in the state that `act` started from there.
    fn applies(&self, writer: &Writer<'_>, act: Act<'_>) -> bool {
        match (writer.binding(act.key), act.supersedes) {
            (None, _) => true,
            (Some(ours), Some(old)) => {
                ours.id == self.translate(old) && ours.alias != act.binding.alias
            }
            (Some(_), None) => false,
        }
    }

    fn assignment(&mut self, writer: &mut Writer<'_>, act: Act<'_>) -> Result<(), LedgerError> {
        let (their_id, wanted) = (act.binding.id, self.same_spelling(act.binding.id));
        let holder = writer.index.assignment(wanted).map(|row| writer.index.key(row));
        let found = writer.index.find(act.key);
        if holder == Some(act.key) {
            // If we gave it in place of an earlier id of theirs, this is a later act that we lack.
            if let Some(ours) = writer.binding(act.key).filter(|ours| ours.id != wanted)
                && self.moved.values().any(|new| *new == wanted)
            {
                self.key_clash(writer, act, ours.id);
            }
            return Ok(());
        }
        if let Some(holder) = holder {
            let is_our_alias = writer.binding(act.key).is_some_and(|ours| ours.id == wanted);
            if is_our_alias && self.theirs.binding(holder).is_some_and(|it| it.id == their_id) {
                // Both copies say that the two keys are one thing.
                return Ok(());
            }
            self.clashes.push(Clash::Id {
                id: writer.id(wanted),
                ours: holder.into(),
                theirs: act.key.into(),
            });
            if is_our_alias {
                // Their id has no replacement unless ours changes, which a merge never does.
                self.unsettled.get_or_insert(LedgerError::AliasClash {
                    key: act.key.into(),
                    id: writer.id(wanted),
                    owner: holder.into(),
                });
                return Ok(());
            }
        }
        let id = match (writer.binding(act.key), holder) {
            (Some(ours), _) if !self.applies(writer, act) => {
                self.key_clash(writer, act, ours.id);
                ours.id
            }
            (_, None) => writer.bind(found, wanted, false)?.id,
            (_, Some(_)) => {
                // Above both copies' numbers, so that no later id of theirs is displaced.
                let fresh =
                    writer.id_after(wanted.family, self.theirs.highest_number(their_id.family))?;
                writer.bind(found, fresh, false)?.id
            }
        };
        if id != wanted {
            self.moved.insert(their_id, id);
        }
        Ok(())
    }

    fn alias(&mut self, writer: &mut Writer<'_>, act: Act<'_>) -> Result<(), LedgerError> {
        let id = self.translate(act.binding.id);
        match writer.binding(act.key) {
            Some(ours) if ours.id == id => {}
            Some(ours) if !self.applies(writer, act) => {
                if !has_had(writer, act.key, id) {
                    self.key_clash(writer, act, ours.id);
                }
            }
            _ => {
                writer.bind_alias(writer.index.find(act.key), id, None)?;
                if let Some(content) = self.theirs.alias_digest(act.key, act.binding) {
                    let of_id = self.alias_digests.entry(writer.id(id)).or_default();
                    of_id.insert(act.key.into(), content);
                } else if let Some(of_id) = self.alias_digests.get_mut(&writer.id(id)) {
                    of_id.remove(act.key);
                }
            }
        }
        Ok(())
    }

    fn key_clash(&mut self, writer: &Writer<'_>, act: Act<'_>, ours: CompactId) {
        let (ours, theirs) = (writer.id(ours), self.theirs.id(act.binding.id));
        self.clashes.push(Clash::Key { key: act.key.into(), ours, theirs });
    }
}

fn has_had(book: &Book, key: &str, id: CompactId) -> bool {
    book.key_history(key).iter().any(|act| act.binding.id == id)
}

impl Book {
    /// Checks the signers of a book that may have been read without these `pins`.
    pub(super) fn check_signers(&self, pins: &[Fingerprint]) -> Result<(), LedgerError> {
        for segment in self.segments() {
            check_pins(&segment.signers, pins).map_err(|problem| LedgerError::Damaged {
                location: self.location.clone(),
                damage: Damage::in_segment(segment.seal.segment, problem),
            })?;
        }
        Ok(())
    }
}
