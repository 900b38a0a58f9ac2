//! Stores that fail, writers that race, and settings that disagree.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use frostline_ledger::{
    Book, Ledger, LedgerError, MemoryStore, Options, SegmentStore, SigningKey, StoreError, Witness,
    check_witness_quickly, withdrawn_ids,
};
use frostline_segment::{Append, Overtaken, Position, Visitor, read_checkpoint};

use crate::{assign, open, options, try_assign};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Lost,
    LandedThenFailed,
    LandedThenSilent,
}

/// Fails its next append as it is told.
#[derive(Clone, Default)]
struct Faulty {
    store: MemoryStore,
    fault: Arc<Mutex<Option<Fault>>>,
    is_silent: bool,
}

impl SegmentStore for Faulty {
    fn location(&self) -> String {
        "faulty".into()
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        if std::mem::take(&mut self.is_silent) {
            return Err(StoreError::failed("no answer"));
        }
        self.store.read(from, visitor)
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        let Some(fault) = self.fault.lock().unwrap().take() else {
            return self.store.append(append);
        };
        match fault {
            Fault::Lost => self.store.fork().append(append)?,
            _ => self.store.append(append)?,
        }
        self.is_silent = fault == Fault::LandedThenSilent;
        Err(StoreError::failed("the connection dropped"))
    }
}

#[test]
fn an_id_is_given_out_only_if_its_append_is_known_to_have_landed() {
    for (fault, answer, next) in [
        (Fault::Lost, None, 2),
        (Fault::LandedThenFailed, Some(vec![2]), 3),
        (Fault::LandedThenSilent, None, 3),
    ] {
        let store = Faulty::default();
        let mut ledger = open(store.clone());
        assign(&mut ledger, &["first"]);
        *store.fault.lock().unwrap() = Some(fault);
        assert_eq!(try_assign(&mut ledger, &["doubtful"]).ok(), answer);
        assert_eq!(ledger.book().lookup("doubtful").is_some(), answer.is_some());
        assert_eq!(assign(&mut ledger, &["next"]), [next]);
        assert_eq!(open(store).book().checkpoint(), ledger.book().checkpoint());
    }
}

/// Every other read shows all that it should, and then finds that a writer has spoiled it.
struct Busy {
    store: MemoryStore,
    was_overtaken: bool,
}

impl SegmentStore for Busy {
    fn location(&self) -> String {
        "busy".into()
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        self.store.read(from, visitor)?;
        self.was_overtaken ^= true;
        if self.was_overtaken { Err(Overtaken.into()) } else { Ok(()) }
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        self.store.append(append)
    }
}

#[test]
fn every_kind_of_read_is_made_again_when_a_writer_overtakes_it() {
    let mut busy = Busy { store: MemoryStore::new(), was_overtaken: false };
    let mut ledger = open(busy.store.clone());
    assign(&mut ledger, &["first"]);
    let mut book = Book::read(&mut busy, &[]).unwrap();
    let witness = Witness::new("a store", book.checkpoint().unwrap());
    assign(&mut ledger, &["second"]);

    book.refresh(&mut busy, &[]).unwrap();
    assert_eq!(book.checkpoint(), ledger.book().checkpoint());
    assert_eq!(read_checkpoint(&mut busy).unwrap(), book.checkpoint());
    check_witness_quickly(&witness, &mut busy).unwrap();
    assert!(withdrawn_ids(&mut busy).unwrap().is_empty());
}

#[test]
fn racing_writers_agree_on_every_id() {
    let store = MemoryStore::new();
    let answers = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let (mut ledger, answers) = (open(store.clone()), &answers);
            scope.spawn(move || {
                for round in 0..20 {
                    let keys = [format!("shared {round}"), format!("own {writer} {round}")];
                    let numbers = assign(&mut ledger, &[&keys[0], &keys[1]]);
                    answers.lock().unwrap().extend(keys.into_iter().zip(numbers));
                }
            });
        }
    });
    let book = Book::read(&mut store.clone(), &[]).unwrap();
    assert_eq!(book.key_count(), 100);
    for (key, number) in answers.into_inner().unwrap() {
        assert_eq!(book.binding(&key).unwrap().id.number, number);
    }
}

#[test]
fn a_write_that_loses_a_race_gives_out_nothing() {
    let store = MemoryStore::new();
    let (mut slow, mut fast) = (open(store.clone()), open(store));
    assign(&mut fast, &["first"]);
    let lost = slow.write(|writer| {
        assign(&mut fast, &["fast"]);
        writer.assign("slow", writer.family("runs")?)
    });
    assert!(lost.unwrap_err().is_transient());
    assert_eq!(assign(&mut slow, &["slow", "fast"]), [3, 2]);
}

