//! Picks an overload: for C arguments by clang's ranking of implicit conversions, and for the
//! operands of a `cir.builtin` by their shapes.

use smallvec::{SmallVec, smallvec};

use super::overload::Choice;
use super::signature::{Pattern, Signature};
use super::{Base, Builtin, CType, Name, Overload};
use kiln_abi::target::AddressBits;

/// What decides which overloads exist.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub address_bits: AddressBits,
    pub fp16: bool,
    pub fp64: bool,
}

impl Features {
    pub const fn all(address_bits: AddressBits) -> Features {
        Features {
            address_bits,
            fp16: true,
            fp64: true,
        }
    }

    fn has(self, base: Base) -> bool {
        match base {
            Base::Half => self.fp16,
            Base::Double => self.fp64,
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResolveError {
    ArgumentCount {
        expected: usize,
    },
    NoMatch,
    /// These overloads fit, and none is better than the rest.
    Ambiguous(Vec<Overload>),
}

/// How far an argument is from its parameter. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    Splat,
    /// C lets these pointers through with a warning.
    PointerSignOrQualifier,
    PointerType,
}

struct Candidate {
    signature: &'static Signature,
    choice: Choice,
    ranks: SmallVec<[Rank; 5]>,
}

impl Candidate {
    fn bad_pointers(&self) -> usize {
        let is_bad = |&&rank: &&Rank| rank >= Rank::PointerSignOrQualifier;
        self.ranks.iter().filter(is_bad).count()
    }

    /// A pointer that fits outweighs the other arguments, as in `atomic_add(uint_pointer, 1)`.
    fn beats(&self, other: &Candidate) -> bool {
        if self.bad_pointers() != other.bad_pointers() {
            return self.bad_pointers() < other.bad_pointers();
        }
        let mut pairs = self.ranks.iter().zip(&other.ranks);
        self.ranks != other.ranks && pairs.all(|(ours, theirs)| ours <= theirs)
    }
}

impl Overload {
    /// The overload that a call picks. The caller converts each argument to its parameter's
    /// type, and checks that an integer given for an `event_t` is zero.
    pub fn resolve(
        name: Name,
        args: &[CType],
        features: Features,
    ) -> Result<Overload, ResolveError> {
        let args = name.builtin.fixed_arguments(args);
        let signatures = name.builtin.entry().signatures;
        let mut counts = signatures.iter().map(|signature| signature.params.len());
        let expected = counts.clone().next().unwrap_or(1);
        if args.len() != expected && !counts.any(|count| count == args.len()) {
            return Err(ResolveError::ArgumentCount { expected });
        }
        if name.base.is_some_and(|base| !features.has(base)) {
            return Err(ResolveError::NoMatch);
        }
        if name.builtin == Builtin::As {
            return reinterpretation(name, args[0], features.address_bits)
                .ok_or(ResolveError::NoMatch);
        }
        let build =
            |candidate: &Candidate| instantiate(candidate.signature, candidate.choice, args);
        let mut best: SmallVec<[Candidate; 4]> = SmallVec::new();
        for (signature, choice) in
            choices(name, args).filter(|(_, choice)| features.has(choice.gentype.base))
        {
            let ranks = signature.params.iter().zip(args).map(|(&pattern, &arg)| {
                let mut param = choice.apply(pattern, arg.pointer.map(|pointer| pointer.space))?;
                if matches!(pattern, Pattern::Splat(_)) {
                    param.lanes = 1;
                }
                rank(
                    arg.canonical(features.address_bits),
                    param.canonical(features.address_bits),
                )
            });
            let Some(ranks) = ranks.collect() else {
                continue;
            };
            let candidate = Candidate {
                signature,
                choice,
                ranks,
            };
            if candidate.ranks.iter().all(|&rank| rank == Rank::Exact) {
                return build(&candidate).ok_or(ResolveError::NoMatch);
            }
            if !best.iter().any(|rival| rival.beats(&candidate)) {
                best.retain(|rival| !candidate.beats(rival));
                best.push(candidate);
            }
        }
        match best.as_slice() {
            [] => Err(ResolveError::NoMatch),
            [only] => build(only).ok_or(ResolveError::NoMatch),
            tied => Err(ResolveError::Ambiguous(
                tied.iter().filter_map(build).collect(),
            )),
        }
    }

    /// The overload that a `cir.builtin` stands for. The signedness of the operands' types is
    /// ignored, and so is everything about a pointer but its address space.
    pub fn recover(
        op_name: &str,
        unsigned: bool,
        operands: &[CType],
        address_bits: AddressBits,
    ) -> Option<Overload> {
        let mut name = Name::parse(op_name)?;
        let operands = name.builtin.fixed_arguments(operands);
        if name.builtin == Builtin::Convert {
            name.lanes = operands.first()?.lanes;
        }
        let hidden = name.base.filter(|_| name.builtin.hides_element());
        let shape = |ty: &CType| match ty.pointer {
            Some(pointer) => CType::scalar(Base::Void).pointer_in(pointer.space),
            None if ty.base.is_float() => *ty,
            None => {
                let base = ty.base.canonical(address_bits);
                CType::vector(base.same_width_integer(false).unwrap_or(base), ty.lanes)
            }
        };
        let mut overload = choices(name, operands)
            .filter(|(_, choice)| choice.gentype.base.is_unsigned() == unsigned)
            .filter(|(_, choice)| hidden.is_none_or(|base| base == choice.gentype.base))
            .filter_map(|(signature, choice)| instantiate(signature, choice, operands))
            .find(|overload| {
                overload
                    .params
                    .iter()
                    .map(shape)
                    .eq(operands.iter().map(shape))
            })?;
        if hidden.is_some() {
            overload.name = Name::plain(name.builtin);
        }
        Some(overload)
    }
}

fn instantiate(signature: &Signature, choice: Choice, args: &[CType]) -> Option<Overload> {
    choice.instantiate(signature, |at| Some(args.get(at)?.pointer?.space))
}

/// The overloads worth trying. Vectors never convert, so the first one fixes the lane count.
fn choices(name: Name, args: &[CType]) -> impl Iterator<Item = (&'static Signature, Choice)> {
    let lanes = if name.fixes_lanes() {
        name.lanes
    } else if args
        .first()
        .is_some_and(|first| first.base.image().is_some())
    {
        1
    } else {
        args.iter()
            .map(|arg| arg.lanes)
            .find(|&lanes| lanes > 1)
            .unwrap_or(1)
    };
    let mask_lanes = args.last().map_or(1, |last| last.lanes);
    let signatures = name.builtin.entry().signatures.iter();
    signatures
        .filter(move |signature| {
            signature.lanes.contains(&lanes) && signature.params.len() == args.len()
        })
        .flat_map(move |signature| {
            signature.elements.iter().map(move |&base| {
                (
                    signature,
                    Choice {
                        name,
                        gentype: CType::vector(base, lanes),
                        mask_lanes,
                    },
                )
            })
        })
}

fn rank(arg: CType, param: CType) -> Option<Rank> {
    match (arg.pointer, param.pointer) {
        (None, None) => rank_value(arg, param),
        (Some(from), Some(to)) => {
            let loses = (from.is_const && !to.is_const) || (from.is_volatile && !to.is_volatile);
            let only_sign_differs = arg.lanes == 1
                && param.lanes == 1
                && param.base.is_integer()
                && arg.base.is_integer()
                && arg.base.bits() == param.base.bits();
            Some(if arg.pointee() == param.pointee() && !loses {
                Rank::Exact
            } else if arg.base == Base::Void
                || arg.pointee() == param.pointee()
                || only_sign_differs
            {
                Rank::PointerSignOrQualifier
            } else {
                Rank::PointerType
            })
        }
        _ => None,
    }
}

fn rank_value(arg: CType, param: CType) -> Option<Rank> {
    use Base::*;
    if arg == param {
        return Some(Rank::Exact);
    }
    if arg.lanes > 1 || !(arg.base.is_integer() || arg.base.is_float()) {
        return None;
    }
    match (arg.base, param.base) {
        _ if param.lanes > 1 => Some(Rank::Splat),
        (Bool | Char | UChar | Short | UShort, Int) | (Float, Double) => Some(Rank::Promotion),
        (Half | Float | Double, Event | Sampler) | (_, Image(_)) => None,
        _ => Some(Rank::Conversion),
    }
}

fn reinterpretation(name: Name, arg: CType, address_bits: AddressBits) -> Option<Overload> {
    let result = CType::vector(name.base?, name.lanes);
    let bits = match arg.pointer {
        Some(_) => address_bits.bits(),
        None => arg.storage_bits(address_bits)?,
    };
    (result.storage_bits(address_bits)? == bits).then(|| Overload {
        name,
        gentype: arg,
        params: smallvec![arg],
        result,
    })
}
