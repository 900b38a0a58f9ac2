//! An entry's content apart from its key columns, in a form that is quick to compare.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use frostline_store::{
    ContentReader, Evidence, Generation, LazyContent, Node, Properties, PropertyWriter, Shape,
    StoreError, ValueRef,
};

/// One property of an entry with its value, or its labels, or its evidence.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    /// A hash of the property's name.
    pub(super) column: u64,
    /// A hash of the name and the value.
    pub(super) hash: u64,
    /// A hash of the value alone.
    value: u64,
    /// Roughly how many bits of information the value holds, and so how unlikely it is to recur by chance.
    pub(super) bits: u32,
    /// Whether it is a number, a time or a flag. Those recur much more readily than text.
    pub(super) is_quantity: bool,
}

/// The features of one entry. The value is meant to be filled again for each of many entries.
#[derive(Default)]
pub(super) struct Features {
    list: Vec<Feature>,
}

impl Features {
    /// The [`Feature::column`] of [`Self::whole`].
    pub(super) const WHOLE: u64 = 0;

    pub(super) fn of(
        content: LazyContent<'_>,
        reader: &mut ContentReader,
        key_properties: &[&str],
    ) -> Result<Self, StoreError> {
        let mut features = Self::default();
        features.set(content, reader, key_properties)?;
        Ok(features)
    }

    pub(super) fn of_stored(
        base: &Generation,
        node: Node,
        key_properties: &[&str],
    ) -> Result<Self, StoreError> {
        let (mut features, mut scratch) = (Self::default(), PropertyWriter::new());
        let properties = base.read_properties(node, &mut scratch)?;
        features.fill(base.shape(node)?, properties, base.evidence(node)?, key_properties);
        Ok(features)
    }

    pub(super) fn set(
        &mut self,
        content: LazyContent<'_>,
        reader: &mut ContentReader,
        key_properties: &[&str],
    ) -> Result<(), StoreError> {
        let body = reader.read(content)?;
        self.fill(content.shape(), body.properties(), body.evidence(), key_properties);
        Ok(())
    }

    fn fill(
        &mut self,
        shape: &Shape,
        properties: Properties<'_>,
        evidence: Option<Evidence>,
        key_properties: &[&str],
    ) {
        let other = |column: u64, hash, bits| Feature {
            column,
            hash,
            value: hash,
            bits,
            is_quantity: false,
        };
        self.list.clear();
        self.list.push(other(1, hash(shape.labels()), 1));
        if let Some(evidence) = evidence {
            let length = match &evidence {
                Evidence::Local { length, .. } => *length as usize,
                Evidence::External { reference, .. } => reference.len(),
                Evidence::Unverifiable => 0,
            };
            self.list.push(other(2, hash(evidence), of_length(length)));
        }
        for (name, value) in properties.iter().filter(|(name, _)| !key_properties.contains(name)) {
            let (column, (value, bits, is_quantity)) = (hash(name), measure(value));
            self.list.push(Feature {
                column,
                hash: hash((column, value)),
                value,
                bits,
                is_quantity,
            });
        }
    }

    /// Treats these columns as one, so that a value equals itself under another heading.
    pub(super) fn pool(&mut self, columns: &HashSet<u64>) {
        for feature in self.list.iter_mut().filter(|it| columns.contains(&it.column)) {
            (feature.column, feature.hash) = (3, hash((3, feature.value)));
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Feature> + Clone {
        self.list.iter().copied()
    }

    /// Whether the entry has nothing but its key and its labels.
    pub(super) fn is_bare(&self) -> bool {
        self.list.len() <= 1
    }

    pub(super) fn hashes(&self) -> HashSet<u64> {
        self.iter().map(|feature| feature.hash).collect()
    }

    /// The features that `other` has too.
    pub(super) fn common(&self, other: &Self) -> impl Iterator<Item = Feature> {
        let others = other.hashes();
        self.iter().filter(move |feature| others.contains(&feature.hash))
    }

    /// All the features together as one, which can be rare even where each of them is common.
    pub(super) fn whole(&self) -> Feature {
        let hash = self.iter().fold(1, |sum: u64, feature| sum.wrapping_add(feature.hash));
        Feature { column: Self::WHOLE, hash, value: hash, bits: 0, is_quantity: false }
    }

    /// Each feature, and then the whole.
    pub(super) fn with_whole(&self) -> impl Iterator<Item = Feature> {
        self.iter().chain([self.whole()])
    }

    /// How many bits the two entries have in common.
    pub(super) fn likeness(&self, other: &Self) -> u32 {
        self.common(other).map(|feature| feature.bits).sum()
    }
}

/// No single value outweighs many others.
const MAX_BITS: u32 = 64;
/// Of a letter in a name, or of a digit.
const BITS_PER_CHARACTER: u32 = 3;

/// The seed is fixed, so that a refusal does not depend on the run.
pub(super) fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::with_seed(0).hash_one(value)
}

/// The bits of so many characters.
fn of_length(length: usize) -> u32 {
    (length.min(MAX_BITS as usize) as u32 * BITS_PER_CHARACTER).min(MAX_BITS)
}

/// A value's hash, its bits, and whether it is a quantity.
fn measure(value: ValueRef<'_>) -> (u64, u32, bool) {
    match value {
        ValueRef::Null => (0, 0, true),
        ValueRef::Bool(flag) => (flag.into(), 1, true),
        ValueRef::Int(number) => (hash(number), of_length(digits(number.unsigned_abs())), true),
        ValueRef::Float(number) => (number.to_bits(), of_length(float_digits(number)), true),
        ValueRef::Date(days) => (hash(("date", days)), of_length(3), true),
        ValueRef::Timestamp(micros) => (hash(("time", micros)), of_length(6), true),
        ValueRef::Text(text) => (hash(text), of_length(text.len()), false),
        ValueRef::List(list) => measure_all(list.iter().map(|item| ("", item))),
        ValueRef::Map(map) => measure_all(map.iter()),
    }
}

fn measure_all<'v>(members: impl Iterator<Item = (&'v str, ValueRef<'v>)>) -> (u64, u32, bool) {
    members.fold((0, 0, false), |(sum, total, _), (name, value)| {
        let (value, bits, _) = measure(value);
        (hash((sum, name, value)), (total + bits).min(MAX_BITS), false)
    })
}

/// No number counts for more, since computed ones have many digits that say nothing.
const MAX_DIGITS: usize = 10;

/// How many significant digits `number` has.
fn digits(mut number: u64) -> usize {
    while number > 0 && number.is_multiple_of(10) {
        number /= 10;
    }
    (number.checked_ilog10().unwrap_or(0) as usize + 1).min(MAX_DIGITS)
}

/// [`digits`] of a number that was written with up to six decimals; of any other, the most.
fn float_digits(number: f64) -> usize {
    let millionths = number.abs() * 1e6;
    let whole = (millionths + 0.5) as u64;
    if (millionths - whole as f64).abs() < 1e-4 { digits(whole) } else { MAX_DIGITS }
}
