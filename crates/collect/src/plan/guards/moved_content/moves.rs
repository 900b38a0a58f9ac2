//! Follows the values that stored entries lose to the keys that have them now.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use frostline_store::{ContentReader, Generation, StoreError};

use super::revisions::{FormerEntry, Revisions};
use crate::note::{Kind, Note, run_key};
use crate::plan::affected::Affected;
use crate::plan::features::Features;

/// Where the stored entries that change have more values than this, an even sample is followed.
const MAX_FOLLOWED_VALUES: usize = 100_000;
/// How many rows show whether a column tells rows apart.
const COLUMN_SAMPLE: usize = 1024;
/// How many revised rows show which columns have other names.
const HEADING_SAMPLE: usize = 64;
/// A column with this many different values tells rows apart, however often some are repeated.
const MANY_VALUES: usize = 256;

/// Content that a stored entry had, and that the key at the position `to` has now.
pub(super) struct Move<'a> {
    pub(super) from: FormerEntry<'a>,
    pub(super) to: usize,
    /// The information in the rare values that moved.
    pub(super) bits: u32,
    /// Whether all that moved is one number, as also happens when ranks or counts are revised.
    pub(super) is_one_quantity: bool,
    /// Whether it is a row that moved as a whole, with several values that the other had not.
    pub(super) is_whole_row: bool,
    /// If both keys are whole numbers, how far apart they are.
    pub(super) shift: Option<i64>,
}

impl Move<'_> {
    /// Whether the keys may be running numbers. That says less of outputs, since jobs that are run
    /// again often give what another gave before.
    pub(super) fn is_numbered(&self) -> bool {
        self.shift.is_some() && !self.from.note.kind().is_output()
    }
}

