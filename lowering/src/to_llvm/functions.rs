//! Functions and calls.

use kiln_abi::signature::KernelArg;
use kiln_dialects::cir;
use kiln_dialects::llvm::{self, Build, CallConv, Linkage, MemoryAccess, ParamAttrs};
use kiln_ir::{AddressSpace, Block, InsertPoint, Module, Symbol, Type, Value};
use rustc_hash::FxHashSet;

use super::constants::Prologue;
use super::{Lowered, Lowering};

/// A function that is declared, and the block that it is to be made from.
pub(super) struct Body {
    function: llvm::Func,
    source: Block,
}

/// What a built-in or library function may do.
#[derive(Clone, Copy)]
pub(super) struct Behaviour {
    pub memory: MemoryAccess,
    pub convergent: bool,
}

impl Behaviour {
    pub const PURE: Behaviour = Behaviour {
        memory: MemoryAccess::None,
        convergent: false,
    };
    pub const WRITES: Behaviour = Behaviour {
        memory: MemoryAccess::ReadWrite,
        convergent: false,
    };
}

pub(super) fn called_functions(m: &Module) -> FxHashSet<Symbol> {
    let ops = m.nested_ops(m.root()).into_iter();
    ops.filter_map(|op| Some(m.cast::<cir::Call>(op)?.callee(m)))
        .collect()
}

impl Lowering<'_> {
    /// Nothing may call a SPIR kernel, so one that is called gets a second copy.
    pub(super) fn declare(
        &mut self,
        op: cir::Func,
        called: &FxHashSet<Symbol>,
    ) -> Lowered<Vec<Body>> {
        let src = self.src;
        let Some(source) = op.block(src) else {
            return Ok(Vec::new());
        };
        let (name, is_called) = (op.name(src), called.contains(&op.sym_name(src)));
        let signature = op.signature(src).filter(|_| !self.is_host());
        let mut functions = Vec::new();
        if let Some(signature) = &signature {
            let kernel = self.declare_like(op, name, CallConv::SpirKernel)?;
            let params = signature.args.iter().zip(op.param_types(src));
            let attrs: Vec<_> = params
                .map(|(arg, &ty)| self.kernel_param(arg, ty))
                .collect();
            ParamAttrs::attach_all(&mut self.b, kernel.0, &attrs);
            signature.attach(&mut self.b, kernel.0);
            functions.push(kernel);
        }
        if is_called || signature.is_none() {
            let suffix = if signature.is_some() { ".called" } else { "" };
            let function = self.declare_like(op, &format!("{name}{suffix}"), self.convention())?;
            if is_called || !self.is_host() {
                function.set_linkage(&mut self.b, Linkage::Internal);
            }
            self.callees.insert(op.sym_name(src), function);
            functions.push(function);
        }
        Ok(functions
            .into_iter()
            .map(|function| Body { function, source })
            .collect())
    }

    fn convention(&self) -> CallConv {
        if self.is_host() {
            CallConv::C
        } else {
            CallConv::SpirFunc
        }
    }

    fn declare_like(
        &mut self,
        op: cir::Func,
        name: &str,
        convention: CallConv,
    ) -> Lowered<llvm::Func> {
        let params = self.types(op.param_types(self.src))?;
        let result = self.types(op.result_types(self.src))?.pop();
        let may_wait = !self.is_host();
        let function = llvm::Func::declare(&mut self.b, name, &params, result, convention);
        function.set_no_unwind(&mut self.b, true);
        function.set_convergent(&mut self.b, may_wait);
        Ok(function)
    }

    fn kernel_param(&mut self, arg: &KernelArg, ty: Type) -> ParamAttrs {
        let Some(space) = ty.address_space() else {
            return ParamAttrs::default();
        };
        let is_struct = space == AddressSpace::Private;
        ParamAttrs {
            align: Some(arg.align).filter(|align| align.is_power_of_two()),
            byval: is_struct.then(|| self.struct_like(arg.size, arg.align)),
            noalias: arg.type_qualifiers.contains("restrict"),
            ..ParamAttrs::default()
        }
    }

    pub(super) fn define(&mut self, Body { function, source }: Body) -> Lowered<()> {
        let entry = function.add_entry_block(&mut self.b);
        let (params, lowered) = (self.src.args(source), self.b.args(entry));
        self.values = params
            .iter()
            .copied()
            .zip(lowered.iter().copied())
            .collect();
        self.prologue = Prologue::of(entry);
        self.function_body(source, entry)
    }

    pub(super) fn call(&mut self, op: cir::Call, args: &[Value]) -> Lowered<Option<Value>> {
        let name = op.callee(self.src);
        match self.callees.get(&name) {
            Some(&callee) => Ok(self.b.call(callee, args)),
            // A body declares `llvm.a.b` as `llvm$a$b`, and linking puts a prefix before that.
            None if let Some((_, rest)) = self.src.str(name).split_once(".llvm$") => {
                let name = self.b.symbol(&format!("llvm.{}", rest.replace('$', ".")));
                let results = self.types(&self.src.types_of(op.results(self.src)))?;
                let call = llvm::CallIntrinsic::build(&mut self.b, args, name, &results);
                Ok(call.results(&self.b).first().copied())
            }
            // The back end for GPUs defines these, for the bodies of sub-groups' functions.
            None if let Some((_, rest)) = self.src.str(name).split_once(".kiln$") => {
                let result = self.types(&self.src.types_of(op.results(self.src)))?.pop();
                let behaviour = Behaviour {
                    convergent: true,
                    ..Behaviour::WRITES
                };
                self.call_external(format!("kiln.{rest}"), args, result, behaviour)
            }
            // No C identifier has a dot, so this is a function of the runtime's.
            None if self.is_host() && self.src.str(name).starts_with("kiln.") => {
                let result = self.types(&self.src.types_of(op.results(self.src)))?.pop();
                self.call_external(self.src.str(name).into(), args, result, Behaviour::WRITES)
            }
            None => {
                let name = self.src.str(name);
                Err(self.error(format!("`{name}` is called, but never defined")))
            }
        }
    }

    /// Calls a function that the driver or the loader provides.
    pub(super) fn call_external(
        &mut self,
        name: String,
        args: &[Value],
        result: Option<Type>,
        behaviour: Behaviour,
    ) -> Lowered<Option<Value>> {
        let params = self.b.types_of(args);
        let callee = match self.externals.get(&name) {
            Some(&callee) => callee,
            None => self.declare_external(name, &params, result, behaviour)?,
        };
        if callee.param_types(&self.b) != params || callee.result_type(&self.b) != result {
            return Err(self.error("this built-in is called elsewhere with other types"));
        }
        Ok(self.b.call(callee, args))
    }

    pub(super) fn declare_external(
        &mut self,
        name: String,
        params: &[Type],
        result: Option<Type>,
        behaviour: Behaviour,
    ) -> Lowered<llvm::Func> {
        if self.b.lookup(&name).is_some() {
            let message =
                format!("this built-in is called `{name}`, as is something in the program");
            return Err(self.error(message));
        }
        let (end, convention) = (InsertPoint::End(self.b.body()), self.convention());
        let b = &mut self.b.at(end);
        let function = llvm::Func::declare(b, &name, params, result, convention);
        function.set_no_unwind(b, true);
        function.set_will_return(b, !behaviour.convergent);
        function.set_convergent(b, behaviour.convergent);
        function.set_memory_access(b, behaviour.memory);
        self.externals.insert(name, function);
        Ok(function)
    }
}
