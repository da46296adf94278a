//! Runs the work-items one after another. It gives up on a launch whose result is not defined, or
//! that would take long, and else tells how long each buffer must be.

use super::syntax::*;
use crate::random::Random;

/// The steps of a whole launch, and the elements of a buffer.
const FUEL: u64 = 4_000_000;
const MAX_LEN: i128 = 1 << 21;

/// Who has used a cell: nobody, one work-item, or several.
const NOBODY: u32 = u32::MAX;
const SEVERAL: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
struct Cell {
    bits: u32,
    user: u32,
    is_written: bool,
}

/// What an element of a buffer starts as.
pub fn initial(buffer: usize, element: usize) -> u32 {
    let random = &mut Random((element * 8 + buffer) as u64);
    if buffer == Buffer::Table as usize {
        random.below(300) as u32
    } else if holds_floats(buffer) {
        let any = (random.word() as i32 as f32) / 3e8;
        let rare = random.pick(&[0.0, -0.0, 1.0, -2.0, 1e-40, 3e38]);
        (if random.below(16) == 0 { rare } else { any }).to_bits()
    } else {
        random.word()
    }
}

pub fn holds_floats(buffer: usize) -> bool {
    [Buffer::X, Buffer::F, Buffer::G]
        .iter()
        .any(|&floats| floats as usize == buffer)
}

/// The buffer whose memory this one is, and the element at which it starts there.
pub fn home(buffer: Buffer, launch: &Launch) -> (usize, usize) {
    let shift = launch.arguments[Argument::Shift as usize] as usize;
    match buffer {
        Buffer::Q if launch.overlaps => (Buffer::P as usize, shift),
        Buffer::G if launch.overlaps => (Buffer::F as usize, shift),
        Buffer::Far => (Buffer::X as usize, 0),
        _ => (buffer as usize, 0),
    }
}

/// What the launch leaves in each buffer, up to the last element that it touches.
pub fn run(kernel: &Kernel, launch: &Launch, contracts: bool) -> Option<[Vec<u32>; 7]> {
    let mut machine = Machine {
        ty: kernel.ty,
        launch,
        contracts,
        memory: Default::default(),
        fuel: FUEL,
        item: 0,
        position: [0; 3],
        counters: Vec::new(),
        variables: [0; 4],
    };
    let [width, height, depth] = launch.global;
    for item in 0..width * height * depth {
        machine.item = item as u32;
        machine.position = [item % width, item / width % height, item / width / height];
        machine.variables = [0, 1, 0f32.to_bits(), 1f32.to_bits()];
        machine.counters.clear();
        machine.block(&kernel.body)?;
    }
    let bits = |cells: Vec<Cell>| cells.iter().map(|cell| cell.bits).collect();
    Some(machine.memory.map(bits))
}

struct Machine<'a> {
    ty: Integer,
    launch: &'a Launch,
    contracts: bool,
    memory: [Vec<Cell>; 7],
    fuel: u64,
    item: u32,
    /// The global ids, less the offsets.
    position: [usize; 3],
    counters: Vec<i128>,
    variables: [u32; 2 * WORDS],
}

/// `None` if a signed type overflows.
fn fit(ty: Integer, number: i128) -> Option<i128> {
    match ty {
        Integer::Int => i32::try_from(number).ok().map(i128::from),
        Integer::Uint => Some((number as u32).into()),
        Integer::Long => i64::try_from(number).ok().map(i128::from),
        Integer::Ulong => Some((number as u64).into()),
    }
}

