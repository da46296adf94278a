//! Aggregates, with initialisers that leave out braces and values, designate, and override.

use fastrand::Rng;

use crate::judge::{Case, Route, compare_cases};
use crate::{pick, seeds};

#[derive(Clone)]
enum Shape {
    Number(&'static str),
    Array(Box<Shape>, usize),
    Struct(Vec<Shape>),
    /// Its members have one size, so that every byte has a value.
    Union(Vec<Shape>),
}

struct Generator {
    random: Rng,
    values: u32,
}

impl Shape {
    fn declare(&self, declarator: &str) -> String {
        let record = |keyword, members: &[Shape]| {
            let members = (members.iter().zip(0..))
                .map(|(member, at)| member.declare(&format!("m{at}")) + "; ");
            format!(
                "{keyword} {{ {}}} {declarator}",
                members.collect::<String>()
            )
        };
        match self {
            Shape::Number(name) => format!("{name} {declarator}"),
            Shape::Array(element, length) => element.declare(&format!("{declarator}[{length}]")),
            Shape::Struct(members) => record("struct", members),
            Shape::Union(members) => record("union", members),
        }
    }

    /// The parts, each with its designator.
    fn parts(&self) -> Vec<(String, &Shape)> {
        match self {
            Shape::Number(_) => Vec::new(),
            Shape::Array(element, length) => (0..*length)
                .map(|at| (format!("[{at}]"), &**element))
                .collect(),
            Shape::Struct(members) | Shape::Union(members) => (members.iter().zip(0..))
                .map(|(member, at)| (format!(".m{at}"), member))
                .collect(),
        }
    }

    fn takes_string(&self) -> bool {
        matches!(self, Shape::Array(element, _) if matches!(**element, Shape::Number("char" | "uchar")))
    }

    fn holds_union_or_string(&self) -> bool {
        self.parts().into_iter().any(|(_, part)| {
            matches!(part, Shape::Union(_)) || part.takes_string() || part.holds_union_or_string()
        })
    }

    /// Statements that mix each number of the object at `path` into `result`.
    fn digest(&self, path: &str) -> String {
        let count = match self {
            Shape::Number(_) => return format!("result = result * 1000003 + digest({path}); "),
            Shape::Union(_) => 1,
            _ => usize::MAX,
        };
        let parts = self.parts().into_iter().take(count);
        parts
            .map(|(step, part)| part.digest(&format!("{path}{step}")))
            .collect()
    }
}

impl Generator {
    fn shape(&mut self, depth: u32) -> Shape {
        let number = Shape::Number;
        match self.random.u8(..5) {
            _ if depth == 0 => number(pick(
                &mut self.random,
                &["char", "short", "int", "long", "float", "int2"],
            )),
            0 => Shape::Union(vec![
                Shape::Array(Box::new(number("uchar")), 4),
                Shape::Struct(vec![number("short"), number("short")]),
                number("int"),
            ]),
            1 | 2 => Shape::Array(Box::new(self.part(depth)), self.random.usize(1..4)),
            _ => Shape::Struct(
                (0..self.random.usize(1..4))
                    .map(|_| self.part(depth))
                    .collect(),
            ),
        }
    }

    fn part(&mut self, depth: u32) -> Shape {
        let depth = self.random.u32(..depth);
        self.shape(depth)
    }

    fn number(&mut self) -> String {
        self.values += 1;
        (self.values % 100 + 1).to_string()
    }

    fn braces(&mut self, shape: &Shape) -> String {
        let parts = shape.parts();
        let mut items = Vec::new();
        match shape {
            Shape::Number("int2") => items.extend([self.number(), self.number()]),
            Shape::Number(_) => items.push(self.number()),
            _ if shape.takes_string() && self.random.bool() => {
                items.push(format!(
                    "\"{}\"",
                    &"wxyz"[..self.random.usize(..=parts.len())]
                ));
            }
            _ => {
                // clang crashes on a designator for a union that had empty braces.
                let fewest = usize::from(matches!(shape, Shape::Union(_)));
                for (_, part) in &parts[..self.random.usize(fewest..=parts.len())] {
                    items.push(self.braces(part));
                }
                for _ in 0..self.random.usize(..4) {
                    items.push(self.further_item(shape));
                }
            }
        }
        format!("{{{}}}", items.join(", "))
    }

    /// A number for whatever comes next, or a value with a designator.
    fn further_item(&mut self, mut shape: &Shape) -> String {
        // C does not say what is left if a bare number enters one again, and clang may crash.
        let needs_braces = shape.holds_union_or_string();
        let mut designator = String::new();
        while !shape.parts().is_empty()
            && (self.random.u8(..3) > 0 || needs_braces && designator.is_empty())
        {
            let parts = shape.parts();
            let (step, part) = &parts[self.random.usize(..parts.len())];
            (designator, shape) = (designator + step, part);
        }
        match designator.is_empty() {
            true => self.number(),
            false if self.random.bool() && !needs_braces => {
                format!("{designator} = {}", self.number())
            }
            false => format!("{designator} = {}", self.braces(shape)),
        }
    }

    fn case(&mut self, number: usize) -> Case {
        let (mut shape, name) = (self.shape(3), format!("v{number}"));
        let mut initialiser = self.braces(&shape);
        let mut ty = shape.declare(&format!("T{number}"));
        let is_static = self.random.bool();
        if is_static && self.random.u8(..4) == 0 {
            let (element, length) = (self.part(3), self.random.usize(1..4));
            let elements: Vec<String> = (0..length).map(|_| self.braces(&element)).collect();
            initialiser = format!("{{{initialiser}, {{{}}}}}", elements.join(", "));
            ty = format!(
                "struct {{ {}; {}; }} T{number}",
                shape.declare("m0"),
                element.declare("m1[]")
            );
            shape = Shape::Struct(vec![shape, Shape::Array(Box::new(element), length)]);
        }
        let pack = pick(&mut self.random, &[0, 0, 0, 1, 2, 4]);
        let ty =
            format!("_Pragma(\"pack(push, p, {pack})\") typedef {ty}; _Pragma(\"pack(pop, p)\")");
        let variable = format!("T{number} {name} = {initialiser};");
        let digest = format!("result = sizeof {name}; {}", shape.digest(&name));
        match is_static {
            true => Case {
                declarations: format!("{ty} constant {variable}"),
                statements: digest,
            },
            false => Case {
                declarations: ty,
                statements: format!("{variable} {digest}"),
            },
        }
    }
}

#[test]
fn aggregates() {
    for (seed, random) in seeds(1) {
        let mut generator = Generator { random, values: 0 };
        let cases: Vec<Case> = (0..200).map(|number| generator.case(number)).collect();
        compare_cases(
            &format!("initialisers-{seed}"),
            &cases,
            100,
            &[Route::Native],
        );
    }
}
