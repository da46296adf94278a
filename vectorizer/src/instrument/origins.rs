//! Gives each pointer the values that say what it may reach.
//!
//! They go wherever the pointer goes, through selections, results and loops, so an access is
//! judged by the object that its pointer came from and not by what lies at its address.

use kiln_abi::check::{Hook, Memory, Object, Plan, board};
use kiln_abi::host::BLOCK_ALIGN;
use kiln_dialects::cir::{
    AddressOf, AnyOp, BinaryKind, Build, CastKind, Fill, Func, Global, Loop, Predicate, exit_of,
};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Module, Op, Symbol, SymbolTable, Type, Value};
use rustc_hash::FxHashMap;

use super::hooks::{Hooks, as_index, number};
use super::prepare::is_trusted;
use crate::tags::untagged_address;
use kiln_optimizer::constructs::{append_operands, is_construct};

/// Marks would double a larger array, and each work-item would have to clear them.
const LARGEST_MARKED: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Origin {
    /// A position in the plan.
    pub object: Value,
    /// The bytes from the object's start to the pointer.
    pub offset: Value,
    pub size: Value,
    /// The address of the object's [marks](super::definedness), or zero if it has none.
    pub marks: Value,
}

impl Origin {
    fn from_parts([object, offset, size, marks]: [Value; 4]) -> Origin {
        Origin {
            object,
            offset,
            size,
            marks,
        }
    }

    /// Whether so many bytes at the pointer do not fit in the object.
    pub fn is_outside(self, b: &mut Builder, bytes: usize) -> Value {
        // No size is near 2^63, so the difference is negative if the access cannot fit at all.
        let room = b.binary_int(BinaryKind::Sub, self.size, bytes as i64 - 1);
        let (fits, none) = (b.compare_int(Predicate::Sgt, room, 0), number(b, 0));
        let room = b.select(fits, room, none);
        b.compare(Predicate::Uge, self.offset, room)
    }

    fn choose(b: &mut Builder, condition: Value, yes: Origin, no: Origin) -> Origin {
        let choose = |part: usize| b.select(condition, yes.parts()[part], no.parts()[part]);
        Origin::from_parts(std::array::from_fn(choose))
    }

    fn parts(self) -> [Value; 4] {
        [self.object, self.offset, self.size, self.marks]
    }
}

pub struct Origins {
    pub objects: Vec<Object>,
    of: FxHashMap<Value, Origin>,
    symbols: SymbolTable,
    globals: FxHashMap<Symbol, usize>,
    /// The most that any access asks for. Every variable gets it, so that an offset is aligned
    /// exactly if the address is.
    align: u64,
    marks_local_memory: bool,
}

fn memory_of(ty: Type) -> Memory {
    match ty.address_space() {
        Some(AddressSpace::Local) => Memory::Local,
        Some(AddressSpace::Private) | None => Memory::Private,
        Some(_) => Memory::Global,
    }
}

/// The name that the source has where `op` is, as it does for a variable.
pub fn name_at(m: &Module, op: Op) -> String {
    let text = m.sources.text(m.span(op));
    let is_name = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
    text.filter(is_name).unwrap_or("(unnamed)").to_owned()
}

impl Origins {
    /// `b` is at the start of `kernel`, and `ops` are all that it held before any was added.
    pub fn follow(
        b: &mut Builder,
        kernel: Func,
        ops: &[Op],
        hooks: &mut Hooks,
        marks_local_memory: bool,
    ) -> Origins {
        let align_of = |&op: &Op| match AnyOp::of(b, op) {
            AnyOp::Load(load) => load.align(b),
            AnyOp::Store(store) => store.align(b),
            _ => 1,
        };
        let align = ops.iter().map(align_of).fold(1, u64::max);
        let mut origins = Origins {
            objects: Vec::new(),
            of: FxHashMap::default(),
            symbols: b.symbol_table(),
            globals: FxHashMap::default(),
            align: align.min(BLOCK_ALIGN as u64),
            marks_local_memory,
        };
        for size in [0, 2 * Plan::TRUSTED_OFFSET as u64] {
            origins.add_object(String::new(), Memory::Private, size);
        }
        origins.arguments(b, kernel, hooks);
        origins.initial_pointers(b, hooks);
        for &op in ops {
            (b.point, b.location) = (b.after(op), b.span(op));
            origins.visit(b, op, hooks);
        }
        origins
    }

