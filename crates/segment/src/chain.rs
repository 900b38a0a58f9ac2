//! The segments that a reader has verified.

use frostline_key::Digest;

use crate::checkpoint::running_digest;
use crate::{
    Checkpoint, Header, Overtaken, Position, Record, Seal, SegmentStore, Signer, StoreError,
    Subject, Visitor,
};

/// A verified segment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Segment {
    /// Its row, as stored.
    pub seal: Seal,
    /// What it says of itself.
    pub subject: Subject,
    /// Who signed it.
    pub signers: Vec<Signer>,
    /// The digest of its body.
    pub body: Digest,
    /// The running digest of the ledger up to and including it.
    pub running: Digest,
}

/// The verified segments of one ledger, without their records.
///
/// It grows by [`catch_up`](Self::catch_up) and [`append`](Self::append).
#[derive(Clone, Debug, Default)]
pub struct Chain {
    segments: Vec<Segment>,
}

impl Chain {
    /// The segments, in order.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The segment with this number.
    pub fn segment(&self, number: u64) -> Option<&Segment> {
        self.segments.get(usize::try_from(number.checked_sub(1)?).ok()?)
    }

    /// The number of the last segment, or 0.
    pub fn last_number(&self) -> u64 {
        self.segments.len() as u64
    }

    /// How many records the segments sign.
    pub fn record_count(&self) -> u64 {
        self.segments.last().map_or(0, |segment| segment.subject.end() - 1)
    }

    /// The ledger's header, if it has a segment.
    pub fn header(&self) -> Option<Header> {
        let Subject { ledger, series, .. } = &self.segments.first()?.subject;
        Some(Header { ledger: ledger.clone(), series: series.clone() })
    }

    /// The checkpoint at `segment`.
    pub fn checkpoint_at(&self, segment: u64) -> Option<Checkpoint> {
        let Segment { subject, running, .. } = self.segment(segment)?;
        Some(Checkpoint { ledger: subject.ledger.clone(), segment, digest: *running })
    }

    /// Forgets the segments after `segment`.
    pub fn truncate(&mut self, segment: u64) {
        self.segments.truncate(usize::try_from(segment).unwrap_or(usize::MAX));
    }

    pub(crate) fn push(
        &mut self,
        seal: Seal,
        subject: Subject,
        signers: Vec<Signer>,
        body: Digest,
    ) {
        let running = running_digest(self.segments.last().map(|last| last.running), body);
        self.segments.push(Segment { seal, subject, signers, body, running });
    }
}

/// A store's header and seals, unverified.
#[derive(Default)]
pub(crate) struct Seals {
    pub(crate) header: Option<Header>,
    pub(crate) seals: Vec<Seal>,
}

impl Seals {
    pub(crate) fn read(store: &mut dyn SegmentStore, from: u64) -> Result<Self, StoreError> {
        Overtaken::read_past(|| {
            let mut seals = Self::default();
            store.read(Position::seals_from(from), &mut seals).map(|()| seals)
        })
    }
}

impl Visitor for Seals {
    fn header(&mut self, header: Header) {
        self.header = Some(header);
    }

    fn seal(&mut self, seal: Seal) {
        self.seals.push(seal);
    }

    fn record(&mut self, _: u64, _: Record<'_>) {}
}
