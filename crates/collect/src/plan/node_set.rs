//! A set of one generation's entries.

use frostline_store::{Generation, Node};

pub(super) struct NodeSet(Vec<u64>);

impl NodeSet {
    pub(super) fn new(generation: &Generation) -> Self {
        Self(vec![0; generation.node_bound().div_ceil(64)])
    }

    /// Whether `node` is new to the set.
    pub(super) fn insert(&mut self, node: Node) -> bool {
        let is_new = !self.contains(node);
        self.0[node.index() / 64] |= 1 << (node.index() % 64);
        is_new
    }

    pub(super) fn contains(&self, node: Node) -> bool {
        self.0[node.index() / 64] >> (node.index() % 64) & 1 == 1
    }

    /// The entries, in id order.
    pub(super) fn iter(&self) -> impl Iterator<Item = Node> {
        let words = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(at, word)| {
            let bits = (0..64).filter(move |bit| word >> bit & 1 == 1);
            bits.map(move |bit| Node::from_index(at * 64 + bit))
        })
    }
}

impl Extend<Node> for NodeSet {
    fn extend<I: IntoIterator<Item = Node>>(&mut self, nodes: I) {
        nodes.into_iter().for_each(|node| _ = self.insert(node));
    }
}
