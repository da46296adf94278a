//! Read-only handles to LLVM's values and types. inkwell has no safe way to most of this.
//!
//! Every question that suits only one class of value checks the class first.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;
use std::{iter, ptr, slice};

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::{
    LLVMAttributeRef, LLVMBasicBlockRef, LLVMContextRef, LLVMTypeRef, LLVMValueRef,
};
use inkwell::llvm_sys::target::{
    LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout,
};
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMLinkage, LLVMOpcode,
    LLVMRealPredicate, LLVMTypeKind,
};
use inkwell::module::Module;

/// A value, block or piece of metadata of a verified module that outlives `'m`. Never null.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m ()>);

/// Only what is needed to name a type.
pub enum Shape<'m> {
    Void,
    Int(u32),
    Float(u32),
    Pointer(u32),
    Vector(u32, Type<'m>),
    Array(u64, Type<'m>),
    Struct {
        fields: Vec<Type<'m>>,
        packed: bool,
    },
    Function {
        result: Type<'m>,
        params: Vec<Type<'m>>,
        variadic: bool,
    },
    Target {
        name: String,
        void_param: bool,
        int_params: Vec<u32>,
    },
    Other,
}

/// An attribute of a function or parameter, with what it holds.
pub enum Attribute<'m> {
    Number(u64),
    Type(Type<'m>),
}

fn value<'m>(raw: LLVMValueRef) -> Option<Value<'m>> {
    (!raw.is_null()).then_some(Value(raw, PhantomData))
}

fn present<'m>(raw: LLVMValueRef) -> Value<'m> {
    value(raw).expect("LLVM gives a value")
}

fn ty<'m>(raw: LLVMTypeRef) -> Type<'m> {
    Type(raw, PhantomData)
}

/// # Safety
/// `raw` is null or a live block.
unsafe fn block<'m>(raw: LLVMBasicBlockRef) -> Option<Value<'m>> {
    // SAFETY: the caller's promise.
    (!raw.is_null()).then(|| present(unsafe { LLVMBasicBlockAsValue(raw) }))
}

/// # Safety
/// `start` is null, or has `length` bytes.
unsafe fn bytes(start: *const c_char, length: usize) -> Vec<u8> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start.cast(), length) }.to_vec()
}

/// # Safety
/// `message` is a string from LLVM that is the caller's to free.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
        LLVMDisposeMessage(message);
        text
    }
}

pub fn functions<'m>(module: &'m Module) -> Vec<Value<'m>> {
    // SAFETY: the module is live, and each step is from one of its functions.
    unsafe {
        iter::successors(value(LLVMGetFirstFunction(module.as_mut_ptr())), |f| {
            value(LLVMGetNextFunction(f.0))
        })
        .collect()
    }
}

pub fn globals<'m>(module: &'m Module) -> Vec<Value<'m>> {
    // SAFETY: the module is live, and each step is from one of its variables.
    unsafe {
        iter::successors(value(LLVMGetFirstGlobal(module.as_mut_ptr())), |g| {
            value(LLVMGetNextGlobal(g.0))
        })
        .collect()
    }
}

