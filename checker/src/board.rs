//! The memory of a launch's [board]: the words that instrumented code reads and writes by itself.

use std::cell::Cell;

use kiln_abi::check::{Plan, board};

use crate::objects::Extent;

pub(crate) struct Board {
    words: Vec<Cell<usize>>,
    first_arrival: usize,
}

impl Board {
    pub(crate) fn new(plan: &Plan, extents: &[Extent], group_size: usize) -> Board {
        let first_arrival = board::first_arrival_word(plan.arguments);
        let words = vec![Cell::new(0); first_arrival + group_size];
        for (argument, extent) in (0..plan.arguments).zip(&extents[Plan::FIRST_ARGUMENT..]) {
            words[board::size_word(argument)].set(extent.size);
            words[board::offset_word(argument)].set(extent.given_offset);
            words[board::marks_word(argument)].set(extent.marks);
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
