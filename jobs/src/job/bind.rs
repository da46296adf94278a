//! Gives each parameter of each step its value.
//!
//! A shared buffer takes its type from the first kernel that gets it, but another value may ask
//! for its shape before that. So a first pass finds those types first, and buffers are made on demand.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use kiln_runtime::ArgKind;

use super::names::{self, LONGEST_CHAIN, Piece};
use super::{Action, Call, Expected, Job, KernelInfo, Memory, Plan, ProgramInfo, Value};
use crate::data::{self, Array, ImageLayout, Origin, Parameter};
use crate::expression;
use crate::launch::{Entry, Launch, Sizes, Step};

/// In bytes. Values that each hold another twice would else fill the memory.
const LONGEST_REFERENCE: usize = 4096;

struct Binder<'a> {
    launch: &'a Launch,
    program: &'a ProgramInfo,
    /// For each shared buffer, the parameter that gives it its type.
    takers: BTreeMap<&'a str, &'a Parameter>,
    /// The shared buffers that have been made.
    places: BTreeMap<&'a str, usize>,
    /// The references that have been replaced.
    texts: BTreeMap<&'a str, String>,
    depth: usize,
    buffers: Vec<Memory>,
    images: BTreeMap<usize, ImageLayout>,
    calls: Vec<Call>,
}

pub fn job(launch: &Launch, program: &ProgramInfo) -> Result<Job> {
    let mut root = launch.root.clone();
    root.hand_down();
    let mut binder = Binder {
        launch,
        program,
        takers: BTreeMap::new(),
        places: BTreeMap::new(),
        texts: BTreeMap::new(),
        depth: 0,
        buffers: Vec::new(),
        images: BTreeMap::new(),
        calls: Vec::new(),
    };
    binder.find_types(&root)?;
    let actions = binder.actions(&root)?;
    let expected = launch.expect.iter().map(|(name, entry)| {
        let context = || format!("cannot compare `{name}` with `{}`", entry.text);
        Ok((name.clone(), binder.expected(entry).with_context(context)?))
    });
    let expected = expected.collect::<Result<_>>()?;
    let place = |name: &String| {
        let (target, _) = names::resolve(&launch.args, name)?;
        Ok((name.clone(), binder.places.get(target).copied()))
    };
    Ok(Job {
        places: launch.args.keys().map(place).collect::<Result<_>>()?,
        expected,
        buffers: binder.buffers,
        plan: Plan {
            calls: binder.calls,
            actions,
            images: binder.images,
        },
    })
}

impl<'a> Binder<'a> {
    /// Finds the type of each shared buffer, and refuses a value that nothing uses.
    fn find_types(&mut self, root: &Step) -> Result<()> {
        let (args, steps) = (&self.launch.args, root.launches());
        let mut used = BTreeSet::new();
        let entries = args.values().chain(self.launch.expect.values());
        used.extend(entries.flat_map(|entry| names::mentions(&entry.text)));
        for (index, step) in steps.iter().enumerate() {
            let kernel = self.in_step(index, self.kernel(step))?;
            let sizes = [&step.global, &step.local, &step.offset];
            let texts = sizes.into_iter().flatten().flatten();
            let texts = texts.chain(step.args.values().map(|entry| &entry.text));
            used.extend(texts.flat_map(|text| names::mentions(text)));
            for parameter in &kernel.parameters {
                if !step.args.contains_key(&parameter.name) {
                    used.insert(&parameter.name);
                }
                if let Ok(Some((Some(name), entry))) = self.entry(step, parameter)
                    && takes_memory(parameter, entry)
                {
                    self.takers.entry(name).or_insert(parameter);
                }
            }
        }
        let Some(unused) = args.keys().find(|name| !used.contains(name.as_str())) else {
            return Ok(());
        };
        if root.steps.is_empty() {
            self.kernel(root)?.parameter(unused)?;
        }
        let used = names::quoted(used.into_iter());
        bail!("no step uses the argument `{unused}`; they use {used}")
    }

