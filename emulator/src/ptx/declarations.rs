//! Reads what stands outside function bodies, and variables wherever they stand.

use std::collections::HashMap;

use super::tokens::Tokens;
use super::{Attributes, Formal, Function, Module, Role};
use crate::Result;
use crate::memory::{DYNAMIC_SHARED, Memory, Space, window};
use crate::operand::Operand;
use crate::sampler::{Sampler, Wrap};
use crate::semantics::Type;

/// The unused bytes after each variable in shared memory.
const GAP: usize = 64;

pub struct Reader<'a> {
    pub tokens: Tokens<'a>,
    memory: &'a mut Memory,
    pub module: Module,
    /// Variables, and the registers of the function at hand.
    pub names: HashMap<String, Operand>,
    /// The size of each `.param` variable.
    pub sizes: HashMap<&'a str, usize>,
    pub function: Function,
    pub has_constant_pointers: bool,
}

pub struct Variable<'a> {
    pub name: &'a str,
    element: usize,
    pub size: usize,
    align: usize,
    role: Role,
}

pub fn read(text: &str, memory: &mut Memory) -> Result<Module> {
    let mut reader = Reader {
        tokens: Tokens::of(text),
        memory,
        module: Module::default(),
        names: HashMap::new(),
        sizes: HashMap::new(),
        function: Function::default(),
        has_constant_pointers: text.contains(".ptr .const"),
    };
    while !reader.tokens.peek().is_empty() {
        let outcome = reader.declaration();
        outcome.map_err(|error| format!("line {}: {error}", reader.tokens.line))?;
    }
    Ok(reader.module)
}

impl<'a> Reader<'a> {
    fn declaration(&mut self) -> Result<()> {
        match self.tokens.next()? {
            ".version" => _ = self.tokens.next()?,
            ".file" => _ = (self.tokens.number()?, self.tokens.next()?),
            ".address_size" => self.tokens.expect("64")?,
            ".target" => while self.tokens.next().is_ok() && self.tokens.take(",") {},
            ".visible" | ".extern" | ".weak" => {}
            ".entry" => self.function(true)?,
            ".func" => self.function(false)?,
            ".global" => self.static_variable(Space::Global)?,
            ".const" => self.static_variable(Space::Const)?,
            ".shared" => self.shared_variable()?,
            other => return Err(format!("unknown directive `{other}`")),
        }
        Ok(())
    }

    fn attributes(&mut self) -> Result<Attributes> {
        let mut found = Attributes {
            ty: None,
            lanes: 1,
            align: None,
            role: Role::Bytes,
        };
        while self.tokens.peek().starts_with('.') {
            match (&self.tokens.next()?[1..], &mut found.role) {
                ("align", Role::Pointer(_, align)) => *align = self.tokens.number()?,
                ("align", _) => found.align = Some(self.tokens.number()? as usize),
                ("ptr", role) => *role = Role::Pointer(Space::Generic, 4),
                ("texref", role) => *role = Role::Texture,
                ("surfref", role) => *role = Role::Surface,
                ("samplerref", role) => *role = Role::Sampler,
                ("v2", _) => found.lanes = 2,
                ("v4", _) => found.lanes = 4,
                (name, Role::Pointer(space, _)) => {
                    *space = Space::named(name).ok_or(format!("unknown space `.{name}`"))?
                }
                (name, _) => {
                    found.ty = Some(Type::named(name).ok_or(format!("unknown type `.{name}`"))?)
                }
            }
        }
        Ok(found)
    }