#[test]
fn a_write_that_panics_is_undone() {
    let mut ledger = open(MemoryStore::new());
    assign(&mut ledger, &["first"]);
    let write = std::panic::AssertUnwindSafe(|| {
        ledger.write::<(), LedgerError>(|writer| {
            panic!("after {:?}", writer.assign("lost", writer.family("runs")?))
        })
    });
    assert!(std::panic::catch_unwind(write).is_err());
    assert_eq!(ledger.book().lookup("lost"), None);
}

#[test]
fn every_signer_signs_and_pins_hold_for_readers_and_writers() {
    let [a, b, c] = [1, 2, 3].map(|seed| SigningKey::from_seed([seed; 32]));
    let mut store = MemoryStore::new();
    let signed = |signers: &[&SigningKey], pin: &SigningKey| Options {
        signers: signers.iter().copied().cloned().collect(),
        trusted_keys: vec![pin.fingerprint()],
        patience: Duration::ZERO,
        ..options()
    };
    assign(&mut Ledger::open(store.clone(), signed(&[&a, &b, &a], &b)).unwrap(), &["k"]);
    let signers = Book::read(&mut store, &[a.fingerprint()]).unwrap().signers();
    assert_eq!(signers, [(a.fingerprint(), 2), (b.fingerprint(), 2)].into());
    assert!(matches!(Book::read(&mut store, &[c.fingerprint()]), Err(LedgerError::Damaged { .. })));
    assert!(matches!(
        Ledger::open(store.clone(), signed(&[&c], &a)),
        Err(LedgerError::UntrustedSigner)
    ));

    let mut unsigned = Ledger::open(store, signed(&[], &a)).unwrap();
    assert_eq!(assign(&mut unsigned, &["k"]), [1]);
    assert!(matches!(try_assign(&mut unsigned, &["new"]), Err(LedgerError::NoSigner)));
}

#[test]
fn a_series_or_base_that_disagrees_is_an_error() {
    let store = MemoryStore::new();
    let mut ledger = open(store.clone());
    assign(&mut ledger, &["k"]);
    let other_series = Ledger::open(store, Options { series: Some("2".into()), ..options() });
    assert!(matches!(other_series, Err(LedgerError::OtherSeries { .. })));
    let mut add = |family, base| ledger.write(|writer| writer.add_family(family, base));
    assert!(matches!(add("runs", "other"), Err(LedgerError::OtherBase { .. })));
    assert!(matches!(add("files", "r"), Err(LedgerError::BaseTaken { .. })));
    assert!(matches!(add("files", "a-b"), Err(LedgerError::Grammar(_))));
    assert_eq!(ledger.book().segments().len(), 2);
}

/// Streams `keys` one at a time, and runs `meanwhile` before the last.
fn stream(
    ledger: &mut Ledger,
    keys: &[&str],
    meanwhile: impl FnOnce(),
) -> Result<Vec<u64>, LedgerError> {
    let ids = ledger.assign_stream("runs", |stream| {
        let (earlier, last) = keys.split_at(keys.len() - 1);
        earlier.iter().try_for_each(|key| stream.push(&[key]))?;
        meanwhile();
        stream.push(last)
    })?;
    Ok(ids.map(|id| id.number).collect())
}

#[test]
fn a_stream_lets_other_writers_pass_and_is_numbered_after_them() {
    let store = MemoryStore::default();
    let (mut slow, mut other) = (open(store.clone()), open(store.clone()));
    assign(&mut other, &["a"]);
    assert_eq!(stream(&mut slow, &["b", "a", "b"], || {}).unwrap(), [2, 1, 2]);

    let overtake = || assert_eq!(assign(&mut other, &["x", "d"]), [3, 4]);
    assert_eq!(stream(&mut slow, &["c", "a", "d", "c"], overtake).unwrap(), [5, 1, 4, 5]);
    assert_eq!(assign(&mut open(store), &["x", "d", "c", "new"]), [3, 4, 5, 6]);
}

#[test]
fn a_stream_gives_no_id_that_a_key_lost_meanwhile_and_a_failed_one_writes_nothing() {
    let store = MemoryStore::default();
    let (mut slow, mut other) = (open(store.clone()), open(store));
    assign(&mut other, &["a", "b"]);
    let join = || {
        other.write(|writer| writer.join("b", writer.find_id("r-1-1")?, None)).unwrap();
    };
    let refused = stream(&mut slow, &["b", "a"], join);
    assert!(matches!(refused, Err(LedgerError::IsAlias { .. })), "{refused:?}");
    assert!(stream(&mut slow, &["c", "b"], || {}).is_err());
    assert_eq!(assign(&mut slow, &["d"]), [3]);
}