    fn kernel(&self, step: &Step) -> Result<&'a KernelInfo> {
        let kernel = self.program.kernel(step.kernel.as_deref())?;
        for name in step.args.keys() {
            kernel.parameter(name)?;
        }
        Ok(kernel)
    }

    fn in_step<T>(&self, index: usize, result: Result<T>) -> Result<T> {
        match self.launch.root.steps.is_empty() {
            true => result,
            false => result.with_context(|| format!("in step {}", index + 1)),
        }
    }

    /// What a step says of a parameter, with the name of that value if it is a shared one.
    fn entry<'s>(
        &self,
        step: &'s Step,
        parameter: &Parameter,
    ) -> Result<Option<(Option<&'a str>, &'s Entry)>>
    where
        'a: 's,
    {
        let shared = match step.args.get(&parameter.name) {
            Some(own) => match names::alias(&own.text) {
                Some(name) => name,
                None => return Ok(Some((None, own))),
            },
            None if self.launch.args.contains_key(&parameter.name) => &parameter.name,
            None => return Ok(None),
        };
        let (name, entry) = names::resolve(&self.launch.args, shared)?;
        Ok(Some((Some(name), entry)))
    }

    fn actions(&mut self, step: &Step) -> Result<Vec<Action>> {
        let mut round = Vec::new();
        if step.steps.is_empty() {
            let (index, call) = (self.calls.len(), self.call(step));
            self.calls.push(self.in_step(index, call)?);
            round.push(Action::Launch(index));
        }
        for inner in &step.steps {
            round.append(&mut self.actions(inner)?);
        }
        for [first, second] in &step.swaps {
            let swap = self.swap(first, second);
            round.push(swap.with_context(|| format!("cannot swap `{first}` and `{second}`"))?);
        }
        Ok(match step.repeat {
            Some(count) => vec![Action::Repeat(count, round)],
            None => round,
        })
    }

    fn swap(&mut self, first: &str, second: &str) -> Result<Action> {
        let (first, second) = (self.shared_buffer(first)?, self.shared_buffer(second)?);
        let (a, b) = (&self.buffers[first].array, &self.buffers[second].array);
        ensure!(first != second, "they are the same buffer");
        ensure!(
            self.images.get(&first) == self.images.get(&second),
            "an image can be swapped only with one of its own size and format"
        );
        super::check_alike(a, b)?;
        Ok(Action::Swap(first, second))
    }

    fn call(&mut self, step: &Step) -> Result<Call> {
        let kernel = self.kernel(step)?;
        let mut args = Vec::new();
        for parameter in &kernel.parameters {
            let entry = self.entry(step, parameter);
            let entry = entry.with_context(|| format!("argument {parameter}"))?;
            let Some((shared, entry)) = entry else {
                bail!(
                    "kernel `{}` needs a value for its argument {parameter}, such as `--arg {}={}`",
                    kernel.name,
                    parameter.name,
                    parameter.example()
                );
            };
            let context = || format!("argument {parameter} cannot be `{}`", entry.text);
            args.push(self.value(parameter, shared, entry).with_context(context)?);
        }
        Ok(Call {
            kernel: kernel.name.clone(),
            global: self.sizes(&step.global)?.context("missing key `global`")?,
            local: self.sizes(&step.local)?,
            offset: self.sizes(&step.offset)?,
            args,
        })
    }

    fn value(&mut self, parameter: &Parameter, name: Option<&str>, entry: &Entry) -> Result<Value> {
        if takes_memory(parameter, entry) {
            let place = match name {
                Some(name) => self.shared_buffer(name)?,
                None => self.new_buffer(&parameter.name, parameter, entry)?,
            };
            ensure!(
                self.images.contains_key(&place) == parameter.image_kind().is_some(),
                "it cannot be both a buffer and an image"
            );
            self.buffers[place].array.check_suits(parameter)?;
            return Ok(Value::Buffer(place));
        }
        let text = self.replace_references(&entry.text)?;
        Ok(match parameter.kind {
            ArgKind::Buffer => Value::Null,
            ArgKind::Local => Value::Local(data::local_bytes(&text)?),
            ArgKind::Value => Value::Bytes(data::by_value(parameter, &text)?),
            ArgKind::Handle if parameter.is_sampler() => {
                Value::Sampler(data::sampler(&text)?.flags())
            }
            ArgKind::Handle => bail!("there are no values of its type"),
        })
    }

    fn shared_buffer(&mut self, name: &str) -> Result<usize> {
        let (name, entry) = names::resolve(&self.launch.args, name)?;
        if let Some(&place) = self.places.get(name) {
            return Ok(place);
        }
        let taker = *(self.takers.get(name))
            .with_context(|| format!("no kernel gets `{name}` as a buffer"))?;
        let place = self.new_buffer(name, taker, entry)?;
        self.places.insert(name, place);
        Ok(place)
    }

    fn new_buffer(&mut self, name: &str, taker: &Parameter, entry: &Entry) -> Result<usize> {
        let text = self.replace_references(&entry.text)?;
        let origin = Origin {
            name,
            seed: self.launch.seed,
            folder: &entry.folder,
            limit: self.program.buffer_limit,
        };
        let place = self.buffers.len();
        let array = match taker.image_kind() {
            Some(kind) => {
                let (array, layout) = data::image(kind, &text, &origin)?;
                self.images.insert(place, layout);
                array
            }
            None => Array::parse(taker, &text, &origin)?,
        };
        let name = name.to_owned();
        self.buffers.push(Memory { name, array });
        Ok(place)
    }

    fn expected(&mut self, entry: &Entry) -> Result<Expected> {
        let entry = match names::alias(&entry.text) {
            Some(name) => match names::resolve(&self.launch.args, name)? {
                (name, _) if self.takers.contains_key(name) => {
                    return self.shared_buffer(name).map(Expected::Start);
                }
                (_, entry) => entry,
            },
            None => entry,
        };
        Ok(Expected::Value(Entry {
            text: self.replace_references(&entry.text)?,
            folder: entry.folder.clone(),
        }))
    }

    fn sizes(&mut self, written: &Option<Sizes>) -> Result<Option<Vec<usize>>> {
        let Some(written) = written else {
            return Ok(None);
        };
        let mut sizes = Vec::new();
        for size in written {
            let text = self.replace_references(size)?;
            for part in text.split('x') {
                let computed = expression::integer(part).transpose()?;
                let value = computed.map_or(part.into(), |value| value.to_string());
                let fault = || format!("`{size}` is `{value}`, not a size");
                sizes.push(value.parse().ok().with_context(fault)?);
            }
        }
        Ok(Some(sizes))
    }

    fn replace_references(&mut self, text: &str) -> Result<String> {
        let mut replaced = String::new();
        for piece in names::pieces(text) {
            match piece {
                Piece::Text(text) => replaced += text,
                Piece::Reference(name, property) => {
                    ensure!(self.depth < LONGEST_CHAIN, names::circular(name));
                    self.depth += 1;
                    replaced += &self.referred(name, property)?;
                    self.depth -= 1;
                }
            }
        }
        Ok(replaced)
    }

    /// A buffer's shape or one of its lengths, or the text of any other value.
    fn referred(&mut self, name: &str, property: Option<&str>) -> Result<String> {
        let (name, entry) = names::resolve(&self.launch.args, name)?;
        if property.is_some() || self.takers.contains_key(name) {
            let place = self.shared_buffer(name)?;
            return self.buffers[place].array.property(property);
        }
        if !self.texts.contains_key(name) {
            let text = self.replace_references(&entry.text)?;
            ensure!(
                text.len() <= LONGEST_REFERENCE,
                "`@{name}` stands for more than {LONGEST_REFERENCE} characters"
            );
            // Else the operators around the reference would bind to a part of it.
            let is_arithmetic =
                text.contains(|c: char| "+*/%(".contains(c)) || text.rfind('-') > Some(0);
            let value = expression::integer(&text)
                .filter(|_| is_arithmetic)
                .transpose()?;
            self.texts
                .insert(name, value.map_or(text, |value| value.to_string()));
        }
        Ok(self.texts[name].clone())
    }
}

fn takes_memory(parameter: &Parameter, entry: &Entry) -> bool {
    (parameter.kind == ArgKind::Buffer && entry.text != "null") || parameter.image_kind().is_some()
}