    pub fn variable(&mut self) -> Result<Variable<'a>> {
        let Attributes {
            ty,
            lanes,
            align,
            role,
        } = self.attributes()?;
        let (name, element) = (self.tokens.next()?, ty.map_or(8, Type::size));
        let mut size = element * lanes;
        let align = align.unwrap_or(size);
        while self.tokens.take("[") {
            size *= if self.tokens.peek() == "]" {
                0
            } else {
                self.tokens.number()? as usize
            };
            self.tokens.expect("]")?;
        }
        Ok(Variable {
            name,
            element,
            size,
            align,
            role,
        })
    }

    fn static_variable(&mut self, space: Space) -> Result<()> {
        let variable = self.variable()?;
        let mut bytes = Vec::new();
        if self.tokens.take("=") {
            let is_list = self.tokens.take("{");
            if variable.role == Role::Sampler {
                bytes.extend(self.sampler()?.bits().to_le_bytes());
            } else {
                while bytes.is_empty() || self.tokens.take(",") {
                    bytes.extend(&self.initial_value()?.to_le_bytes()[..variable.element]);
                }
            }
            if is_list {
                self.tokens.expect("}")?;
            }
        }
        bytes.resize(variable.size, 0);
        let address = self.memory.allocate(bytes) + window(space);
        self.names
            .insert(variable.name.into(), Operand::Number(address));
        self.tokens.expect(";")
    }

    /// A number or an address, of which `0xFF00(…)` takes one byte.
    fn initial_value(&mut self) -> Result<u64> {
        if self.tokens.is_at_number() {
            let number = self.tokens.number()?;
            if !self.tokens.take("(") {
                return Ok(number);
            }
            let whole = self.initial_value()?;
            self.tokens.expect(")")?;
            return Ok((whole & number) >> number.trailing_zeros());
        }
        let is_generic = self.tokens.take("generic") && self.tokens.take("(");
        let name = self.tokens.next()?;
        let Some(&Operand::Number(address)) = self.names.get(name) else {
            return Err(format!("`{name}` is no variable"));
        };
        if is_generic {
            self.tokens.expect(")")?;
        }
        let offset = if self.tokens.take("+") {
            self.tokens.number()?
        } else {
            0
        };
        Ok(address.wrapping_add(offset))
    }

    fn sampler(&mut self) -> Result<Sampler> {
        let mut sampler = Sampler {
            wrap: Wrap::Edge,
            linear: false,
            normalized: true,
        };
        loop {
            let field = self.tokens.next()?.trim_end_matches(['0', '1', '2']);
            self.tokens.expect("=")?;
            match (field, self.tokens.next()?) {
                ("addr_mode_", "clamp_to_border") => sampler.wrap = Wrap::Border,
                ("addr_mode_", "clamp_to_edge") => sampler.wrap = Wrap::Edge,
                ("addr_mode_", "wrap") => sampler.wrap = Wrap::Repeat,
                ("addr_mode_", "mirror") => sampler.wrap = Wrap::Mirror,
                ("filter_mode", mode @ ("nearest" | "linear")) => sampler.linear = mode == "linear",
                ("force_unnormalized_coords", flag) => sampler.normalized = flag == "0",
                (field, value) => return Err(format!("a sampler has no `{field} = {value}`")),
            }
            if !self.tokens.take(",") {
                return Ok(sampler);
            }
        }
    }

    /// The first lies at zero, which is a good address there.
    pub fn shared_variable(&mut self) -> Result<()> {
        let Variable {
            name, size, align, ..
        } = self.variable()?;
        if size == 0 {
            self.names
                .insert(name.into(), Operand::Number(DYNAMIC_SHARED as u64));
            return self.tokens.expect(";");
        }
        let free = self.module.shared.last().map_or(0, |last| last.end + GAP);
        let start = free.next_multiple_of(align);
        self.function.shared_size += size;
        self.module.shared.push(start..start + size);
        self.names
            .insert(name.into(), Operand::Number(start as u64));
        self.tokens.expect(";")
    }

    /// Gives a variable room in the frame of the function at hand.
    pub fn frame_variable(&mut self) -> Result<Formal> {
        let Variable {
            name,
            size,
            align,
            role,
            ..
        } = self.variable()?;
        let start = self.function.frame_size.next_multiple_of(align);
        self.function.frame_size = start + size;
        self.names
            .insert(name.into(), Operand::InFrame(start as u64));
        self.sizes.insert(name, size);
        Ok(Formal {
            role,
            bytes: start..start + size,
        })
    }

    fn kernel_parameter(&mut self, free: usize) -> Result<Formal> {
        let Variable {
            name,
            size,
            align,
            role,
            ..
        } = self.variable()?;
        let start = free.next_multiple_of(align);
        self.names.insert(
            name.into(),
            Operand::Number(window(Space::Param) + start as u64),
        );
        Ok(Formal {
            role,
            bytes: start..start + size,
        })
    }

    fn formals(&mut self) -> Result<Vec<Formal>> {
        let mut formals: Vec<Formal> = Vec::new();
        if !self.tokens.take("(") {
            return Ok(formals);
        }
        while self.tokens.take(".param") {
            let free = formals.last().map_or(0, |last| last.bytes.end);
            formals.push(match self.function.is_kernel {
                true => self.kernel_parameter(free)?,
                false => self.frame_variable()?,
            });
            self.tokens.take(",");
        }
        self.tokens.expect(")").map(|()| formals)
    }

    fn function(&mut self, is_kernel: bool) -> Result<()> {
        let outer_names = self.names.clone();
        self.function = Function {
            is_kernel,
            registers: 1,
            ..Function::default()
        };
        self.function.returns = self.formals()?;
        self.function.name = self.tokens.next()?.into();
        self.function.parameters = self.formals()?;
        while self.tokens.peek().starts_with('.') {
            let (directive, mut sizes) = (self.tokens.next()?, [1; 3]);
            for size in &mut sizes {
                if self.tokens.is_at_number() {
                    *size = self.tokens.number()? as u32;
                    self.tokens.take(",");
                }
            }
            match directive {
                ".reqntid" => self.function.required_size = Some(sizes),
                ".maxntid" | ".minnctapersm" | ".noreturn" => {}
                _ => return Err(format!("unknown directive `{directive}`")),
            }
        }
        if !self.tokens.take(";") {
            self.body()?;
        }
        self.names = outer_names;
        let (function, functions) = (
            std::mem::take(&mut self.function),
            &mut self.module.functions,
        );
        match functions
            .iter_mut()
            .find(|known| known.name == function.name)
        {
            Some(declared) => *declared = function,
            None => functions.push(function),
        }
        Ok(())
    }
}
