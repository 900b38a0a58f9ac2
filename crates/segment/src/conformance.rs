//! Checks that a [`SegmentStore`] keeps its contract.
//!
//! The kit cannot cut the power or kill a process, so durability is left to the backend's own tests.

mod rules;
mod sample;

use std::fmt;

use crate::SegmentStore;

/// A promise of the [`SegmentStore`] contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// A new store shows nothing.
    StartsEmpty,
    /// What was appended comes back byte for byte, in order, through any handle.
    Fidelity,
    /// A read shows exactly what lies at or after its position.
    Position,
    /// An append that does not follow the last seal is a conflict, and changes nothing.
    Condition,
    /// An append that fails halfway leaves nothing.
    Atomic,
    /// A writer that saw an error can find its segment, and repeating the append adds nothing.
    LandedAppend,
    /// Of writers that race for one segment, exactly one wins.
    OneWinner,
    /// A read during appends shows whole segments only.
    Snapshot,
    /// A turn keeps no reader out, and can be taken again once it has ended.
    Turns,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StartsEmpty => "a new store is empty",
            Self::Fidelity => "what was appended comes back unchanged and in order",
            Self::Position => "a read begins at its position",
            Self::Condition => "an append must follow the last seal",
            Self::Atomic => "a failed append leaves nothing",
            Self::LandedAppend => "an append that landed can be found, and lands only once",
            Self::OneWinner => "exactly one racing writer wins",
            Self::Snapshot => "a read shows whole segments only",
            Self::Turns => "a turn blocks no reader, and ends",
        })
    }
}

/// The first rule that a store broke.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the store breaks the rule \"{rule}\": {detail}")]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// What the kit saw.
    pub detail: String,
}

/// Checks every [`Rule`], each on a store of its own.
///
/// `new_store` makes an empty store, and returns a function that opens another handle on that store.
pub fn check<S, Open>(mut new_store: impl FnMut() -> Open) -> Result<(), Violation>
where
    S: SegmentStore + 'static,
    Open: Fn() -> S,
{
    rules::ALL.into_iter().try_for_each(|(rule, check)| {
        let open = new_store();
        check(&|| Box::new(open())).map_err(|detail| Violation { rule, detail })
    })
}
