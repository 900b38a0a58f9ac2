//! A ledger's families: their names, bases and numbers.

use std::collections::BTreeMap;

use frostline_key::{IdError, IdParts, Space};

use crate::numbers::Numbers;
use crate::{CompactId, Family};

#[derive(Clone, Debug)]
pub(crate) struct FamilyState {
    pub(crate) name: String,
    pub(crate) space: Space,
    pub(crate) numbers: Numbers,
}

/// Families in the order in which they became known, so that handles stay valid as more are added.
#[derive(Clone, Debug, Default)]
pub(crate) struct Families {
    states: Vec<FamilyState>,
    by_name: BTreeMap<String, Family>,
    by_base: BTreeMap<String, Family>,
}

impl Families {
    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = Family> + use<> {
        (0..self.states.len() as u32).map(Family)
    }

    pub(crate) fn named(&self, name: &str) -> Option<Family> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn with_base(&self, base: &str) -> Option<Family> {
        self.by_base.get(base).copied()
    }

    /// Takes apart an id that lies in a family's space, whether or not it is assigned.
    pub(crate) fn parse(&self, id: &str) -> Option<CompactId> {
        let family = self.with_base(IdParts::parse(id)?.base)?;
        Some(CompactId { family, number: self[family].space.number_of(id)? })
    }

    /// Adds a family whose name and base are both new.
    pub(crate) fn add(&mut self, name: &str, base: &str, series: &str) -> Result<Family, IdError> {
        let (family, space) = (Family(self.states.len() as u32), Space::new(base, series)?);
        self.states.push(FamilyState { name: name.into(), space, numbers: Numbers::default() });
        self.by_name.insert(name.into(), family);
        self.by_base.insert(base.into(), family);
        Ok(family)
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        for state in self.states.drain(count..) {
            self.by_name.remove(&state.name);
            self.by_base.remove(state.space.base());
        }
    }

    pub(crate) fn bases(&self) -> BTreeMap<String, String> {
        self.states.iter().map(|state| (state.name.clone(), state.space.base().into())).collect()
    }
}

impl std::ops::Index<Family> for Families {
    type Output = FamilyState;

    #[inline]
    fn index(&self, family: Family) -> &FamilyState {
        &self.states[family.index()]
    }
}

impl std::ops::IndexMut<Family> for Families {
    #[inline]
    fn index_mut(&mut self, family: Family) -> &mut FamilyState {
        &mut self.states[family.index()]
    }
}
