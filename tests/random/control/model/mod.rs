//! What a kernel must compute, by a plain interpreter that takes a whole group a statement at a time.

mod values;

use values::{Cell, arithmetic};

use crate::control::syntax::{
    ARRAY_LEN, Arm, Call, Expr, FUEL, Kernel, Returned, SLOTS, Step, Stmt, VARIABLES,
};
use crate::control::types::{Shapes, Type};

pub type Lanes = Vec<i128>;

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
    /// These two have an entry for each work-item. Both buffers start as zeros.
    pub records: Vec<Vec<Lanes>>,
    pub column: Vec<Lanes>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    Continuing,
    Leaving(usize),
    Returned,
}

/// The variables of one call.
struct Frame {
    variables: [u32; VARIABLES],
    array: [u32; ARRAY_LEN as usize],
    terms: [Lanes; 3],
    table: Vec<Lanes>,
    /// For each depth of loop, its counter and where that ends.
    counters: [(u32, u32); 4],
    /// Positions among the work-item's records. The frame has four.
    first_record: usize,
    pointer: usize,
}

const OUTPUT_RECORD: usize = 0;

struct Item {
    group: [usize; 2],
    local: [usize; 2],
    frame: Frame,
    records: Vec<Vec<Lanes>>,
    column: Lanes,
    state: State,
}

struct Group<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    memory: &'a mut Memory,
    items: Vec<Item>,
    depth: usize,
}

fn zero(ty: Type) -> Lanes {
    vec![0; ty.lanes]
}

fn zero_record(shapes: &Shapes) -> Vec<Lanes> {
    let cells = shapes
        .fields
        .iter()
        .flat_map(|field| vec![zero(field.ty); field.len]);
    cells.collect()
}

impl Frame {
    fn new(shapes: &Shapes, records: &mut Vec<Vec<Lanes>>) -> Frame {
        let first_record = records.len();
        records.resize(first_record + 4, zero_record(shapes));
        Frame {
            variables: Default::default(),
            array: Default::default(),
            terms: shapes.variables.map(zero),
            table: vec![zero(shapes.array.ty); shapes.array.len],
            counters: Default::default(),
            first_record,
            pointer: first_record,
        }
    }
}

impl Item {
    fn new(shapes: &Shapes, group: [usize; 2], local: [usize; 2]) -> Item {
        let mut records = vec![zero_record(shapes)];
        let (frame, column) = (Frame::new(shapes, &mut records), zero(shapes.variables[0]));
        Item {
            group,
            local,
            frame,
            records,
            column,
            state: State::Running,
        }
    }

    fn read(&self, cell: Cell) -> Lanes {
        match cell {
            Cell::Variable(number) => self.frame.terms[number].clone(),
            Cell::Column => self.column.clone(),
            Cell::Element(index) => self.frame.table[index].clone(),
            Cell::Field(record, index) => self.records[record][index].clone(),
        }
    }

    fn lanes(&mut self, cell: Cell) -> &mut Lanes {
        match cell {
            Cell::Variable(number) => &mut self.frame.terms[number],
            Cell::Column => &mut self.column,
            Cell::Element(index) => &mut self.frame.table[index],
            Cell::Field(record, index) => &mut self.records[record][index],
        }
    }

    fn resume_if(&mut self, awaited: State) {
        if self.state == awaited {
            self.state = State::Running;
        }
    }
}

