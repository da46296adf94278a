//! A [`Launch`] made ready to run: its buffers with their first contents, and a plan of what to do
//! with them.

mod bind;
mod names;
mod plan;
mod program;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::data::{Array, Expectation, Output};
use crate::launch::{Entry, Launch};
pub use plan::{Action, Call, Plan, Value};
pub use program::{KernelInfo, ProgramInfo};

pub struct Job {
    pub buffers: Vec<Memory>,
    pub plan: Plan,
    /// For each of the launch's `args`, its place in `buffers` if it has one.
    places: BTreeMap<String, Option<usize>>,
    /// The launch's `expect`, with its references followed.
    expected: BTreeMap<String, Expected>,
}

enum Expected {
    Value(Entry),
    /// What the buffer at this place holds before the job runs.
    Start(usize),
}

pub struct Memory {
    pub name: String,
    pub array: Array,
}

impl Job {
    pub fn new(launch: &Launch, program: &ProgramInfo) -> Result<Job> {
        bind::job(launch, program)
    }

    /// Gives back the memory of the inputs that a worker now has, and no expectation refers to.
    pub fn release_inputs(&mut self) {
        for (place, memory) in self.buffers.iter_mut().enumerate() {
            let mut expected = self.expected.values();
            if !expected.any(|it| matches!(*it, Expected::Start(other) if other == place)) {
                // The length is still wanted, and zeros take no memory until they are touched.
                memory.array.bytes = vec![0; memory.array.bytes.len()];
            }
        }
    }

    /// The names of the kernels, each once, in the order of their first launches.
    pub fn kernels(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for call in &self.plan.calls {
            if !names.contains(&call.kernel.as_str()) {
                names.push(call.kernel.as_str());
            }
        }
        names
    }

    fn place(&self, name: &str) -> Result<usize> {
        let known = self.places.keys().map(String::as_str);
        let place = (self.places.get(name)).with_context(|| names::unknown(name, known))?;
        place.context("the argument is not a buffer")
    }

    /// The files to write, each with the place of its buffer.
    pub fn outputs(&self, launch: &Launch) -> Result<Vec<(usize, Output)>> {
        let parse = |name, Entry { text, folder }: &Entry| {
            let place = self.place(name)?;
            let mut calls = self.plan.calls.iter().rev();
            let last_user = calls.find(|call| call.args.contains(&Value::Buffer(place)));
            let global = last_user.map_or(&[][..], |call| &call.global);
            let output = Output::parse(text, folder, &self.buffers[place].array, global)?;
            anyhow::Ok((place, output))
        };
        let outputs = launch.out.iter().map(|(name, entry)| {
            parse(name, entry).with_context(|| format!("cannot save `{name}` as `{}`", entry.text))
        });
        outputs.collect()
    }

    /// Reads what to compare with, each with the place of its buffer.
    pub fn expectations(&self, launch: &Launch) -> Result<Vec<(usize, Expectation)>> {
        let parse = |name: &str| {
            let place = self.place(name)?;
            let buffer = &self.buffers[place].array;
            let expectation = match &self.expected[name] {
                Expected::Value(Entry { text, folder }) => {
                    Expectation::parse(name, buffer, text, folder, launch.seed)?
                }
                &Expected::Start(other) => {
                    let Memory { name: other, array } = &self.buffers[other];
                    check_alike(buffer, array)?;
                    Expectation::new(name, buffer, &format!("`{other}` as it was"), &array.bytes)
                }
            };
            anyhow::Ok((
                place,
                expectation.allowing(launch.tolerance_overrides.get(name)),
            ))
        };
        let expectations = launch.expect.iter().map(|(name, entry)| {
            parse(name).with_context(|| format!("cannot compare `{name}` with `{}`", entry.text))
        });
        expectations.collect()
    }
}

fn check_alike(first: &Array, second: &Array) -> Result<()> {
    ensure!(
        first.is_like(second),
        "the first has {}, and the second {}",
        first.describe(),
        second.describe()
    );
    Ok(())
}

impl Memory {
    /// That this buffer ends up with `bytes` in it, as it did at `origin`.
    pub fn expecting(&self, bytes: &[u8], origin: &str, launch: &Launch) -> Expectation {
        let expectation = Expectation::new(&self.name, &self.array, origin, bytes);
        expectation.allowing(launch.tolerance_overrides.get(&self.name))
    }
}
