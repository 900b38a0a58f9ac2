//! Sets of entries whose cost follows the chunks that they touch.

use frostline_store::{Node, SLOT_BITS};

/// A page covers one chunk of the store.
const PAGE_WORDS: usize = (1 << SLOT_BITS) / 64;

type Page = [u64; PAGE_WORDS];

/// The page, the word in it, and the bit in that.
#[inline]
fn place(node: Node) -> (usize, usize, u64) {
    let word = node.index() / 64;
    (word / PAGE_WORDS, word % PAGE_WORDS, 1 << (node.index() % 64))
}

/// The entries in one word.
fn nodes_of(page: usize, word: usize, mut bits: u64) -> impl Iterator<Item = Node> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(Node::from_index((page * PAGE_WORDS + word) * 64 + bit))
    })
}

/// A set of entries.
#[derive(Clone, Debug, Default)]
pub struct NodeSet {
    pages: Vec<Option<Box<Page>>>,
}

impl NodeSet {
    /// Whether `node` is in the set.
    #[inline]
    pub fn contains(&self, node: Node) -> bool {
        let (page, word, bit) = place(node);
        matches!(self.pages.get(page), Some(Some(page)) if page[word] & bit != 0)
    }

    /// Adds `node`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, node: Node) -> bool {
        let (page, word, bit) = place(node);
        let word = match self.pages.get_mut(page) {
            Some(Some(page)) => &mut page[word],
            _ => &mut self.add_page(page)[word],
        };
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    #[cold]
    fn add_page(&mut self, page: usize) -> &mut Page {
        self.pages.resize(self.pages.len().max(page + 1), None);
        self.pages[page].insert(Box::new([0; PAGE_WORDS]))
    }

    /// Takes `node` out, and says whether it was there.
    pub fn remove(&mut self, node: Node) -> bool {
        let (page, word, bit) = place(node);
        let was_there = self.contains(node);
        if let Some(Some(page)) = self.pages.get_mut(page) {
            page[word] &= !bit;
        }
        was_there
    }

    /// The entries, in id order.
    pub fn iter(&self) -> impl Iterator<Item = Node> {
        let pages = self.pages.iter().enumerate();
        let pages = pages.filter_map(|(number, page)| Some((number, page.as_ref()?)));
        pages.flat_map(|(number, page)| {
            page.iter().enumerate().flat_map(move |(word, bits)| nodes_of(number, word, *bits))
        })
    }

    /// Fixes the set, so that its entries can be numbered.
    pub fn ranked(self) -> RankedSet {
        let mut len = 0;
        let rank_page = |page: &Option<Box<Page>>| {
            let first = len;
            let ranks = page.iter().flat_map(|page| page.iter()).map(|bits| {
                let before = (len - first) as u16;
                len += bits.count_ones() as usize;
                before
            });
            (first, ranks.collect())
        };
        RankedSet { ranks: self.pages.iter().map(rank_page).collect(), set: self, len }
    }
}

impl FromIterator<Node> for NodeSet {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        let mut set = Self::default();
        set.extend(nodes);
        set
    }
}

impl Extend<Node> for NodeSet {
    fn extend<I: IntoIterator<Item = Node>>(&mut self, nodes: I) {
        nodes.into_iter().for_each(|node| _ = self.insert(node));
    }
}

/// A fixed set of entries, numbered from 0 in id order.
#[derive(Clone, Debug, Default)]
pub struct RankedSet {
    set: NodeSet,
    /// By page, the entries before it, and by word those before that within the page.
    ranks: Vec<(usize, Box<[u16]>)>,
    len: usize,
}

impl RankedSet {
    /// The entries.
    pub fn set(&self) -> &NodeSet {
        &self.set
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of `node`, if it is in the set.
    #[inline]
    pub fn rank(&self, node: Node) -> Option<usize> {
        let (page, word, bit) = place(node);
        let bits = self.set.pages.get(page)?.as_ref()?[word];
        let (first, words) = &self.ranks[page];
        let earlier = usize::from(words[word]) + (bits & (bit - 1)).count_ones() as usize;
        (bits & bit != 0).then_some(first + earlier)
    }

    /// The entry with this number.
    pub fn node(&self, rank: usize) -> Option<Node> {
        let page = self.ranks.partition_point(|(first, _)| *first <= rank).checked_sub(1)?;
        let (first, words) = &self.ranks[page];
        let rank = rank - first;
        let word = words.partition_point(|before| usize::from(*before) <= rank).checked_sub(1)?;
        let bits = self.set.pages[page].as_ref()?[word];
        nodes_of(page, word, bits).nth(rank - usize::from(words[word]))
    }
}
