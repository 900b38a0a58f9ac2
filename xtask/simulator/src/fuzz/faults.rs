//! Backends that fail, or stand still, at a chosen write.

use std::io;
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use frostline::segment::{Append, Position, SegmentStore, StoreError, Visitor};
use frostline::store::{Bytes, HeadTag, ObjectError, ObjectName, ObjectStore, Pin, Swap};
use frostline_system::threads;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Store,
    Ledger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mishap {
    /// The write fails. Of a batch of objects, some land.
    Error,
    /// So do all later ones.
    FullDisk,
    /// The write lands, and reports an error.
    Landed,
    /// The write lands, and the backend never answers again.
    Lost,
    /// The writer waits while another runs.
    Overtaken,
}

impl Mishap {
    pub(super) const FAILURES: [Self; 4] = [Self::Error, Self::FullDisk, Self::Landed, Self::Lost];
}

/// A mishap at the `nth` write to a place, from 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fault {
    pub(super) place: Place,
    pub(super) nth: usize,
    pub(super) mishap: Mishap,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) fault: Option<Fault>,
    /// Tells that the writer is waiting, and then hears when it may go on.
    pub(super) pause: Option<(Sender<()>, Receiver<()>)>,
    pub(super) writes: [usize; 2],
    pub(super) struck: Option<Mishap>,
    /// A collect has landed once it moves the head. It may move it again, to note advice on `gc`,
    /// and a rival that came in between would not have overtaken it.
    pub(super) is_collect: bool,
    is_in_turn: bool,
}

impl State {
    fn struck_at(&self, place: Place) -> Option<Mishap> {
        self.struck.filter(|_| self.fault.is_some_and(|fault| fault.place == place))
    }
}

/// What all of one writer's calls pass through.
#[derive(Clone, Default)]
pub(super) struct Gate(Arc<(Mutex<State>, Condvar)>);

fn injected() -> io::Error {
    io::Error::other("an injected fault")
}

impl Gate {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read<T>(&self, place: Place, read: impl FnOnce() -> T) -> io::Result<T> {
        let is_lost = self.state().struck_at(place) == Some(Mishap::Lost);
        if is_lost { Err(injected()) } else { Ok(read()) }
    }

    /// `write` is told whether it may do the whole of its work.
    fn write<T>(&self, place: Place, write: impl FnOnce(bool) -> T) -> io::Result<T> {
        let mut state = self.state();
        // A collect stores objects while its ledger commits. A replay needs one order of the two,
        // which a single thread has anyway.
        if place == Place::Store && state.pause.is_some() && threads::limit() > 1 {
            let waited =
                self.0.1.wait_timeout_while(state, Duration::from_secs(5), |it| it.is_in_turn);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        if matches!(state.struck_at(place), Some(Mishap::FullDisk | Mishap::Lost)) {
            return Err(injected());
        }
        let nth = state.writes[place as usize];
        state.writes[place as usize] += 1;
        let Some(Fault { mishap, .. }) =
            state.fault.filter(|it| (it.place, it.nth) == (place, nth))
        else {
            return Ok(write(true));
        };
        state.struck = Some(mishap);
        if let Some((waiting, go_on)) = state.pause.take() {
            // Either fails only if the other side has given up, and then there is no one to wait for.
            let _ = waiting.send(()).map(|()| go_on.recv());
            return Ok(write(true));
        }
        write(matches!(mishap, Mishap::Landed | Mishap::Lost));
        Err(injected())
    }
}

/// A backend behind a gate. A ledger's turns exclude no one, since safety may not rest on them.
pub(super) struct Gated<T>(pub(super) T, pub(super) Gate);

fn flatten<T>(result: io::Result<Result<T, ObjectError>>) -> Result<T, ObjectError> {
    result.map_err(|error| ObjectError::backend("reach the store", error))?
}

fn part<T>(items: &[T], is_whole: bool) -> &[T] {
    if is_whole { items } else { &items[items.len().div_ceil(2)..] }
}

impl ObjectStore for Gated<Arc<dyn ObjectStore>> {
    fn location(&self) -> String {
        self.0.location()
    }

    fn read(&self, name: &ObjectName, range: Range<u64>) -> Result<Bytes, ObjectError> {
        flatten(self.1.read(Place::Store, || self.0.read(name, range)))
    }

    fn put(&self, objects: &[(ObjectName, Bytes)]) -> Result<(), ObjectError> {
        flatten(self.1.write(Place::Store, |is_whole| self.0.put(part(objects, is_whole))))
    }

    fn list(&self) -> Result<Vec<(ObjectName, u64)>, ObjectError> {
        flatten(self.1.read(Place::Store, || self.0.list()))
    }

    fn delete(&self, names: &[ObjectName]) -> Result<(), ObjectError> {
        flatten(self.1.write(Place::Store, |is_whole| self.0.delete(part(names, is_whole))))
    }

    fn head(&self) -> Result<Option<(Bytes, HeadTag)>, ObjectError> {
        flatten(self.1.read(Place::Store, || self.0.head()))
    }

    fn swap_head(&self, expected: Option<&HeadTag>, head: Bytes) -> Result<Swap, ObjectError> {
        let swap = |lands| if lands { self.0.swap_head(expected, head) } else { Ok(Swap::Lost) };
        let swapped = flatten(self.1.write(Place::Store, swap))?;
        let mut state = self.1.state();
        if state.is_collect && !matches!(swapped, Swap::Lost) {
            state.fault.take_if(|fault| fault.mishap == Mishap::Overtaken);
        }
        Ok(swapped)
    }

    fn pin(&self, name: &ObjectName) -> Result<Option<Pin>, ObjectError> {
        self.0.pin(name)
    }

    fn is_pinned(&self, name: &ObjectName) -> Result<bool, ObjectError> {
        self.0.is_pinned(name)
    }

    fn is_remote(&self) -> bool {
        self.0.is_remote()
    }
}

impl SegmentStore for Gated<Box<dyn SegmentStore>> {
    fn location(&self) -> String {
        self.0.location()
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        self.1.read(Place::Ledger, || self.0.read(from, visitor))?
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        self.1.write(Place::Ledger, |lands| if lands { self.0.append(append) } else { Ok(()) })?
    }

    fn begin_turn(&mut self) -> Result<(), StoreError> {
        self.1.state().is_in_turn = true;
        Ok(())
    }

    fn end_turn(&mut self) {
        self.1.state().is_in_turn = false;
        self.1.0.1.notify_all();
    }
}
