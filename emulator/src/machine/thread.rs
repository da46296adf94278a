//! One thread: its registers, its stack, and the execution of instructions.
//!
//! A register that was never written may be copied, as LLVM does that with padding. It is a fault
//! once it decides a branch or an address.

use super::convergence::{Order, Progress};
use super::requests::{Requests, Site};
use super::{Block, WARP_SIZE};
use crate::Result;
use crate::memory::{GARBAGE, Space, number, window};
use crate::operand::{Operand, Special};
use crate::ptx::{Instruction, Module};
use crate::semantics::{Action, MemoryOperand};

/// The instructions of one turn. Threads may wait for each other, so none runs for ever.
const TURN: u64 = 5000;

const FRAME_ALIGN: usize = 256;
const UNWRITTEN: (u64, bool) = (u64::from_le_bytes([GARBAGE; 8]), false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    /// It waits for the lanes of this mask.
    InWarp(u32),
    Exited,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    function: usize,
    /// The position of the instruction at hand.
    at: usize,
    /// That of the one before it, in a warp that is kept together.
    last: Option<usize>,
    /// Where its registers and its local memory start.
    registers: usize,
    stack: usize,
}

pub struct Thread {
    pub state: State,
    warp: usize,
    lane: usize,
    position: [u32; 3],
    frame: Frame,
    callers: Vec<Frame>,
    /// Each with whether it is defined.
    registers: Vec<(u64, bool)>,
    stack: Vec<u8>,
}

impl Thread {
    pub fn new((number, position): (usize, [u32; 3])) -> Thread {
        Thread {
            state: State::Exited,
            warp: number / WARP_SIZE,
            lane: number % WARP_SIZE,
            position,
            frame: Frame::default(),
            callers: Vec::new(),
            registers: Vec::new(),
            stack: Vec::new(),
        }
    }

    pub fn start(&mut self, module: &Module, kernel: usize) {
        self.registers.clear();
        self.stack.clear();
        self.callers.clear();
        self.enter(module, kernel);
        self.state = State::Running;
    }

    fn enter(&mut self, module: &Module, function: usize) {
        let (registers, stack) = (
            self.registers.len(),
            self.stack.len().next_multiple_of(FRAME_ALIGN),
        );
        self.frame = Frame {
            function,
            at: 0,
            last: None,
            registers,
            stack,
        };
        let function = &module.functions[function];
        self.registers
            .resize(registers + function.registers, UNWRITTEN);
        self.stack.resize(stack + function.frame_size, GARBAGE);
    }

    pub fn place(&self) -> (usize, usize) {
        (self.frame.function, self.frame.at)
    }