pub fn run(kernel: &Kernel, launch: &Launch, memory: &mut Memory) {
    let pairs = |[width, height]: [usize; 2]| {
        (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    };
    let count = launch.global[0] * launch.global[1];
    (memory.records, memory.column) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for group in pairs([0, 1].map(|d| launch.global[d] / launch.local[d])) {
        let items = pairs(launch.local).map(|local| Item::new(&kernel.shapes, group, local));
        let mut group = Group {
            kernel,
            launch,
            memory,
            items: items.collect(),
            depth: 0,
        };
        let everyone: Vec<usize> = (0..group.items.len()).collect();
        group.block(&kernel.body, &everyone);
        for who in everyone {
            let (me, item) = (group.me(who), &mut group.items[who]);
            group.memory.records[me] = item.records.swap_remove(OUTPUT_RECORD);
            group.memory.column[me] = std::mem::take(&mut item.column);
        }
    }
}

impl Group<'_> {
    fn position(&self, who: usize, d: usize) -> usize {
        self.items[who].group[d] * self.launch.local[d] + self.items[who].local[d]
    }

    fn me(&self, who: usize) -> usize {
        self.position(who, 1) * self.launch.global[0] + self.position(who, 0)
    }

    fn running(&self, among: &[usize]) -> Vec<usize> {
        let is_running = |&who: &usize| self.items[who].state == State::Running;
        among.iter().copied().filter(is_running).collect()
    }

    fn block(&mut self, block: &[Stmt], entered: &[usize]) {
        for statement in block {
            let active = self.running(entered);
            match statement {
                _ if active.is_empty() => return,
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
                        self.items[who].frame.counters[self.depth] = (start, end);
                    }
                    self.one_level_down(&active, |group| group.repeat(body, *step, &active));
                }
                Stmt::Switch(value, arms) => {
                    self.one_level_down(&active, |group| group.switch(value, arms, &active));
                }
                Stmt::Tangle(steps) => self.tangle(steps, &active),
                Stmt::Call(call) => self.call(call, &active),
                Stmt::Exchange { into, value, from } => {
                    assert_eq!(active.len(), self.items.len(), "the group has parted");
                    let offered: Vec<u32> =
                        active.iter().map(|&who| self.eval(value, who)).collect();
                    for who in active {
                        let taken = offered[self.eval(from, who) as usize % offered.len()];
                        self.items[who].frame.variables[*into] = taken;
                    }
                }
                _ => active
                    .into_iter()
                    .for_each(|who| self.simple(statement, who)),
            }
        }
    }

    fn one_level_down(&mut self, entered: &[usize], run: impl FnOnce(&mut Self)) {
        self.depth += 1;
        run(self);
        self.depth -= 1;
        for &who in entered {
            self.items[who].resume_if(State::Leaving(self.depth));
        }
    }

    fn repeat(&mut self, body: &[Stmt], step: u32, entered: &[usize]) {
        let depth = self.depth - 1;
        loop {
            let mut active = self.running(entered);
            active.retain(|&who| {
                let (counter, end) = self.items[who].frame.counters[depth];
                counter != end
            });
            if active.is_empty() {
                break;
            }
            self.block(body, &active);
            for who in active {
                let counter = &mut self.items[who].frame.counters[depth].0;
                *counter = counter.wrapping_add(step);
                self.items[who].resume_if(State::Continuing);
            }
        }
    }

    fn switch(&mut self, value: &Expr, arms: &[Arm], entered: &[usize]) {
        let find = |case| arms.iter().position(|arm| arm.case == case);
        let start = |&who: &usize| (who, find(Some(self.eval(value, who) & 7)).or(find(None)));
        let starts: Vec<_> = entered.iter().map(start).collect();
        let mut inside = Vec::new();
        for (index, arm) in arms.iter().enumerate() {
            inside.extend(
                starts
                    .iter()
                    .filter(|start| start.1 == Some(index))
                    .map(|start| start.0),
            );
            self.block(&arm.body, &inside);
            if !arm.falls_through {
                inside.clear();
            }
        }
    }

    fn tangle(&mut self, steps: &[Step], entered: &[usize]) {
        let mut pending = vec![(0, FUEL, entered.to_vec())];
        while let Some((index, fuel, items)) = pending.pop() {
            let Some(step) = steps.get(index).filter(|_| !items.is_empty()) else {
                continue;
            };
            self.block(&step.body, &items);
            let jumps = |&who: &usize| fuel > 0 && self.eval(&step.condition, who) != 0;
            let (jumping, others) = self.running(&items).into_iter().partition(jumps);
            pending.extend([
                (step.target, fuel.saturating_sub(1), jumping),
                (index + 1, fuel, others),
            ]);
        }
    }

    fn call(&mut self, call: &Call, callers: &[usize]) {
        let helper = &self.kernel.helpers[call.helper];
        let saved: Vec<Frame> = callers.iter().map(|&who| self.enter(call, who)).collect();
        let depth = std::mem::take(&mut self.depth);
        self.block(&helper.body, callers);
        self.depth = depth;
        for (&who, caller) in callers.iter().zip(saved) {
            let item = &mut self.items[who];
            let callee = std::mem::replace(&mut item.frame, caller);
            match helper.returns {
                Returned::Word => item.frame.variables[0] = callee.variables[0],
                Returned::Term => item.frame.terms[0] = callee.terms[0].clone(),
                Returned::Record => item
                    .records
                    .swap(item.frame.first_record, callee.first_record),
            }
            item.records.truncate(callee.first_record);
            item.state = State::Running;
        }
    }

    /// Gives the caller's frame.
    fn enter(&mut self, call: &Call, who: usize) -> Frame {
        let (word, term) = (self.eval(&call.word, who), self.term(&call.term, who));
        let (record, pointer) = (
            self.record(&call.record, who),
            self.record(&call.pointed, who),
        );
        let item = &mut self.items[who];
        let mut frame = Frame::new(&self.kernel.shapes, &mut item.records);
        (frame.variables[0], frame.terms[0], frame.pointer) = (word, term, pointer);
        item.records[frame.first_record] = item.records[record].clone();
        std::mem::replace(&mut item.frame, frame)
    }

    fn simple(&mut self, statement: &Stmt, who: usize) {
        let (me, slots) = (self.me(who), SLOTS as usize);
        match statement {
            Stmt::Assign(number, value) => {
                self.items[who].frame.variables[*number] = self.eval(value, who)
            }
            Stmt::SetElement(index, value) => {
                let index = self.eval(index, who) % ARRAY_LEN;
                self.items[who].frame.array[index as usize] = self.eval(value, who);
            }
            Stmt::Store(place, picks, operator, term) => {
                let (cell, values) = (self.cell(place, who), self.term(term, who));
                let lanes = self.items[who].lanes(cell);
                for (index, value) in values.into_iter().enumerate() {
                    let lane = &mut lanes[*picks.get(index).unwrap_or(&index)];
                    *lane = term
                        .ty
                        .wrap(operator.map_or(value, |op| arithmetic(op, term.ty, *lane, value)));
                }
            }
            Stmt::Copy(to, from) => {
                let (to, from) = (self.record(to, who), self.record(from, who));
                self.items[who].records[to] = self.items[who].records[from].clone();
            }
            Stmt::Point(record) => self.items[who].frame.pointer = self.record(record, who),
            Stmt::OutputByColumn(slot, value) => {
                let all = self.launch.global[0] * self.launch.global[1];
                self.memory.output[(slots + *slot as usize) * all + me] = self.eval(value, who);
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
            Stmt::StrayBarrier => {}
            _ => unreachable!("`block` runs the statements that take the whole group"),
        }
    }
}