/// The stored and the new contents of some peers, apart from their key columns.
pub(super) struct Comparison<'a> {
    pub(super) affected: &'a Affected<'a>,
    pub(super) base: &'a Generation,
    pub(super) revisions: &'a Revisions<'a>,
    pub(super) key_properties: Vec<&'a str>,
    /// The revised and gone entries, or a sample of them.
    pub(super) followed: Vec<FormerEntry<'a>>,
    /// The columns that may only have been renamed. Their values are compared without the names.
    renamed: HashSet<u64>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        affected: &'a Affected<'a>,
        base: &'a Generation,
        revisions: &'a Revisions<'a>,
        key_properties: Vec<&'a str>,
    ) -> Result<Self, StoreError> {
        let Revisions { revised, gone, .. } = revisions;
        let width = match revisions.changed().next().map(|at| affected.key(at).content) {
            Some(content) => ContentReader::default().read(content)?.properties().iter().count(),
            None => 0,
        };
        let values = (revised.len() + gone.len()) * width;
        let step = values.div_ceil(MAX_FOLLOWED_VALUES).max(1);
        let followed = revised.iter().chain(gone).copied().step_by(step).collect();
        let renamed = HashSet::default();
        let by_name = Self { affected, base, revisions, key_properties, followed, renamed };
        Ok(Self { renamed: by_name.renamed_columns()?, ..by_name })
    }

    /// The columns that left and those that came, if there are both.
    fn renamed_columns(&self) -> Result<HashSet<u64>, StoreError> {
        let (mut before, mut now) = (HashSet::default(), HashSet::default());
        for former in self.revisions.revised.iter().take(HEADING_SAMPLE) {
            before.extend(self.before(former)?.iter().map(|it| it.column));
            self.for_each_content(former.successor.into_iter(), |_, features| {
                now.extend(features.iter().map(|it| it.column));
            })?;
        }
        let has_both = !before.is_subset(&now) && !now.is_subset(&before);
        Ok(before.symmetric_difference(&now).copied().filter(|_| has_both).collect())
    }

    /// At most one move for each followed entry. `all_peers` gives the positions of all the keys
    /// that are compared, changed or not.
    pub(super) fn find_moves<'p>(
        &self,
        all_peers: impl FnOnce() -> &'p [usize],
    ) -> Result<Vec<Move<'a>>, StoreError> {
        let mut lost = LostValues::default();
        for (index, former) in self.followed.iter().enumerate() {
            let now = former.successor.map(|position| self.now(position)).transpose()?;
            lost.add(index, &self.before(former)?, now.as_ref());
        }
        self.for_each_content(self.revisions.changed(), |position, now| {
            lost.find_in(position, now)
        })?;
        if lost.passed().next().is_none() {
            return Ok(Vec::new());
        }

        // Something did pass, so it is worth reading the rows that stay as they are.
        let (peers, is_changed) = (all_peers(), |position| self.revisions.is_changed(position));
        let unchanged = peers.iter().copied().filter(|position| !is_changed(*position));
        self.for_each_content(unchanged, |position, now| lost.find_in(position, now))?;
        let telling = self.telling_columns(peers)?;
        let mut bits_by_pair = BTreeMap::<_, u32>::new();
        for value in
            lost.passed().filter(|it| telling.contains(&it.column) && is_changed(it.holder))
        {
            *bits_by_pair.entry((value.loser, value.holder)).or_default() += value.bits;
        }
        let mut moves = Vec::<Move<'_>>::new();
        for ((from, to), bits) in bits_by_pair {
            let from = self.followed[from];
            if moves.last().is_none_or(|last| last.from.key != from.key) {
                moves.extend(self.as_move(from, to, bits)?);
            }
        }
        Ok(moves)
    }

    /// A move, if the content of `from` is more like what the key at `to` has than either key's
    /// content is like its own of before.
    fn as_move(
        &self,
        from: FormerEntry<'a>,
        to: usize,
        bits: u32,
    ) -> Result<Option<Move<'a>>, StoreError> {
        let (moved, arrived) = (self.before(&from)?, self.now(to)?);
        let replacement = from.successor.map(|position| self.now(position)).transpose()?;
        let replaced =
            self.revisions.replaced_by(to).map(|former| self.before(former)).transpose()?;
        // From a key that left to one that is new: no id names another thing.
        let Some(other) = replaced.as_ref().or(replacement.as_ref()) else { return Ok(None) };
        let stayed = [
            replacement.as_ref().map(|it| it.likeness(&moved)),
            replaced.as_ref().map(|it| it.likeness(&arrived)),
        ];
        if stayed.into_iter().flatten().any(|stayed| stayed >= moved.likeness(&arrived)) {
            return Ok(None);
        }
        let other_hashes = other.hashes();
        let differences: Vec<_> =
            moved.common(&arrived).filter(|it| !other_hashes.contains(&it.hash)).collect();
        let is_one_quantity = matches!(differences[..], [only] if only.is_quantity);
        let is_whole_row = from.note.kind() == Kind::Row
            && differences.len() > 1
            && moved.whole().hash == arrived.whole().hash;
        let to_key = self.affected.key(to);
        let numbers = number_in(from.key, from.note).zip(number_in(to_key.key, to_key.note));
        let shift = numbers.map(|(from, to)| i64::from(to) - i64::from(from));
        Ok(Some(Move { from, to, bits, is_one_quantity, is_whole_row, shift }))
    }

    /// The columns whose values are many, or mostly different. A status or a site is no such column.
    fn telling_columns(&self, peers: &[usize]) -> Result<HashSet<u64>, StoreError> {
        let mut columns = HashMap::<_, (usize, HashSet<u64>)>::default();
        let sample = peers.iter().copied().step_by(peers.len().div_ceil(COLUMN_SAMPLE).max(1));
        self.for_each_content(sample, |_, features| {
            for feature in features.with_whole() {
                let (count, distinct) = columns.entry(feature.column).or_default();
                *count += 1;
                distinct.insert(feature.hash);
            }
        })?;
        // One value alone, such as a remark on one row, differs from none.
        columns.retain(|_, (count, distinct)| {
            distinct.len() >= MANY_VALUES || distinct.len() > 1 && distinct.len() * 4 > *count * 3
        });
        Ok(columns.into_keys().collect())
    }

    fn for_each_content(
        &self,
        positions: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, &Features),
    ) -> Result<(), StoreError> {
        let (mut features, mut reader) = (Features::default(), ContentReader::default());
        for position in positions {
            features.set(self.affected.key(position).content, &mut reader, &self.key_properties)?;
            features.pool(&self.renamed);
            visit(position, &features);
        }
        Ok(())
    }

    fn now(&self, position: usize) -> Result<Features, StoreError> {
        let (content, mut reader) = (self.affected.key(position).content, ContentReader::default());
        let mut features = Features::of(content, &mut reader, &self.key_properties)?;
        features.pool(&self.renamed);
        Ok(features)
    }

    fn before(&self, former: &FormerEntry<'_>) -> Result<Features, StoreError> {
        let mut features = Features::of_stored(self.base, former.node, &self.key_properties)?;
        features.pool(&self.renamed);
        Ok(features)
    }
}

/// The values that stored entries have lost, by their hashes, and who has each of them now.
#[derive(Default)]
struct LostValues(HashMap<u64, LostValue>);

#[derive(Default)]
struct LostValue {
    column: u64,
    bits: u32,
    /// How many followed entries lost it, and the last of them.
    losers: u32,
    loser: usize,
    /// How many keys have it, and the position of the last.
    holders: u32,
    holder: usize,
}

impl LostValues {
    fn add(&mut self, loser: usize, before: &Features, now: Option<&Features>) {
        let kept: HashSet<_> =
            now.iter().flat_map(|now| now.with_whole()).map(|it| it.hash).collect();
        for feature in before.with_whole().filter(|feature| !kept.contains(&feature.hash)) {
            let value = self.0.entry(feature.hash).or_default();
            let (column, bits, losers) = (feature.column, feature.bits, value.losers + 1);
            *value = LostValue { column, bits, losers, loser, ..*value };
        }
    }

    fn find_in(&mut self, position: usize, now: &Features) {
        for feature in now.with_whole() {
            if let Some(value) = self.0.get_mut(&feature.hash) {
                (value.holder, value.holders) = (position, value.holders + 1);
            }
        }
    }

    /// The values that one entry lost and one key has.
    fn passed(&self) -> impl Iterator<Item = &LostValue> {
        self.0.values().filter(|value| value.losers == 1 && value.holders == 1)
    }
}

/// The whole number that a row's key ends with, or that is a job's id.
fn number_in(key: &str, note: Note<'_>) -> Option<u32> {
    let key = if note.kind() == Kind::Row { key } else { run_key(key) };
    key.rsplit([':', '|']).next()?.parse().ok()
}
