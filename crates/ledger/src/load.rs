//! Taking stored records into the index, and the rules on ids and keys that they must keep.

use frostline_key::IdParts;
use frostline_segment::{Damage, Problem, Record, RecordSink, Records, Subject, Target};

use crate::index::{Index, MAX_ROWS};
use crate::{Binding, CompactId, Family};

/// The most rows to make room for on the word of subjects that are not verified yet.
const MAX_RESERVED: u64 = 1 << 21;

impl RecordSink for Index {
    fn load(
        &mut self,
        subjects: &[Subject],
        batches: &mut dyn Iterator<Item = Records>,
    ) -> Result<(), Damage> {
        let Some(last) = subjects.last() else { return Ok(()) };
        if last.end() > MAX_ROWS as u64 {
            let problem = Problem::malformed("counts more records than Frostline can hold");
            return Err(Damage::in_segment(last.segment, problem));
        }
        self.load_families(subjects)?;
        let first_row = self.row_count();

        let (mut subjects, mut family, mut reserved) = (subjects.iter().peekable(), None, 0);
        for batch in batches {
            // The more of the records have come, the more of their count is believed.
            let held = u64::from(self.row_count());
            if held + batch.iter().len() as u64 > reserved {
                reserved = (last.end() - 1).min(MAX_RESERVED.max(held * 16));
                self.reserve(reserved.saturating_sub(held) as usize);
            }
            let hashes = self.hash_ahead(batch.iter().map(|record| record.key));
            for ((seq, record), hash) in batch.seqs().zip(batch.iter()).zip(hashes) {
                while subjects.next_if(|subject| subject.end() <= seq).is_some() {}
                let segment = subjects.peek().map_or(last.segment, |subject| subject.segment);
                self.load_record(record, hash, segment, &mut family)
                    .map_err(|problem| Damage::in_record(seq, problem))?;
            }
        }
        // The format lets an alias come before the assignment of its id.
        for row in first_row..self.row_count() {
            let Binding { id, alias, .. } = self.binding(row);
            if alias && self.assignment(id).is_none() {
                let id = self.families[id.family].space.id(id.number);
                return Err(Damage::in_record(
                    u64::from(row) + 1,
                    Problem::UnknownAlias(id.into()),
                ));
            }
        }
        Ok(())
    }
}

impl Index {
    fn load_families(&mut self, subjects: &[Subject]) -> Result<(), Damage> {
        for subject in subjects {
            if subject.bases.len() == self.families.all().len() {
                continue;
            }
            for (name, base) in &subject.bases {
                if self.families.named(name).is_none() {
                    self.families.add(name, base, &subject.series).map_err(|error| {
                        let problem =
                            Problem::malformed(format!("has a family without ids ({error})"));
                        Damage::in_segment(subject.segment, problem)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// `recent` is the family of the assignment before, which this one most likely shares.
    #[inline]
    fn load_record(
        &mut self,
        record: Record<'_>,
        hash: u32,
        segment: u64,
        recent: &mut Option<Family>,
    ) -> Result<(), Problem> {
        let (id, alias) = match record.target {
            Target::Assigned { family, id: text } => {
                let same = recent.filter(|recent| self.families[*recent].name == family);
                *recent = same.or_else(|| self.families.named(family));
                let id = recent.and_then(|family| {
                    Some(CompactId { family, number: self.families[family].space.number_of(text)? })
                });
                let id = id.ok_or_else(|| refusal(text, Problem::BadId))?;
                if self.assignment(id).is_some() {
                    return Err(Problem::IdReused(text.into()));
                }
                (id, false)
            }
            Target::AliasOf(text) => (
                self.families.parse(text).ok_or_else(|| refusal(text, Problem::UnknownAlias))?,
                true,
            ),
        };
        let found = self.find_hashed(record.key, hash);
        let had = found.row.map(|row| Some(self.binding(row).id));
        if had != record.supersedes.map(|text| self.families.parse(text)) {
            return Err(Problem::Supersedes(record.key.into()));
        }
        self.push(found, Binding { id, alias, segment });
        Ok(())
    }
}

fn refusal(id: &str, otherwise: fn(String) -> Problem) -> Problem {
    match IdParts::parse(id) {
        Some(parts) if parts.number().is_none() => Problem::NumberTooLarge,
        _ => otherwise(id.into()),
    }
}
