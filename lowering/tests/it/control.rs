//! Random nests of control flow, which pass one number along and stir it on the way.

use std::fmt::Write;

use kiln_dialects::llvm;

use crate::{HOST, llvm_ir, lower, run};

enum Step {
    Stir(u32),
    /// Tests this bit.
    If(u32, Block, Block),
    Scope(Block),
    Loop(Block),
}

/// A construct is named by its depth among the scopes and loops.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Yield,
    Break(usize),
    Continue(usize),
    Return,
}

struct Block(Vec<Step>, End);

/// `around` says of each enclosing scope or loop whether it is a loop.
fn random_block(rng: &mut fastrand::Rng, around: &[bool], in_if: bool, fuel: u32) -> Block {
    let inside = |is_loop| [around, &[is_loop]].concat();
    let count = rng.u32(..=fuel.min(2));
    let step = |_| match rng.u8(..6) {
        0 => Step::Stir(rng.u32(..) | 1),
        1 => Step::Scope(random_block(rng, &inside(false), false, fuel - 1)),
        2 => {
            // So that it ends.
            let leave = Step::If(
                20,
                Block(vec![], End::Break(around.len())),
                Block(vec![], End::Yield),
            );
            let mut body = random_block(rng, &inside(true), false, fuel - 1);
            body.0.splice(..0, [Step::Stir(12345), leave]);
            Step::Loop(body)
        }
        _ => {
            let [yes, no] = [(); 2].map(|()| random_block(rng, around, true, fuel - 1));
            Step::If(rng.u32(8..32), yes, no)
        }
    };
    let steps = (0..count).map(step).collect();
    let end = match rng.choice(0..around.len()) {
        _ if in_if && rng.u8(..3) > 0 => End::Yield,
        Some(depth) if around[depth] && rng.u8(..3) > 0 => End::Continue(depth),
        Some(depth) if rng.u8(..8) > 0 => End::Break(depth),
        _ => End::Return,
    };
    Block(steps, end)
}

fn evaluate(block: &Block, depth: usize, x: &mut u32) -> End {
    for step in &block.0 {
        let end = match step {
            Step::Stir(addend) => {
                *x = x.wrapping_mul(1664525).wrapping_add(*addend);
                End::Yield
            }
            Step::If(bit, yes, no) => evaluate(if *x >> bit & 1 == 1 { yes } else { no }, depth, x),
            Step::Scope(body) | Step::Loop(body) => loop {
                match evaluate(body, depth + 1, x) {
                    end if end == End::Continue(depth) => {}
                    end if end == End::Break(depth) => break End::Yield,
                    end => break end,
                }
            },
        };
        if end != End::Yield {
            return end;
        }
    }
    block.1
}

fn print(block: &Block, depth: usize, mut x: String, out: &mut String) -> std::fmt::Result {
    for step in &block.0 {
        let n = format!("%v{}", out.len());
        match step {
            Step::Stir(addend) => {
                writeln!(
                    out,
                    "{n}a = cir.constant 1664525 : i32 {n}b = cir.constant {addend} : i32"
                )?;
                writeln!(
                    out,
                    "{n}c = cir.binary mul {x}, {n}a : i32 {n} = cir.binary add {n}c, {n}b : i32"
                )?;
            }
            Step::If(bit, yes, no) => {
                writeln!(
                    out,
                    "{n}a = cir.constant {bit} : i32 {n}b = cir.binary lshr {x}, {n}a : i32"
                )?;
                writeln!(
                    out,
                    "{n}c = cir.cast trunc {n}b : i32 to i1 {n} = cir.if {n}c -> i32 {{"
                )?;
                print(yes, depth, x.clone(), out)?;
                writeln!(out, "else {{")?;
                print(no, depth, x, out)?;
            }
            Step::Scope(body) => {
                writeln!(out, "{n} = cir.scope %l{depth} -> i32 {{")?;
                print(body, depth + 1, x, out)?;
            }
            Step::Loop(body) => {
                writeln!(out, "{n} = cir.loop %l{depth}({n}a = {x} : i32) -> i32 {{")?;
                print(body, depth + 1, format!("{n}a"), out)?;
            }
        }
        x = n;
    }
    match block.1 {
        End::Yield => writeln!(out, "cir.yield {x} }}"),
        End::Break(depth) => writeln!(out, "cir.break %l{depth}({x}) }}"),
        End::Continue(depth) => writeln!(out, "cir.continue %l{depth}({x}) }}"),
        End::Return => writeln!(out, "cir.return {x} }}"),
    }
}

#[test]
fn blocks_compute_what_the_structure_did() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let (mut cir, mut calls, mut expected) = (String::new(), String::new(), String::new());
    for n in 0..300 {
        let body = random_block(rng, &[], false, 6);
        writeln!(cir, "cir.func @f{n}(%x: i32) -> i32 {{").unwrap();
        print(&body, 0, "%x".into(), &mut cir).unwrap();
        for mut x in [(); 8].map(|()| rng.u32(..)) {
            writeln!(
                calls,
                "unsigned f{n}(unsigned); printf(\"{n} %u\\n\", f{n}({x}));"
            )
            .unwrap();
            evaluate(&body, 0, &mut x);
            writeln!(expected, "{n} {x}").unwrap();
        }
    }
    let ir = llvm_ir("control", &lower(&cir, HOST));
    assert_eq!(
        run("control", &ir, &format!("int main() {{ {calls} }}")),
        expected
    );
}

#[test]
fn a_counted_loop_is_one_block_whose_latch_has_the_hint() {
    let cir = "cir.func @f(%n: i32) -> i32 {
        %zero = cir.constant 0 : i32
        %last = cir.loop %l(%i = %zero : i32) -> i32
            attributes {loop_annotation = #llvm.loop_annotation<unroll = <count = 4 : i32>>} {
          %one = cir.constant 1 : i32
          %next = cir.binary add %i, %one : i32
          %more = cir.compare slt %next, %n : i32
          cir.if %more { cir.yield } else { cir.break %l(%i) }
          cir.continue %l(%next)
        }
        cir.return %last
    }";
    let module = lower(cir, HOST);
    let function = llvm::functions(&module).next().unwrap();
    let &[_, header, _] = module.blocks(function.body(&module)) else {
        panic!("{module}");
    };
    let latch = module.terminator(header).unwrap();
    assert_eq!(
        llvm::Unroll::of(&module, latch),
        Some(llvm::Unroll::Count(4))
    );
    assert!(llvm_ir("hint", &module).contains("llvm.loop.unroll.count"));
}
