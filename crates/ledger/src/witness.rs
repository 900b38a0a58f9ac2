//! Witnesses: what a ledger cannot tell about itself, that it was rolled back or replaced.

use std::collections::BTreeMap;
use std::fmt;

use frostline_key::Id;
use frostline_segment::{Absorbed, Cause, Checkpoint, LedgerId, SegmentStore, read_checkpoint};

use crate::{Book, LedgerError};

type Holds = Box<dyn Fn(&Id) -> Result<bool, Cause> + Send + Sync>;

/// Something that saw the ledger earlier, such as a store or a capsule.
pub struct Witness {
    name: String,
    checkpoint: Checkpoint,
    holds: Holds,
    may_be_foreign: bool,
}

impl Witness {
    /// A witness of `checkpoint`, called `name` in messages. It is taken to hold every id.
    pub fn new(name: impl Into<String>, checkpoint: Checkpoint) -> Self {
        Self { name: name.into(), checkpoint, holds: Box::new(|_| Ok(true)), may_be_foreign: false }
    }

    /// Says which ids the witness holds. It is asked only about ids that a merge renumbered.
    pub fn holding(
        self,
        holds: impl Fn(&Id) -> Result<bool, Cause> + Send + Sync + 'static,
    ) -> Self {
        Self { holds: Box::new(holds), ..self }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Says that the witness may have seen some other ledger. Opening and writing then pass it over.
    pub fn perhaps_foreign(self) -> Self {
        Self { may_be_foreign: true, ..self }
    }

    /// Whether the witness has a say about `book`.
    pub(crate) fn concerns(&self, book: &Book) -> bool {
        !self.may_be_foreign
            || book.checkpoint().is_some_and(|own| own.ledger == self.checkpoint.ledger)
    }

    /// The witness that another copy of the ledger is, unless that store is empty.
    pub fn of_copy(copy: &mut dyn SegmentStore) -> Result<Option<Self>, LedgerError> {
        let name = copy.location();
        match read_checkpoint(copy) {
            Ok(seen) => Ok(seen.map(|seen| Self::new(name, seen).holding(|_| Ok(false)))),
            Err(error) => {
                Err(LedgerError::UnreadableWitness { witness: name, source: error.into() })
            }
        }
    }

    /// The witness that the [earlier copy](SegmentStore::earlier_copy) known to `store` is.
    pub(crate) fn known_to(store: &mut dyn SegmentStore) -> Result<Option<Self>, LedgerError> {
        let copy =
            store.earlier_copy().map_err(|error| LedgerError::reading(&store.location(), error))?;
        copy.map_or(Ok(None), |mut copy| Self::of_copy(&mut copy))
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Witness({}: {})", self.name, self.checkpoint)
    }
}

/// How a ledger relates to a checkpoint that it accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing<'a> {
    /// The checkpoint is in the ledger's own history, at this segment.
    Extends(u64),
    /// The checkpoint is of another copy, which a merge took in.
    Absorbed {
        /// The merge's segment.
        merge: u64,
        /// What the merge recorded of that copy.
        history: &'a Absorbed,
    },
}

impl<'a> Standing<'a> {
    /// The first segment that has all that the witness saw.
    pub fn segment(self) -> u64 {
        match self {
            Self::Extends(segment) | Self::Absorbed { merge: segment, .. } => segment,
        }
    }

    /// The last segment that the witness and the ledger share. Of the keys that the witness knows,
    /// only those [changed after](Book::changed_after) it can be bound otherwise now.
    pub fn common(self) -> u64 {
        match self {
            Self::Extends(segment) => segment,
            Self::Absorbed { history, .. } => history.common,
        }
    }

    /// The witness's ids that the merge replaced, with their replacements.
    pub fn renumbered(self) -> &'a BTreeMap<Id, Id> {
        static NONE: BTreeMap<Id, Id> = BTreeMap::new();
        match self {
            Self::Extends(_) => &NONE,
            Self::Absorbed { history, .. } => &history.renumbered,
        }
    }
}

/// How a ledger contradicts a witness.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WitnessError {
    /// There is no ledger, and the witness saw one.
    #[error("there is no ledger, though it saw one; restore the ledger from git")]
    Deleted,
    /// The witness saw a ledger with another identity.
    #[error("it saw ledger {seen}, and this is ledger {found}")]
    OtherLedger {
        /// The witness's.
        seen: LedgerId,
        /// The ledger's.
        found: LedgerId,
    },
    /// The witness saw more segments.
    #[error(
        "it saw segment {seen}, and the ledger ends at segment {last}; restore the ledger from git"
    )]
    RolledBack {
        /// The witness's last segment.
        seen: u64,
        /// The ledger's.
        last: u64,
    },
    /// The witness saw other segments.
    #[error(
        "it saw another history up to segment {0}; restore the ledger from git, or merge the two copies"
    )]
    Forked(u64),
    /// The witness holds an id that now names something else, or nothing.
    #[error("it holds {old}, which the merge in segment {merge} renumbered to {new}")]
    Renumbered {
        /// The id that it holds.
        old: Id,
        /// The id that replaced it.
        new: Id,
        /// The merge's segment.
        merge: u64,
    },
}

impl Book {
    /// How this ledger relates to `checkpoint`. Unlike [`Self::check_witness`], it leaves
    /// renumbered ids to the caller.
    pub fn standing(&self, checkpoint: &Checkpoint) -> Result<Standing<'_>, WitnessError> {
        let own = self.checkpoint().ok_or(WitnessError::Deleted)?;
        let seen = checkpoint.segment;
        if own.ledger != checkpoint.ledger {
            return Err(WitnessError::OtherLedger {
                seen: checkpoint.ledger.clone(),
                found: own.ledger,
            });
        }
        if self.chain.segment(seen).is_some_and(|segment| segment.running == checkpoint.digest) {
            return Ok(Standing::Extends(seen));
        }
        let has_checkpoint = |history: &Absorbed| {
            let at =
                seen.checked_sub(history.first_segment).and_then(|at| usize::try_from(at).ok());
            at.and_then(|at| history.checkpoints.get(at)) == Some(&checkpoint.digest)
        };
        match self.absorbed().find(|(_, history)| has_checkpoint(history)) {
            Some((merge, history)) => Ok(Standing::Absorbed { merge, history }),
            None if seen > own.segment => Err(WitnessError::RolledBack { seen, last: own.segment }),
            None => Err(WitnessError::Forked(seen)),
        }
    }

    /// Checks that this ledger has all that `witness` saw, and that its ids still mean the same.
    pub fn check_witness(&self, witness: &Witness) -> Result<Standing<'_>, LedgerError> {
        let refuse = |problem| LedgerError::Witness {
            location: self.location.clone(),
            witness: witness.name.clone(),
            problem: Box::new(problem),
        };
        let unreadable =
            |source| LedgerError::UnreadableWitness { witness: witness.name.clone(), source };
        let standing = self.standing(&witness.checkpoint).map_err(refuse)?;
        for (old, new) in standing.renumbered() {
            if (witness.holds)(old).map_err(unreadable)? {
                let (old, new, merge) = (old.clone(), new.clone(), standing.segment());
                return Err(refuse(WitnessError::Renumbered { old, new, merge }));
            }
        }
        Ok(standing)
    }

    /// Each history that a merge took in, with that merge's segment.
    pub(crate) fn absorbed(&self) -> impl Iterator<Item = (u64, &Absorbed)> {
        let subjects = self.segments().iter().map(|segment| &segment.subject);
        subjects
            .flat_map(|subject| subject.absorbed.iter().map(|history| (subject.segment, history)))
    }
}
