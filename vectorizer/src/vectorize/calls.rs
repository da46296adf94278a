//! Calls under a mask. A callee gets a vector function for the shapes of its arguments, which all
//! calls with those shapes share. Its results come back through the caller's variables.

use kiln_dialects::cir::{self, Alloca, Build, Call, Func, Return};
use kiln_ir::{InsertPoint, Module, Symbol, Type, ValueMap, with_stack};
use rustc_hash::FxHashMap;

use super::control::Variable;
use super::values::Lanes;
use super::{LaneBlock, Vectorizer};
use crate::private;
use crate::shape::{Shape, Shapes};
use crate::structure::{body_of, local_id};
use crate::templates::{scope_of, template_name};

/// After so many functions for one callee and width, further calls take the most general one.
const MOST_FORMS: usize = 3;

#[derive(Clone, PartialEq)]
struct Context {
    shapes: Vec<Shape>,
    is_masked: bool,
}

/// The vector functions that have been made.
pub struct VectorForms {
    functions: FxHashMap<String, Func>,
    /// By callee and width.
    made: FxHashMap<(Symbol, u32), Vec<(Context, Symbol)>>,
}

impl VectorForms {
    pub fn of(m: &Module) -> VectorForms {
        let functions = cir::functions(m).into_iter();
        VectorForms {
            functions: functions
                .map(|function| (function.name(m).into(), function))
                .collect(),
            made: FxHashMap::default(),
        }
    }
}

impl Vectorizer<'_> {
    pub(super) fn call(&mut self, call: Call) -> Option<Lanes> {
        let (args, key) = (
            call.args(&self.b).to_vec(),
            (call.callee(&self.b), self.lane_block.width),
        );
        let mut context = Context {
            shapes: args.iter().map(|&arg| self.shapes.get(arg)).collect(),
            is_masked: self.mask.is_some(),
        };
        let made = self.forms.made.entry(key).or_default();
        let find = |context: &Context| {
            made.iter()
                .find(|known| known.0 == *context)
                .map(|known| known.1)
        };
        if find(&context).is_none() && made.len() >= MOST_FORMS {
            context.shapes.fill(Shape::Varying);
            context.is_masked = true;
        }
        let (known, number) = (find(&context), made.len());

        let mut operands = vec![self.storage.arena()];
        if context.is_masked {
            let mask = self.active_lanes();
            operands.push(self.mask_bits(mask));
        }
        for (&arg, &shape) in args.iter().zip(&context.shapes) {
            match shape {
                Shape::Varying => operands.extend(self.parts(arg)),
                Shape::Linear(_) => operands.push(self.first(arg)),
            }
        }
        let ty = call
            .results(&self.b)
            .first()
            .map(|&result| self.b.ty(result));
        let parts = ty.map_or(Vec::new(), |ty| {
            vec![self.wide(ty.element()); ty.lanes() as usize]
        });
        let results = Vec::from_iter(parts.into_iter().map(|ty| self.variable(ty)));
        operands.extend(results.iter().map(|result| result.slot));

        let function = known.unwrap_or_else(|| {
            let name = format!("{}.x{}.{number}", self.b.str(key.0), key.1);
            let (types, point) = (self.b.types_of(&operands), InsertPoint::End(self.b.body()));
            let function = Func::declare(&mut self.b.at(point), &name, &types, &[]);
            let symbol = function.sym_name(&self.b);
            self.forms
                .made
                .entry(key)
                .or_default()
                .push((context.clone(), symbol));
            with_stack(|| self.define(function, call, &context));
            symbol
        });
        Call::build(&mut self.b, &operands, function, &[]);
        let parts = results.into_iter().map(|result| self.get(result)).collect();
        ty.map(|ty| Lanes::of(ty, parts))
    }

    /// Gives `function` its body. Its parameters are the operands that [`Self::call`] makes.
    fn define(&mut self, function: Func, call: Call, context: &Context) {
        let (outer, lane_set) = (self.lane_block, self.shapes.lane_set());
        let template = self.forms.functions[&template_name(&self.b, call)];
        let top = function.add_block(&mut self.b);
        let b = &mut self.b.at_end(top);
        let zero = b.int(0, Type::INDEX);
        b.point = InsertPoint::Before(Return::build(b, &[]).0);
        let mut params = b.args(top).to_vec().into_iter();
        let mut next = || params.next().expect("the call has made an operand for it");
        let mut storage = self.storage.for_callee(top, next());
        let mask = context.is_masked.then(&mut next);

        let source = scope_of(b, template).expect("a template is one scope");
        let scope = b.clone_op(source.0, &mut ValueMap::default());
        let end = b.point;
        for op in b.nested_ops(scope) {
            if let Some(alloca) = b.cast::<Alloca>(op) {
                b.point = InsertPoint::Before(op);
                let lane = local_id(b, outer.dimension);
                private::replicate(b, alloca, outer.width.into(), lane, &mut storage);
            }
        }
        let seeds = b.args(body_of(b, template.0)).iter().copied();
        let seeds = Vec::from_iter(seeds.zip(context.shapes.iter().copied()));
        let lanes = seeds.iter().map(|&(param, shape)| {
            let ty = b.ty(param);
            let lanes = match shape {
                Shape::Varying => Lanes::of(ty, (0..ty.lanes()).map(|_| next()).collect()),
                Shape::Linear(_) => Lanes::First(next()),
            };
            (param, lanes)
        });
        let lanes = lanes.collect();
        let shapes = &Shapes::seeded(b, scope, lane_set, seeds.iter().copied());
        let lane_block = &LaneBlock {
            ids: [zero; 3],
            count: None,
            give_up: None,
            tries_windows: false,
            is_hot: false,
            likely_shapes: None,
            leaders: FxHashMap::default(),
            packs: FxHashMap::default(),
            ..*outer
        };
        let mut inner = Vectorizer::new(b.at(end), shapes, lane_block, &mut storage, self.forms);
        inner.lanes = lanes;
        let mask_type = inner.wide(Type::I1);
        inner.mask = mask.map(|bits| inner.b.convert(cir::CastKind::Bitcast, bits, mask_type));
        inner.construct(scope);
        for result in inner.b.results(scope).to_vec() {
            let (slot, vector) = (next(), inner.vector(result));
            let ty = inner.b.ty(vector);
            inner.set(Variable { slot, ty }, vector);
        }
        b.erase(scope);
        self.storage.arena_size = storage.arena_size;
    }
}