    pub fn instruction<'m>(&self, module: &'m Module) -> &'m Instruction {
        &module.functions[self.frame.function].body[self.frame.at]
    }

    pub fn locate(&self, module: &Module, error: &str) -> String {
        format!(
            "thread {:?}, line {}: {error}",
            self.position,
            self.instruction(module).line
        )
    }

    /// Goes on after the instruction at which it waited.
    pub fn resume(&mut self) {
        self.frame.at += 1;
        self.state = State::Running;
    }

    /// The value, and whether it is defined.
    fn read(&self, operand: Operand, block: &Block) -> (u64, bool) {
        let value = match operand {
            Operand::Register(number) => return self.registers[self.frame.registers + number],
            Operand::Negated(number) => {
                let (truth, is_defined) = self.registers[self.frame.registers + number];
                return (!truth & 1, is_defined);
            }
            Operand::Sink => return UNWRITTEN,
            Operand::Number(number) => number,
            Operand::InFrame(offset) => self.frame.stack as u64 + offset,
            Operand::Special(special) => u64::from(match special {
                Special::Thread(axis) => self.position[axis],
                Special::Threads(axis) => block.grid.threads[axis],
                Special::Block(axis) => block.position[axis],
                Special::Blocks(axis) => block.grid.blocks[axis],
                Special::Environment(number) => block.grid.environment[number],
                Special::Lane => self.lane as u32,
            }),
        };
        (value, true)
    }

    fn defined(&self, operand: Operand, block: &Block) -> Result<u64> {
        match self.read(operand, block) {
            (value, true) => Ok(value),
            _ => Err("a branch or an address depends on a register that was never written".into()),
        }
    }

    /// The first four, with zero for those that it lacks, and whether all are defined.
    fn inputs(&self, instruction: &Instruction, block: &Block) -> ([u64; 4], bool) {
        let (mut values, mut all_defined) = ([0; 4], true);
        for (value, &operand) in values.iter_mut().zip(&instruction.inputs) {
            let is_defined;
            (*value, is_defined) = self.read(operand, block);
            all_defined &= is_defined;
        }
        (values, all_defined)
    }

    pub(super) fn warp_inputs(&self, block: &Block) -> [u64; 4] {
        match self.state {
            State::InWarp(_) => self.inputs(self.instruction(block.module), block).0,
            _ => [0; 4],
        }
    }

    pub fn write(&mut self, operand: Operand, value: u64, is_defined: bool) {
        if let Operand::Register(number) = operand {
            self.registers[self.frame.registers + number] = (value, is_defined);
        }
    }

    pub(super) fn take_turn(&mut self, block: &mut Block) -> Result<()> {
        let end = block.counts.instructions + TURN;
        while self.state == State::Running && block.counts.instructions < end {
            self.step(block)?;
        }
        Ok(())
    }

    fn step(&mut self, block: &mut Block) -> Result<()> {
        let instruction = self.instruction(block.module);
        block.counts.instructions += 1;
        match instruction.guard {
            Some(guard) if self.defined(guard, block)? & 1 == 0 => self.frame.at += 1,
            _ => self.execute(instruction, block)?,
        }
        Ok(())
    }

    pub(super) fn progress(&self, orders: &[Order]) -> Vec<Progress> {
        let frames = self.callers.iter().chain([&self.frame]);
        Vec::from_iter(frames.map(|frame| orders[frame.function].progress(frame.last, frame.at)))
    }

    /// Runs up to where other threads may join it. `active` are the lanes that run with it.
    pub(super) fn run_with(
        &mut self,
        active: u32,
        orders: &[Order],
        block: &mut Block,
    ) -> Result<()> {
        let depth = self.callers.len();
        block.active = active;
        loop {
            self.frame.last = Some(self.frame.at);
            self.step(block)?;
            if self.state != State::Running
                || self.callers.len() != depth
                || orders[self.frame.function].starts_block(self.frame.at)
            {
                return Ok(());
            }
        }
    }

    fn execute(&mut self, instruction: &Instruction, block: &mut Block) -> Result<()> {
        let Instruction {
            action,
            results,
            inputs,
            ..
        } = instruction;
        match action {
            Action::Compute { formula, masks } => {
                let (values, is_defined) = self.inputs(instruction, block);
                let result = formula(values);
                for (&operand, value) in results.iter().zip([result as u64, (result >> 64) as u64])
                {
                    self.write(operand, value, is_defined || *masks);
                }
            }
            Action::Select => {
                let (truth, is_decided) = self.read(inputs[2], block);
                let (value, is_defined) = self.read(inputs[usize::from(truth & 1 == 0)], block);
                self.write(results[0], value, is_defined && is_decided);
            }
            &Action::Regroup(bits) => {
                let low = |value: u64, bits: usize| value << (64 - bits) >> (64 - bits);
                let [from, to] = [inputs.len(), results.len()].map(|count| bits as usize / count);
                let parts = self
                    .inputs(instruction, block)
                    .0
                    .into_iter()
                    .take(inputs.len());
                let whole: u64 = parts
                    .enumerate()
                    .map(|(n, part)| low(part, from) << (n * from))
                    .sum();
                for (n, &operand) in results.iter().enumerate() {
                    self.write(operand, low(whole >> (n * to), to), true);
                }
            }
            Action::Load(access) => {
                let (size, mut values) = (access.ty.size(), [UNWRITTEN; 8]);
                let bytes = self.accessed(access, inputs[0], results.len(), false, block)?;
                for (value, bytes) in values.iter_mut().zip(bytes.chunks(size)) {
                    *value = (access.ty.extend(number(bytes)), true);
                }
                (results.iter().zip(values))
                    .for_each(|(&operand, (value, is_set))| self.write(operand, value, is_set));
            }
            Action::Store(access) => {
                let (size, mut values) = (access.ty.size(), [0; 8]);
                for (value, &operand) in values.iter_mut().zip(&inputs[1..]) {
                    *value = self.read(operand, block).0;
                }
                let bytes = self.accessed(access, inputs[0], inputs.len() - 1, true, block)?;
                for (value, bytes) in values.iter().zip(bytes.chunks_mut(size)) {
                    bytes.copy_from_slice(&value.to_le_bytes()[..size]);
                }
            }
            Action::Atomic(access, formula) => {
                let [address, b, c, _] = self.inputs(instruction, block).0;
                if resolve(access.space, address).0 == Space::Local {
                    return Err("local memory has no atomics".into());
                }
                let bytes = self.accessed(access, inputs[0], 1, true, block)?;
                let old = access.ty.extend(number(bytes));
                bytes.copy_from_slice(&formula([old, b, c, 0]).to_le_bytes()[..access.ty.size()]);
                results
                    .iter()
                    .for_each(|&operand| self.write(operand, old, true));
            }
            Action::Fetch { .. } | Action::Write { .. } | Action::Query { .. } => {
                let values: Vec<u64> = inputs
                    .iter()
                    .map(|&operand| self.read(operand, block).0)
                    .collect();
                let handle = |position: usize| self.load(values[position], 8, block);
                let count = if matches!(action, Action::Fetch { .. }) {
                    2
                } else {
                    1
                };
                let handles = (0..count).map(handle).collect::<Result<Vec<_>>>()?;
                let texel = block.use_image(action, &handles, &values[count..])?;
                (results.iter().zip(texel))
                    .for_each(|(&operand, value)| self.write(operand, value.into(), true));
            }
            Action::ActiveMask => self.write(results[0], block.active.into(), true),
            Action::Fence => {}
            _ => return self.transfer(instruction, block),
        }
        self.frame.at += 1;
        Ok(())
    }

    /// An instruction after which the thread does not simply go on.
    fn transfer(&mut self, instruction: &Instruction, block: &mut Block) -> Result<()> {
        let (module, caller) = (block.module, self.frame);
        let in_frame = |frame: Frame, bytes: &std::ops::Range<usize>| {
            frame.stack + bytes.start..frame.stack + bytes.end
        };
        match &instruction.action {
            Action::Jump(targets) => {
                let index = self.defined(instruction.inputs[0], block)? as u32;
                self.frame.at = *targets
                    .get(index as usize)
                    .ok_or("it jumps beyond its table")?;
            }
            Action::Barrier => self.state = State::AtBarrier,
            Action::Warp(_) => {
                let mask =
                    self.defined(instruction.inputs[instruction.inputs.len() - 1], block)? as u32;
                if mask >> self.lane & 1 == 0 {
                    return Err("its lane is not in the instruction's mask".into());
                }
                self.state = State::InWarp(mask);
            }
            Action::Call {
                callee,
                arguments,
                returns,
            } if module.functions[*callee].body.is_empty() => {
                let name = &module.functions[*callee].name;
                let ("vprintf", [format, values]) = (name.as_str(), &arguments[..]) else {
                    return Err(format!("`{name}` is not defined"));
                };
                let [format, values] =
                    [format, values].map(|bytes| number(&self.stack[in_frame(caller, bytes)]));
                let count = self.vprintf(format, values, block)?;
                for bytes in returns {
                    self.stack[in_frame(caller, bytes)].copy_from_slice(&count.to_le_bytes());
                }
                self.frame.at += 1;
            }
            Action::Call {
                callee, arguments, ..
            } => {
                self.callers.push(caller);
                self.enter(module, *callee);
                for (actual, formal) in arguments.iter().zip(&module.functions[*callee].parameters)
                {
                    self.stack.copy_within(
                        in_frame(caller, actual),
                        self.frame.stack + formal.bytes.start,
                    );
                }
            }
            Action::Return if !self.callers.is_empty() => {
                let callee =
                    std::mem::replace(&mut self.frame, self.callers.pop().expect("there is one"));
                if let Action::Call { returns, .. } = &self.instruction(module).action {
                    for (actual, formal) in returns
                        .iter()
                        .zip(&module.functions[callee.function].returns)
                    {
                        self.stack.copy_within(
                            in_frame(callee, &formal.bytes),
                            self.frame.stack + actual.start,
                        );
                    }
                }
                self.registers.truncate(callee.registers);
                self.stack.truncate(callee.stack);
                self.frame.at += 1;
            }
            Action::Return | Action::Exit => self.state = State::Exited,
            _ => return Err("it has come to a `trap`".into()),
        }
        Ok(())
    }

    fn accessed<'b>(
        &'b mut self,
        access: &MemoryOperand,
        base: Operand,
        lanes: usize,
        writes: bool,
        block: &'b mut Block,
    ) -> Result<&'b mut [u8]> {
        let address = self.defined(base, block)?.wrapping_add(access.offset);
        self.bytes(
            access.space,
            address,
            (lanes, access.ty.size()),
            writes,
            block,
        )
    }

    /// A number at a generic address.
    pub(super) fn load(&mut self, address: u64, size: usize, block: &mut Block) -> Result<u64> {
        Ok(number(self.bytes(
            Space::Generic,
            address,
            (1, size),
            false,
            block,
        )?))
    }

    fn bytes<'b>(
        &'b mut self,
        named: Space,
        address: u64,
        (count, each): (usize, usize),
        writes: bool,
        block: &'b mut Block,
    ) -> Result<&'b mut [u8]> {
        let ((space, start), size) = (resolve(named, address), count * each);
        let fault = |what: &str| {
            format!("an access of {size} bytes at {address:#x} in {named:?} memory is {what}")
        };
        if !address.is_multiple_of(size as u64) {
            return Err(fault("not aligned"));
        }
        if block.counts.has_requests && Requests::is_counted(space) {
            let site = Site {
                warp: self.warp,
                line: self.instruction(block.module).line,
                is_shared: space == Space::Shared,
                size,
            };
            block.requests.note(site, self.lane, start);
        }
        let (counts, range) = (
            &mut *block.counts,
            start as usize..(start as usize).saturating_add(size),
        );
        counts.global += u64::from(matches!(space, Space::Global | Space::Const));
        counts.shared += u64::from(space == Space::Shared);
        counts.local += u64::from(space == Space::Local && named != Space::Param);
        let is_declared = |bytes: &[bool]| !bytes.contains(&false);
        let found = match space {
            Space::Const | Space::Param if writes => {
                return Err(fault("a write to what is read-only"));
            }
            // LLVM rounds three neighbours up to an aligned vector, which cannot leave their page.
            // The fourth is then not defined.
            Space::Global if !writes && count == 4 && block.memory.bytes(start, size).is_none() => {
                block.memory.bytes(start, size / 4 * 3)
            }
            Space::Global | Space::Const => block.memory.bytes(start, size),
            Space::Shared
                if block
                    .is_declared
                    .get(range.clone())
                    .is_some_and(is_declared) =>
            {
                block.shared.get_mut(range)
            }
            Space::Local => self.stack.get_mut(range),
            Space::Param => block.parameters.get_mut(range),
            Space::Shared | Space::Generic => None,
        };
        found.ok_or_else(|| fault("out of bounds"))
    }
}

/// The space that an address is in, and the place there.
fn resolve(named: Space, address: u64) -> (Space, u64) {
    let by_window = Space::WINDOWED
        .get((address >> 60) as usize)
        .copied()
        .unwrap_or(Space::Generic);
    match named {
        Space::Global | Space::Local => (named, address),
        // Its addresses have only 32 bits.
        Space::Shared if address as i64 >> 32 == 0 || address as i64 >> 32 == -1 => {
            (named, address & 0xffff_ffff)
        }
        Space::Shared => (named, address),
        Space::Const => (named, address.wrapping_sub(window(named))),
        // A function's parameters lie in its frame.
        Space::Param if by_window != Space::Param => (Space::Local, address),
        Space::Param | Space::Generic => (by_window, address.wrapping_sub(window(by_window))),
    }
}
