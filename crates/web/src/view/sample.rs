//! The rows of a selection that a page has room for: those nearest its roots.

use std::collections::BinaryHeap;

use foldhash::HashMap;
use frostline_capsule::{Counts, Disclosure, Reason, Role, Row, Rows, Run, Section};
use frostline_key::{Digest, LinkId};
use frostline_project::{OwnedProperties, display_name};
use frostline_store::{Generation, PropertyWriter, StoreError};

use crate::ViewError;
use crate::pages::values::brief;

/// The entries nearest the roots, which are first in line for all their links.
const FIRST_ENTRIES: usize = 10;

/// How much a page holds.
pub(super) struct Room {
    /// Active, required and boundary entries.
    pub(super) entries: [usize; 3],
    pub(super) links: usize,
    /// The members' properties, as the store encodes them.
    pub(super) property_bytes: usize,
}

pub(super) struct SampledEntry {
    pub(super) id: String,
    pub(super) role: Role,
    pub(super) labels: Vec<String>,
    pub(super) digest: Option<Digest>,
    pub(super) is_stable: bool,
    pub(super) reason: Reason,
    pub(super) root: Option<String>,
    pub(super) predecessor: Option<String>,
    /// The type of the link from its predecessor, and whether that link points at this entry.
    pub(super) via: Option<(String, bool)>,
    pub(super) evidence: Option<Disclosure>,
    pub(super) content: Option<Content>,
    /// Positions in [`Sample::links`] of the links that reach it, and of those that leave it.
    pub(super) links: [Vec<usize>; 2],
    /// How many of each the whole selection has.
    pub(super) degrees: [usize; 2],
}

/// What a store or a deposit has of a member.
pub(super) struct Content {
    pub(super) name: String,
    pub(super) properties: OwnedProperties,
    /// Its source key, unless it has several: those may name jobs that are no members.
    pub(super) key: Option<String>,
}

pub(super) struct SampledLink {
    pub(super) ends: [String; 2],
    pub(super) link_type: String,
    pub(super) role: Role,
    pub(super) detail: String,
}

pub(super) struct Sample {
    /// Members before boundary entries, and each of those nearest first.
    pub(super) entries: Vec<SampledEntry>,
    places: HashMap<String, usize>,
    pub(super) links: Vec<SampledLink>,
    pub(super) counts: Counts,
    pub(super) tally: Tally,
}

/// What is counted of all rows, with a place on the page or without.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) unstable: u64,
    /// Local, external and unverifiable.
    pub(super) evidence: [u64; 3],
}

impl Tally {
    fn count(&mut self, row: &Row<'_>) {
        self.unstable += u64::from(!row.stable);
        match row.disclosure() {
            Some(Disclosure::Local { .. }) => self.evidence[0] += 1,
            Some(Disclosure::External { .. }) => self.evidence[1] += 1,
            Some(Disclosure::Unverifiable) => self.evidence[2] += 1,
            None => {}
        }
    }

    fn add(&mut self, other: &Self) {
        self.unstable += other.unstable;
        self.evidence.iter_mut().zip(other.evidence).for_each(|(sum, more)| *sum += more);
    }
}

