//! petgraph's visit traits.

use std::iter::Map;

use frostline_store::{Direction, Link, Node};
use petgraph::data::DataMap;
use petgraph::visit::{
    Data, EdgeCount, EdgeIndexable, EdgeRef, GetAdjacencyMatrix, GraphBase, GraphProp, GraphRef,
    IntoEdgeReferences, IntoEdges, IntoEdgesDirected, IntoNeighbors, IntoNeighborsDirected,
    IntoNodeIdentifiers, IntoNodeReferences, NodeCompactIndexable, NodeCount, NodeIndexable,
    VisitMap, Visitable,
};

use crate::{Edge, Edges, NodeSet, View};

type All<'a, T> = Box<dyn Iterator<Item = T> + 'a>;
type Neighbours<'a, W> = Map<Edges<'a, W>, fn(Edge<W>) -> Node>;

impl<W> GraphBase for View<'_, W> {
    type EdgeId = Link;
    type NodeId = Node;
}

impl<W> GraphRef for View<'_, W> {}

impl<W> GraphProp for View<'_, W> {
    type EdgeType = petgraph::Directed;
}

impl<W> Data for View<'_, W> {
    type NodeWeight = ();
    type EdgeWeight = W;
}

impl<W: Copy> EdgeRef for Edge<W> {
    type NodeId = Node;
    type EdgeId = Link;
    type Weight = W;

    fn source(&self) -> Node {
        self.link.from
    }

    fn target(&self) -> Node {
        self.link.to
    }

    fn weight(&self) -> &W {
        &self.weight
    }

    fn id(&self) -> Link {
        self.link
    }
}

impl<'a, W> IntoNeighbors for View<'a, W> {
    type Neighbors = Neighbours<'a, W>;

    fn neighbors(self, node: Node) -> Self::Neighbors {
        self.neighbors_directed(node, petgraph::Outgoing)
    }
}

impl<'a, W> IntoNeighborsDirected for View<'a, W> {
    type NeighborsDirected = Neighbours<'a, W>;

    fn neighbors_directed(self, node: Node, direction: petgraph::Direction) -> Neighbours<'a, W> {
        match direction {
            petgraph::Outgoing => self.links(node, Direction::Out).map(|edge| edge.link.to),
            petgraph::Incoming => self.links(node, Direction::In).map(|edge| edge.link.from),
        }
    }
}

impl<'a, W: Copy> IntoEdgeReferences for View<'a, W> {
    type EdgeRef = Edge<W>;
    type EdgeReferences = All<'a, Edge<W>>;

    fn edge_references(self) -> Self::EdgeReferences {
        Box::new(self.node_identifiers().flat_map(move |node| self.edges(node)))
    }
}

impl<'a, W: Copy> IntoEdges for View<'a, W> {
    type Edges = Edges<'a, W>;

    fn edges(self, node: Node) -> Edges<'a, W> {
        self.links(node, Direction::Out)
    }
}

impl<'a, W: Copy> IntoEdgesDirected for View<'a, W> {
    type EdgesDirected = Edges<'a, W>;

    fn edges_directed(self, node: Node, direction: petgraph::Direction) -> Edges<'a, W> {
        match direction {
            petgraph::Outgoing => self.links(node, Direction::Out),
            petgraph::Incoming => self.links(node, Direction::In),
        }
    }
}

impl<'a, W> IntoNodeIdentifiers for View<'a, W> {
    type NodeIdentifiers = All<'a, Node>;

    fn node_identifiers(self) -> All<'a, Node> {
        Box::new(self.part.nodes.set().iter())
    }
}

impl<'a, W> IntoNodeReferences for View<'a, W> {
    type NodeRef = (Node, ());
    type NodeReferences = All<'a, (Node, ())>;

    fn node_references(self) -> Self::NodeReferences {
        Box::new(self.node_identifiers().map(|node| (node, ())))
    }
}

impl<W> NodeCount for View<'_, W> {
    fn node_count(&self) -> usize {
        self.part.nodes.len()
    }
}

impl<W> EdgeCount for View<'_, W> {
    fn edge_count(&self) -> usize {
        self.part.link_count
    }
}

/// As petgraph specifies, an entry or index that is not the graph's panics.
impl<W> NodeIndexable for View<'_, W> {
    fn node_bound(&self) -> usize {
        self.node_count()
    }

    fn to_index(&self, node: Node) -> usize {
        self.part.nodes.rank(node).expect("an entry of this graph")
    }

    fn from_index(&self, index: usize) -> Node {
        self.part.nodes.node(index).expect("an index below the node count")
    }
}

impl<W> NodeCompactIndexable for View<'_, W> {}

/// Links are numbered in link order. A link or index that is not the graph's panics.
impl<W: Copy> EdgeIndexable for View<'_, W> {
    fn edge_bound(&self) -> usize {
        self.edge_count()
    }

    fn to_index(&self, link: Link) -> usize {
        let earlier = self.edges(link.from).take_while(|edge| edge.link < link).count();
        self.first_links()[NodeIndexable::to_index(self, link.from)] + earlier
    }

    fn from_index(&self, index: usize) -> Link {
        let first_links = self.first_links();
        let rank = first_links.partition_point(|first| *first <= index) - 1;
        let mut edges = self.edges(NodeIndexable::from_index(self, rank));
        edges.nth(index - first_links[rank]).expect("an index below the edge count").link
    }
}

impl<W: Copy> DataMap for View<'_, W> {
    fn node_weight(&self, node: Node) -> Option<&()> {
        self.part.nodes.set().contains(node).then_some(&())
    }

    fn edge_weight(&self, link: Link) -> Option<&W> {
        self.edges(link.from).find(|edge| edge.link == link)?;
        let weights = || self.edge_references().map(|edge| edge.weight).collect();
        self.weights.get_or_init(weights).get(EdgeIndexable::to_index(self, link))
    }
}

impl<W> GetAdjacencyMatrix for View<'_, W> {
    type AdjMatrix = ();

    fn adjacency_matrix(&self) {}

    fn is_adjacent(&self, (): &(), from: Node, to: Node) -> bool {
        self.neighbors(from).any(|node| node == to)
    }
}

impl<W> Visitable for View<'_, W> {
    type Map = NodeSet;

    fn visit_map(&self) -> NodeSet {
        NodeSet::default()
    }

    fn reset_map(&self, map: &mut NodeSet) {
        *map = NodeSet::default();
    }
}

impl VisitMap<Node> for NodeSet {
    fn visit(&mut self, node: Node) -> bool {
        self.insert(node)
    }

    fn is_visited(&self, node: &Node) -> bool {
        self.contains(*node)
    }

    fn unvisit(&mut self, node: Node) -> bool {
        self.remove(node)
    }
}
