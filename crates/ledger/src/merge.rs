//! Comparing and merging two copies of a ledger that were extended apart.

mod renames;
mod replay;
mod withdrawals;

use std::collections::BTreeMap;
use std::fmt;

use frostline_key::Id;

use self::replay::replay;
use crate::ledger::commit;
use crate::{Book, Ledger, LedgerError, Options, SegmentStore, Writer, copy};

/// A binding of the other copy that this one cannot take as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clash {
    /// Each copy gave the id to another key.
    Id {
        /// The id.
        id: Id,
        /// Its key here.
        ours: String,
        /// Its key there.
        theirs: String,
    },
    /// Each copy gave the key another id.
    Key {
        /// The key.
        key: String,
        /// Its id here.
        ours: Id,
        /// Its id there.
        theirs: Id,
    },
    /// The other copy renamed a key that this one has renamed otherwise, or bound again.
    Rename {
        /// The key's id.
        id: Id,
        /// Its old name.
        old: String,
        /// Its new name there.
        theirs: String,
    },
    /// The copies withdrew the id for different reasons, or with successors that do not fit.
    Withdrawal {
        /// The id.
        id: Id,
    },
    /// The copies made a table's keys of different columns. No merge can settle this.
    KeyColumns {
        /// What the table's keys begin with.
        prefix: String,
    },
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id { id, ours, theirs } => {
                write!(f, "{id} is {ours:?} here and {theirs:?} there")
            }
            Self::Key { key, ours, theirs } => {
                write!(f, "{key:?} is {ours} here and {theirs} there")
            }
            Self::Rename { id, old, theirs } => {
                write!(f, "{old:?} was renamed to {theirs:?} there, and no longer has {id} here")
            }
            Self::Withdrawal { id } => write!(f, "{id} is withdrawn otherwise here than there"),
            Self::KeyColumns { prefix } => {
                write!(f, "the keys that begin with {prefix:?} have other columns here than there")
            }
        }
    }
}

/// How two copies of a ledger differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The last segment that they share: the fork point.
    pub common: u64,
    /// What stands in the way of merging the other copy into this one.
    pub clashes: Vec<Clash>,
    /// The other copy's ids that settling those clashes would replace, with their replacements.
    pub renumbered: BTreeMap<Id, Id>,
}

/// What a merge does about a [`Clash`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnClash {
    /// Refuse, and write nothing.
    Refuse,
    /// Keep this copy's bindings, and give the other's keys new ids where needed.
    /// This is sound only if the other copy's new ids were never published.
    Renumber,
    /// [`Self::Renumber`], for a caller that has seen in git that those ids were not pushed. That
    /// goes on record, since a later clone cannot tell it from the history.
    RenumberUnpushed,
}

/// What a merge did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merged {
    /// Nothing: this copy had all that the other has.
    UpToDate,
    /// The other copy was simply ahead, and its segments were copied with their signatures.
    Extended {
        /// How many.
        segments: u64,
    },
    /// One segment took in the other copy's bindings.
    Absorbed {
        /// How many records it has.
        records: u64,
        /// The other copy's ids that were replaced, with their replacements.
        renumbered: BTreeMap<Id, Id>,
        /// The clashes that were settled in this copy's favour.
        clashes: Vec<Clash>,
    },
}

impl Book {
    /// Where this copy and `theirs` part, and every clash between them.
    ///
    /// It takes `&mut self` to try the merge, and leaves the book as it was.
    pub fn diff(&mut self, theirs: &Self) -> Result<Difference, LedgerError> {
        let common = self.common_segment(theirs)?;
        let replay::Replayed { clashes, newly_renumbered, .. } =
            replay(&mut Writer::new(self), theirs, common)?;
        Ok(Difference { common, clashes, renumbered: newly_renumbered })
    }

    /// Each id that a merge replaced: the merge's segment, the id, and its replacement.
    pub fn renumberings(&self) -> impl Iterator<Item = (u64, &Id, &Id)> {
        self.absorbed().flat_map(|(merge, history)| {
            history.renumbered.iter().map(move |(old, new)| (merge, old, new))
        })
    }

    /// The last segment that this copy and `theirs` both have. It fails if they have none.
    pub fn common_segment(&self, theirs: &Self) -> Result<u64, LedgerError> {
        let pairs = self.segments().iter().zip(theirs.segments());
        match pairs.take_while(|(ours, theirs)| ours.running == theirs.running).count() {
            0 => Err(LedgerError::Unrelated {
                ours: self.location.clone(),
                theirs: theirs.location.clone(),
            }),
            common => Ok(common as u64),
        }
    }
}

/// Takes the bindings of `theirs`, another copy of the ledger in `store`, into that ledger. None
/// of its own ids changes.
///
/// Each witness must agree with one of the two copies. The merge records the other's checkpoints,
/// so that its witnesses accept the result unless they hold an id that was renumbered.
pub fn merge(
    store: impl SegmentStore + 'static,
    theirs: &Book,
    on_clash: OnClash,
    options: Options,
) -> Result<(Ledger, Merged), LedgerError> {
    let trusted = options.trusted();
    theirs.check_signers(&trusted, 0, None)?;
    let mut ledger = Ledger::load(Box::new(store), options)?;
    let witnesses = std::mem::take(&mut ledger.options.witnesses);
    let (of_theirs, of_ours): (Vec<_>, _) =
        witnesses.into_iter().partition(|witness| theirs.check_witness(witness).is_ok());
    ledger.options.witnesses = of_ours;
    let merged = ledger.in_turn(|store, book, options| {
        let common = book.common_segment(theirs)?;
        if theirs.checkpoint().is_some_and(|last| book.standing(&last).is_ok()) {
            return Ok(Merged::UpToDate);
        }
        if common == book.chain.last_number() {
            let segments = copy::extend(store, book, theirs)?;
            book.catch_up(store, &trusted)?;
            return Ok(Merged::Extended { segments });
        }
        let mut writer = Writer::new(book);
        let replay::Replayed { clashes, renumbered, unsettled, known, .. } =
            replay(&mut writer, theirs, common)?;
        // Otherwise someone who has left could add ids through an old copy.
        theirs.check_signers(&trusted, known, Some(writer.pending_segment()))?;
        if on_clash == OnClash::Refuse && !clashes.is_empty() {
            return Err(LedgerError::Clashes(clashes));
        }
        if let Some(clash) = unsettled {
            return Err(clash);
        }
        writer.is_unpushed = on_clash == OnClash::RenumberUnpushed && !renumbered.is_empty();
        let records = (writer.index.row_count() - writer.committed.rows).into();
        commit(&mut writer, store, options)?;
        Ok(Merged::Absorbed { records, renumbered, clashes })
    })?;
    ledger.options.witnesses.extend(of_theirs);
    Ok((ledger, merged))
}
