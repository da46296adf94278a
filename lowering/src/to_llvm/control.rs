//! From structured control flow to blocks with arguments.
//!
//! An edge is left loose until there is an op for it to lead to. Only then is a block made, and
//! not even then if a lone edge comes from the end of a block that can simply go on. An exit just
//! hands the loose edges to its construct, so no block is made only to jump elsewhere.

use kiln_dialects::cir::{self, AnyOp};
use kiln_dialects::llvm;
use kiln_ir::{Attr, Block, InsertPoint, Op, Region, Span, Value, with_stack};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::constants::is_constant;
use super::{Lowered, Lowering, Values};

/// More edges than this meet in a block before they are handed on, to keep the time linear.
const MAX_LOOSE_EDGES: usize = 8;

#[derive(Clone, Copy)]
enum Start {
    EndOf(Block),
    /// One of the two ways out of a [`Branch`].
    Arm {
        branch: usize,
        arm: usize,
    },
}

struct Edge {
    start: Start,
    values: Values,
}

type Edges = SmallVec<[Edge; 2]>;

/// How control comes to an op: along `edges`, each with its own values for `carried`.
struct Arrivals<'a> {
    edges: Edges,
    carried: &'a [Value],
}

/// An `llvm.cond_br` that is made when both of its targets are known.
struct Branch {
    block: Block,
    condition: Value,
    span: Span,
    first_known: Option<(Block, Values)>,
    annotation: Option<Attr>,
}

#[derive(Default)]
pub(super) struct Flow {
    branches: Vec<Branch>,
    /// The edges that leave each construct.
    exits: FxHashMap<Op, Edges>,
    /// The edges that repeat each loop.
    repeats: FxHashMap<Op, Edges>,
}

