//! The conformance kit must fail a store that breaks a rule, and name that rule.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::yield_now;

use frostline_segment::conformance::{Rule, check};
use frostline_segment::{
    Append, Header, LedgerId, Position, Record, Records, Seal, SegmentStore, StoreError, Visitor,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    InventsAHeader,
    CutsKeysAtNul,
    IgnoresThePosition,
    AcceptsARepeat,
    ChecksOnlyTheNumber,
    KeepsRecordsOfAFailure,
    ChecksBeforeLocking,
    ReadsRecordsLater,
    NeverEndsATurn,
}

#[derive(Clone, Default)]
struct Tables {
    header: Option<Header>,
    seals: Vec<Seal>,
    batches: Vec<Records>,
}

#[derive(Default)]
struct Shared {
    tables: Mutex<Tables>,
    turn: AtomicBool,
    /// Lets the flaws that need a race wait for one, so that these tests do not depend on luck.
    calls: AtomicUsize,
}

struct Flawed(Flaw, Arc<Shared>);

impl Flawed {
    fn wait_for_another_append(&self, seen: usize) {
        let started = std::time::Instant::now();
        while self.1.calls.load(SeqCst) == seen && started.elapsed().as_millis() < 20 {
            yield_now();
        }
    }
}

impl SegmentStore for Flawed {
    fn location(&self) -> String {
        format!("{:?}", self.0)
    }

    fn read(&mut self, mut from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        let Tables { mut header, seals, mut batches } = self.1.tables.lock().unwrap().clone();
        match self.0 {
            Flaw::InventsAHeader => {
                header = Some(Header { ledger: LedgerId::new("x"), series: "1".into() })
            }
            Flaw::IgnoresThePosition => from = Position::START,
            Flaw::ReadsRecordsLater => {
                self.wait_for_another_append(self.1.calls.fetch_add(1, SeqCst) + 1);
                batches = self.1.tables.lock().unwrap().batches.clone();
            }
            _ => {}
        }
        header.into_iter().for_each(|header| visitor.header(header));
        seals
            .into_iter()
            .filter(|seal| seal.segment >= from.segment)
            .for_each(|seal| visitor.seal(seal));
        for (seq, record) in batches.iter().flat_map(|batch| batch.seqs().zip(batch.iter())) {
            let cut = record.key.find('\0').filter(|_| self.0 == Flaw::CutsKeysAtNul);
            if seq >= from.seq {
                visitor.record(
                    seq,
                    Record { key: &record.key[..cut.unwrap_or(record.key.len())], ..record },
                );
            }
        }
        Ok(())
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        let mut tables = self.1.tables.lock().unwrap();
        let last = tables.seals.last().map(|seal| (seal.segment, &*seal.body_sha256));
        let last_number = last.map_or(0, |(segment, _)| segment);
        match self.0 {
            Flaw::AcceptsARepeat if append.segment == last_number => return Ok(()),
            Flaw::ChecksOnlyTheNumber if append.segment == last_number + 1 => {}
            _ => append.check_head(last)?,
        }
        let calls = self.1.calls.fetch_add(1, SeqCst) + 1;
        if matches!(self.0, Flaw::ChecksBeforeLocking) {
            drop(tables);
            self.wait_for_another_append(calls);
            tables = self.1.tables.lock().unwrap();
        }
        let (header, kept) = (append.header.clone(), tables.batches.len());
        let seal = append.drain(|batch| {
            tables.batches.push(batch.clone());
            Ok::<_, StoreError>(())
        });
        if seal.is_err() && self.0 != Flaw::KeepsRecordsOfAFailure {
            tables.batches.truncate(kept);
        }
        tables.seals.push(seal?);
        tables.header.get_or_insert(header);
        drop(tables);
        if self.0 == Flaw::ReadsRecordsLater {
            self.wait_for_another_append(calls);
        }
        Ok(())
    }

    fn begin_turn(&mut self) -> Result<(), StoreError> {
        match self.0 == Flaw::NeverEndsATurn && self.1.turn.swap(true, SeqCst) {
            true => Err(StoreError::Locked { holder: "an earlier handle".into() }),
            false => Ok(()),
        }
    }
}

#[test]
fn each_flaw_is_named() {
    for (flaw, rule) in [
        (Flaw::None, None),
        (Flaw::InventsAHeader, Some(Rule::StartsEmpty)),
        (Flaw::CutsKeysAtNul, Some(Rule::Fidelity)),
        (Flaw::IgnoresThePosition, Some(Rule::Position)),
        (Flaw::AcceptsARepeat, Some(Rule::LandedAppend)),
        (Flaw::ChecksOnlyTheNumber, Some(Rule::Condition)),
        (Flaw::KeepsRecordsOfAFailure, Some(Rule::Atomic)),
        (Flaw::ChecksBeforeLocking, Some(Rule::OneWinner)),
        (Flaw::ReadsRecordsLater, Some(Rule::Snapshot)),
        (Flaw::NeverEndsATurn, Some(Rule::Turns)),
    ] {
        let outcome = check(|| {
            let shared = Arc::<Shared>::default();
            move || Flawed(flaw, Arc::clone(&shared))
        });
        assert_eq!(
            outcome.clone().err().map(|violation| violation.rule),
            rule,
            "{flaw:?}: {outcome:?}"
        );
    }
}
