//! Conversions and operators on values that are known only at run time. Each seed has one
//! conversion and one operator for every pair of scalar types, and of a vector and a scalar type.

use fastrand::Rng;

use crate::judge::{Case, ITEMS, Route, compare_cases};
use crate::numbers::{Class, ELEMENTS, LANES, Range, SCALARS, Scalar};
use crate::{pick, seeds};

const FOR_FLOATS: [&str; 12] = [
    "+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "&&", "||",
];
const FOR_INTEGERS: [&str; 6] = ["%", "<<", ">>", "&", "|", "^"];

#[derive(Clone, Copy)]
struct Type {
    scalar: Scalar,
    lanes: usize,
}

impl Type {
    fn name(self) -> String {
        match self.lanes {
            1 => self.scalar.name.into(),
            lanes => format!("{}{lanes}", self.scalar.name),
        }
    }

    fn is_float(self) -> bool {
        self.scalar.class == Class::Float
    }
}

struct Generator {
    random: Rng,
    cases: Vec<Case>,
}

impl Generator {
    /// Adds a case in which `a` and `b` differ from one work-item to the next.
    fn add(&mut self, operands: &[(Type, Range)], code: String) {
        let (mut declarations, mut statements) = (String::new(), String::new());
        for (&(ty, range), name) in operands.iter().zip(["a", "b"]) {
            let (table, type_name) = (format!("{name}{}", self.cases.len()), ty.name());
            let value = |_| {
                let lanes = (0..ty.lanes).map(|_| ty.scalar.literal(&mut self.random, range));
                format!("({type_name})({})", lanes.collect::<Vec<_>>().join(", "))
            };
            let values = (0..ITEMS).map(value).collect::<Vec<_>>().join(", ");
            declarations += &format!("constant {type_name} {table}[] = {{{values}}}; ");
            statements += &format!("{type_name} {name} = {table}[item]; ");
        }
        self.cases.push(Case {
            declarations,
            statements: statements + &code,
        });
    }

    fn conversion(&mut self, from: Type, to: Type) {
        let mut range = Range::ANY;
        if from.is_float() && matches!(to.scalar.class, Class::Signed | Class::Unsigned) {
            range.bits = to.scalar.bits - u32::from(to.scalar.class == Class::Signed);
            range.has_negatives = to.scalar.class == Class::Signed;
        }
        let forms: &[&str] = match from.lanes {
            1 => &["T r = a;", "T r = (T)a;", "T r = (T)(a);", "T r; r = a;"],
            _ => &["T r = __builtin_convertvector(a, T);"],
        };
        let form = pick(&mut self.random, forms).replace('T', &to.name());
        self.add(&[(from, range)], format!("{form} result = digest(r);"));
    }

    fn unary(&mut self, ty: Type) {
        let form = pick(
            &mut self.random,
            &["-a", "+a", "~a", "!a", "++a", "(a--, a)"],
        );
        let range = Range {
            bits: ty.scalar.bits.max(8) - 2,
            ..Range::ANY
        };
        self.add(&[(ty, range)], format!("result = digest({form});"));
    }

    fn binary(&mut self, left: Type, right: Type) {
        let has_float = left.is_float() || right.is_float();
        let operators = [
            &FOR_FLOATS[..],
            &["?"],
            if has_float { &[] } else { &FOR_INTEGERS },
        ]
        .concat();
        let operator = pick(&mut self.random, &operators);
        let (mut first, mut second) = (Range::ANY, Range::ANY);
        second.is_divisor = matches!(operator, "/" | "%");
        let width = left.scalar.bits.max(right.scalar.bits).max(32);
        let wraps = |ty: Type| {
            ty.lanes > 1 || ty.scalar.class == Class::Unsigned && ty.scalar.bits == width
        };
        if matches!(operator, "+" | "-" | "*") && !has_float && !wraps(left) && !wraps(right) {
            first.bits = if operator == "*" {
                width / 2 - 1
            } else {
                width - 2
            };
            second.bits = first.bits;
        }
        // Assigning a floating-point result to an integer could leave its range.
        let may_assign = (left.is_float() || !has_float)
            && left.lanes >= right.lanes
            && (FOR_INTEGERS.contains(&operator) || FOR_FLOATS[..4].contains(&operator));
        let form = match operator {
            "?" if left.lanes > 1 && self.random.bool() => "(a > b) ? a : b".into(),
            "?" => "item & 1 ? a : b".into(),
            _ if may_assign && self.random.u8(..3) == 0 => format!("a {operator}= b"),
            _ => format!("a {operator} b"),
        };
        self.add(
            &[(left, first), (right, second)],
            format!("result = digest({form});"),
        );
    }

    /// Long vectors take long to compile, so they are rarer.
    fn vector(&mut self, scalar: Scalar) -> Type {
        let [first, second] = [(); 2].map(|()| pick(&mut self.random, &LANES));
        let lanes = first.min(second).min(pick(&mut self.random, &LANES));
        Type { scalar, lanes }
    }
}

#[test]
fn on_scalars() {
    for (seed, random) in seeds(1) {
        let mut generator = Generator {
            random,
            cases: Vec::new(),
        };
        let types = SCALARS.map(|scalar| Type { scalar, lanes: 1 });
        for left in types {
            generator.unary(left);
            for right in types {
                generator.conversion(left, right);
                generator.binary(left, right);
            }
        }
        compare_cases(
            &format!("scalars-{seed}"),
            &generator.cases,
            120,
            &[Route::Native, Route::Spirv],
        );
    }
}

#[test]
fn on_vectors() {
    for (seed, random) in seeds(1) {
        let mut generator = Generator {
            random,
            cases: Vec::new(),
        };
        for &element in ELEMENTS {
            let vector = generator.vector(element);
            generator.unary(vector);
            generator.binary(vector, vector);
            for scalar in SCALARS {
                let (vector, single) = (generator.vector(element), Type { scalar, lanes: 1 });
                generator.conversion(single, vector);
                match generator.random.bool() {
                    true => generator.binary(vector, single),
                    false => generator.binary(single, vector),
                }
                if ELEMENTS.contains(&scalar) {
                    generator.conversion(vector, Type { scalar, ..vector });
                }
            }
        }
        compare_cases(
            &format!("vectors-{seed}"),
            &generator.cases,
            60,
            &[Route::Native],
        );
    }
}