/// Declares methods of [`Value`]. One with `where` panics unless the value has one of those classes.
macro_rules! questions {
    ($($(#[$doc:meta])* fn $name:ident($raw:ident $(, $arg:ident: $kind:ty)*) -> $answer:ty $(where $($class:ident)|+)? $body:block)*) => {
        impl<'m> Value<'m> {$(
            $(#[$doc])*
            pub fn $name(self $(, $arg: $kind)*) -> $answer {
                let $raw = self.0;
                // SAFETY: the value is live and of a class that these calls take, as is checked
                // here or in the body. Every index is below a count that LLVM gave.
                unsafe {
                    $(assert!($(!$class($raw).is_null())||+, "a value of another class");)?
                    $body
                }
            }
        )*}
    };
}

#[rustfmt::skip]
questions! {
    fn ty(v) -> Type<'m> { ty(LLVMTypeOf(v)) }
    fn context(v) -> LLVMContextRef { LLVMGetTypeContext(LLVMTypeOf(v)) }
    /// As LLVM prints it. This takes time in proportion to the whole function.
    fn text(v) -> String { take_message(LLVMPrintValueToString(v)) }
    fn name(v) -> Vec<u8> {
        let mut length = 0;
        let start = LLVMGetValueName2(v, &mut length);
        bytes(start, length)
    }
    fn is_constant(v) -> bool { !LLVMIsAConstant(v).is_null() }
    fn is_function(v) -> bool { !LLVMIsAFunction(v).is_null() }
    fn is_variable(v) -> bool { !LLVMIsAGlobalVariable(v).is_null() }
    fn is_zero(v) -> bool { LLVMIsNull(v) != 0 }
    fn is_undef(v) -> bool { LLVMIsUndef(v) != 0 }
    fn is_poison(v) -> bool { LLVMIsPoison(v) != 0 }
    /// Of an instruction or a constant expression.
    fn opcode(v) -> Option<LLVMOpcode> {
        let of_constant = (!LLVMIsAConstantExpr(v).is_null()).then(|| LLVMGetConstOpcode(v));
        of_constant.or_else(|| (!LLVMIsAInstruction(v).is_null()).then(|| LLVMGetInstructionOpcode(v)))
    }
    /// The bits of a constant integer or float.
    fn bits(v) -> Option<u64> {
        let number = match ty(LLVMTypeOf(v)).shape() {
            Shape::Int(..=64) => v,
            Shape::Float(bits) if !LLVMIsAConstantFP(v).is_null() => {
                LLVMConstBitCast(v, LLVMIntTypeInContext(present(v).context(), bits))
            }
            _ => return None,
        };
        (!LLVMIsAConstantInt(number).is_null()).then(|| LLVMConstIntGetZExtValue(number))
    }
    fn element(v, index: u32) -> Option<Value<'m>> where LLVMIsAConstant { value(LLVMGetAggregateElement(v, index)) }
    fn operands(v) -> Vec<Value<'m>> where LLVMIsAInstruction | LLVMIsAConstantExpr {
        (0..LLVMGetNumOperands(v) as u32).map(|index| present(LLVMGetOperand(v, index))).collect()
    }

    fn value_type(v) -> Type<'m> where LLVMIsAGlobalValue { ty(LLVMGlobalGetValueType(v)) }
    fn linkage(v) -> LLVMLinkage where LLVMIsAGlobalValue { LLVMGetLinkage(v) }
    fn initializer(v) -> Option<Value<'m>> where LLVMIsAGlobalVariable { value(LLVMGetInitializer(v)) }
    fn is_read_only(v) -> bool where LLVMIsAGlobalVariable { LLVMIsGlobalConstant(v) != 0 }
    fn alignment(v) -> u32 where LLVMIsAGlobalVariable | LLVMIsAAllocaInst | LLVMIsALoadInst | LLVMIsAStoreInst { LLVMGetAlignment(v) }

    fn call_conv(v) -> u32 where LLVMIsAFunction { LLVMGetFunctionCallConv(v) }
    fn params(v) -> Vec<Value<'m>> where LLVMIsAFunction {
        (0..LLVMCountParams(v)).map(|index| present(LLVMGetParam(v, index))).collect()
    }
    fn entry_block(v) -> Option<Value<'m>> where LLVMIsAFunction { block(LLVMGetFirstBasicBlock(v)) }
    /// The size and alignment of a type in the module of this function, or zeros if it has none.
    fn layout_of(v, of: Type<'m>) -> (u64, u64) where LLVMIsAFunction {
        let layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(v));
        if LLVMTypeIsSized(of.0) == 0 {
            return (0, 0);
        }
        (LLVMABISizeOfType(layout, of.0), LLVMABIAlignmentOfType(layout, of.0).into())
    }
    /// The struct type that has this name.
    fn struct_named(v, name: &str) -> Option<Type<'m>> {
        let name = CString::new(name).ok()?;
        let found = LLVMGetTypeByName2(present(v).context(), name.as_ptr());
        (!found.is_null()).then(|| ty(found))
    }
    /// Place 0 is the result, parameters count from 1, and `u32::MAX` is the function.
    fn attribute(v, place: u32, name: &str) -> Option<Attribute<'m>> where LLVMIsAFunction | LLVMIsACallInst {
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        let found: LLVMAttributeRef = if LLVMIsAFunction(v).is_null() {
            LLVMGetCallSiteEnumAttribute(v, place, kind)
        } else {
            LLVMGetEnumAttributeAtIndex(v, place, kind)
        };
        (!found.is_null()).then(|| match LLVMIsTypeAttribute(found) {
            0 => Attribute::Number(LLVMGetEnumAttributeValue(found)),
            _ => Attribute::Type(ty(LLVMGetTypeAttributeValue(found))),
        })
    }

    fn instructions(v) -> Vec<Value<'m>> where LLVMIsABasicBlock {
        let first = value(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(v)));
        iter::successors(first, |last| value(LLVMGetNextInstruction(last.0))).collect()
    }
    fn successors(v) -> Vec<Value<'m>> where LLVMIsABasicBlock {
        let last = LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(v));
        (0..LLVMGetNumSuccessors(last)).filter_map(|index| block(LLVMGetSuccessor(last, index))).collect()
    }
    /// Each block that a phi may be reached from, with the value that it then has.
    fn incoming(v) -> Vec<(Value<'m>, Value<'m>)> where LLVMIsAPHINode {
        let edge = |index| Some((block(LLVMGetIncomingBlock(v, index))?, value(LLVMGetIncomingValue(v, index))?));
        (0..LLVMCountIncoming(v)).filter_map(edge).collect()
    }
    /// One for each successor but the first.
    fn cases(v) -> Vec<Value<'m>> where LLVMIsASwitchInst {
        (1..LLVMGetNumSuccessors(v)).map(|index| present(LLVMGetSwitchCaseValue(v, index))).collect()
    }

    fn int_predicate(v) -> LLVMIntPredicate where LLVMIsAICmpInst { LLVMGetICmpPredicate(v) }
    fn float_predicate(v) -> LLVMRealPredicate where LLVMIsAFCmpInst { LLVMGetFCmpPredicate(v) }
    /// Whether an add, sub, mul or shl instruction promises not to wrap: signed, and unsigned.
    fn no_wrap(v) -> (bool, bool) {
        use LLVMOpcode::*;
        let can = !LLVMIsAInstruction(v).is_null() && matches!(LLVMGetInstructionOpcode(v), LLVMAdd | LLVMSub | LLVMMul | LLVMShl);
        (can && LLVMGetNSW(v) != 0, can && LLVMGetNUW(v) != 0)
    }
    fn is_disjoint(v) -> bool {
        !LLVMIsAInstruction(v).is_null() && LLVMGetInstructionOpcode(v) == LLVMOpcode::LLVMOr && LLVMGetIsDisjoint(v) != 0
    }
    /// Whether the input of a zext or uitofp instruction is promised not to be negative.
    fn is_non_negative(v) -> bool {
        (!LLVMIsAZExtInst(v).is_null() || !LLVMIsAUIToFPInst(v).is_null()) && LLVMGetNNeg(v) != 0
    }
    fn fast_math(v) -> u32 {
        let can = !LLVMIsAInstruction(v).is_null() && LLVMCanValueUseFastMathFlags(v) != 0;
        if can { LLVMGetFastMathFlags(v) } else { 0 }
    }
    fn allocated_type(v) -> Type<'m> where LLVMIsAAllocaInst { ty(LLVMGetAllocatedType(v)) }
    fn is_volatile(v) -> bool where LLVMIsALoadInst | LLVMIsAStoreInst { LLVMGetVolatile(v) != 0 }
    fn ordering(v) -> LLVMAtomicOrdering where LLVMIsALoadInst | LLVMIsAStoreInst | LLVMIsAAtomicRMWInst | LLVMIsAFenceInst {
        LLVMGetOrdering(v)
    }
    /// If it writes, and if it does not.
    fn exchange_orderings(v) -> [LLVMAtomicOrdering; 2] where LLVMIsAAtomicCmpXchgInst {
        [LLVMGetCmpXchgSuccessOrdering(v), LLVMGetCmpXchgFailureOrdering(v)]
    }
    fn update_kind(v) -> LLVMAtomicRMWBinOp where LLVMIsAAtomicRMWInst { LLVMGetAtomicRMWBinOp(v) }
    /// The type that a `getelementptr` steps over, and whether it stays in bounds.
    fn stepping(v) -> (Type<'m>, bool) {
        assert_eq!(present(v).opcode(), Some(LLVMOpcode::LLVMGetElementPtr));
        (ty(LLVMGetGEPSourceElementType(v)), LLVMIsInBounds(v) != 0)
    }
    fn position(v) -> Vec<u32> where LLVMIsAExtractValueInst | LLVMIsAInsertValueInst {
        slice::from_raw_parts(LLVMGetIndices(v), LLVMGetNumIndices(v) as usize).to_vec()
    }
    fn mask(v) -> Vec<i32> where LLVMIsAShuffleVectorInst {
        (0..LLVMGetNumMaskElements(v)).map(|lane| LLVMGetMaskValue(v, lane)).collect()
    }
    fn called_type(v) -> Type<'m> where LLVMIsACallInst { ty(LLVMGetCalledFunctionType(v)) }
    fn arg_count(v) -> usize where LLVMIsACallInst { LLVMGetNumArgOperands(v) as usize }

    /// The metadata node that is attached under `name`.
    fn attachment(v, name: &str) -> Option<Value<'m>> where LLVMIsAInstruction | LLVMIsAFunction {
        let context = present(v).context();
        let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
        if LLVMIsAFunction(v).is_null() {
            return value(LLVMGetMetadata(v, kind));
        }
        let mut count = 0;
        let entries = LLVMGlobalCopyAllMetadata(v, &mut count);
        let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
        let node = index.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
        LLVMDisposeValueMetadataEntries(entries);
        value(LLVMMetadataAsValue(context, node?))
    }
    /// The operands of a metadata node, some of which may be null.
    fn node_operands(v) -> Option<Vec<Option<Value<'m>>>> {
        value(LLVMIsAMDNode(v))?;
        let mut operands = vec![ptr::null_mut(); LLVMGetMDNodeNumOperands(v) as usize];
        LLVMGetMDNodeOperands(v, operands.as_mut_ptr());
        Some(operands.into_iter().map(value).collect())
    }
    /// Whether this is `distinct !{}`. There is only one empty node that is not distinct.
    fn is_access_group(v) -> bool {
        let shared = LLVMMDNodeInContext2(present(v).context(), ptr::null_mut(), 0);
        present(v).node_operands().is_some_and(|operands| operands.is_empty()) && LLVMValueAsMetadata(v) != shared
    }
    fn node_string(v) -> Option<Vec<u8>> {
        value(LLVMIsAMDString(v))?;
        let mut length = 0;
        let start = LLVMGetMDString(v, &mut length);
        Some(bytes(start, length as usize))
    }
    /// The file, line and column of a `DILocation`.
    fn location(v) -> Option<(Vec<u8>, u32, u32)> {
        let node = LLVMValueAsMetadata(value(LLVMIsAMDNode(v))?.0);
        if !matches!(LLVMGetMetadataKind(node), LLVMMetadataKind::LLVMDILocationMetadataKind) {
            return None;
        }
        let (file, mut length) = (LLVMDIScopeGetFile(LLVMDILocationGetScope(node)), 0);
        let start = if file.is_null() { ptr::null() } else { LLVMDIFileGetFilename(file, &mut length) };
        Some((bytes(start, length as usize), LLVMDILocationGetLine(node), LLVMDILocationGetColumn(node)))
    }
}

