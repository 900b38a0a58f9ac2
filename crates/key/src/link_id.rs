//! Link ids: `link:<from>:<type>:<to>[:<discriminator>]`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use crate::escape::{push_escaped, unescape};
use crate::id::{Space, compare_ids};

pub(crate) const LINK_PREFIX: &str = "link:";

/// A link's id, in parts. It is as stable as the link's ends, and sorts in link order.
///
/// In the spelling, `%`, `:` and `|` inside a part are percent-encoded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LinkId<'a> {
    /// The id of the entry that the link leaves.
    pub from: Cow<'a, str>,
    /// The link's type.
    pub link_type: Cow<'a, str>,
    /// The id of the entry that the link reaches.
    pub to: Cow<'a, str>,
    /// What tells parallel links apart; empty if the source declares nothing.
    pub discriminator: Cow<'a, str>,
}

impl<'a> LinkId<'a> {
    /// The id with these parts.
    pub fn new(from: &'a str, link_type: &'a str, to: &'a str, discriminator: &'a str) -> Self {
        Self {
            from: from.into(),
            link_type: link_type.into(),
            to: to.into(),
            discriminator: discriminator.into(),
        }
    }

    /// Takes `text` apart; `None` unless it is exactly how some link's id is spelled.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix(LINK_PREFIX)?;
        let (mut colons, mut start) = (memchr::memchr_iter(b':', text.as_bytes()), 0);
        // One look at the whole is quicker than one at each part.
        let is_plain = memchr::memchr2(b'%', b'|', text.as_bytes()).is_none();
        let mut next_part = || {
            let end = colons.next().unwrap_or(text.len());
            let part = text.get(std::mem::replace(&mut start, end + 1)..end)?;
            if is_plain { Some(part.into()) } else { unescape(part) }
        };
        let (from, link_type, to) = (next_part()?, next_part()?, next_part()?);
        let discriminator = match text.get(start..) {
            Some(rest) => unescape(rest).filter(|part| !part.is_empty())?,
            None => Cow::Borrowed(""),
        };
        Some(Self { from, link_type, to, discriminator })
    }

    /// Appends the id's spelling to `out`.
    pub fn push_to(&self, out: &mut String) {
        let (from, to) = (LinkEnd::Spelled(&self.from), LinkEnd::Spelled(&self.to));
        push_link_id(out, from, &self.link_type, to, &self.discriminator);
    }
}

/// The id of an entry at one end of a link.
#[derive(Clone, Copy, Debug)]
pub enum LinkEnd<'a> {
    /// An id that fits the grammar, not yet spelled out.
    Numbered(&'a Space, u64),
    /// Any id.
    Spelled(&'a str),
}

/// Appends the spelling of a [`LinkId`] to `out`, without allocating.
#[inline]
pub fn push_link_id(
    out: &mut String,
    from: LinkEnd<'_>,
    link_type: &str,
    to: LinkEnd<'_>,
    discriminator: &str,
) {
    let push_end = |out: &mut String, end| match end {
        LinkEnd::Numbered(space, number) => space.push_id(number, out),
        LinkEnd::Spelled(id) => push_escaped(out, id),
    };
    out.push_str(LINK_PREFIX);
    push_end(out, from);
    out.push(':');
    push_escaped(out, link_type);
    out.push(':');
    push_end(out, to);
    if !discriminator.is_empty() {
        out.push(':');
        push_escaped(out, discriminator);
    }
}

impl Ord for LinkId<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        compare_ids(&self.from, &other.from)
            .then_with(|| self.link_type.cmp(&other.link_type))
            .then_with(|| compare_ids(&self.to, &other.to))
            .then_with(|| self.discriminator.cmp(&other.discriminator))
    }
}

impl PartialOrd for LinkId<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for LinkId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.push_to(&mut text);
        f.pad(&text)
    }
}
