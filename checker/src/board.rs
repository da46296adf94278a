//! The words that instrumented code reads and writes by itself, to spare it calls.

use std::cell::Cell;

use crate::Plan;
use crate::objects::Extent;

/// Two words for each argument, and then one for each work-item of a group.
pub struct Board {
    words: Vec<Cell<usize>>,
    first_arrival: usize,
}

impl Board {
    /// The word that has the size of an argument's object.
    pub const fn size_word(argument: usize) -> usize {
        2 * argument
    }

    /// The word that tells where in its object an argument points.
    pub const fn offset_word(argument: usize) -> usize {
        2 * argument + 1
    }

    /// The first work-item's word. A work-item sets its own to 1 when it reaches a barrier.
    pub const fn first_arrival_word(arguments: usize) -> usize {
        2 * arguments
    }

    pub(crate) fn new(plan: &Plan, extents: &[Extent], group_size: usize) -> Board {
        let first_arrival = Board::first_arrival_word(plan.arguments);
        let words = vec![Cell::new(0); first_arrival + group_size];
        for (argument, extent) in (0..plan.arguments).zip(&extents[Plan::FIRST_ARGUMENT..]) {
            words[Board::size_word(argument)].set(extent.size);
            words[Board::offset_word(argument)].set(extent.given_offset);
        }
        Board {
            words,
            first_arrival,
        }
    }

    pub(crate) fn address(&self) -> usize {
        self.words.as_ptr().expose_provenance()
    }

    /// Forgets the arrivals. Gives the first work-item that is missing, and how many are not.
    pub(crate) fn call_roll(&self) -> Option<(usize, usize)> {
        let arrivals = &self.words[self.first_arrival..];
        let arrived: usize = arrivals.iter().map(Cell::get).sum();
        let absent = (arrived < arrivals.len())
            .then(|| arrivals.iter().take_while(|word| word.get() != 0).count());
        arrivals.iter().for_each(|word| word.set(0));
        Some((absent?, arrived))
    }
}
