//! One function's body, and how its values get from block to block.

mod arithmetic;
mod atomics;
mod calls;
mod control;
mod intrinsics;
mod memory;

use kiln_dialects::cir::{self, Alloca, Build, CastKind, Predicate};
use kiln_dialects::llvm::{self, Instruction};
use kiln_ir::{Attr, AttrData, Block, Builder, InsertPoint, Module, Op, Symbol, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::Layout;
use crate::{Outcome, unsupported};

pub type Callees = FxHashMap<Symbol, cir::Func>;

pub fn raise(
    b: &mut Builder,
    layout: &mut Layout,
    callees: &Callees,
    function: llvm::Func,
    copy: cir::Func,
) -> Outcome<()> {
    let (m, top) = (layout.source, copy.add_block(b));
    let entry = function.entry_block(m).expect("it has a body");
    let mut body = Body {
        m,
        b: b.at_end(top),
        layout,
        callees,
        top,
        entry,
        values: FxHashMap::default(),
        variables: FxHashMap::default(),
        frozen: arithmetic::frozen(m, function),
        routes: FxHashMap::default(),
        sought: None,
    };
    let mut params = body.b.args(top).to_vec().into_iter();
    for &param in m.args(entry) {
        let count = body.layout.extent(m.ty(param)).leaves as usize;
        body.values
            .insert(param, params.by_ref().take(count).collect());
    }
    body.function()
}

struct Body<'a, 's> {
    m: &'s Module,
    b: Builder<'a>,
    layout: &'a mut Layout<'s>,
    callees: &'a Callees,
    /// The function's block in cir, and its first in the source.
    top: Block,
    entry: Block,
    /// The leaves of values, for use within their own blocks. Those of the first serve everywhere.
    values: FxHashMap<Value, Vec<Value>>,
    /// Where each leaf of any other value lies, and its type.
    variables: FxHashMap<Value, Vec<(Value, Type)>>,
    /// The ops whose results must not be poison.
    frozen: FxHashSet<Op>,
    routes: FxHashMap<Block, control::Route>,
    /// The variable that says which entry of a loop a jump is on its way to.
    sought: Option<Value>,
}

/// Memory holds no `i1`.
fn stored_type(ty: Type) -> Type {
    if ty.element() == Type::I1 {
        ty.with_element(Type::I8)
    } else {
        ty
    }
}

impl Body<'_, '_> {
    fn refuse<T>(&self, what: &str) -> Outcome<T> {
        Err(unsupported(self.b.location, what))
    }

    fn allocate(&mut self, size: u64, align: u64) -> Value {
        let start = self.b.start_of(self.top);
        Alloca::build(&mut self.b.at(start), size, align)
    }

    fn read(&mut self, address: Value, ty: Type, align: u64, volatile: bool) -> Value {
        let value = cir::Load::build(&mut self.b, address, None, align, volatile, stored_type(ty));
        match ty.element() {
            Type::I1 => self.b.compare_int(Predicate::Ne, value, 0),
            _ => value,
        }
    }

    fn write(&mut self, address: Value, value: Value, align: u64, volatile: bool) {
        let ty = stored_type(self.b.ty(value));
        let value = self.b.convert(CastKind::ZExt, value, ty);
        cir::Store::build(&mut self.b, address, value, None, align, volatile);
    }

    fn slot_size(&self, ty: Type) -> u64 {
        cir::store_size(&self.b, stored_type(ty)).next_power_of_two()
    }

    fn variables_of(&mut self, value: Value) -> Outcome<Vec<(Value, Type)>> {
        if !self.variables.contains_key(&value) {
            let types = self.layout.leaf_types(&mut self.b, &[self.m.ty(value)])?;
            let variable = |ty| (self.allocate(self.slot_size(ty), self.slot_size(ty)), ty);
            let variables = types.into_iter().map(variable).collect();
            self.variables.insert(value, variables);
        }
        Ok(self.variables[&value].clone())
    }

    fn assign(&mut self, value: Value, leaves: &[Value]) -> Outcome<()> {
        for ((variable, ty), &leaf) in self.variables_of(value)?.into_iter().zip(leaves) {
            self.write(variable, leaf, self.slot_size(ty), false);
        }
        Ok(())
    }

    /// The leaves of `value`, for `user`.
    fn leaves(&mut self, value: Value, user: Op) -> Outcome<Vec<Value>> {
        if let Some(constant) = self.constant(value)? {
            return Ok(constant);
        }
        let home = self.m.defining_block(value);
        let is_near = home == Some(self.entry) || home == self.m.parent_block(user);
        if let Some(known) = self.values.get(&value).filter(|_| is_near) {
            return Ok(known.clone());
        }
        let variables = self.variables_of(value)?.into_iter();
        Ok(Vec::from_iter(variables.map(|(variable, ty)| {
            self.read(variable, ty, self.slot_size(ty), false)
        })))
    }

    /// The leaves of `values`, one after another.
    fn all_leaves(&mut self, values: &[Value], user: Op) -> Outcome<Vec<Value>> {
        let mut all = Vec::new();
        for &value in values {
            all.extend(self.leaves(value, user)?);
        }
        Ok(all)
    }

    /// Constants are made anew at each use. What may be anything is zero.
    fn constant(&mut self, value: Value) -> Outcome<Option<Vec<Value>>> {
        let (m, ty) = (self.m, self.m.ty(value));
        let Some(op) = m.defining_op(value).filter(|&op| is_constant(m, op)) else {
            return Ok(None);
        };
        let types = self.layout.leaf_types(&mut self.b, &[ty])?;
        let b = &mut self.b;
        Ok(Some(match Instruction::of(m, op) {
            Instruction::Constant(constant) => {
                let value = constant.value(m);
                match (m.attr_data(value), m.attr_bytes(value)) {
                    (_, Some(bytes)) => {
                        Vec::from_iter(bytes.iter().map(|&byte| b.int(byte.into(), Type::I8)))
                    }
                    (Some(AttrData::Elements(_, lanes)), _) => vec![vector(b, lanes, ty)],
                    _ => vec![b.number(value, ty)],
                }
            }
            Instruction::AddressOf(address) => {
                let name = address.global_name(m);
                if !m.named(name).is_some_and(|op| m.is::<llvm::Global>(op)) {
                    return self.refuse("the address of a function");
                }
                let name = b.symbol(m.str(name));
                vec![cir::AddressOf::build(b, name, types[0])]
            }
            _ => Vec::from_iter(types.into_iter().map(|ty| match ty.is_compound() {
                true => cir::Poison::build(b, ty),
                false => b.zero(ty),
            })),
        }))
    }

    /// All but the terminator.
    fn straight_code(&mut self, block: Block) -> Outcome<()> {
        let m = self.m;
        for op in m
            .ops(block)
            .filter(|&op| Some(op) != m.last_op(block) && !is_constant(m, op))
        {
            self.b.location = m.span(op);
            let leaves = self.op(op)?;
            let Some(&result) = m.results(op).first() else {
                continue;
            };
            if block != self.entry
                && m.users(result)
                    .any(|user| m.parent_block(user) != Some(block))
            {
                self.assign(result, &leaves)?;
            }
            self.values.insert(result, leaves);
        }
        Ok(())
    }

    fn op(&mut self, op: Op) -> Outcome<Vec<Value>> {
        let m = self.m;
        let args = self.all_leaves(m.operands(op), op)?;
        let results = self
            .layout
            .leaf_types(&mut self.b, &m.types_of(m.results(op)))?;
        match Instruction::of(m, op) {
            Instruction::Call(call) => self.call(call, &results),
            Instruction::CallIntrinsic(call) => self.intrinsic(call, &args, &results),
            Instruction::Freeze(_) => Ok(args),
            Instruction::Select(_) => {
                let (if_true, if_false) = args[1..].split_at(results.len());
                let pairs = if_true.iter().zip(if_false);
                Ok(Vec::from_iter(
                    pairs.map(|(&yes, &no)| self.b.select(args[0], yes, no)),
                ))
            }
            Instruction::ExtractValue(extract) => {
                let member = self
                    .layout
                    .member_at(m.ty(extract.container(m)), extract.position(m));
                Ok(args[member.first_leaf as usize..][..results.len()].to_vec())
            }
            Instruction::InsertValue(insert) => {
                let member = self
                    .layout
                    .member_at(m.ty(insert.container(m)), insert.position(m));
                let (mut whole, part) = (args[..results.len()].to_vec(), &args[results.len()..]);
                whole[member.first_leaf as usize..][..part.len()].copy_from_slice(part);
                Ok(whole)
            }
            _ if let Some(&ty) = results.first()
                && let Some(value) = self.arithmetic(op, &args, ty) =>
            {
                Ok(vec![value])
            }
            _ => self.memory(op, &args),
        }
    }

    /// Runs `fill`, which ends `block`, and comes back here.
    fn within(&mut self, block: Block, fill: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let outside = std::mem::replace(&mut self.b.point, InsertPoint::End(block));
        kiln_ir::with_stack(|| fill(self))?;
        self.b.point = outside;
        Ok(())
    }
}

fn is_constant(m: &Module, op: Op) -> bool {
    use Instruction::*;
    matches!(
        Instruction::of(m, op),
        Constant(_) | AddressOf(_) | Zero(_) | Undef(_) | Poison(_)
    )
}

fn vector(b: &mut Builder, lanes: &[Attr], ty: Type) -> Value {
    if lanes.iter().all(|&lane| lane == lanes[0]) {
        return b.number(lanes[0], ty);
    }
    let lanes = Vec::from_iter(lanes.iter().map(|&lane| b.number(lane, ty.element())));
    cir::Vector::build(b, &lanes, ty)
}
