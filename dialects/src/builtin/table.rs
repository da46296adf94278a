//! The rows of the table. The numbers are SPIR-V's: see [`Spirv`].

use super::Base::{Float, Half, Int, UInt};
use super::Effects::{Reads, ReadsAndWrites, Writes};
use super::Extent::{self, Clustered, Exclusive, Inclusive, Reduce};
use super::entry::{Entry, each, whole};
use super::signature::*;
use super::spirv::Spirv::{self, *};
use super::{AtomicKind, Combination, Emit, Intrinsic as I, Operation as O};

macro_rules! table {
    ($($variant:ident $name:literal $entry:expr;)*) => {
        /// A built-in function, or a family whose names differ in a suffix, such as `convert_*`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant,)*];

            /// The name, without the suffix of a family.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Builtin::$variant => $name,)*
                }
            }

            pub(super) fn from_stem(stem: &str) -> Option<Builtin> {
                match stem {
                    $($name => Some(Builtin::$variant),)*
                    _ => None,
                }
            }

            pub(super) const fn entry(self) -> &'static Entry {
                const ENTRIES: &[Entry] = &[$($entry,)*];
                &ENTRIES[self as usize]
            }
        }
    };
}

const fn atomic(signatures: &'static [Signature], kind: AtomicKind, spirv: Spirv) -> Entry {
    whole(signatures, spirv)
        .emits(Emit::Atomic(kind))
        .with(ReadsAndWrites)
}

/// A function of OpenCL C 2.0 that has a body on every target.
const fn derived(signatures: &'static [Signature]) -> Entry {
    whole(signatures, Derived).since_2_0()
}

/// A function that work-items of a sub-group call together.
const fn exchange(signatures: &'static [Signature], spirv: Spirv) -> Entry {
    whole(signatures, spirv).since_2_0().collective()
}

const fn combines(operation: O, extent: Extent, is_uniform: bool) -> Entry {
    let signatures = match (operation, extent) {
        (O::And | O::Or | O::Xor, Clustered) => CLUSTERED_BITS,
        (O::And | O::Or | O::Xor, _) => BITS,
        (_, Clustered) => CLUSTERED_NUMBERS,
        _ => NUMBERS,
    };
    let combination = Combination {
        operation,
        extent,
        is_uniform,
    };
    exchange(signatures, Combine(combination))
}