impl Machine<'_> {
    fn index(&mut self, index: &Index) -> Option<i128> {
        self.fuel = self.fuel.checked_sub(1)?;
        let number = match *index {
            Index::Number(number) => number.into(),
            Index::Argument(argument) => self.launch.arguments[argument as usize].into(),
            Index::Counter(depth) => self.counters[depth],
            Index::Query(query, d) => {
                let (position, local) = (self.position[d], self.launch.local.map(|size| size[d]));
                (match query {
                    Query::GlobalId => position + self.launch.offset[d],
                    Query::GlobalSize => self.launch.global[d],
                    Query::LocalId => position % local?,
                    Query::LocalSize => local?,
                    Query::GroupId => position / local?,
                }) as i128
            }
            Index::Lookup(ref index) => {
                let element = self.index(index)?;
                self.cell(Buffer::Table, element)?.bits.into()
            }
            Index::Binary(operator, ref operands) => {
                let (a, b) = (self.index(&operands[0])?, self.index(&operands[1])?);
                match operator {
                    Operator::Add => a + b,
                    Operator::Sub => a - b,
                    Operator::Mul => a.checked_mul(b)?,
                    Operator::Div => a.checked_div(b)?,
                    Operator::Rem => a.checked_rem(b)?,
                    Operator::And => a & b,
                    Operator::Xor => a ^ b,
                    Operator::ShiftRight => a >> b,
                    Operator::Min => a.min(b),
                    Operator::Max => a.max(b),
                    Operator::Less => (a < b).into(),
                    Operator::Equal => (a == b).into(),
                }
            }
        };
        fit(self.ty, number)
    }

    fn cell(&mut self, buffer: Buffer, element: i128) -> Option<&mut Cell> {
        let (home, start) = home(buffer, self.launch);
        let element = start
            + (0..MAX_LEN)
                .contains(&element)
                .then_some(element as usize)?;
        let cells = &mut self.memory[home];
        cells.extend((cells.len()..=element).map(|element| Cell {
            bits: initial(home, element),
            user: NOBODY,
            is_written: false,
        }));
        Some(&mut cells[element])
    }

    fn place(&mut self, access: &Access) -> Option<&mut Cell> {
        let (base, index) = (self.index(&access.base)?, self.index(&access.index)?);
        // Neither then changes in a cast, and the pointer between them is in bounds.
        (base >= 0 && index >= 0).then_some(())?;
        self.cell(access.buffer, base + index)
    }

    /// `None` if the access is in a race.
    fn touch(&mut self, access: &Access, writes: bool) -> Option<&mut u32> {
        let item = self.item;
        let cell = self.place(access)?;
        cell.user = if [NOBODY, item].contains(&cell.user) {
            item
        } else {
            SEVERAL
        };
        cell.is_written |= writes;
        (cell.user == item || !cell.is_written).then_some(&mut cell.bits)
    }

    fn value(&mut self, value: &Value) -> Option<u32> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(match value {
            Value::Word(index) => self.index(index)? as u32,
            Value::Real(index) => (self.index(index)? as f32).to_bits(),
            Value::Constant(number) => number.to_bits(),
            Value::Variable(number) => self.variables[*number],
            Value::Load(access) => *self.touch(access, false)?,
            Value::Apply(function, operands) => {
                let mut bits = [0; 3];
                for (bits, operand) in bits.iter_mut().zip(operands) {
                    *bits = self.value(operand)?;
                }
                self.apply(*function, bits)
            }
        })
    }

    fn apply(&self, function: Function, bits: [u32; 3]) -> u32 {
        use Function::*;
        let [a, b, c] = bits.map(f32::from_bits);
        let number = match function {
            WordSum => return bits[0].wrapping_add(bits[1]),
            WordProduct => return bits[0].wrapping_mul(bits[1]),
            WordXor => return bits[0] ^ bits[1],
            Round => return a as i32 as u32,
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Fma => a.mul_add(b, c),
            MulAdd if self.contracts => a.mul_add(b, c),
            MulSub if self.contracts => (-a).mul_add(b, c),
            MulAdd => a * b + c,
            MulSub => c - a * b,
            Min | Max if b.is_nan() => a,
            Min if a < b => a,
            Max if a > b => a,
            Min | Max => b,
            Root => a.abs().sqrt(),
            Floor => a.floor(),
            Lesser if a < b => c,
            Lesser => a,
        };
        number.to_bits()
    }

    /// Tells whether the work-item goes on.
    fn block(&mut self, block: &[Stmt]) -> Option<bool> {
        for statement in block {
            if !self.statement(statement)? {
                return Some(false);
            }
        }
        Some(true)
    }

    fn statement(&mut self, statement: &Stmt) -> Option<bool> {
        match statement {
            Stmt::Assign(variable, value) => self.variables[*variable] = self.value(value)?,
            Stmt::Store(access, value) => *self.touch(access, true)? = self.value(value)?,
            Stmt::Atomic(kind, access, value) => {
                let (value, sum) = (self.value(value)?, &mut self.place(access)?.bits);
                *sum = match kind {
                    Atomic::Add => sum.wrapping_add(value),
                    Atomic::Sub => sum.wrapping_sub(value),
                    Atomic::Max => value.max(*sum),
                    Atomic::Min => value.min(*sum),
                    Atomic::Xor => value ^ *sum,
                }
            }
            Stmt::ReturnUnless(test) => return Some(self.index(test)? != 0),
            Stmt::If(test, body) => return Some(self.index(test)? == 0 || self.block(body)?),
            Stmt::Loop([start, end, step], body) => {
                let mut counter = self.index(start)?;
                while counter < self.index(end)? {
                    self.counters.push(counter);
                    if !self.block(body)? {
                        return Some(false);
                    }
                    self.counters.pop();
                    counter = fit(self.ty, counter + self.index(step)?)?;
                }
            }
        }
        Some(true)
    }
}
