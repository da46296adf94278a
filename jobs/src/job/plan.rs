//! The launches of a job and their order, as a worker gets them.

use std::collections::BTreeMap;

use kiln_runtime::NdRange;
use serde::{Deserialize, Serialize};

use crate::data::ImageLayout;

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    /// One for each step that launches a kernel, however often it is repeated.
    pub calls: Vec<Call>,
    pub actions: Vec<Action>,
    /// The buffers that are images, by their places.
    pub images: BTreeMap<usize, ImageLayout>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub kernel: String,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    pub args: Vec<Value>,
}

impl Call {
    pub fn range(&self) -> NdRange {
        NdRange {
            global: self.global.clone(),
            local: self.local.clone(),
            offset: self.offset.clone(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    /// A place among the job's buffers.
    Buffer(usize),
    Null,
    Local(usize),
    Bytes(Vec<u8>),
    /// Its `CLK_*` flags.
    Sampler(u32),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Action {
    /// An index into the plan's calls.
    Launch(usize),
    /// The buffers at these two places change places.
    Swap(usize, usize),
    Repeat(u64, Vec<Action>),
}

impl Action {
    /// How many launches `actions` make in all.
    pub fn launches(actions: &[Action]) -> u64 {
        let counts = actions.iter().map(|action| match action {
            Action::Launch(_) => 1,
            Action::Swap(..) => 0,
            Action::Repeat(count, round) => count.saturating_mul(Action::launches(round)),
        });
        counts.fold(0, u64::saturating_add)
    }
}
