//! The words that instrumented code reads and writes by itself, to spare it calls: three for each
//! argument, and then one for each work-item of a group.

/// The word that has the size of an argument's object.
pub const fn size_word(argument: usize) -> usize {
    3 * argument
}

/// The word that tells where in its object an argument points.
pub const fn offset_word(argument: usize) -> usize {
    3 * argument + 1
}

/// The word with the address of the marks of an argument's object, or zero.
pub const fn marks_word(argument: usize) -> usize {
    3 * argument + 2
}

/// The first work-item's word. A work-item sets its own to 1 when it reaches a barrier.
pub const fn first_arrival_word(arguments: usize) -> usize {
    3 * arguments
}
