//! What a launch can pass to a kernel, and the check of its Rust type against the declaration.

use std::any::{TypeId, type_name};

use bytemuck::Pod;
use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_dialects::builtin::Base;
use kiln_dialects::builtin::pointee;
use kiln_runtime::{Arg, ArgKind};

use crate::{Buffer, Error, Result};

/// What a kernel can take. Other crates cannot implement this.
///
/// | The kernel declares | Pass |
/// |---|---|
/// | `uint`, `float` and so on | `u32`, `f32` and so on |
/// | `half` | `u16`, or any other [`Pod`] type of two bytes, such as `half::f16` |
/// | `float4` | `[f32; 4]`, and for `float3` too, which has that size |
/// | a struct | a `#[repr(C)]` [`Pod`] type of the same size |
/// | `global T *`, `constant T *` | a [`Buffer`] of `T` or of its components, or [`Null`] |
/// | `local T *` | [`Local`] |
///
/// A type that is neither a Rust number nor an array of those is checked by its size alone.
pub trait Argument: sealed::Sealed {}

/// This many elements of local memory, for a `local` pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(pub usize);

/// A null `global` or `constant` pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Null;

mod sealed {
    use super::Given;

    pub trait Sealed {
        fn passed(&self) -> Passed<'_>;
    }

    pub struct Passed<'a>(pub(super) Given<'a>);
}
use sealed::{Passed, Sealed};

enum Given<'a> {
    Value(RustType, &'a [u8]),
    Buffer(RustType, &'a kiln_runtime::Buffer),
    Local(usize),
    Null,
}

impl<T: Pod> Argument for T {}
impl<T: Pod> Sealed for T {
    fn passed(&self) -> Passed<'_> {
        Passed(Given::Value(RustType::of::<T>(), bytemuck::bytes_of(self)))
    }
}

impl<T: 'static> Argument for Buffer<T> {}
impl<T: 'static> Sealed for Buffer<T> {
    fn passed(&self) -> Passed<'_> {
        Passed(Given::Buffer(RustType::of::<T>(), &self.inner))
    }
}

impl Argument for Local {}
impl Sealed for Local {
    fn passed(&self) -> Passed<'_> {
        Passed(Given::Local(self.0))
    }
}

impl Argument for Null {}
impl Sealed for Null {
    fn passed(&self) -> Passed<'_> {
        Passed(Given::Null)
    }
}

#[derive(Clone, Copy)]
struct RustType {
    name: &'static str,
    size: usize,
    /// Of a number or an array of numbers.
    base: Option<Base>,
}

impl RustType {
    fn of<T: 'static>() -> RustType {
        fn family<N: 'static>(base: Base) -> impl Fn(TypeId) -> Option<Base> {
            let members = [
                TypeId::of::<N>(),
                TypeId::of::<[N; 2]>(),
                TypeId::of::<[N; 3]>(),
                TypeId::of::<[N; 4]>(),
                TypeId::of::<[N; 8]>(),
                TypeId::of::<[N; 16]>(),
            ];
            move |id| members.contains(&id).then_some(base)
        }
        let id = TypeId::of::<T>();
        let base = family::<f32>(Base::Float)(id)
            .or_else(|| family::<f64>(Base::Double)(id))
            .or_else(|| family::<i8>(Base::Char)(id))
            .or_else(|| family::<u8>(Base::UChar)(id))
            .or_else(|| family::<i16>(Base::Short)(id))
            .or_else(|| family::<u16>(Base::UShort)(id))
            .or_else(|| family::<i32>(Base::Int)(id))
            .or_else(|| family::<u32>(Base::UInt)(id))
            .or_else(|| family::<i64>(Base::Long)(id))
            .or_else(|| family::<isize>(Base::Long)(id))
            .or_else(|| family::<u64>(Base::ULong)(id))
            .or_else(|| family::<usize>(Base::ULong)(id));
        RustType {
            name: type_name::<T>(),
            size: size_of::<T>(),
            base,
        }
    }

    fn has_numbers_of(self, declared: Option<Base>) -> bool {
        match (self.base, declared) {
            (Some(Base::UShort), Some(Base::Half)) => true,
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => true,
        }
    }

    fn is_number(self) -> bool {
        self.base.and_then(Base::bits) == Some(8 * self.size as u32)
    }
}

pub(super) fn check<'a>(
    kernel: &KernelSignature,
    args: &[&'a dyn Argument],
) -> Result<Vec<Arg<'a>>> {
    if args.len() != kernel.args.len() {
        return Err(Error::ArgumentCount {
            kernel: kernel.name.clone(),
            expected: kernel.args.len(),
            given: args.len(),
        });
    }
    let checked = kernel.args.iter().zip(args).map(|(parameter, &arg)| {
        let given = arg.passed().0;
        given.suit(parameter).ok_or_else(|| Error::ArgumentType {
            kernel: kernel.name.clone(),
            name: parameter.name.clone(),
            expected: parameter.type_name.clone(),
            given: given.describe(),
        })
    });
    checked.collect()
}

impl<'a> Given<'a> {
    fn suit(&self, parameter: &KernelArg) -> Option<Arg<'a>> {
        let pointer = format!("{}*", parameter.base_type_name.trim_end_matches('*'));
        let declared = pointee(&pointer);
        let base = declared.map(|ty| ty.base);
        // `void` has no size, and neither has anything in a signature from a driver.
        let size = parameter.size as usize;
        match (self, ArgKind::of(parameter)) {
            (&Given::Value(ty, bytes), ArgKind::Value) => {
                let fits = [0, ty.size].contains(&size);
                (fits && ty.has_numbers_of(base)).then_some(Arg::Value(bytes))
            }
            (&Given::Buffer(ty, buffer), ArgKind::Buffer) => {
                let holds_components = ty.is_number() && buffer.size().is_multiple_of(size);
                let holds_rows = ty.base.is_some() && declared.is_some_and(|ty| ty.lanes == 1);
                let fits = [0, ty.size].contains(&size) || holds_components || holds_rows;
                (fits && ty.has_numbers_of(base)).then_some(Arg::Buffer(buffer))
            }
            (Given::Null, ArgKind::Buffer) => Some(Arg::Null),
            (Given::Local(length), ArgKind::Local) => {
                let each = match (size, declared) {
                    (0, Some(ty)) => {
                        ty.base.bits()? as usize / 8 * usize::from(ty.lanes).next_power_of_two()
                    }
                    (0, None) if pointer == "void*" => 1,
                    (0, None) => return None,
                    _ => size,
                };
                Some(Arg::Local(length.saturating_mul(each)))
            }
            _ => None,
        }
    }

    fn describe(&self) -> String {
        match *self {
            Given::Value(ty, _) if ty.base.is_some() => format!("`{}`", ty.name),
            Given::Value(ty, _) => format!("`{}` of {} bytes", ty.name, ty.size),
            Given::Buffer(ty, buffer) => {
                format!("`Buffer<{}>` of {} bytes", ty.name, buffer.size())
            }
            Given::Local(_) => "`Local`".into(),
            Given::Null => "`Null`".into(),
        }
    }
}