/// Reads `section` on all cores, where `find` looks at each row. `take` then gets what it found, in
/// the rows' order, with the run and the row's position in it.
fn scan<R: Rows, T: Send>(
    rows: &R,
    section: Section,
    find: impl Fn(&Row<'_>) -> Option<T> + Sync,
    mut take: impl FnMut(T, &Run, usize),
) -> Result<Tally, R::Error> {
    let look_at = |run: Run| -> Result<_, R::Error> {
        let mut tally = Tally::default();
        let counted = run.rows().inspect(|row| tally.count(row)).enumerate();
        let found: Vec<_> = counted.filter_map(|(at, row)| Some((at, find(&row)?))).collect();
        Ok((run, tally, found))
    };
    let mut total = Tally::default();
    rows.map_runs(section, look_at, |(run, tally, found)| {
        total.add(&tally);
        found.into_iter().for_each(|(at, found)| take(found, &run, at));
    })?;
    Ok(total)
}

/// The `room` items of lowest rank, and of equal ones the first.
struct Nearest<T> {
    room: usize,
    offered: u64,
    /// Rank, order of arrival, and position in `items`.
    ranks: BinaryHeap<(usize, u64, usize)>,
    items: Vec<Option<T>>,
}

impl<T> Nearest<T> {
    fn new(room: usize) -> Self {
        Self { room, offered: 0, ranks: BinaryHeap::new(), items: Vec::new() }
    }

    fn offer(&mut self, rank: usize, make: impl FnOnce() -> T) {
        self.offered += 1;
        if self.items.len() < self.room {
            self.ranks.push((rank, self.offered, self.items.len()));
            self.items.push(Some(make()));
        } else if let Some(mut worst) = self.ranks.peek_mut().filter(|worst| rank < worst.0) {
            self.items[worst.2] = Some(make());
            *worst = (rank, self.offered, worst.2);
        }
    }

    fn into_sorted(mut self) -> impl Iterator<Item = T> {
        self.ranks.into_sorted_vec().into_iter().filter_map(move |(.., at)| self.items[at].take())
    }
}

impl Sample {
    /// Reads every row. Content is taken from `source` only where its digest is the row's.
    pub(super) fn of<R: Rows>(
        rows: &R,
        source: Option<&Generation>,
        room: &Room,
    ) -> Result<Self, ViewError>
    where
        ViewError: From<R::Error>,
    {
        let (entries, places, links, counts) =
            (Vec::new(), HashMap::default(), Vec::new(), rows.counts()?);
        let mut sample = Self { entries, places, links, counts, tally: Tally::default() };
        let mut bytes_left = room.property_bytes;
        let sections =
            [Section::ACTIVE_ENTRIES, Section::REQUIRED_ENTRIES, Section::BOUNDARY_ENTRIES];
        for (section, room) in sections.into_iter().zip(room.entries) {
            let mut nearest = Nearest::new(room);
            // Keeping by depth keeps each kept entry's path from its root.
            let rank = |row: &Row<'_>| match section.role() {
                Role::Active => Some(row.depth.unwrap_or(0) as usize),
                _ => Some(row.predecessor.map_or(usize::MAX, |id| sample.rank(id))),
            };
            let tally = scan(rows, section, rank, |rank, run, at| {
                nearest.offer(rank, || SampledEntry::of(&run.row(at)));
            })?;
            sample.tally.add(&tally);
            for mut entry in nearest.into_sorted() {
                if section.holds_members() && bytes_left == 0 {
                    break;
                }
                entry.content = source.map(|source| entry.read(source)).transpose()?.flatten();
                let bytes = entry.content.as_ref().map(|it| it.properties.get().as_bytes().len());
                bytes_left = bytes_left.saturating_sub(bytes.unwrap_or(0).min(1 << 16));
                sample.places.insert(entry.id.clone(), sample.entries.len());
                sample.entries.push(entry);
            }
        }
        sample.tally.add(&scan(rows, Section::GENEALOGY, |_| None, |(), _, _| {})?);
        sample.add_links(rows, source, room.links)?;
        Ok(sample)
    }

    fn add_links<R: Rows>(
        &mut self,
        rows: &R,
        source: Option<&Generation>,
        room: usize,
    ) -> Result<(), ViewError>
    where
        ViewError: From<R::Error>,
    {
        let mut nearest = Nearest::new(room);
        let sections = [Section::ACTIVE_LINKS, Section::REQUIRED_LINKS, Section::BOUNDARY_LINKS];
        for section in sections.into_iter().chain([Section::BOUNDARY_ENTRIES]) {
            let sampled_ends = |row: &Row<'_>| {
                let link = LinkId::parse(link_of(row))?;
                let places = [&link.to, &link.from].map(|end| self.places.get(&**end).copied());
                Some((places, places.into_iter().flatten().min()?))
            };
            let tally = scan(rows, section, sampled_ends, |(places, rank), run, at| {
                for (side, place) in places.into_iter().enumerate() {
                    place.into_iter().for_each(|place| self.entries[place].degrees[side] += 1);
                }
                // After the first entries' own links, members go before links that are outside.
                let is_last = section.role() == Role::Boundary && rank >= FIRST_ENTRIES;
                nearest.offer(rank + if is_last { self.entries.len() } else { 0 }, || {
                    let row = run.row(at);
                    let digest = row.digest.filter(|_| may_show(section.role(), row.reason));
                    (link_of(&row).to_owned(), section.role(), digest)
                });
            })?;
            // The entries have been counted.
            if section != Section::BOUNDARY_ENTRIES {
                self.tally.add(&tally);
            }
        }
        let mut kept: Vec<_> = nearest.into_sorted().collect();
        kept.sort_by_cached_key(|(id, role, _)| {
            (*role, LinkId::parse(id).map(|it| it.link_type.into_owned()))
        });
        for (id, role, digest) in kept {
            let Some(link) = LinkId::parse(&id) else { continue };
            let content =
                source.zip(digest).map(|(source, digest)| link_detail(source, &link, digest));
            for (side, end) in [&link.to, &link.from].into_iter().enumerate() {
                if let Some(&place) = self.places.get(&**end) {
                    self.entries[place].links[side].push(self.links.len());
                }
            }
            let detail = content.transpose()?.unwrap_or_default();
            let (ends, link_type) = ([link.from.into(), link.to.into()], link.link_type.into());
            self.links.push(SampledLink { ends, link_type, role, detail });
        }
        Ok(())
    }

    fn rank(&self, id: &str) -> usize {
        self.places.get(id).copied().unwrap_or(usize::MAX)
    }

    pub(super) fn get(&self, id: &str) -> Option<&SampledEntry> {
        self.entries.get(self.rank(id))
    }

    pub(super) fn has_every_member(&self) -> bool {
        let kept = self.entries.iter().filter(|entry| entry.role != Role::Boundary).count() as u64;
        kept == self.counts[Section::ACTIVE_ENTRIES] + self.counts[Section::REQUIRED_ENTRIES]
    }

    /// How many entries, and how many links, have a row in the selection and no place here.
    pub(super) fn left_out(&self) -> [u64; 2] {
        use Section as S;
        let all = |sections: [S; 3]| sections.iter().map(|&it| self.counts[it]).sum::<u64>();
        let is_boundary = |id: &String| self.get(id).is_none_or(|it| it.role == Role::Boundary);
        let has_row =
            |link: &&SampledLink| link.role != Role::Boundary || !link.ends.iter().any(is_boundary);
        [
            all([S::ACTIVE_ENTRIES, S::REQUIRED_ENTRIES, S::BOUNDARY_ENTRIES])
                - self.entries.len() as u64,
            all([S::ACTIVE_LINKS, S::REQUIRED_LINKS, S::BOUNDARY_LINKS])
                .saturating_sub(self.links.iter().filter(has_row).count() as u64),
        ]
    }
}

