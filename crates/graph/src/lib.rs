//! Walks a pinned [`Generation`](frostline_store::Generation), at a cost that follows what is
//! touched and not the size of the graph.
//!
//! - [`Traversal`] is breadth first, with predecessors that depend on the graph alone. A [`Route`],
//!   or any other [`Follow`], says which links it takes, and a [`Budget`] bounds and cancels it.
//! - [`visit`] runs a [`petgraph`] algorithm on a generation, with no copy of it.
//!
//! ```
//! use frostline_graph::{Budget, Route, Traversal, Way, petgraph, visit};
//! # use frostline_store::*;
//! # let (mut contents, mut links) = (Contents::new(), LinkBatch::new());
//! # contents.push(&Shape::new("papers", ["Paper"]), Properties::EMPTY, None);
//! # let mut draft = Draft::new(&Store::in_memory().empty()?);
//! # let mut place = |id: &str| draft.place_public(&id.parse().unwrap());
//! # let [a, b, c] = [place("a")?, place("b")?, place("c")?];
//! # [a, b, c].into_iter().for_each(|paper| draft.put_entry(paper, contents.get(0), []));
//! # (0..2).for_each(|_| _ = links.push("CITES", "", Properties::EMPTY));
//! # draft.put_links("lib", &links, vec![[a, b], [b, c]]);
//! # let built = draft.build()?;
//! # let generation = built.generation();
//!
//! // In `generation`, a cites b, which cites c.
//! let (a, b, c) = (generation.find("a")?, generation.find("b")?, generation.find("c")?);
//! let traversal = Traversal::run(c, 5, &Route::new(generation, Way::In), &Budget::unlimited())?;
//! let reached = a.and_then(|a| traversal.get(a)).ok_or("not reached")?;
//! assert_eq!((reached.depth, reached.predecessor()), (2, b));
//!
//! assert!(!visit(generation, |graph| petgraph::algo::is_cyclic_directed(graph))?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod follow;
mod node_set;
mod petgraph_traits;
mod traversal;
mod view;

pub use budget::{Budget, GraphError};
pub use follow::{Follow, Route, Way};
pub use node_set::{NodeSet, RankedSet};
pub use petgraph;
pub use traversal::{Reached, Traversal};
pub use view::{Edge, Edges, View, visit, visit_part};