table! {
    // Work-items and synchronisation
    GetWorkDim "get_work_dim" whole(WORK_DIM, Variable(30)).emits(Emit::WorkItem);
    GetGlobalSize "get_global_size" whole(WORK_ITEM, Variable(31)).emits(Emit::WorkItem);
    GetGlobalId "get_global_id" whole(WORK_ITEM, Variable(28)).emits(Emit::WorkItem);
    GetLocalSize "get_local_size" whole(WORK_ITEM, Variable(25)).emits(Emit::WorkItem);
    GetLocalId "get_local_id" whole(WORK_ITEM, Variable(27)).emits(Emit::WorkItem);
    GetNumGroups "get_num_groups" whole(WORK_ITEM, Variable(24)).emits(Emit::WorkItem);
    GetGroupId "get_group_id" whole(WORK_ITEM, Variable(26)).emits(Emit::WorkItem);
    GetGlobalOffset "get_global_offset" whole(WORK_ITEM, Variable(33)).emits(Emit::WorkItem);
    Barrier "barrier" whole(FENCE, Core(224)).emits(Emit::Barrier).collective();
    MemFence "mem_fence" whole(FENCE, Core(225)).emits(Emit::Fence).with(ReadsAndWrites);
    ReadMemFence "read_mem_fence" whole(FENCE, Core(225)).emits(Emit::Fence).with(ReadsAndWrites);
    WriteMemFence "write_mem_fence" whole(FENCE, Core(225)).emits(Emit::Fence).with(ReadsAndWrites);

    // OpenCL C 2.0. The frontend knows C11's atomics.
    GetEnqueuedLocalSize "get_enqueued_local_size" whole(WORK_ITEM, Variable(32)).emits(Emit::WorkItem).since_2_0();
    GetGlobalLinearId "get_global_linear_id" derived(LINEAR_ID);
    GetLocalLinearId "get_local_linear_id" derived(LINEAR_ID);
    WorkGroupAll "work_group_all" derived(VOTE).collective();
    WorkGroupAny "work_group_any" derived(VOTE).collective();
    WorkGroupBroadcast "work_group_broadcast" derived(BROADCAST).collective();
    WorkGroupReduceAdd "work_group_reduce_add" derived(COMBINE).collective();
    WorkGroupReduceMin "work_group_reduce_min" derived(COMBINE).collective();
    WorkGroupReduceMax "work_group_reduce_max" derived(COMBINE).collective();
    WorkGroupScanInclusiveAdd "work_group_scan_inclusive_add" derived(COMBINE).collective();
    WorkGroupScanInclusiveMin "work_group_scan_inclusive_min" derived(COMBINE).collective();
    WorkGroupScanInclusiveMax "work_group_scan_inclusive_max" derived(COMBINE).collective();
    WorkGroupScanExclusiveAdd "work_group_scan_exclusive_add" derived(COMBINE).collective();
    WorkGroupScanExclusiveMin "work_group_scan_exclusive_min" derived(COMBINE).collective();
    WorkGroupScanExclusiveMax "work_group_scan_exclusive_max" derived(COMBINE).collective();
    WorkGroupReduceMul "work_group_reduce_mul" derived(COMBINE).collective();
    WorkGroupReduceAnd "work_group_reduce_and" derived(COMBINE_BITS).collective();
    WorkGroupReduceOr "work_group_reduce_or" derived(COMBINE_BITS).collective();
    WorkGroupReduceXor "work_group_reduce_xor" derived(COMBINE_BITS).collective();
    WorkGroupReduceLogicalAnd "work_group_reduce_logical_and" derived(VOTE).collective();
    WorkGroupReduceLogicalOr "work_group_reduce_logical_or" derived(VOTE).collective();
    WorkGroupReduceLogicalXor "work_group_reduce_logical_xor" derived(VOTE).collective();
    WorkGroupScanInclusiveMul "work_group_scan_inclusive_mul" derived(COMBINE).collective();
    WorkGroupScanInclusiveAnd "work_group_scan_inclusive_and" derived(COMBINE_BITS).collective();
    WorkGroupScanInclusiveOr "work_group_scan_inclusive_or" derived(COMBINE_BITS).collective();
    WorkGroupScanInclusiveXor "work_group_scan_inclusive_xor" derived(COMBINE_BITS).collective();
    WorkGroupScanInclusiveLogicalAnd "work_group_scan_inclusive_logical_and" derived(VOTE).collective();
    WorkGroupScanInclusiveLogicalOr "work_group_scan_inclusive_logical_or" derived(VOTE).collective();
    WorkGroupScanInclusiveLogicalXor "work_group_scan_inclusive_logical_xor" derived(VOTE).collective();
    WorkGroupScanExclusiveMul "work_group_scan_exclusive_mul" derived(COMBINE).collective();
    WorkGroupScanExclusiveAnd "work_group_scan_exclusive_and" derived(COMBINE_BITS).collective();
    WorkGroupScanExclusiveOr "work_group_scan_exclusive_or" derived(COMBINE_BITS).collective();
    WorkGroupScanExclusiveXor "work_group_scan_exclusive_xor" derived(COMBINE_BITS).collective();
    WorkGroupScanExclusiveLogicalAnd "work_group_scan_exclusive_logical_and" derived(VOTE).collective();
    WorkGroupScanExclusiveLogicalOr "work_group_scan_exclusive_logical_or" derived(VOTE).collective();
    WorkGroupScanExclusiveLogicalXor "work_group_scan_exclusive_logical_xor" derived(VOTE).collective();
    Ctz "ctz" each(INTEGER_1, Ext(152)).integer(I::Cttz, I::Cttz).since_2_0();
    RelaxedPow "__relaxed_pow" each(SINGLE_2, Derived).since_2_0();

    // Sub-groups
    GetSubGroupId "get_sub_group_id" whole(WORK_DIM, Variable(40)).emits(Emit::WorkItem).since_2_0();
    GetSubGroupLocalId "get_sub_group_local_id" whole(WORK_DIM, Variable(41)).emits(Emit::WorkItem).since_2_0();
    GetMaxSubGroupSize "get_max_sub_group_size" whole(WORK_DIM, Variable(37)).emits(Emit::WorkItem).since_2_0();
    GetSubGroupSize "get_sub_group_size" whole(WORK_DIM, Variable(36)).since_2_0();
    GetNumSubGroups "get_num_sub_groups" whole(WORK_DIM, Variable(38)).since_2_0();
    GetEnqueuedNumSubGroups "get_enqueued_num_sub_groups" whole(WORK_DIM, Variable(39)).since_2_0();
    SubGroupBarrier "sub_group_barrier" exchange(FENCE, SubGroup(224));
    SubGroupAll "sub_group_all" exchange(VOTE, SubGroup(261));
    SubGroupAny "sub_group_any" exchange(VOTE, SubGroup(262));
    SubGroupBroadcast "sub_group_broadcast" exchange(EXCHANGE, SubGroup(263));
    SubGroupBallot "sub_group_ballot" exchange(BALLOT, SubGroup(339));
    SubGroupShuffle "sub_group_shuffle" exchange(EXCHANGE, SubGroup(345));
    SubGroupShuffleXor "sub_group_shuffle_xor" exchange(EXCHANGE, Derived);
    SubGroupShuffleUp "sub_group_shuffle_up" exchange(EXCHANGE, Derived);
    SubGroupShuffleDown "sub_group_shuffle_down" exchange(EXCHANGE, Derived);
    SubGroupRotate "sub_group_rotate" exchange(ROTATE, Derived);
    SubGroupClusteredRotate "sub_group_clustered_rotate" exchange(CLUSTERED_ROTATE, Derived);
    SubGroupElect "sub_group_elect" exchange(ELECT, Derived);
    SubGroupNonUniformAll "sub_group_non_uniform_all" exchange(VOTE, Derived);
    SubGroupNonUniformAny "sub_group_non_uniform_any" exchange(VOTE, Derived);
    SubGroupNonUniformAllEqual "sub_group_non_uniform_all_equal" exchange(ALL_EQUAL, Derived);
    SubGroupNonUniformBroadcast "sub_group_non_uniform_broadcast" exchange(EXCHANGE, Derived);
    SubGroupBroadcastFirst "sub_group_broadcast_first" exchange(NUMBERS, Derived);
    SubGroupInverseBallot "sub_group_inverse_ballot" derived(BALLOT_TEST);
    SubGroupBallotBitExtract "sub_group_ballot_bit_extract" derived(BALLOT_BIT);
    SubGroupBallotBitCount "sub_group_ballot_bit_count" derived(BALLOT_COUNT);
    SubGroupBallotInclusiveScan "sub_group_ballot_inclusive_scan" derived(BALLOT_COUNT);
    SubGroupBallotExclusiveScan "sub_group_ballot_exclusive_scan" derived(BALLOT_COUNT);
    SubGroupBallotFindLsb "sub_group_ballot_find_lsb" derived(BALLOT_COUNT);
    SubGroupBallotFindMsb "sub_group_ballot_find_msb" derived(BALLOT_COUNT);
    GetSubGroupEqMask "get_sub_group_eq_mask" derived(LANE_MASK);
    GetSubGroupGeMask "get_sub_group_ge_mask" derived(LANE_MASK);
    GetSubGroupGtMask "get_sub_group_gt_mask" derived(LANE_MASK);
    GetSubGroupLeMask "get_sub_group_le_mask" derived(LANE_MASK);
    GetSubGroupLtMask "get_sub_group_lt_mask" derived(LANE_MASK);
    SubGroupReduceAdd "sub_group_reduce_add" combines(O::Add, Reduce, true);
    SubGroupReduceMin "sub_group_reduce_min" combines(O::Min, Reduce, true);
    SubGroupReduceMax "sub_group_reduce_max" combines(O::Max, Reduce, true);
    SubGroupScanInclusiveAdd "sub_group_scan_inclusive_add" combines(O::Add, Inclusive, true);
    SubGroupScanInclusiveMin "sub_group_scan_inclusive_min" combines(O::Min, Inclusive, true);
    SubGroupScanInclusiveMax "sub_group_scan_inclusive_max" combines(O::Max, Inclusive, true);
    SubGroupScanExclusiveAdd "sub_group_scan_exclusive_add" combines(O::Add, Exclusive, true);
    SubGroupScanExclusiveMin "sub_group_scan_exclusive_min" combines(O::Min, Exclusive, true);
    SubGroupScanExclusiveMax "sub_group_scan_exclusive_max" combines(O::Max, Exclusive, true);
    SubGroupNonUniformReduceAdd "sub_group_non_uniform_reduce_add" combines(O::Add, Reduce, false);
    SubGroupNonUniformReduceMul "sub_group_non_uniform_reduce_mul" combines(O::Mul, Reduce, false);
    SubGroupNonUniformReduceMin "sub_group_non_uniform_reduce_min" combines(O::Min, Reduce, false);
    SubGroupNonUniformReduceMax "sub_group_non_uniform_reduce_max" combines(O::Max, Reduce, false);
    SubGroupNonUniformReduceAnd "sub_group_non_uniform_reduce_and" combines(O::And, Reduce, false);
    SubGroupNonUniformReduceOr "sub_group_non_uniform_reduce_or" combines(O::Or, Reduce, false);
    SubGroupNonUniformReduceXor "sub_group_non_uniform_reduce_xor" combines(O::Xor, Reduce, false);
    SubGroupNonUniformReduceLogicalAnd "sub_group_non_uniform_reduce_logical_and" exchange(VOTE, Derived);
    SubGroupNonUniformReduceLogicalOr "sub_group_non_uniform_reduce_logical_or" exchange(VOTE, Derived);
    SubGroupNonUniformReduceLogicalXor "sub_group_non_uniform_reduce_logical_xor" exchange(VOTE, Derived);
    SubGroupNonUniformScanInclusiveAdd "sub_group_non_uniform_scan_inclusive_add" combines(O::Add, Inclusive, false);
    SubGroupNonUniformScanInclusiveMul "sub_group_non_uniform_scan_inclusive_mul" combines(O::Mul, Inclusive, false);
    SubGroupNonUniformScanInclusiveMin "sub_group_non_uniform_scan_inclusive_min" combines(O::Min, Inclusive, false);
    SubGroupNonUniformScanInclusiveMax "sub_group_non_uniform_scan_inclusive_max" combines(O::Max, Inclusive, false);
    SubGroupNonUniformScanInclusiveAnd "sub_group_non_uniform_scan_inclusive_and" combines(O::And, Inclusive, false);
    SubGroupNonUniformScanInclusiveOr "sub_group_non_uniform_scan_inclusive_or" combines(O::Or, Inclusive, false);
    SubGroupNonUniformScanInclusiveXor "sub_group_non_uniform_scan_inclusive_xor" combines(O::Xor, Inclusive, false);
    SubGroupNonUniformScanInclusiveLogicalAnd "sub_group_non_uniform_scan_inclusive_logical_and" exchange(VOTE, Derived);
    SubGroupNonUniformScanInclusiveLogicalOr "sub_group_non_uniform_scan_inclusive_logical_or" exchange(VOTE, Derived);
    SubGroupNonUniformScanInclusiveLogicalXor "sub_group_non_uniform_scan_inclusive_logical_xor" exchange(VOTE, Derived);
    SubGroupNonUniformScanExclusiveAdd "sub_group_non_uniform_scan_exclusive_add" combines(O::Add, Exclusive, false);
    SubGroupNonUniformScanExclusiveMul "sub_group_non_uniform_scan_exclusive_mul" combines(O::Mul, Exclusive, false);
    SubGroupNonUniformScanExclusiveMin "sub_group_non_uniform_scan_exclusive_min" combines(O::Min, Exclusive, false);
    SubGroupNonUniformScanExclusiveMax "sub_group_non_uniform_scan_exclusive_max" combines(O::Max, Exclusive, false);
    SubGroupNonUniformScanExclusiveAnd "sub_group_non_uniform_scan_exclusive_and" combines(O::And, Exclusive, false);
    SubGroupNonUniformScanExclusiveOr "sub_group_non_uniform_scan_exclusive_or" combines(O::Or, Exclusive, false);
    SubGroupNonUniformScanExclusiveXor "sub_group_non_uniform_scan_exclusive_xor" combines(O::Xor, Exclusive, false);
    SubGroupNonUniformScanExclusiveLogicalAnd "sub_group_non_uniform_scan_exclusive_logical_and" exchange(VOTE, Derived);
    SubGroupNonUniformScanExclusiveLogicalOr "sub_group_non_uniform_scan_exclusive_logical_or" exchange(VOTE, Derived);
    SubGroupNonUniformScanExclusiveLogicalXor "sub_group_non_uniform_scan_exclusive_logical_xor" exchange(VOTE, Derived);
    SubGroupClusteredReduceAdd "sub_group_clustered_reduce_add" combines(O::Add, Clustered, false);
    SubGroupClusteredReduceMul "sub_group_clustered_reduce_mul" combines(O::Mul, Clustered, false);
    SubGroupClusteredReduceMin "sub_group_clustered_reduce_min" combines(O::Min, Clustered, false);
    SubGroupClusteredReduceMax "sub_group_clustered_reduce_max" combines(O::Max, Clustered, false);
    SubGroupClusteredReduceAnd "sub_group_clustered_reduce_and" combines(O::And, Clustered, false);
    SubGroupClusteredReduceOr "sub_group_clustered_reduce_or" combines(O::Or, Clustered, false);
    SubGroupClusteredReduceXor "sub_group_clustered_reduce_xor" combines(O::Xor, Clustered, false);
    SubGroupClusteredReduceLogicalAnd "sub_group_clustered_reduce_logical_and" exchange(CLUSTERED_VOTE, Derived);
    SubGroupClusteredReduceLogicalOr "sub_group_clustered_reduce_logical_or" exchange(CLUSTERED_VOTE, Derived);
    SubGroupClusteredReduceLogicalXor "sub_group_clustered_reduce_logical_xor" exchange(CLUSTERED_VOTE, Derived);
    IntelSubGroupShuffle "intel_sub_group_shuffle" exchange(EXCHANGE, Derived);
    IntelSubGroupShuffleXor "intel_sub_group_shuffle_xor" exchange(EXCHANGE, Derived);
    IntelSubGroupShuffleUp "intel_sub_group_shuffle_up" exchange(SLIDE, Derived);
    IntelSubGroupShuffleDown "intel_sub_group_shuffle_down" exchange(SLIDE, Derived);
    IntelSubGroupBlockRead "intel_sub_group_block_read" exchange(&block_read::<1>(), Derived);
    IntelSubGroupBlockRead2 "intel_sub_group_block_read2" exchange(&block_read::<2>(), Derived);
    IntelSubGroupBlockRead4 "intel_sub_group_block_read4" exchange(&block_read::<4>(), Derived);
    IntelSubGroupBlockRead8 "intel_sub_group_block_read8" exchange(&block_read::<8>(), Derived);
    IntelSubGroupBlockWrite "intel_sub_group_block_write" exchange(&block_write::<1>(), Derived);
    IntelSubGroupBlockWrite2 "intel_sub_group_block_write2" exchange(&block_write::<2>(), Derived);
    IntelSubGroupBlockWrite4 "intel_sub_group_block_write4" exchange(&block_write::<4>(), Derived);
    IntelSubGroupBlockWrite8 "intel_sub_group_block_write8" exchange(&block_write::<8>(), Derived);

    // Math
    Acos "acos" each(MATH_1, Ext(0));
    Acosh "acosh" each(MATH_1, Ext(1));
    Acospi "acospi" each(MATH_1, Ext(2));
    Asin "asin" each(MATH_1, Ext(3));
    Asinh "asinh" each(MATH_1, Ext(4));
    Asinpi "asinpi" each(MATH_1, Ext(5));
    Atan "atan" each(MATH_1, Ext(6));
    Atan2 "atan2" each(MATH_2, Ext(7));
    Atanh "atanh" each(MATH_1, Ext(8));
    Atanpi "atanpi" each(MATH_1, Ext(9));
    Atan2pi "atan2pi" each(MATH_2, Ext(10));
    Cbrt "cbrt" each(MATH_1, Ext(11));
    Ceil "ceil" each(MATH_1, Ext(12)).float(I::Ceil);
    Copysign "copysign" each(MATH_2, Ext(13)).float(I::CopySign);
    Cos "cos" each(MATH_1, Ext(14));
    Cosh "cosh" each(MATH_1, Ext(15));
    Cospi "cospi" each(MATH_1, Ext(16));
    Erfc "erfc" each(MATH_1, Ext(17));
    Erf "erf" each(MATH_1, Ext(18));
    Exp "exp" each(MATH_1, Ext(19));
    Exp2 "exp2" each(MATH_1, Ext(20));
    Exp10 "exp10" each(MATH_1, Ext(21));
    Expm1 "expm1" each(MATH_1, Ext(22));
    Fabs "fabs" each(MATH_1, Ext(23)).float(I::FAbs);
    Fdim "fdim" each(MATH_2, Ext(24));
    Floor "floor" each(MATH_1, Ext(25)).float(I::Floor);
    Fma "fma" each(MATH_3, Ext(26)).float(I::Fma);
    Fmax "fmax" each(FMIN, Ext(27)).float(I::MaxNum);
    Fmin "fmin" each(FMIN, Ext(28)).float(I::MinNum);
    Fmod "fmod" each(MATH_2, Ext(29));
    Fract "fract" whole(FRACT, Ext(30)).with(Writes);
    Frexp "frexp" whole(FREXP, Ext(31)).with(Writes);
    Hypot "hypot" each(MATH_2, Ext(32));
    Ilogb "ilogb" each(ILOGB, Ext(33));
    Ldexp "ldexp" each(LDEXP, Ext(34));
    Lgamma "lgamma" each(MATH_1, Ext(35));
    LgammaR "lgamma_r" whole(FREXP, Ext(36)).with(Writes);
    Log "log" each(MATH_1, Ext(37));
    Log2 "log2" each(MATH_1, Ext(38));
    Log10 "log10" each(MATH_1, Ext(39));
    Log1p "log1p" each(MATH_1, Ext(40));
    Logb "logb" each(MATH_1, Ext(41));
    Mad "mad" each(MATH_3, Ext(42)).float(I::FMulAdd);
    Maxmag "maxmag" each(MATH_2, Ext(43));
    Minmag "minmag" each(MATH_2, Ext(44));
    Modf "modf" whole(FRACT, Ext(45)).with(Writes);
    Nan "nan" each(NAN, Ext(46));
    Nextafter "nextafter" each(MATH_2, Ext(47));
    Pow "pow" each(MATH_2, Ext(48));
    Pown "pown" each(POWN, Ext(49));
    Powr "powr" each(MATH_2, Ext(50));
    Remainder "remainder" each(MATH_2, Ext(51));
    Remquo "remquo" whole(REMQUO, Ext(52)).with(Writes);
    Rint "rint" each(MATH_1, Ext(53)).float(I::Rint);
    Rootn "rootn" each(POWN, Ext(54));
    Round "round" each(MATH_1, Ext(55));
    Rsqrt "rsqrt" each(MATH_1, Ext(56));
    Sin "sin" each(MATH_1, Ext(57));
    Sincos "sincos" whole(FRACT, Ext(58)).with(Writes);
    Sinh "sinh" each(MATH_1, Ext(59));
    Sinpi "sinpi" each(MATH_1, Ext(60));
    Sqrt "sqrt" each(MATH_1, Ext(61)).float(I::Sqrt);
    Tan "tan" each(MATH_1, Ext(62));
    Tanh "tanh" each(MATH_1, Ext(63));
    Tanpi "tanpi" each(MATH_1, Ext(64));
    Tgamma "tgamma" each(MATH_1, Ext(65));
    Trunc "trunc" each(MATH_1, Ext(66)).float(I::Trunc);
    HalfCos "half_cos" each(SINGLE_1, Ext(67));
    HalfDivide "half_divide" each(SINGLE_2, Ext(68));
    HalfExp "half_exp" each(SINGLE_1, Ext(69));
    HalfExp2 "half_exp2" each(SINGLE_1, Ext(70));
    HalfExp10 "half_exp10" each(SINGLE_1, Ext(71));
    HalfLog "half_log" each(SINGLE_1, Ext(72));
    HalfLog2 "half_log2" each(SINGLE_1, Ext(73));
    HalfLog10 "half_log10" each(SINGLE_1, Ext(74));
    HalfPowr "half_powr" each(SINGLE_2, Ext(75));
    HalfRecip "half_recip" each(SINGLE_1, Ext(76));
    HalfRsqrt "half_rsqrt" each(SINGLE_1, Ext(77));
    HalfSin "half_sin" each(SINGLE_1, Ext(78));
    HalfSqrt "half_sqrt" each(SINGLE_1, Ext(79)).float(I::Sqrt);
    HalfTan "half_tan" each(SINGLE_1, Ext(80));
    NativeCos "native_cos" each(SINGLE_1, Ext(81));
    NativeDivide "native_divide" each(SINGLE_2, Ext(82));
    NativeExp "native_exp" each(SINGLE_1, Ext(83));
    NativeExp2 "native_exp2" each(SINGLE_1, Ext(84));
    NativeExp10 "native_exp10" each(SINGLE_1, Ext(85));
    NativeLog "native_log" each(SINGLE_1, Ext(86));
    NativeLog2 "native_log2" each(SINGLE_1, Ext(87));
    NativeLog10 "native_log10" each(SINGLE_1, Ext(88));
    NativePowr "native_powr" each(SINGLE_2, Ext(89));
    NativeRecip "native_recip" each(SINGLE_1, Ext(90));
    NativeRsqrt "native_rsqrt" each(SINGLE_1, Ext(91));
    NativeSin "native_sin" each(SINGLE_1, Ext(92));
    NativeSqrt "native_sqrt" each(SINGLE_1, Ext(93)).float(I::Sqrt);
    NativeTan "native_tan" each(SINGLE_1, Ext(94));

    // The host's forms of a sine and a cosine of one angle, whose bodies have most ops in common
    PairedCos "__paired_cos" each(SINGLE_1, Derived);
    PairedSin "__paired_sin" each(SINGLE_1, Derived);
    PairedNativeCos "__paired_native_cos" each(SINGLE_1, Derived);
    PairedNativeSin "__paired_native_sin" each(SINGLE_1, Derived);

    // The processor's approximations
    EstimateRecip "__estimate_recip" each(SINGLE_1, Derived).float(I::EstimateRecip);
    EstimateRsqrt "__estimate_rsqrt" each(SINGLE_1, Derived).float(I::EstimateRsqrt);

    // The parts of a number, for the host's exponentials and logarithms
    TimesPowerOfTwo "__times_power_of_two" each(MATH_2, Derived).float(I::Scale);
    BinaryExponent "__binary_exponent" each(MATH_1, Derived).float(I::Exponent);
    BinarySignificand "__binary_significand" each(MATH_1, Derived).float(I::Significand);

    // What the host's bodies call for huge angles
    FarCos "__far_cos" each(MATH_1, Derived).out_of_line();
    FarSin "__far_sin" each(MATH_1, Derived).out_of_line();
    FarTan "__far_tan" each(MATH_1, Derived).out_of_line();

    // Integers
    Abs "abs" each(ABS, ExtBySign(141, 201)).signed(I::Abs);
    AbsDiff "abs_diff" each(ABS_DIFF, ExtBySign(142, 202));
    AddSat "add_sat" each(INTEGER_2, ExtBySign(143, 144)).integer(I::SAddSat, I::UAddSat);
    Hadd "hadd" each(INTEGER_2, ExtBySign(145, 146));
    Rhadd "rhadd" each(INTEGER_2, ExtBySign(147, 148));
    Clz "clz" each(INTEGER_1, Ext(151)).integer(I::Ctlz, I::Ctlz);
    MadHi "mad_hi" each(INTEGER_3, ExtBySign(153, 204));
    MadSat "mad_sat" each(INTEGER_3, ExtBySign(155, 154));
    MulHi "mul_hi" each(INTEGER_2, ExtBySign(160, 203));
    Rotate "rotate" each(INTEGER_2, Ext(161)).integer(I::RotateLeft, I::RotateLeft);
    SubSat "sub_sat" each(INTEGER_2, ExtBySign(162, 163)).integer(I::SSubSat, I::USubSat);
    Upsample "upsample" each(UPSAMPLE, ExtBySign(165, 164));
    Popcount "popcount" each(INTEGER_1, Ext(166)).integer(I::Ctpop, I::Ctpop);
    Mad24 "mad24" each(MAD24, ExtBySign(167, 168));
    Mul24 "mul24" each(MUL24, ExtBySign(169, 170));
    BitfieldInsert "bitfield_insert" derived(BITFIELD_INSERT);
    BitfieldExtractSigned "bitfield_extract_signed" derived(EXTRACT_SIGNED);
    BitfieldExtractUnsigned "bitfield_extract_unsigned" derived(EXTRACT_UNSIGNED);
    BitReverse "bit_reverse" each(INTEGER_1, Derived).since_2_0();
    DotBytes "__dot_bytes" each(MUL24, Derived).integer(I::DotBytes, I::DotBytes);
    Dot4x8packedUuUint "dot_4x8packed_uu_uint" derived(UNSIGNED_PACKED_DOT);
    Dot4x8packedSsInt "dot_4x8packed_ss_int" derived(PACKED_DOT);
    Dot4x8packedUsInt "dot_4x8packed_us_int" derived(PACKED_DOT);
    Dot4x8packedSuInt "dot_4x8packed_su_int" derived(PACKED_DOT);
    DotAccSat4x8packedUuUint "dot_acc_sat_4x8packed_uu_uint" derived(UNSIGNED_PACKED_SUM);
    DotAccSat4x8packedSsInt "dot_acc_sat_4x8packed_ss_int" derived(PACKED_SUM);
    DotAccSat4x8packedUsInt "dot_acc_sat_4x8packed_us_int" derived(PACKED_SUM);
    DotAccSat4x8packedSuInt "dot_acc_sat_4x8packed_su_int" derived(PACKED_SUM);

    // Common functions
    Clamp "clamp" each(CLAMP, ExtByKind(95, 149, 150));
    Max "max" each(MIN, ExtByKind(97, 156, 157)).integer(I::SMax, I::UMax);
    Min "min" each(MIN, ExtByKind(98, 158, 159)).integer(I::SMin, I::UMin);
    Degrees "degrees" each(MATH_1, Ext(96));
    Mix "mix" each(MIX, Ext(99));
    Radians "radians" each(MATH_1, Ext(100));
    Step "step" each(STEP, Ext(101));
    Smoothstep "smoothstep" each(SMOOTHSTEP, Ext(102));
    Sign "sign" each(MATH_1, Ext(103));

    // Geometry
    Dot "dot" whole(DOT, Dot);
    Cross "cross" whole(CROSS, Ext(104));
    Distance "distance" whole(DOT, Ext(105));
    Length "length" whole(LENGTH, Ext(106));
    Normalize "normalize" whole(NORMALIZE, Ext(107));
    FastDistance "fast_distance" whole(FAST_DISTANCE, Ext(108));
    FastLength "fast_length" whole(FAST_LENGTH, Ext(109));
    FastNormalize "fast_normalize" whole(FAST_NORMALIZE, Ext(110));

    // Relations. Truth is 1 in a scalar and -1 in a vector, so they are not elementwise.
    IsEqual "isequal" whole(TEST_2, Relation(180));
    IsNotEqual "isnotequal" whole(TEST_2, Relation(183));
    IsGreater "isgreater" whole(TEST_2, Relation(186));
    IsGreaterEqual "isgreaterequal" whole(TEST_2, Relation(190));
    IsLess "isless" whole(TEST_2, Relation(184));
    IsLessEqual "islessequal" whole(TEST_2, Relation(188));
    IsLessGreater "islessgreater" whole(TEST_2, Relation(182));
    IsOrdered "isordered" whole(TEST_2, Relation(162));
    IsUnordered "isunordered" whole(TEST_2, Relation(163));
    IsFinite "isfinite" whole(TEST_1, Relation(158));
    IsInf "isinf" whole(TEST_1, Relation(157));
    IsNan "isnan" whole(TEST_1, Relation(156));
    IsNormal "isnormal" whole(TEST_1, Relation(159));
    Signbit "signbit" whole(TEST_1, Relation(160));
    Any "any" whole(ANY_OR_ALL, SignBits(154));
    All "all" whole(ANY_OR_ALL, SignBits(155));
    Bitselect "bitselect" each(BITSELECT, Ext(186));
    Select "select" whole(SELECT, Ext(187));

    // Conversions and shuffles
    Convert "convert" each(CONVERT, Conversion);
    As "as" whole(&[], Core(124)).emits(Emit::Reinterpret);
    Shuffle "shuffle" whole(SHUFFLE, Ext(182));
    Shuffle2 "shuffle2" whole(SHUFFLE2, Ext(183));

    // Memory
    Vload "vload" whole(VLOAD, Load(171, 171)).emits(Emit::VectorLoad).with(Reads);
    Vstore "vstore" whole(VSTORE, Ext(172)).emits(Emit::VectorStore).with(Writes);
    VloadHalf "vload_half" whole(VLOAD_HALF, Load(173, 174)).with(Reads);
    VloadaHalf "vloada_half" whole(VLOAD_HALF, Load(173, 179)).with(Reads);
    VstoreHalf "vstore_half" whole(VSTORE_HALF, StoreHalf(175, 177)).with(Writes);
    VstoreaHalf "vstorea_half" whole(VSTORE_HALF, StoreHalf(175, 180)).with(Writes);
    AsyncWorkGroupCopy "async_work_group_copy" whole(ASYNC_COPY, Core(259)).collective();
    AsyncWorkGroupStridedCopy "async_work_group_strided_copy" whole(ASYNC_STRIDED_COPY, Core(259)).collective();
    WaitGroupEvents "wait_group_events" whole(WAIT, Core(260)).collective();
    Prefetch "prefetch" whole(PREFETCH, Ext(185)).with(Reads);

    // Images
    ReadImageF "read_imagef" whole(&read_image(Float), Image(98)).with(Reads);
    ReadImageH "read_imageh" whole(&read_image(Half), Image(98)).with(Reads);
    ReadImageI "read_imagei" whole(&read_image(Int), Image(98)).with(Reads);
    ReadImageUI "read_imageui" whole(&read_image(UInt), Image(98)).with(Reads);
    WriteImageF "write_imagef" whole(WRITE_IMAGEF, Image(99)).with(Writes);
    WriteImageH "write_imageh" whole(WRITE_IMAGEH, Image(99)).with(Writes);
    WriteImageI "write_imagei" whole(WRITE_IMAGEI, Image(99)).with(Writes);
    WriteImageUI "write_imageui" whole(WRITE_IMAGEUI, Image(99)).with(Writes);
    GetImageChannelDataType "get_image_channel_data_type" whole(IMAGE_QUERY, Image(101));
    GetImageChannelOrder "get_image_channel_order" whole(IMAGE_QUERY, Image(102));
    GetImageWidth "get_image_width" whole(IMAGE_QUERY, Image(103));
    GetImageHeight "get_image_height" whole(IMAGE_HEIGHT, Image(103));
    GetImageDepth "get_image_depth" whole(IMAGE_DEPTH, Image(103));
    GetImageDim "get_image_dim" whole(IMAGE_DIM, Image(103));
    GetImageArraySize "get_image_array_size" whole(IMAGE_ARRAY_SIZE, Image(103));
    // What clang calls to make a sampler of its flags
    SamplerLiteral "__translate_sampler_initializer" whole(SAMPLER_LITERAL, Image(45));

    Printf "printf" whole(PRINTF, Ext(184)).with(ReadsAndWrites);

    // Atomics
    AtomicAdd "atomic_add" atomic(ATOMIC_2, AtomicKind::Add, Core(234));
    AtomicSub "atomic_sub" atomic(ATOMIC_2, AtomicKind::Sub, Core(235));
    AtomicXchg "atomic_xchg" atomic(ATOMIC_XCHG, AtomicKind::Exchange, Core(229));
    AtomicInc "atomic_inc" atomic(ATOMIC_1, AtomicKind::Increment, Core(232));
    AtomicDec "atomic_dec" atomic(ATOMIC_1, AtomicKind::Decrement, Core(233));
    AtomicCmpxchg "atomic_cmpxchg" atomic(ATOMIC_3, AtomicKind::CompareExchange, Core(230));
    AtomicMin "atomic_min" atomic(ATOMIC_2, AtomicKind::Min, CoreBySign(236, 237));
    AtomicMax "atomic_max" atomic(ATOMIC_2, AtomicKind::Max, CoreBySign(238, 239));
    AtomicAnd "atomic_and" atomic(ATOMIC_2, AtomicKind::And, Core(240));
    AtomicOr "atomic_or" atomic(ATOMIC_2, AtomicKind::Or, Core(241));
    AtomicXor "atomic_xor" atomic(ATOMIC_2, AtomicKind::Xor, Core(242));
    AtomAdd "atom_add" atomic(ATOM_2, AtomicKind::Add, Core(234));
    AtomSub "atom_sub" atomic(ATOM_2, AtomicKind::Sub, Core(235));
    AtomXchg "atom_xchg" atomic(ATOM_2, AtomicKind::Exchange, Core(229));
    AtomInc "atom_inc" atomic(ATOM_1, AtomicKind::Increment, Core(232));
    AtomDec "atom_dec" atomic(ATOM_1, AtomicKind::Decrement, Core(233));
    AtomCmpxchg "atom_cmpxchg" atomic(ATOM_3, AtomicKind::CompareExchange, Core(230));
    AtomMin "atom_min" atomic(ATOM_2, AtomicKind::Min, CoreBySign(236, 237));
    AtomMax "atom_max" atomic(ATOM_2, AtomicKind::Max, CoreBySign(238, 239));
    AtomAnd "atom_and" atomic(ATOM_2, AtomicKind::And, Core(240));
    AtomOr "atom_or" atomic(ATOM_2, AtomicKind::Or, Core(241));
    AtomXor "atom_xor" atomic(ATOM_2, AtomicKind::Xor, Core(242));
}
