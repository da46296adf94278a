//! Finds the loops and the joins of a control-flow graph, of any shape.
//!
//! A *region* is a function's body or a loop's. With each of its own loops taken as one node, and
//! without the edges back to its entries, it has no cycle. A node with one edge to it is written
//! where that edge starts. Any other follows a scope in its dominator, so that the edges to it are
//! breaks, and work-items meet there. A loop with several entries starts by choosing among them.

use std::hash::Hash;

use kiln_ir::with_stack;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Region<B> {
    /// Each comes after all that lead to it. The first is the region's start, and has no block.
    pub nodes: Vec<Node<B>>,
    /// The node of each block, those within its loops too.
    pub node_of: FxHashMap<B, usize>,
}

pub struct Node<B> {
    /// The block, or those at which the loop or the region is entered.
    pub entries: Vec<B>,
    pub body: Option<Region<B>>,
    /// Where a loop leads. The test at its start or its end, if it has one, comes first.
    pub exits: Vec<B>,
    /// The nodes that follow scopes in this one, the earliest first.
    pub joins: Vec<usize>,
}

impl<B: Copy + Eq + Hash> Region<B> {
    pub fn of_function(entry: B, successors: &impl Fn(B) -> Vec<B>) -> Region<B> {
        Region::new(vec![entry], &|_| true, successors)
    }

    fn new(
        entries: Vec<B>,
        contains: &dyn Fn(B) -> bool,
        successors: &impl Fn(B) -> Vec<B>,
    ) -> Region<B> {
        let is_entry = FxHashSet::from_iter(entries.iter().copied());
        let inner = |block| {
            let mut targets = successors(block);
            targets.retain(|&target| contains(target) && !is_entry.contains(&target));
            targets
        };
        let parts = components(&entries, &inner);
        let node_of: FxHashMap<B, usize> = (1..)
            .zip(&parts)
            .flat_map(|(number, part)| part.iter().map(move |&block| (block, number)))
            .collect();

        // For each node: the blocks at which it is entered, with the node that each edge comes from.
        let mut arrivals: Vec<Vec<(usize, B)>> = vec![Vec::new(); parts.len() + 1];
        let mut is_loop = vec![false; parts.len() + 1];
        for &entry in &entries {
            arrivals[node_of[&entry]].push((0, entry));
        }
        for (from, part) in (1..).zip(&parts) {
            for target in part.iter().flat_map(|&block| inner(block)) {
                match node_of[&target] {
                    to if to == from => is_loop[from] = true,
                    to => arrivals[to].push((from, target)),
                }
            }
        }

        let mut nodes = vec![Node {
            entries,
            body: None,
            exits: Vec::new(),
            joins: Vec::new(),
        }];
        let mut dominators = vec![0];
        for (number, arrivals) in arrivals.iter().enumerate().skip(1) {
            let sources = arrivals.iter().map(|arrival| arrival.0);
            let dominator = sources.reduce(|mut a, mut b| {
                while a != b {
                    (a, b) = (dominators[a.max(b)], a.min(b));
                }
                a
            });
            let dominator = dominator.expect("it was reached");
            dominators.push(dominator);
            if arrivals.len() > 1 || is_loop[dominator] {
                nodes[dominator].joins.push(number);
            }
            let mut seen = FxHashSet::default();
            let entries = arrivals.iter().map(|arrival| arrival.1);
            let entries = Vec::from_iter(entries.filter(|&block| seen.insert(block)));
            let contains = |block| node_of.get(&block) == Some(&number);
            let body = is_loop[number]
                .then(|| with_stack(|| Region::new(entries.clone(), &contains, successors)));
            let mut sources = parts[number - 1].clone();
            sources.sort_by_cached_key(|&block| {
                let repeats = successors(block).iter().any(|next| entries.contains(next));
                (!repeats, !entries.contains(&block))
            });
            let targets = sources.into_iter().flat_map(successors);
            let exits = targets.filter(|&target| !contains(target)).collect();
            nodes.push(Node {
                entries,
                body,
                exits,
                joins: Vec::new(),
            });
        }
        Region { nodes, node_of }
    }
}

/// The strongly connected components of what `roots` reach, in topological order (Kosaraju).
fn components<B: Copy + Eq + Hash>(roots: &[B], successors: &impl Fn(B) -> Vec<B>) -> Vec<Vec<B>> {
    let mut predecessors: FxHashMap<B, Vec<B>> = FxHashMap::default();
    let (mut seen, mut finished) = (FxHashSet::default(), Vec::new());
    let mut path = vec![(None, roots.to_vec())];
    while let Some((block, left)) = path.last_mut() {
        let Some(next) = left.pop() else {
            finished.extend(*block);
            path.pop();
            continue;
        };
        predecessors.entry(next).or_default().extend(*block);
        if seen.insert(next) {
            path.push((Some(next), successors(next)));
        }
    }
    let mut components = Vec::new();
    for head in finished.into_iter().rev() {
        let (mut component, mut pending) = (Vec::new(), vec![head]);
        while let Some(block) = pending.pop() {
            if seen.remove(&block) {
                component.push(block);
                pending.extend(&predecessors[&block]);
            }
        }
        components.extend((!component.is_empty()).then_some(component));
    }
    components
}