    pub fn get(&self, pointer: Value) -> Origin {
        self.of[&pointer]
    }

    pub fn add_object(&mut self, name: String, memory: Memory, size: u64) -> usize {
        self.objects.push(Object {
            name,
            memory,
            size: size as usize,
            element: None,
            has_marks: false,
            has_unwatched_reads: false,
        });
        self.objects.len() - 1
    }

    fn start_of(&self, b: &mut Builder, object: usize) -> Origin {
        let offset = match object {
            Plan::TRUSTED => Plan::TRUSTED_OFFSET,
            _ => 0,
        };
        Origin::from_parts(
            [object, offset, self.objects[object].size, 0].map(|part| number(b, part)),
        )
    }

    fn arguments(&mut self, b: &mut Builder, kernel: Func, hooks: &mut Hooks) {
        let signature = kernel.signature(b).expect("a kernel has a signature");
        let params = b
            .args(kernel.block(b).expect("a kernel has a body"))
            .to_vec();
        for (arg, param) in signature.args.into_iter().zip(params) {
            let (is_pointer, memory) = (arg.is_pointer(), memory_of(b.ty(param)));
            let object = self.add_object(arg.name, memory, if is_pointer { 0 } else { arg.size });
            let origin = if is_pointer {
                self.objects[object].element = Some(arg.size as usize);
                let mut origin = self.start_of(b, object);
                let argument = object - Plan::FIRST_ARGUMENT;
                origin.size = hooks.read_board(b, board::size_word(argument));
                origin.offset = hooks.read_board(b, board::offset_word(argument));
                origin.marks = hooks.read_board(b, board::marks_word(argument));
                origin
            } else if arg.address_space == AddressSpace::Private && arg.size > 0 {
                self.start_of(b, object)
            } else {
                self.start_of(b, Plan::TRUSTED)
            };
            self.of.insert(param, origin);
        }
    }

    /// A pointer among the first contents of a global has escaped before the kernel starts, and
    /// an earlier launch may have stored one to a program's variable.
    fn initial_pointers(&mut self, b: &mut Builder, hooks: &mut Hooks) {
        let mut targets: Vec<Op> = Vec::new();
        for global in b.ops(b.body()).filter_map(|op| b.cast::<Global>(op)) {
            let relocations = global.relocation_list(b).unwrap_or_default();
            targets.extend(relocations.iter().map(|to| self.symbols[&to.global]));
            let lasts = global.pointer_type(b).address_space() == Some(AddressSpace::Global);
            targets.extend(lasts.then_some(global.0));
        }
        targets.sort_unstable();
        targets.dedup();
        for global in targets.into_iter().map(Global) {
            let (name, ty) = (global.sym_name(b), global.pointer_type(b));
            let (address, origin) = (AddressOf::build(b, name, ty), self.global(b, name));
            hooks.call(b, Hook::Escape, &[address, origin.object, origin.offset]);
        }
    }

    fn global(&mut self, b: &mut Builder, symbol: Symbol) -> Origin {
        if !self.globals.contains_key(&symbol) {
            let global = Global(self.symbols[&symbol]);
            let (size, align) = (global.size(b), global.align(b).max(self.align));
            let name = b.str(symbol).split('.').next().unwrap_or_default();
            let object = self.add_object(name.into(), memory_of(global.pointer_type(b)), size);
            self.globals.insert(symbol, object);
            global.set_size(b, padded(size));
            global.set_align(b, align);
        }
        self.start_of(b, self.globals[&symbol])
    }

    fn visit(&mut self, b: &mut Builder, op: Op, hooks: &mut Hooks) {
        if is_construct(b, op) {
            return self.construct(b, op);
        }
        if let Some((_, values)) = exit_of(b, op) {
            let parts = self.parts_of(b, values);
            return append_operands(b, op, &parts);
        }
        let escaping = match AnyOp::of(b, op) {
            AnyOp::Store(store) => Some(store.value(b)),
            AnyOp::Atomic(atomic) => Some(atomic.value(b)),
            AnyOp::Cast(cast) if cast.kind(b) == CastKind::PointerToIndex => Some(cast.input(b)),
            _ => None,
        };
        if let Some(pointer) = escaping.filter(|&value| b.ty(value).is_pointer()) {
            let Origin { object, offset, .. } = self.get(pointer);
            let before = &mut b.at(InsertPoint::Before(op));
            hooks.call(before, Hook::Escape, &[pointer, object, offset]);
        }
        for pointer in pointers(b, b.results(op)) {
            let origin = self.derive(b, op, pointer, hooks);
            self.of.insert(pointer, origin);
        }
    }

