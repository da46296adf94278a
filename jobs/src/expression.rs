//! Integer expressions with C's operators, as in sizes and in a `[tune]` table.

use anyhow::{Context, Result, bail, ensure};

/// Keeps the parser's and the evaluator's recursion shallow.
const MAX_TOKENS: usize = 256;

type Operation = fn(i64, i64) -> Option<i64>;

/// With their precedence. An operator comes before any other that it starts with.
const OPERATORS: [(&str, u8, Operation); 13] = [
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("==", 3, |a, b| Some((a == b).into())),
    ("!=", 3, |a, b| Some((a != b).into())),
    ("<=", 4, |a, b| Some((a <= b).into())),
    (">=", 4, |a, b| Some((a >= b).into())),
    ("<", 4, |a, b| Some((a < b).into())),
    (">", 4, |a, b| Some((a > b).into())),
    ("+", 5, i64::checked_add),
    ("-", 5, i64::checked_sub),
    ("*", 6, i64::checked_mul),
    ("/", 6, i64::checked_div),
    ("%", 6, i64::checked_rem),
];
const UNARY: u8 = 7;

#[derive(Debug)]
pub enum Expression {
    Number(i64),
    /// A position among the names that it was parsed with.
    Variable(usize),
    Not(Box<Expression>),
    Binary(&'static str, Operation, Box<[Expression; 2]>),
}

/// The value of `text`, if that is a number or arithmetic on numbers.
pub fn integer(text: &str) -> Option<Result<i64>> {
    let expression = Expression::parse(text, &[]).ok()?;
    let fault = || format!("`{}` overflows, or divides by zero", text.trim());
    Some(expression.evaluate(&[]).with_context(fault))
}

impl Expression {
    pub fn parse(text: &str, names: &[&str]) -> Result<Expression> {
        let mut parser = Parser {
            rest: text.trim_start(),
            names,
            tokens: 0,
        };
        let expression = parser.binary(0)?;
        let rest = parser.rest;
        ensure!(rest.is_empty(), "expected an operator at `{rest}`");
        Ok(expression)
    }

    /// `None` if it overflows or divides by zero.
    pub fn evaluate(&self, variables: &[i64]) -> Option<i64> {
        match self {
            Expression::Number(number) => Some(*number),
            Expression::Variable(position) => Some(variables[*position]),
            Expression::Not(inner) => Some((inner.evaluate(variables)? == 0).into()),
            Expression::Binary(spelling, operation, sides) => {
                match (*spelling, sides[0].evaluate(variables)?) {
                    ("&&", 0) => Some(0),
                    ("||", left) if left != 0 => Some(1),
                    (_, left) => operation(left, sides[1].evaluate(variables)?),
                }
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    names: &'a [&'a str],
    tokens: usize,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else {
            return false;
        };
        self.rest = rest.trim_start();
        self.tokens += 1;
        true
    }

    /// Takes operators that bind more tightly than `precedence`.
    fn binary(&mut self, precedence: u8) -> Result<Expression> {
        let mut left = self.operand()?;
        while let Some(&(spelling, binds, operation)) = (OPERATORS.iter())
            .find(|operator| self.rest.starts_with(operator.0))
            .filter(|operator| operator.1 > precedence)
        {
            self.take(spelling);
            left = Expression::Binary(spelling, operation, Box::new([left, self.binary(binds)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        ensure!(
            self.tokens < MAX_TOKENS,
            "it has more than {MAX_TOKENS} tokens"
        );
        if self.take("(") {
            let inner = self.binary(0)?;
            ensure!(self.take(")"), "a `(` is not closed");
            return Ok(inner);
        }
        if self.take("!") {
            return Ok(Expression::Not(Box::new(self.binary(UNARY)?)));
        }
        if self.take("-") {
            let sides = Box::new([Expression::Number(0), self.binary(UNARY)?]);
            return Ok(Expression::Binary("-", i64::checked_sub, sides));
        }
        let rest = self.rest;
        let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '_');
        let word = words.next().unwrap_or_default();
        match (word, rest) {
            (_, "") => bail!("expected a number or a name at its end"),
            ("", _) => bail!("expected a number or a name at `{rest}`"),
            _ => self.take(word),
        };
        let variable = self.names.iter().position(|&name| name == word);
        let operand = word.parse().ok().map(Expression::Number);
        (operand.or(variable.map(Expression::Variable))).with_context(|| {
            format!("`{word}` is not a macro of `[tune.defines]` whose values are integers")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_work_as_in_c() {
        for (text, value) in [
            ("1 + A * 3", Some(13)),
            ("(1 + A) * -3", Some(-15)),
            ("20 - A - 1", Some(15)),
            ("A % 3 == 1 && !(A <= 3)", Some(1)),
            ("B != 0 && A / B > 1", Some(0)),
            ("B == 0 || A % B == 0", Some(1)),
            ("A / B", None),
            ("9223372036854775807 + A", None),
        ] {
            let expression = Expression::parse(text, &["A", "B"]).unwrap();
            assert_eq!(expression.evaluate(&[4, 0]), value, "{text}");
        }
    }

    #[test]
    fn faults_are_named() {
        for (text, part) in [
            ("A +", "at its end"),
            ("A = 4", "an operator at `= 4`"),
            ("(A", "not closed"),
            ("C > 1", "`C` is not a macro"),
            (&"(".repeat(100_000), "more than 256 tokens"),
            (&"A+".repeat(100_000), "more than 256 tokens"),
        ] {
            let message = Expression::parse(text, &["A"]).unwrap_err().to_string();
            assert!(message.contains(part), "{message}");
        }
    }
}
