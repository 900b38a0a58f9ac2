//! Traversal and the view, against petgraph's own graph.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::collections::{BTreeMap, BTreeSet};

use frostline_graph::{Budget, NodeSet, Route, Traversal, Way, visit};
use frostline_key::Space;
use frostline_store::{
    Contents, Draft, Generation, IdKind, LinkBatch, Node, Properties, Shape, Store,
};
use petgraph::algo::{
    bellman_ford, connected_components, dijkstra, ford_fulkerson, page_rank, tarjan_scc,
};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeRef, IntoEdgeReferences, IntoNodeIdentifiers, NodeIndexable};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same graph in a generation and in petgraph, with the former's entries by index.
fn both(entries: usize, edges: &[(usize, usize)]) -> (Generation, Vec<Node>, DiGraph<(), u32>) {
    let (mut contents, mut batch, mut oracle) = (Contents::new(), LinkBatch::new(), DiGraph::new());
    contents.push(&Shape::new("things", ["Thing"]), Properties::EMPTY, None);
    let mut draft = Draft::new(&Store::in_memory().empty().unwrap());
    let space = draft.space(&Space::new("t", "1").unwrap(), IdKind::Ledger).unwrap();
    // Spread over several chunks, with gaps.
    let number = |entry: usize| (1 + entry * (50_000 / entries)) as u64;
    let places: Vec<_> =
        (0..entries).map(|entry| draft.place(space, number(entry)).unwrap()).collect();
    for place in &places {
        draft.put_entry(*place, contents.get(0), []);
        oracle.add_node(());
    }
    for (nth, &(from, to)) in edges.iter().enumerate() {
        batch.push(["A", "B"][nth % 2], &nth.to_string(), Properties::EMPTY);
        oracle.add_edge(NodeIndex::new(from), NodeIndex::new(to), 1);
    }
    draft.put_links(
        "test",
        &batch,
        edges.iter().map(|&(from, to)| [places[from], places[to]]).collect(),
    );
    let generation = draft.build().unwrap().generation().clone();
    let nodes = generation.chunks().flat_map(|chunk| chunk.nodes().unwrap()).collect();
    (generation, nodes, oracle)
}

fn check_traversal(entries: usize, edges: &[(usize, usize)], way: Way) {
    let (generation, nodes, mut oracle) = both(entries, edges);
    match way {
        Way::Out => {}
        Way::In => oracle.reverse(),
        Way::Both => {
            oracle.extend_with_edges(edges.iter().map(|&(from, to)| (to as u32, from as u32, 1)))
        }
    }
    let depths = dijkstra(&oracle, NodeIndex::new(0), None, |edge| *edge.weight());
    let expected = oracle.node_indices().filter_map(|entry| {
        let depth = *depths.get(&entry)?;
        let earlier = oracle.neighbors_directed(entry, petgraph::Incoming);
        let predecessor =
            earlier.filter(|other| depths.get(other).is_some_and(|at| at + 1 == depth)).min();
        Some((nodes[entry.index()], depth, predecessor.map(|entry| nodes[entry.index()])))
    });
    let route = Route::new(&generation, way);
    let traversal = Traversal::run([nodes[0]], u32::MAX, &route, &Budget::unlimited()).unwrap();
    let found = traversal.iter().map(|entry| (entry.node, entry.depth, entry.predecessor()));
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn a_frontier_that_is_shared_among_threads_gives_the_least_predecessors() {
    let far = |nth: usize| (nth * nth / 7 + nth * 31) % 9_001;
    let edges: Vec<_> = (0..45_000).map(|nth| (nth / 5, far(nth))).collect();
    check_traversal(9_001, &edges, Way::Both);
}

fn edges() -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec((0..12usize, 0..12usize), 0..30)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn depths_and_predecessors_agree(edges in edges(), way in prop::sample::select(&[Way::Out, Way::In, Way::Both][..])) {
        check_traversal(12, &edges, way);
    }

    #[test]
    fn algorithms_give_the_same_on_the_view(edges in edges()) {
        let (generation, nodes, oracle) = both(12, &edges);
        let (first, last) = (NodeIndex::new(0), NodeIndex::new(11));
        visit(&generation, |view| {
            assert_eq!(view.node_identifiers().collect::<Vec<_>>(), nodes);
            assert_eq!(view.edge_references().count(), edges.len());
            assert_eq!(connected_components(view), connected_components(&oracle));

            let ours = tarjan_scc(view).into_iter().map(|part| part.iter().map(|node| view.to_index(*node)).collect());
            let theirs = tarjan_scc(&oracle).into_iter().map(|part| part.iter().map(|node| node.index()).collect());
            assert_eq!(ours.collect::<BTreeSet<BTreeSet<_>>>(), theirs.collect());

            assert_eq!(page_rank(view, 0.85, 5), page_rank(&oracle, 0.85_f64, 5));
            let flow = view.weighted(|_| 1_u32, |view| ford_fulkerson(view, nodes[0], nodes[11]).0);
            assert_eq!(flow, ford_fulkerson(&oracle, first, last).0);
            let lengths = oracle.map(|_, _| (), |_, _| 0.5);
            let paths = view.weighted(|_| 0.5, |view| bellman_ford(view, nodes[0]).unwrap());
            assert_eq!(paths.distances, bellman_ford(&lengths, first).unwrap().distances);
            assert!(view.edge_references().all(|edge| edge.source() == edge.id().from));
        })
        .unwrap();
    }

    #[test]
    fn ranks_count_the_entries_before(indexes in prop::collection::btree_set(0..100_000usize, 0..200)) {
        let ranks: BTreeMap<_, _> = indexes.into_iter().map(Node::from_index).zip(0..).collect();
        let set = ranks.keys().copied().collect::<NodeSet>().ranked();
        prop_assert!(set.set().iter().eq(ranks.keys().copied()));
        prop_assert_eq!(set.node(ranks.len()), None);
        for (&node, &rank) in &ranks {
            prop_assert_eq!((set.rank(node), set.node(rank)), (Some(rank), Some(node)));
            let next = Node::from_index(node.index() + 1);
            prop_assert_eq!(set.rank(next), ranks.get(&next).copied());
        }
    }
}