impl<'m> Type<'m> {
    pub fn text(self) -> String {
        // SAFETY: the type is live, and the string is ours to free.
        unsafe { take_message(LLVMPrintTypeToString(self.0)) }
    }

    pub fn shape(self) -> Shape<'m> {
        use LLVMTypeKind::*;
        let t = self.0;
        // SAFETY: the type is live, each arm asks only what its kind can answer, and each list
        // has the length that LLVM gave for it.
        unsafe {
            let list = |count: u32, fill: unsafe extern "C" fn(LLVMTypeRef, *mut LLVMTypeRef)| {
                let mut types = vec![ptr::null_mut(); count as usize];
                fill(t, types.as_mut_ptr());
                types.into_iter().map(ty).collect()
            };
            match LLVMGetTypeKind(t) {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => Shape::Int(LLVMGetIntTypeWidth(t)),
                LLVMHalfTypeKind => Shape::Float(16),
                LLVMFloatTypeKind => Shape::Float(32),
                LLVMDoubleTypeKind => Shape::Float(64),
                LLVMPointerTypeKind => Shape::Pointer(LLVMGetPointerAddressSpace(t)),
                LLVMVectorTypeKind => {
                    Shape::Vector(LLVMGetVectorSize(t), ty(LLVMGetElementType(t)))
                }
                LLVMArrayTypeKind => {
                    Shape::Array(LLVMGetArrayLength2(t), ty(LLVMGetElementType(t)))
                }
                LLVMStructTypeKind if LLVMIsOpaqueStruct(t) == 0 => Shape::Struct {
                    fields: list(LLVMCountStructElementTypes(t), LLVMGetStructElementTypes),
                    packed: LLVMIsPackedStruct(t) != 0,
                },
                LLVMFunctionTypeKind => Shape::Function {
                    result: ty(LLVMGetReturnType(t)),
                    params: list(LLVMCountParamTypes(t), LLVMGetParamTypes),
                    variadic: LLVMIsFunctionVarArg(t) != 0,
                },
                LLVMTargetExtTypeKind => Shape::Target {
                    name: CStr::from_ptr(LLVMGetTargetExtTypeName(t))
                        .to_string_lossy()
                        .into(),
                    void_param: LLVMGetTargetExtTypeNumTypeParams(t) > 0,
                    int_params: (0..LLVMGetTargetExtTypeNumIntParams(t))
                        .map(|index| LLVMGetTargetExtTypeIntParam(t, index))
                        .collect(),
                },
                _ => Shape::Other,
            }
        }
    }
}