impl Arrivals<'_> {
    fn from(start: Start) -> Self {
        let values = Values::new();
        Arrivals {
            edges: smallvec![Edge { start, values }],
            carried: &[],
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn function_body(&mut self, source: Block, entry: Block) -> Lowered<()> {
        self.flow.branches.clear();
        self.b.point = InsertPoint::End(entry);
        self.block(source, Start::EndOf(entry))
    }

    fn current_block(&self) -> Block {
        match self.b.point {
            InsertPoint::End(block) => block,
            InsertPoint::Before(_) => unreachable!("code is only appended"),
        }
    }

    fn region(&self) -> Region {
        let region = self.b.parent_region(self.current_block());
        region.expect("the block is in a function")
    }

    fn block(&mut self, block: Block, start: Start) -> Lowered<()> {
        let src = self.src;
        let mut arrivals = Arrivals::from(start);
        for op in src.ops(block).filter(|&op| !is_constant(src, op)) {
            if arrivals.edges.is_empty() {
                break;
            }
            self.b.location = src.span(op);
            if let Some((construct, values)) = cir::exit_of(src, op) {
                let edges = self.hand_on(arrivals, values)?;
                let flow = &mut self.flow;
                let is_repeat = src.is::<cir::Continue>(op);
                let lists = if is_repeat {
                    &mut flow.repeats
                } else {
                    &mut flow.exits
                };
                lists.entry(construct).or_default().extend(edges);
                break;
            }
            self.land(arrivals);
            arrivals = self.op(op)?;
        }
        Ok(())
    }

    /// Lowers `op` into the current block, and says how control comes to the next one.
    fn op(&mut self, op: Op) -> Lowered<Arrivals<'a>> {
        let (src, here) = (self.src, Start::EndOf(self.current_block()));
        match AnyOp::of(src, op) {
            AnyOp::If(op) => with_stack(|| self.branch(op))?,
            AnyOp::Scope(op) => with_stack(|| self.block(op.block(src), here))?,
            AnyOp::Loop(op) => with_stack(|| self.repeat(op))?,
            AnyOp::Return(op) => {
                let value = self.values_of(op.values(src))?.pop();
                llvm::Return::build(&mut self.b, value);
            }
            AnyOp::Unreachable(_) => {
                llvm::Unreachable::build(&mut self.b);
            }
            _ => return self.plain_op(op).map(|()| Arrivals::from(here)),
        }
        Ok(Arrivals {
            edges: self.flow.exits.remove(&op).unwrap_or_default(),
            carried: src.results(op),
        })
    }

    fn branch(&mut self, op: cir::If) -> Lowered<()> {
        let (src, branch) = (self.src, self.flow.branches.len());
        let pending = Branch {
            block: self.current_block(),
            condition: self.value(op.condition(src))?,
            span: self.b.location,
            first_known: None,
            annotation: None,
        };
        self.flow.branches.push(pending);
        self.block(op.then_block(src), Start::Arm { branch, arm: 0 })?;
        self.block(op.else_block(src), Start::Arm { branch, arm: 1 })
    }

    /// A loop gets one latch, which is what LLVM's passes and SPIR-V's hints expect.
    fn repeat(&mut self, op: cir::Loop) -> Lowered<()> {
        let (src, carried) = (self.src, op.carried(self.src));
        let entry = Edge {
            start: Start::EndOf(self.current_block()),
            values: self.values_of(op.inits(src))?,
        };
        let header = self.join(smallvec![entry]);
        self.values.extend(
            carried
                .iter()
                .copied()
                .zip(self.b.args(header).iter().copied()),
        );
        self.block(op.block(src), Start::EndOf(header))?;
        let Some(mut edges) = self.flow.repeats.remove(&op.0) else {
            return Ok(());
        };
        self.b.location = src.span(op.0);
        let is_free = |start| match start {
            Start::EndOf(_) => true,
            Start::Arm { branch, .. } => self.flow.branches[branch].first_known.is_none(),
        };
        let latch = match &edges[..] {
            [only] if is_free(only.start) => edges.remove(0),
            _ => self.merge(edges),
        };
        let annotation = op.annotation(src).map(|attr| self.b.import_attr(src, attr));
        self.connect(latch, header, annotation);
        Ok(())
    }

    /// The same edges, carrying `values` instead.
    fn hand_on(&mut self, mut arrivals: Arrivals, values: &[Value]) -> Lowered<Edges> {
        if arrivals.edges.len() > MAX_LOOSE_EDGES {
            arrivals.edges = smallvec![self.merge(arrivals.edges)];
        }
        for edge in &mut arrivals.edges {
            // Nothing after an exit can see these, so each edge may have its turn.
            let carried = arrivals.carried.iter().copied();
            self.values.extend(carried.zip(edge.values.iter().copied()));
            edge.values = self.values_of(values)?;
        }
        Ok(arrivals.edges)
    }

    /// Moves the builder to where `arrivals` lead.
    fn land(&mut self, arrivals: Arrivals) {
        let values = self.merge(arrivals.edges).values;
        self.values
            .extend(arrivals.carried.iter().copied().zip(values));
    }

    /// One edge in place of `edges`. It starts at the end of the block where the builder is left.
    fn merge(&mut self, mut edges: Edges) -> Edge {
        let (block, values) = match &mut edges[..] {
            [
                Edge {
                    start: Start::EndOf(block),
                    values,
                },
            ] => (*block, std::mem::take(values)),
            [only] => {
                let values = std::mem::take(&mut only.values);
                (self.join(edges), values)
            }
            _ => {
                let block = self.join(edges);
                (block, self.b.args(block).into())
            }
        };
        self.b.point = InsertPoint::End(block);
        let start = Start::EndOf(block);
        Edge { start, values }
    }

    /// A new block that `edges` lead to, with an argument for each of their values.
    fn join(&mut self, edges: Edges) -> Block {
        let (region, types) = (self.region(), self.b.types_of(&edges[0].values));
        let block = self.b.create_block(&types);
        for edge in edges {
            self.connect(edge, block, None);
        }
        self.b.attach_block(region, block);
        block
    }

    fn connect(&mut self, edge: Edge, target: Block, annotation: Option<Attr>) {
        let (branch, arm) = match edge.start {
            Start::Arm { branch, arm } => (branch, arm),
            Start::EndOf(block) => {
                let jump = llvm::Br::build(&mut self.b.at_end(block), &edge.values, target);
                return jump.set_loop_annotation(&mut self.b, annotation);
            }
        };
        let pending = &mut self.flow.branches[branch];
        match &pending.first_known {
            None => {
                pending.first_known = Some((target, edge.values));
                pending.annotation = annotation;
            }
            // A phi cannot tell two edges from one block apart.
            Some((other, _)) if *other == target => {
                let detour = self.merge(smallvec![edge]);
                self.connect(detour, target, annotation);
            }
            Some((other, other_values)) => {
                let mut arms = [(target, &edge.values), (*other, other_values)];
                arms.swap(0, arm);
                let [(yes, yes_values), (no, no_values)] = arms;
                let b = &mut self.b.at_end(pending.block);
                b.location = pending.span;
                llvm::CondBr::build(b, pending.condition, yes_values, no_values, yes, no)
                    .set_loop_annotation(b, pending.annotation);
            }
        }
    }
}
