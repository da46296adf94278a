//! What the verifiers and type rules of all dialects share.

use kiln_ir::{Module, Name, OpState, Type, Value};

pub fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

pub fn require_types(
    module: &Module,
    values: &[Value],
    wanted: &[Type],
    what: &str,
) -> Result<(), String> {
    if values
        .iter()
        .map(|&value| module.ty(value))
        .eq(wanted.iter().copied())
    {
        return Ok(());
    }
    let text = |types: &[Type]| {
        types
            .iter()
            .map(|&ty| module.type_text(ty))
            .collect::<Vec<_>>()
            .join(", ")
    };
    Err(format!(
        "has ({}) for {what}, where ({}) is needed",
        text(&module.types_of(values)),
        text(wanted)
    ))
}

pub fn first_operand_type(module: &Module, state: &OpState) -> Type {
    module.ty(state.operands[0])
}

pub fn second_operand_type(module: &Module, state: &OpState) -> Type {
    module.ty(state.operands[1])
}

pub fn verify_align(align: u64) -> Result<(), String> {
    require(
        align.is_power_of_two() && align <= 1 << 30,
        "needs an alignment that is a power of two",
    )
}

pub fn compare_type(module: &Module, state: &OpState) -> Type {
    first_operand_type(module, state).with_element(Type::I1)
}

pub fn lane_type(module: &Module, state: &OpState) -> Type {
    first_operand_type(module, state).element()
}

pub fn verify_choice(
    m: &Module,
    condition: Value,
    if_true: Value,
    if_false: Value,
) -> Result<(), String> {
    let (condition, ty) = (m.ty(condition), m.ty(if_true));
    require(
        ty == m.ty(if_false),
        "must choose between values of one type",
    )?;
    require(
        condition == Type::I1 || condition == ty.with_element(Type::I1),
        "needs a condition for each lane",
    )
}

/// The type of a shuffle whose lanes are listed in the attribute `picks`.
pub fn shuffled_type(module: &Module, state: &OpState, picks: Name) -> Type {
    let picks = state
        .attr(picks)
        .and_then(|picks| module.attr_dense_array(picks));
    let (ty, lanes) = (
        first_operand_type(module, state),
        picks.map_or(0, <[i64]>::len),
    );
    let possible = ty.is_vector() && (1..=Type::MAX_LANES as usize).contains(&lanes);
    if possible {
        ty.vector(lanes as u32)
    } else {
        Type::VOID
    }
}

pub fn verify_picks(vector: Type, picks: &[i64]) -> Result<(), String> {
    let available = 2 * i64::from(vector.lanes());
    require(
        picks.iter().all(|pick| (-1..available).contains(pick)),
        "picks a lane that is not there",
    )
}
