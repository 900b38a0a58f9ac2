//! The logical digests of a chunk's entries and of the links that leave them.

use frostline_key::Digest;

use crate::encoding::{Domain, push_bytes, push_varint};
use crate::entry::IdKind;
use crate::node::IdRef;
use crate::value::Properties;

/// An id, with a number that is equal for ids of one space and for no others.
pub(crate) type SpacedId<'a> = (IdRef<'a>, usize);

/// Writes a sequence of ids, spelling out a space only where it changes.
#[derive(Default)]
struct IdEncoder {
    space: Option<usize>,
}

impl IdEncoder {
    #[inline]
    fn push(&mut self, out: &mut Vec<u8>, (id, space_number): SpacedId<'_>) {
        match id {
            IdRef::Numbered(space, number) => {
                if self.space.replace(space_number) == Some(space_number) {
                    out.push(0);
                } else {
                    out.push(1);
                    push_bytes(out, space.base().as_bytes());
                    push_bytes(out, space.series().as_bytes());
                }
                push_varint(out, number);
            }
            IdRef::Listed(id) => {
                out.push(2);
                push_bytes(out, id.as_bytes());
            }
        }
    }
}

pub(crate) struct EntriesDigest {
    body: Vec<u8>,
    ids: IdEncoder,
}

impl EntriesDigest {
    pub(crate) fn new(kind: IdKind) -> Self {
        let kind = match kind {
            IdKind::Ledger => 0,
            IdKind::Minted => 1,
            IdKind::Public => 2,
        };
        Self { body: vec![kind], ids: IdEncoder::default() }
    }

    /// Entries come in id order.
    #[inline]
    pub(crate) fn push(&mut self, id: IdRef<'_>, content: Digest) {
        self.ids.push(&mut self.body, (id, 0));
        self.body.extend_from_slice(&content.0);
    }

    pub(crate) fn finish(self) -> Digest {
        Domain::ChunkEntries.digest(&self.body)
    }
}

#[derive(Default)]
pub(crate) struct LinksDigest<'a> {
    body: Vec<u8>,
    from: IdEncoder,
    to: IdEncoder,
    link_type: Option<&'a str>,
}

impl<'a> LinksDigest<'a> {
    /// Begins the `count` links, at least one, that leave `from`. Entries come in id order.
    #[inline]
    pub(crate) fn begin(&mut self, from: IdRef<'_>, count: usize) {
        self.from.push(&mut self.body, (from, 0));
        push_varint(&mut self.body, count as u64);
    }

    /// Links come in link order.
    #[inline]
    pub(crate) fn push(
        &mut self,
        link_type: &'a str,
        to: SpacedId<'_>,
        discriminator: &[u8],
        properties: Properties<'_>,
    ) {
        let repeats = self
            .link_type
            .replace(link_type)
            .is_some_and(|last| std::ptr::eq(last, link_type) || last == link_type);
        self.body.push(
            u8::from(!repeats)
                | u8::from(!discriminator.is_empty()) << 1
                | u8::from(!properties.is_empty()) << 2,
        );
        if !repeats {
            push_bytes(&mut self.body, link_type.as_bytes());
        }
        self.to.push(&mut self.body, to);
        for part in [discriminator, properties.0].into_iter().filter(|part| !part.is_empty()) {
            push_bytes(&mut self.body, part);
        }
    }

    pub(crate) fn finish(self) -> Digest {
        Domain::ChunkLinks.digest(&self.body)
    }
}
