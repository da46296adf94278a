//! Kernels in OpenCL C.

mod values;

use std::fmt::{self, Display, Formatter};

use values::{swizzle, symbol};

use crate::control::syntax::{
    ARRAY_LEN, Arm, Call, FUEL, INPUT_LEN, Kernel, Returned, SLOTS, Step, Stmt,
};
use crate::control::types::Field;

/// What stands once before the kernels of a program.
pub fn prelude() -> String {
    let (last_byte, last_quad) = (4 * INPUT_LEN, INPUT_LEN / 4);
    format!(
        "#ifndef STRAY
#define STRAY
#endif
#ifndef HELPER
#define HELPER
#endif
#define AT(array, index) array[(index) % (uint)(sizeof array / sizeof array[0])]
HELPER uint word(global const uint *in, uint i) {{ return i < {INPUT_LEN} ? in[i] : 7; }}
uint signed_word(global const uint *in, int i) {{ return i >= 0 && i < {INPUT_LEN} ? in[i] : 7; }}
uint byte(global const uint *in, uint i) {{ return i < {last_byte} ? ((global const uchar *)in)[i] : 7; }}
HELPER uint4 quad(global const uint *in, uint i) {{ return i < {last_quad} ? ((global const uint4 *)in)[i] : 7; }}
uint digest_ulong(ulong a) {{ return a + (a >> 32) * 3; }}
uint digest_ulong2(ulong2 a) {{ return digest_ulong(a.x + a.y * 5); }}
HELPER uint digest_ulong3(ulong3 a) {{ return digest_ulong(a.x + a.y * 5 + a.z * 25); }}
uint digest_ulong4(ulong4 a) {{ return digest_ulong2(a.lo + a.hi * 25); }}
uint digest_ulong8(ulong8 a) {{ return digest_ulong4(a.even + a.odd * 5); }}
uint digest_ulong16(ulong16 a) {{ return digest_ulong8(a.lo + a.hi * 7); }}
"
    )
}

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

struct Writer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    kernel: &'a Kernel,
    /// What a `return` gives.
    result: &'static str,
    labels: usize,
    /// The label after each loop or switch around this point.
    enclosing: Vec<usize>,
}

fn first_variable(kind: Returned) -> &'static str {
    match kind {
        Returned::Word => "v0",
        Returned::Term => "t0",
        Returned::Record => "s0",
    }
}

impl Writer<'_, '_> {
    fn block(&mut self, block: &[Stmt]) -> fmt::Result {
        writeln!(self.f, "{{")?;
        block
            .iter()
            .try_for_each(|statement| self.statement(statement))?;
        writeln!(self.f, "}}")
    }

    fn statement(&mut self, statement: &Stmt) -> fmt::Result {
        let f = &mut *self.f;
        match statement {
            Stmt::Assign(number, value) => writeln!(f, "v{number} = {value};"),
            Stmt::SetElement(index, value) => {
                writeln!(f, "array[{index} % {ARRAY_LEN}] = {value};")
            }
            Stmt::Store(place, lanes, operator, value) => {
                let lanes = if lanes.is_empty() {
                    String::new()
                } else {
                    swizzle(lanes)
                };
                writeln!(
                    f,
                    "{place}{lanes} {}= {value};",
                    operator.map_or("", symbol)
                )
            }
            Stmt::Copy(to, from) => writeln!(f, "{to} = {from};"),
            Stmt::Point(record) => writeln!(f, "p = &{record};"),
            Stmt::OutputByColumn(slot, value) => {
                writeln!(f, "out[({SLOTS} + {slot}) * all + me] = {value};")
            }
            Stmt::OutputByRow(slot, value) => writeln!(f, "out[me * {SLOTS} + {slot}] = {value};"),
            Stmt::OutputRow([a, b, c, d]) => {
                writeln!(f, "vstore4((uint4)({a}, {b}, {c}, {d}), me, out);")
            }
            Stmt::Count(which, value) => writeln!(f, "atomic_add(&total[{which} & 1], {value});"),
            Stmt::If(condition, yes, no) => {
                write!(f, "if ({condition}) ")?;
                self.block(yes)?;
                write!(self.f, "else ")?;
                self.block(no)
            }
            Stmt::Loop {
                pragma,
                start,
                step,
                rounds,
                body,
            } => {
                let i = format!("i{}", self.enclosing.len());
                write!(
                    f,
                    "{pragma}for (uint {i} = {start}, end = {i} + ({rounds} & 3) * {step}; {i} != end; {i} += {step}) "
                )?;
                self.with_label_after(|writer| writer.block(body))
            }
            Stmt::Switch(value, arms) => {
                write!(f, "switch ({value} & 7) ")?;
                self.with_label_after(|writer| writer.arms(arms))
            }
            Stmt::Tangle(steps) => self.tangle(steps),
            Stmt::Call(call) => self.call(call),
            Stmt::Break => writeln!(f, "break;"),
            Stmt::Continue => writeln!(f, "continue;"),
            Stmt::Leave(depth) => writeln!(f, "goto after{};", self.enclosing[*depth]),
            Stmt::Return => writeln!(f, "return {};", self.result),
            Stmt::StrayBarrier => writeln!(f, "STRAY;"),
            Stmt::Exchange { into, value, from } => {
                writeln!(
                    f,
                    "box[place] = {value}; {BARRIER} v{into} = box[{from} % group]; {BARRIER}"
                )
            }
        }
    }

    fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn with_label_after(&mut self, inside: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        let label = self.new_label();
        self.enclosing.push(label);
        inside(self)?;
        self.enclosing.pop();
        writeln!(self.f, "after{label}:;")
    }

    fn arms(&mut self, arms: &[Arm]) -> fmt::Result {
        writeln!(self.f, "{{")?;
        for arm in arms {
            match arm.case {
                Some(value) => write!(self.f, "case {value}: ")?,
                None => write!(self.f, "default: ")?,
            }
            self.block(&arm.body)?;
            if !arm.falls_through {
                writeln!(self.f, "break;")?;
            }
        }
        writeln!(self.f, "}}")
    }

    fn tangle(&mut self, steps: &[Step]) -> fmt::Result {
        let n = self.new_label();
        writeln!(self.f, "{{ uint fuel{n} = {FUEL};")?;
        for (
            index,
            Step {
                body,
                condition,
                target,
            },
        ) in steps.iter().enumerate()
        {
            write!(self.f, "step{n}_{index}: ")?;
            self.block(body)?;
            writeln!(
                self.f,
                "if (fuel{n} && {condition}) {{ fuel{n}--; goto step{n}_{target}; }}"
            )?;
        }
        writeln!(self.f, "}}")
    }

    fn call(&mut self, call: &Call) -> fmt::Result {
        let Call {
            helper,
            word,
            term,
            record,
            pointed,
        } = call;
        let (seed, into) = (
            self.kernel.seed,
            first_variable(self.kernel.helpers[*helper].returns),
        );
        let shared = if self.kernel.uses_groups { "box, " } else { "" };
        writeln!(
            self.f,
            "{into} = f{seed}_{helper}(in, out, total, records, column, u, {shared}{word}, {term}, {record}, &{pointed});"
        )
    }
}

impl Kernel {
    /// The variables that are no parameters of a helper, and then the body.
    fn finish_function(
        &self,
        f: &mut Formatter,
        body: &[Stmt],
        result: &'static str,
    ) -> fmt::Result {
        let ([_, t1, t2], Field { ty, len }) = (self.shapes.variables, self.shapes.array);
        writeln!(
            f,
            "const int all = get_global_size(0) * get_global_size(1);
const int me = (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0);
uint v1 = 0, v2 = 0, v3 = 0, v4 = 0, array[{ARRAY_LEN}] = {{0}};
{t1} t1 = 0; {t2} t2 = 0; {ty} table[{len}] = {{({ty})0}}; S{} s1 = {{0}}, list[2] = {{{{0}}}};",
            self.seed
        )?;
        if self.uses_groups {
            writeln!(
                f,
                "const uint group = get_local_size(0) * get_local_size(1);
const uint place = get_local_id(1) * get_local_size(0) + get_local_id(0);"
            )?;
        }
        let mut writer = Writer {
            f,
            kernel: self,
            result,
            labels: 0,
            enclosing: Vec::new(),
        };
        writer.block(body)?;
        writeln!(f, "return {result};\n}}")
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (seed, t0) = (self.seed, self.shapes.variables[0]);
        write!(f, "typedef struct {{")?;
        for (number, Field { ty, len }) in self.shapes.fields.iter().enumerate() {
            match len {
                1 => write!(f, " {ty} f{number};")?,
                _ => write!(f, " {ty} f{number}[{len}];")?,
            }
        }
        writeln!(f, " }} S{seed};")?;
        let buffers = format!(
            "global const uint *in, global uint *out, global uint *total, \
             global S{seed} *records, global {t0} *column, uint u"
        );
        for (number, helper) in self.helpers.iter().enumerate() {
            let ty = match helper.returns {
                Returned::Word => "uint".into(),
                Returned::Term => t0.to_string(),
                Returned::Record => format!("S{seed}"),
            };
            let shared = if self.uses_groups {
                "local uint *box, "
            } else {
                ""
            };
            writeln!(
                f,
                "HELPER {ty} f{seed}_{number}({buffers}, {shared}uint v0, {t0} t0, S{seed} s0, S{seed} *p) {{"
            )?;
            self.finish_function(f, &helper.body, first_variable(helper.returns))?;
        }
        writeln!(f, "kernel void k{seed}({buffers}) {{")?;
        writeln!(f, "uint v0 = 0; {t0} t0 = 0; S{seed} s0 = {{0}}, *p = &s0;")?;
        if self.uses_groups {
            writeln!(f, "local uint box[256];")?;
        }
        self.finish_function(f, &self.body, "")
    }
}
