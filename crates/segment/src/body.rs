//! The digest of a segment's body. The body itself is never held whole.

use frostline_key::Digest;
use ring::digest::{Context, SHA256};

use crate::canonical::{is_plain, push_escaped};
use crate::{Record, Records, Target, crypto};

/// What precedes both the hashed body and the signed digest.
pub(crate) const PREFIX: &[u8] = b"httk-seal-v1\0";

/// Small enough to stay in the first-level cache between encoding and hashing.
const BUFFER_BYTES: usize = 16 * 1024;

pub(crate) struct BodyHasher {
    context: Context,
    buffer: Vec<u8>,
    has_records: bool,
}

/// Whether a batch needs no escapes. Nearly all do not, and one pass over a batch finds out.
#[derive(Clone, Copy)]
pub(crate) struct Plain(bool);

impl Plain {
    pub(crate) fn of(batch: &Records) -> Self {
        Self(is_plain(batch.text()))
    }
}

impl BodyHasher {
    pub(crate) fn new(created_at: &str) -> Self {
        let mut buffer = Vec::with_capacity(1024);
        buffer.extend(PREFIX);
        buffer.extend(br#"{"created_at":""#);
        push_escaped(&mut buffer, created_at);
        buffer.extend(br#"","format":"httk-seal","format_version":1,"#);
        buffer.extend(br#""kind":"httk-idledger-segment","records":["#);
        Self { context: Context::new(&SHA256), buffer, has_records: false }
    }

    #[inline]
    pub(crate) fn push(&mut self, record: Record<'_>, Plain(plain): Plain) {
        let out = &mut self.buffer;
        if std::mem::replace(&mut self.has_records, true) {
            out.push(b',');
        }
        let push_text = |out: &mut Vec<u8>, text: &str| match plain {
            true => out.extend_from_slice(text.as_bytes()),
            false => push_escaped(out, text),
        };
        match record.target {
            Target::Assigned { family, id } => {
                out.extend_from_slice(br#"{"family":""#);
                push_text(out, family);
                out.extend_from_slice(br#"","id":""#);
                push_text(out, id);
            }
            Target::AliasOf(id) => {
                out.extend_from_slice(br#"{"alias_of":""#);
                push_text(out, id);
            }
        }
        out.extend_from_slice(br#"","key":""#);
        push_text(out, record.key);
        if let Some(id) = record.supersedes {
            out.extend_from_slice(br#"","supersedes":""#);
            push_text(out, id);
        }
        out.extend_from_slice(br#""}"#);
        if out.len() >= BUFFER_BYTES {
            self.context.update(out);
            out.clear();
        }
    }

    pub(crate) fn finish(mut self, canonical_subject: &[u8]) -> Digest {
        for part in [&self.buffer[..], br#"],"subject":"#, canonical_subject, b"}"] {
            self.context.update(part);
        }
        crypto::finish(self.context)
    }
}