    fn derive(&mut self, b: &mut Builder, op: Op, pointer: Value, hooks: &mut Hooks) -> Origin {
        match AnyOp::of(b, op) {
            AnyOp::Alloca(alloca) => {
                let (size, align) = (alloca.size(b), alloca.align(b).max(self.align));
                alloca.set_size(b, padded(size));
                alloca.set_align(b, align);
                let object = self.add_object(name_at(b, op), Memory::Private, size);
                let mut origin = self.start_of(b, object);
                if size <= LARGEST_MARKED {
                    self.objects[object].has_marks = true;
                    alloca.set_size(b, padded(size) + size);
                    let marks = b.offset_bytes(pointer, padded(size) as i64);
                    Fill::build(b, marks, size, 1);
                    origin.marks = as_index(b, marks);
                }
                origin
            }
            AnyOp::AddressOf(address) => {
                let mut origin = self.global(b, address.global(b));
                if self.marks_local_memory && memory_of(b.ty(pointer)) == Memory::Local {
                    origin.marks = hooks.ask(b, Hook::Marks, &[origin.object, pointer]);
                }
                origin
            }
            AnyOp::Offset(step) => {
                let mut origin = self.get(step.base(b));
                let bytes = b.binary_int(BinaryKind::Mul, step.index(b), step.scale(b) as i64);
                origin.offset = b.binary(BinaryKind::Add, origin.offset, bytes);
                origin
            }
            AnyOp::Select(select) => {
                let [yes, no] = [select.if_true(b), select.if_false(b)].map(|side| self.get(side));
                Origin::choose(b, select.condition(b), yes, no)
            }
            AnyOp::Narrow(narrow) => {
                let (null, nowhere) = (b.zero(b.ty(pointer)), self.start_of(b, Plan::NOWHERE));
                let is_null = b.compare(Predicate::Eq, pointer, null);
                Origin::choose(b, is_null, nowhere, self.get(narrow.pointer(b)))
            }
            AnyOp::Cast(cast) if cast.kind(b) == CastKind::AddressSpace => self.get(cast.input(b)),
            AnyOp::Cast(cast) if b.constant_int(cast.input(b)) == Some(0) => {
                self.start_of(b, Plan::NOWHERE)
            }
            AnyOp::Cast(_) | AnyOp::Load(_) | AnyOp::Atomic(_) if !is_trusted(b, op) => {
                let [object, offset] =
                    [Hook::FindObject, Hook::FindOffset].map(|hook| hooks.ask(b, hook, &[pointer]));
                let address = untagged_address(b, pointer);
                let start = b.binary(BinaryKind::Sub, address, offset);
                let marks = hooks.ask(b, Hook::Marks, &[object, start]);
                Origin::from_parts([object, offset, hooks.ask(b, Hook::Size, &[object]), marks])
            }
            _ => self.start_of(b, Plan::TRUSTED),
        }
    }

    /// Makes room for the origins of the pointers that a construct gives or carries.
    fn construct(&mut self, m: &mut Module, op: Op) {
        for pointer in pointers(m, m.results(op)) {
            let parts = [(); 4].map(|()| m.add_result(op, Type::INDEX));
            self.of.insert(pointer, Origin::from_parts(parts));
        }
        let Some(repeat) = m.cast::<Loop>(op) else {
            return;
        };
        for pointer in pointers(m, repeat.carried(m)) {
            let parts = [(); 4].map(|()| m.add_arg(repeat.block(m), Type::INDEX));
            self.of.insert(pointer, Origin::from_parts(parts));
        }
        let inits = self.parts_of(m, repeat.inits(m));
        append_operands(m, op, &inits);
    }

    fn parts_of(&self, m: &Module, values: &[Value]) -> Vec<Value> {
        let pointers = pointers(m, values).into_iter();
        pointers.flat_map(|at| self.get(at).parts()).collect()
    }
}

fn pointers(m: &Module, values: &[Value]) -> Vec<Value> {
    let values = values.iter().copied();
    values.filter(|&value| m.ty(value).is_pointer()).collect()
}

/// With a spare byte, a pointer to the end of one variable is not a pointer to the next.
fn padded(size: u64) -> u64 {
    size.saturating_add(1)
}
