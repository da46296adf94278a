//! What a kernel must compute, by a plain interpreter that takes a whole group a statement at a time.

use crate::syntax::{ARRAY_LEN, Expr, INPUT_LEN, Kernel, Operator, Read, SLOTS, Stmt, VARIABLES};

#[derive(Debug)]
pub struct Launch {
    pub global: [usize; 2],
    pub local: [usize; 2],
    pub offset: [usize; 2],
    pub argument: u32,
}

pub struct Memory {
    pub input: Vec<u32>,
    pub output: Vec<u32>,
    pub totals: [u32; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Running,
    Continuing,
    Leaving(usize),
    Returned,
}

#[derive(Default)]
struct Item {
    group: [usize; 2],
    local: [usize; 2],
    variables: [u32; VARIABLES],
    array: [u32; ARRAY_LEN as usize],
    /// For each depth of loop, its counter and where that ends.
    counters: [(u32, u32); 4],
    state: State,
}

struct Group<'a> {
    launch: &'a Launch,
    memory: &'a mut Memory,
    items: Vec<Item>,
    depth: usize,
}

pub fn run(kernel: &Kernel, launch: &Launch, memory: &mut Memory) {
    let pairs = |[width, height]: [usize; 2]| {
        (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    };
    for group in pairs([0, 1].map(|d| launch.global[d] / launch.local[d])) {
        let items: Vec<Item> = pairs(launch.local)
            .map(|local| Item {
                group,
                local,
                ..Item::default()
            })
            .collect();
        let everyone: Vec<usize> = (0..items.len()).collect();
        Group {
            launch,
            memory,
            items,
            depth: 0,
        }
        .block(&kernel.body, &everyone);
    }
}

fn apply(operator: Operator, a: u32, b: u32) -> u32 {
    let (signed_a, signed_b) = (a as i32, b as i32);
    match operator {
        Operator::Add => a.wrapping_add(b),
        Operator::Sub => a.wrapping_sub(b),
        Operator::Mul => a.wrapping_mul(b),
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftRight => a.wrapping_shr(b),
        Operator::SignedShiftRight => signed_a.wrapping_shr(b) as u32,
        Operator::Divide => a / b.max(1),
        Operator::Remainder => a % b.max(1),
        Operator::SignedRemainder => (signed_a % signed_b.max(1)) as u32,
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        Operator::SignedMin => signed_a.min(signed_b) as u32,
        Operator::SignedMax => signed_a.max(signed_b) as u32,
        Operator::Less => (a < b).into(),
        Operator::SignedLess => (signed_a < signed_b).into(),
        Operator::Equal => (a == b).into(),
        Operator::Both => (a != 0 && b != 0).into(),
        Operator::Either => (a != 0 || b != 0).into(),
    }
}

impl Group<'_> {
    fn position(&self, who: usize, d: usize) -> usize {
        self.items[who].group[d] * self.launch.local[d] + self.items[who].local[d]
    }

    fn eval(&self, expr: &Expr, who: usize) -> u32 {
        let (item, input) = (&self.items[who], &self.memory.input);
        match expr {
            Expr::Number(value) => *value,
            Expr::Argument => self.launch.argument,
            Expr::GlobalId(d) => (self.position(who, *d) + self.launch.offset[*d]) as u32,
            Expr::LocalId(d) => item.local[*d] as u32,
            Expr::GroupId => item.group[0] as u32,
            Expr::Variable(number) => item.variables[*number],
            Expr::Counter(depth) => item.counters[*depth].0,
            Expr::Element(index) => item.array[(self.eval(index, who) % ARRAY_LEN) as usize],
            Expr::Input(read, index) => match (read, self.eval(index, who)) {
                (Read::Word | Read::SignedWord, i) if i < INPUT_LEN => input[i as usize],
                (Read::Byte, i) if i < 4 * INPUT_LEN => input[i as usize / 4] >> (i % 4 * 8) & 0xff,
                (Read::Component(part), i) if i < INPUT_LEN / 4 => input[(4 * i + part) as usize],
                _ => 7,
            },
            Expr::Binary(operator, a, b) => apply(*operator, self.eval(a, who), self.eval(b, who)),
            Expr::Choose(condition, yes, no) => self.eval(
                if self.eval(condition, who) != 0 {
                    yes
                } else {
                    no
                },
                who,
            ),
        }
    }

    fn running(&self, among: &[usize]) -> Vec<usize> {
        among
            .iter()
            .copied()
            .filter(|&who| self.items[who].state == State::Running)
            .collect()
    }

    fn block(&mut self, block: &[Stmt], entered: &[usize]) {
        for statement in block {
            let active = self.running(entered);
            match statement {
                Stmt::If(condition, yes, no) => {
                    let (some, others): (Vec<_>, Vec<_>) = active
                        .iter()
                        .partition(|&&who| self.eval(condition, who) != 0);
                    self.block(yes, &some);
                    self.block(no, &others);
                }
                Stmt::Loop {
                    start,
                    step,
                    rounds,
                    body,
                    ..
                } => {
                    for &who in &active {
                        let start = self.eval(start, who);
                        let end = start.wrapping_add((self.eval(rounds, who) & 3) * step);
                        self.items[who].counters[self.depth] = (start, end);
                    }
                    self.repeat(body, *step, &active);
                }
                Stmt::Exchange { into, value, from } => {
                    assert!(
                        active.is_empty() || active.len() == self.items.len(),
                        "the group has parted"
                    );
                    let offered: Vec<u32> =
                        active.iter().map(|&who| self.eval(value, who)).collect();
                    for who in active {
                        self.items[who].variables[*into] =
                            offered[self.eval(from, who) as usize % offered.len()];
                    }
                }
                _ => active
                    .into_iter()
                    .for_each(|who| self.simple(statement, who)),
            }
        }
    }

    fn repeat(&mut self, body: &[Stmt], step: u32, entered: &[usize]) {
        let depth = self.depth;
        self.depth += 1;
        loop {
            let mut active = self.running(entered);
            active.retain(|&who| {
                self.items[who].counters[depth].0 != self.items[who].counters[depth].1
            });
            if active.is_empty() {
                break;
            }
            self.block(body, &active);
            for who in active {
                let item = &mut self.items[who];
                item.counters[depth].0 = item.counters[depth].0.wrapping_add(step);
                item.resume_if(State::Continuing);
            }
        }
        self.depth = depth;
        for &who in entered {
            self.items[who].resume_if(State::Leaving(depth));
        }
    }

    fn simple(&mut self, statement: &Stmt, who: usize) {
        let [width, height] = self.launch.global;
        let (me, slots) = (
            self.position(who, 1) * width + self.position(who, 0),
            SLOTS as usize,
        );
        match statement {
            Stmt::Assign(number, value) => {
                self.items[who].variables[*number] = self.eval(value, who)
            }
            Stmt::SetElement(index, value) => {
                let index = self.eval(index, who) % ARRAY_LEN;
                self.items[who].array[index as usize] = self.eval(value, who);
            }
            Stmt::OutputByColumn(slot, value) => {
                self.memory.output[(slots + *slot as usize) * width * height + me] =
                    self.eval(value, who);
            }
            Stmt::OutputByRow(slot, value) => {
                self.memory.output[me * slots + *slot as usize] = self.eval(value, who)
            }
            Stmt::OutputRow(values) => {
                for (slot, value) in values.iter().enumerate() {
                    self.memory.output[me * slots + slot] = self.eval(value, who);
                }
            }
            Stmt::Count(which, value) => {
                let (which, value) = (self.eval(which, who) as usize & 1, self.eval(value, who));
                self.memory.totals[which] = self.memory.totals[which].wrapping_add(value);
            }
            Stmt::Break => self.items[who].state = State::Leaving(self.depth - 1),
            Stmt::Continue => self.items[who].state = State::Continuing,
            Stmt::Leave(depth) => self.items[who].state = State::Leaving(*depth),
            Stmt::Return => self.items[who].state = State::Returned,
            Stmt::Barrier | Stmt::If(..) | Stmt::Loop { .. } | Stmt::Exchange { .. } => {}
        }
    }
}

impl Item {
    fn resume_if(&mut self, awaited: State) {
        if self.state == awaited {
            self.state = State::Running;
        }
    }
}