/// The id of the link that `row` stands for. A boundary entry has no row for the one that leads to it.
fn link_of<'r>(row: &Row<'r>) -> &'r str {
    if row.section == Section::BOUNDARY_ENTRIES { row.via_link.unwrap_or_default() } else { row.id }
}

/// Whoever excluded a thing did not mean to hand its content on, even if a member needs it.
fn may_show(role: Role, reason: Reason) -> bool {
    role != Role::Boundary && reason != Reason::ExcludedButRequired
}

fn link_detail(source: &Generation, id: &LinkId<'_>, digest: Digest) -> Result<String, StoreError> {
    match source.find_link(id)? {
        Some(link) if source.link_digest(link)? == digest => {
            Ok(brief(source.read_link_properties(link, &mut PropertyWriter::new())?))
        }
        _ => Ok(String::new()),
    }
}

impl SampledEntry {
    fn of(row: &Row<'_>) -> Self {
        let via = row.via_link.and_then(LinkId::parse);
        Self {
            id: row.id.into(),
            role: row.section.role(),
            labels: row.labels.iter().map(String::from).collect(),
            digest: row.digest,
            is_stable: row.stable,
            reason: row.reason,
            root: row.root.map(String::from),
            predecessor: row.predecessor.map(String::from),
            via: via.map(|link| (link.link_type.into(), link.to == row.id)),
            evidence: row.disclosure(),
            content: None,
            links: Default::default(),
            degrees: [0; 2],
        }
    }

    fn read(&self, source: &Generation) -> Result<Option<Content>, StoreError> {
        let Some(node) = source.find(&self.id)? else { return Ok(None) };
        if !may_show(self.role, self.reason) || Some(source.entry_digest(node)?) != self.digest {
            return Ok(None);
        }
        let keys = source.first_keys(node, 2)?;
        Ok(Some(Content {
            name: display_name(source, node)?,
            properties: source.read_properties(node, &mut PropertyWriter::new())?.into(),
            key: keys
                .iter()
                .next()
                .filter(|_| keys.iter().nth(1).is_none())
                .map(|it| it.key.into()),
        }))
    }

    /// Without content, the id is all that tells two entries of one label apart.
    pub(super) fn name(&self) -> &str {
        self.content.as_ref().map_or(&self.id, |content| &content.name)
    }
}
