//! Seeded functions that jump into, out of and across every kind of statement.

const LABELS: usize = 5;

struct Generator {
    state: u64,
    labels_placed: usize,
    cases: usize,
}

/// What a statement lies in.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    in_loop: bool,
    in_switch: bool,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    /// Each test leaves a trace in `x`, and fails once the fuel is spent, so that all ends.
    fn test(&mut self) -> String {
        format!("(x = x * 5 + {}, fuel-- > 0 && x % 7 < 4)", self.below(99))
    }

    fn block(&mut self, outer: Context) -> String {
        let inner = Context {
            depth: outer.depth + 1,
            ..outer
        };
        let count = 2 + self.below(3);
        let statements: String = (0..count)
            .map(|_| self.label(inner) + &self.statement(inner) + "\n")
            .collect();
        format!("{{\n{statements}}}")
    }

    fn label(&mut self, context: Context) -> String {
        match self.below(6) {
            0..=2 if context.in_switch && self.cases < 6 => {
                self.cases += 1;
                if self.cases == 3 {
                    "default: ".into()
                } else {
                    format!("case {}: ", self.cases)
                }
            }
            3 if self.labels_placed < LABELS => {
                self.labels_placed += 1;
                format!("l{}: ", self.labels_placed - 1)
            }
            _ => String::new(),
        }
    }

    fn statement(&mut self, context: Context) -> String {
        let (test, looping) = (
            self.test(),
            Context {
                in_loop: true,
                ..context
            },
        );
        match self.below(if context.depth < 3 { 12 } else { 6 }) {
            0 | 1 => format!("if ({test}) goto l{};", self.below(LABELS)),
            2 if context.in_loop || context.in_switch => "break;".into(),
            3 if context.in_loop => format!("if ({test}) continue;"),
            6 => format!(
                "if ({test}) {} else {}",
                self.block(context),
                self.block(context)
            ),
            7 => format!(
                "if ({test}) {} else if ({test}) {}",
                self.block(context),
                self.block(context)
            ),
            8 => format!("for (x++; {test}; x ^= 9) {}", self.block(looping)),
            9 => format!("do {} while ({test});", self.block(looping)),
            10 | 11 => {
                let outer_cases = std::mem::take(&mut self.cases);
                let body = self.block(Context {
                    in_switch: true,
                    ..context
                });
                self.cases = outer_cases;
                format!("switch (x++ % 5) {body}")
            }
            _ => format!("x = x * 3 + {};", self.below(99)),
        }
    }

    fn function(&mut self, number: usize) -> String {
        self.labels_placed = 0;
        let body = self.block(Context::default());
        let rest: String = (self.labels_placed..LABELS)
            .map(|label| format!("l{label}: x *= 7; "))
            .collect();
        format!("uint f{number}(uint x) {{ int fuel = 30; {body} {rest} return x; }}\n")
    }
}

pub fn program(functions: usize) -> String {
    let mut generator = Generator {
        state: 1,
        labels_placed: 0,
        cases: 0,
    };
    let definitions: String = (0..functions)
        .map(|number| generator.function(number))
        .collect();
    let calls: String = (0..functions)
        .map(|n| format!("out[i * {functions} + {n}] = f{n}(i);\n"))
        .collect();
    format!(
        "{definitions}kernel void k(global uint *out) {{ uint i = get_global_id(0);\n{calls}}}\n"
    )
}
