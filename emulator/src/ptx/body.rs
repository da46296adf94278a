//! Reads the statements of a function.

use std::collections::HashMap;
use std::ops::Range;

use super::Instruction;
use super::declarations::Reader;
use crate::Result;
use crate::operand::{Argument, Operand, Special};
use crate::semantics::{self, Action};

fn special(name: &str) -> Option<Special> {
    if let Some(number) = name.strip_prefix("%envreg") {
        return number
            .parse()
            .ok()
            .filter(|&number| number < 32)
            .map(Special::Environment);
    }
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis);
    Some(match name {
        "%tid" => Special::Thread(axis?),
        "%ntid" => Special::Threads(axis?),
        "%ctaid" => Special::Block(axis?),
        "%nctaid" => Special::Blocks(axis?),
        "%laneid" => Special::Lane,
        _ => return None,
    })
}

impl Reader<'_> {
    pub fn body(&mut self) -> Result<()> {
        self.tokens.expect("{")?;
        // For each open scope, the names that its registers hide.
        let (mut scopes, mut labels, mut jumps) = (vec![Vec::new()], HashMap::new(), Vec::new());
        let (mut guard, mut tables) = (None, HashMap::new());
        while let Some(hidden) = scopes.last_mut() {
            let (word, position) = (self.tokens.next()?, self.function.body.len());
            match word {
                "{" => scopes.push(Vec::new()),
                "}" => self.names.extend(scopes.pop().into_iter().flatten()),
                ";" => {}
                "@" => guard = Some(self.operand()?),
                ".reg" => self.registers(hidden)?,
                ".local" | ".param" => _ = self.frame_variable()?,
                ".shared" => self.shared_variable()?,
                ".loc" => (0..3).try_for_each(|_| self.tokens.number().map(drop))?,
                ".pragma" => _ = self.tokens.next()?,
                _ if self.tokens.take(":") => {
                    labels.insert(word, position);
                    let mut targets = Vec::new();
                    while self.tokens.take(".branchtargets") || self.tokens.take(",") {
                        targets.push(self.tokens.next()?);
                    }
                    tables.insert(word, targets);
                }
                "bra" | "bra.uni" => {
                    jumps.push((position, vec![self.tokens.next()?]));
                    let only = vec![Operand::Number(0)];
                    self.push(guard.take(), Action::Jump(Vec::new()), Vec::new(), only);
                }
                "brx.idx" | "brx.idx.uni" => {
                    let index = vec![self.operand()?];
                    self.tokens.expect(",")?;
                    let table = tables
                        .get(self.tokens.next()?)
                        .ok_or("there is no such table")?;
                    jumps.push((position, table.clone()));
                    self.push(guard.take(), Action::Jump(Vec::new()), Vec::new(), index);
                }
                "call" | "call.uni" => {
                    let action = self.call()?;
                    self.push(guard.take(), action, Vec::new(), Vec::new());
                }
                _ => self.instruction(word, guard.take())?,
            }
        }
        self.push(None, Action::Return, Vec::new(), Vec::new());
        let target = |label| {
            labels
                .get(label)
                .copied()
                .ok_or(format!("there is no label `{label}`"))
        };
        for (position, names) in jumps {
            let targets = names.into_iter().map(target).collect::<Result<_>>()?;
            self.function.body[position].action = Action::Jump(targets);
        }
        Ok(())
    }

    fn push(
        &mut self,
        guard: Option<Operand>,
        action: Action,
        results: Vec<Operand>,
        inputs: Vec<Operand>,
    ) {
        let line = self.tokens.line;
        self.function.body.push(Instruction {
            guard,
            action,
            results,
            inputs,
            line,
        });
    }

    fn registers(&mut self, hidden: &mut Vec<(String, Operand)>) -> Result<()> {
        let mut names = vec![self.variable()?.name.to_owned()];
        if self.tokens.take("<") {
            names = (0..self.tokens.number()?)
                .map(|number| format!("{}{number}", names[0]))
                .collect();
            self.tokens.expect(">")?;
        }
        while self.tokens.take(",") {
            names.push(self.tokens.next()?.into());
        }
        for name in names {
            let register = Operand::Register(self.function.registers);
            hidden.extend(
                self.names
                    .insert(name.clone(), register)
                    .map(|outer| (name, outer)),
            );
            self.function.registers += 1;
        }
        Ok(())
    }

    fn instruction(&mut self, opcode: &str, guard: Option<Operand>) -> Result<()> {
        if opcode.starts_with("cvta.const") && self.has_constant_pointers {
            return Err("a module with `.ptr .const` parameters may not use `cvta.const`".into());
        }
        let mut arguments = Vec::new();
        while self.tokens.peek() != ";" {
            arguments.push(self.argument()?);
            self.tokens.take(",");
        }
        let decoded = semantics::decode(opcode, arguments);
        let (action, results, inputs) = decoded.ok_or(format!("unknown instruction `{opcode}`"))?;
        self.push(guard, action, results, inputs);
        Ok(())
    }

    /// `(a, b)`, of variables in the frame.
    fn actuals(&mut self) -> Result<Vec<Range<usize>>> {
        let mut places = Vec::new();
        if self.tokens.take("(") {
            while !self.tokens.take(")") {
                let name = self.tokens.next()?;
                let (Some(&Operand::InFrame(start)), Some(size)) =
                    (self.names.get(name), self.sizes.get(name))
                else {
                    return Err(format!("`{name}` is no `.param` variable"));
                };
                places.push(start as usize..start as usize + size);
                self.tokens.take(",");
            }
        }
        self.tokens.take(",");
        Ok(places)
    }

    fn call(&mut self) -> Result<Action> {
        let (returns, name) = (self.actuals()?, self.tokens.next()?);
        self.tokens.take(",");
        let arguments = self.actuals()?;
        let callee = self
            .module
            .functions
            .iter()
            .position(|function| function.name == name);
        let callee = callee.ok_or(format!("`{name}` is not declared"))?;
        let formals = self.module.functions[callee].parameters.iter();
        if !formals
            .map(|formal| formal.bytes.len())
            .eq(arguments.iter().map(Range::len))
        {
            return Err(format!("the arguments do not fit `{name}`"));
        }
        Ok(Action::Call {
            callee,
            arguments,
            returns,
        })
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.tokens.is_at_number() {
            return self.tokens.number().map(Operand::Number);
        }
        let (is_negated, name) = (self.tokens.take("!"), self.tokens.next()?);
        match (self.names.get(name), special(name)) {
            (Some(&Operand::Register(number)), _) if is_negated => Ok(Operand::Negated(number)),
            (Some(&operand), _) => Ok(operand),
            (_, Some(special)) => Ok(Operand::Special(special)),
            _ if name == "_" => Ok(Operand::Sink),
            _ if name == "WARP_SZ" => Ok(Operand::Number(32)),
            _ => Err(format!("`{name}` is not declared")),
        }
    }

    /// What follows a `{`.
    fn vector(&mut self) -> Result<Vec<Operand>> {
        let mut operands = vec![self.operand()?];
        while self.tokens.take(",") {
            operands.push(self.operand()?);
        }
        self.tokens.expect("}").map(|()| operands)
    }

    fn argument(&mut self) -> Result<Argument> {
        if self.tokens.take("{") {
            return self.vector().map(Argument::Vector);
        }
        let (is_address, first) = (self.tokens.take("["), self.operand()?);
        if !is_address {
            return Ok(match self.tokens.take("|") {
                true => Argument::Vector(vec![first, self.operand()?]),
                false => Argument::Value(first),
            });
        }
        let (mut handles, mut argument) = (vec![first], Argument::Address(first, 0));
        if self.tokens.take("+") {
            argument = Argument::Address(first, self.tokens.number()?);
        }
        while self.tokens.take(",") {
            match self.tokens.take("{") {
                true => argument = Argument::Texel(handles.clone(), self.vector()?),
                false => handles.push(self.operand()?),
            }
        }
        self.tokens.expect("]").map(|()| argument)
    }
}
