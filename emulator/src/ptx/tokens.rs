//! PTX text as words and punctuation.

use crate::Result;

pub struct Tokens<'a> {
    /// Each with its line. The next is the last.
    rest: Vec<(&'a str, usize)>,
    pub line: usize,
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_$%.".contains(letter)
}

impl<'a> Tokens<'a> {
    pub fn of(mut text: &'a str) -> Tokens<'a> {
        let (mut rest, mut line) = (Vec::new(), 1);
        while let Some(first) = text.chars().next() {
            let after = |end: &str| {
                text[1..]
                    .find(end)
                    .map_or(text.len(), |at| 1 + at + end.len())
            };
            let (len, counts) = match first {
                '/' if text.starts_with("//") => (after("\n"), false),
                '/' if text.starts_with("/*") => (after("*/"), false),
                '"' => (after("\""), true),
                _ if is_in_word(first) => {
                    (text.find(|c| !is_in_word(c)).unwrap_or(text.len()), true)
                }
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            let token;
            (token, text) = text.split_at(len);
            rest.extend(counts.then_some((token, line)));
            line += token.matches('\n').count();
        }
        rest.reverse();
        Tokens { rest, line: 1 }
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        self.rest.last().map_or("", |token| token.0)
    }

    pub fn next(&mut self) -> Result<&'a str> {
        let token;
        (token, self.line) = self.rest.pop().ok_or("the text ends early")?;
        Ok(token)
    }

    pub fn take(&mut self, wanted: &str) -> bool {
        self.peek() == wanted && self.next().is_ok()
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        match self.next()? {
            found if found == wanted => Ok(()),
            found => Err(format!("expected `{wanted}`, found `{found}`")),
        }
    }

    pub fn is_at_number(&self) -> bool {
        self.peek()
            .starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }

    /// An integer, or the bits of a floating-point number.
    pub fn number(&mut self) -> Result<u64> {
        let is_negative = self.take("-");
        let word = self.next()?.trim_end_matches('U');
        let parsed = match word.split_at_checked(2) {
            Some(("0x" | "0X" | "0f" | "0F" | "0d" | "0D", digits)) => {
                u64::from_str_radix(digits, 16)
            }
            _ => word.parse(),
        };
        let number = parsed.map_err(|_| format!("`{word}` is no number"))?;
        Ok(if is_negative {
            number.wrapping_neg()
        } else {
            number
        })
    }
}
