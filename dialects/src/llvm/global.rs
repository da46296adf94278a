//! Global variables, and their addresses.

use kiln_ir::builtin::{ModuleOp, SYMBOL_NAME};
use kiln_ir::def::{OrDefault, SymbolName, SymbolRef};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, Block, Effect, Module, Name, Op, OpState, SymbolTable, Type, TypeData};

use super::constant::verify_value;
use super::function::{LINKAGE, UNNAMED_ADDR, VISIBILITY, parse_keyword, print_keyword};
use super::{DIALECT, Linkage, OpIndex, Pointer, Return, UnnamedAddr, pointer_space, verify_type};
use crate::checks::{require, verify_align};

kiln_ir::ops! {
    /// A variable. It starts as `value`, which is as in `llvm.mlir.constant`, or as what the one
    /// block of `initializer` returns. With neither, it is defined elsewhere.
    Global = "llvm.mlir.global" {
        attributes: {
            sym_name: SymbolName,
            global_type: Type,
            addr_space: u32,
            linkage: OrDefault<Linkage>,
            constant: bool,
            alignment: Option<u64>,
            value: Option<Attr>,
        },
        extras: { unnamed_addr: OrDefault<UnnamedAddr>, dso_local: bool },
        regions: [initializer],
        traits: [IsolatedFromAbove, SingleBlock],
        custom: (print_global, parse_global),
        verify: verify_global,
    }

    /// The address of a global or function.
    AddressOf = "llvm.mlir.addressof" {
        attributes: { global_name: SymbolRef },
        result: Pointer,
        traits: [Pure],
        format: "$global_name attr-dict `:` type($result)",
        verify_symbols: verify_address,
    }
}

const GLOBAL_TYPE: Name = Name("global_type");
const ADDR_SPACE: Name = Name("addr_space");
const CONSTANT: Name = Name("constant");
const VALUE: Name = Name("value");

/// Every global variable of the module.
pub fn globals(module: &Module) -> impl Iterator<Item = Global> {
    module.ops(module.body()).filter_map(|op| module.cast(op))
}

impl Global {
    pub fn name(self, module: &Module) -> &str {
        module.str(self.sym_name(module))
    }

    pub fn initializer_block(self, module: &Module) -> Option<Block> {
        module.entry_block(self.initializer(module))
    }

    /// Gives the global an empty initializer, to be ended by `llvm.return`.
    pub fn add_initializer_block(self, module: &mut Module) -> Block {
        module.append_block(self.initializer(module), &[])
    }
}

/// `internal constant @name(value) {…} : type { … }`. A string gives its own type.
fn print_global(p: &mut Printer, op: Op) {
    let (m, global) = (p.module, Global(op));
    p.display(format_args!(" {}", global.linkage(m).keyword()));
    print_keyword(p, global.unnamed_addr(m));
    p.write(if global.constant(m) {
        " constant "
    } else {
        " "
    });
    p.symbol(global.sym_name(m));
    p.write("(");
    p.list(global.value(m), Printer::attr);
    p.write(")");
    p.attr_dict(
        op,
        &[
            SYMBOL_NAME,
            GLOBAL_TYPE,
            LINKAGE,
            UNNAMED_ADDR,
            VISIBILITY,
            CONSTANT,
            VALUE,
        ],
        false,
    );
    if global
        .value(m)
        .and_then(|value| m.attr_bytes(value))
        .is_none()
    {
        p.write(" : ");
        p.ty(global.global_type(m));
    }
    if global.initializer_block(m).is_some() {
        p.write(" ");
        p.region(global.initializer(m), false);
    }
}

fn parse_global(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    parse_keyword::<Linkage>(p, state, LINKAGE);
    parse_keyword::<UnnamedAddr>(p, state, UNNAMED_ADDR);
    if p.eat("constant") {
        state.attrs.push((CONSTANT, Attr::Unit));
    }
    state.attrs.push((SYMBOL_NAME, Attr::String(p.symbol()?)));
    p.expect("(")?;
    if !p.at(")") {
        state.attrs.push((VALUE, p.attr()?));
    }
    p.expect(")")?;
    p.attr_dict(state, false)?;
    if state.attr(ADDR_SPACE).is_none() {
        state.attrs.push((ADDR_SPACE, Attr::int(0, Type::I32)));
    }
    let length = state
        .attr(VALUE)
        .and_then(|value| p.module.attr_bytes(value))
        .map(<[u8]>::len);
    let ty = match length {
        Some(len) if !p.at(":") => p.module.intern_type(TypeData::Array {
            len: len as u64,
            element: Type::I8,
        }),
        _ => p.expect(":").and_then(|()| p.ty())?,
    };
    state.attrs.push((GLOBAL_TYPE, Attr::Type(ty)));
    if p.at("{") {
        state.regions.push(p.region(&[])?);
    }
    Ok(())
}

fn verify_global(op: Global, m: &Module) -> Result<(), String> {
    require(
        m.parent_op(op.0)
            .is_some_and(|parent| m.is::<ModuleOp>(parent)),
        "must be directly in a module",
    )?;
    require(
        op.addr_space(m) <= u16::MAX.into(),
        "has an address space that is out of range",
    )?;
    verify_type(m, op.global_type(m))?;
    op.alignment(m).map_or(Ok(()), verify_align)?;
    match (op.value(m), op.initializer_block(m)) {
        (Some(_), Some(_)) => Err("cannot have both a value and an initializer".into()),
        (Some(value), None) => verify_value(m, value, op.global_type(m)),
        (None, Some(block)) => require(
            m.args(block).is_empty()
                && m.ops(block)
                    .all(|op| m.effect(op) == Effect::Pure || m.is::<Return>(op)),
            "needs an initializer of pure ops, with no arguments",
        ),
        (None, None) => Ok(()),
    }
}

fn verify_address(op: AddressOf, m: &Module, symbols: &SymbolTable) -> Result<(), String> {
    let space = m
        .cast::<Global>(symbols[&op.global_name(m)])
        .map_or(0, |global| global.addr_space(m));
    require(
        pointer_space(m.ty(op.result(m))) == Some(space),
        "must give a pointer into the address space of what it names",
    )
}
