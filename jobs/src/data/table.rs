//! CSV files, as spreadsheets, pandas and NumPy save them.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::npy::{Contents, NpyFile};
use super::scalar::{Number, Scalar};
use crate::files;

/// The numbers row by row, or only those under the heading `column`.
pub fn read(path: &Path, column: Option<&str>, scalar: Scalar) -> Result<NpyFile> {
    let text = files::read_text(path)?;
    decode(&text, column, scalar).with_context(|| format!("in `{}`", path.display()))
}

fn decode(text: &str, column: Option<&str>, scalar: Scalar) -> Result<NpyFile> {
    // A comment leaves its line's end, so that lines keep their numbers.
    let lines = text
        .trim_start_matches('\u{feff}')
        .split_inclusive(['\r', '\n']);
    let text = &String::from_iter(lines.map(|line| {
        if is_comment(line) {
            &line[line.trim_end().len()..]
        } else {
            line
        }
    }));
    let separator = separator(text);
    let mut reader = (ReaderBuilder::new().has_headers(false).flexible(true))
        .delimiter(separator)
        .trim(Trim::All)
        .from_reader(text.as_bytes());
    let number = |cell: &str| match separator {
        b';' | b'\t' => Number::parse(&cell.replace(',', ".")),
        _ => Number::parse(cell),
    };
    let mut decimal_sign = None;
    let (mut bytes, mut rows, mut layout) = (Vec::new(), 0, None);
    for record in reader.records() {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        let cells = cells(&record, separator);
        if cells.is_empty() {
            continue;
        }
        let (width, wanted) = match &layout {
            Some(layout) => layout,
            None if is_heading(&cells, |cell| number(cell).is_ok()) => {
                layout = Some((cells.len(), columns(&cells, column)?));
                continue;
            }
            None if column.is_some() => bail!("its columns have no headings"),
            None => layout.insert((cells.len(), 0..cells.len())),
        };
        ensure!(
            cells.len() == *width,
            "line {line} has {} cells, but the first has {width}",
            cells.len()
        );
        for at in wanted.clone() {
            let place = || format!("line {line}, column {}", at + 1);
            ensure!(!cells[at].is_empty(), "{} is empty", place());
            if let Some(sign) = cells[at].chars().find(|sign| ".,".contains(*sign)) {
                ensure!(
                    *decimal_sign.get_or_insert(sign) == sign,
                    "{} has `{}`, but an earlier number has another decimal sign; save the file \
                     with no separators of thousands",
                    place(),
                    cells[at]
                );
            }
            let encoded = number(cells[at]).and_then(|it| scalar.encode(it.exact(), &mut bytes));
            encoded.with_context(place)?;
        }
        rows += 1;
    }
    let width = layout.map_or(0, |(_, wanted)| wanted.len() as u64);
    Ok(NpyFile {
        contents: Contents::Numbers(scalar),
        shape: [rows]
            .into_iter()
            .chain((width > 1).then_some(width))
            .collect(),
        bytes,
    })
}

/// A spreadsheet's errors, such as `#N/A` and `#DIV/0!`, are cells.
fn is_comment(line: &str) -> bool {
    let word = line
        .split([',', ';', '\t', ' '])
        .next()
        .unwrap_or_default()
        .trim_end();
    let is_error = word == "#N/A" || (!word.starts_with("#!") && word.ends_with(['!', '?']));
    (line.starts_with('#') && !is_error) || line.starts_with("sep=")
}

/// pandas leaves the heading over its rows' numbers empty, and may number its columns too.
fn is_heading(cells: &[&str], is_number: impl Fn(&str) -> bool) -> bool {
    let counts_up = (0..)
        .zip(&cells[1..])
        .all(|(at, cell)| cell.parse() == Ok(at));
    let is_word = |cell: &&str| !is_number(cell) && (!cell.starts_with('#') || is_comment(cell));
    let has_words = cells.iter().all(is_word);
    has_words || (cells[0].is_empty() && counts_up)
}

/// Where a comma is the decimal sign, a semicolon parts the cells.
fn separator(text: &str) -> u8 {
    let is_row = |line: &&str| !line.trim().is_empty();
    let last = text.lines().rfind(is_row).unwrap_or_default().trim();
    let mut outside_quotes = last.split('"').step_by(2).flat_map(str::bytes);
    let found = [b';', b'\t', b',', b' ']
        .into_iter()
        .find(|&sign| outside_quotes.clone().any(|byte| byte == sign));
    found
        .or(outside_quotes.next().map(|_| b','))
        .unwrap_or(b';')
}

/// Without the empty ones at the end, or those between spaces that only align the columns.
fn cells(record: &StringRecord, separator: u8) -> Vec<&str> {
    let mut cells = Vec::from_iter(record);
    cells.retain(|cell| separator != b' ' || !cell.is_empty());
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

fn columns(headings: &[&str], wanted: Option<&str>) -> Result<std::ops::Range<usize>> {
    let Some(wanted) = wanted else {
        return Ok(usize::from(headings[0].is_empty())..headings.len());
    };
    let at = headings.iter().position(|&heading| heading == wanted);
    let all = headings.join("`, `");
    at.map(|at| at..at + 1)
        .with_context(|| format!("there is no column `{wanted}`; there are `{all}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, column: Option<&str>, scalar: &str) -> String {
        let scalar = Scalar::named(scalar).unwrap();
        match decode(text, column, scalar) {
            Ok(file) => {
                let numbers = file.bytes.chunks(scalar.size).map(|it| scalar.show(it));
                format!("{:?} {}", file.shape, Vec::from_iter(numbers).join(" "))
            }
            Err(error) => format!("{error:#}"),
        }
    }

    #[test]
    fn every_way_to_save_a_table_gives_the_same_numbers() {
        for text in [
            "1.5,2\n3,4",
            "\u{feff}a,b\r\n1.5,2\r\n3,4\r\n\r\n,\r\n",
            "a;b\r\n1,5;2\r\n3;4\r\n",
            "1.5\t2\n3\t4\n",
            "\"a, b\",\"c\"\n\"1.5\", 2,\n3 ,\"4\",\n",
            ",0,1\n0,1.5,2\n1,3,4\n",
            "# a b\n1.500000000000000000e+00 2.0e+00\n  3   4\n",
            "1.5,2\r3,4\r",
            "sep=;\n#a;b\n1,5;2\n3;4",
        ] {
            assert_eq!(
                read(text, None, "float"),
                "[2, 2] 1.5 2.0 3.0 4.0",
                "{text}"
            );
        }
        assert_eq!(
            read("who,n\nme,1.0e+00\nyou,2", Some("n"), "int"),
            "[2] 1 2"
        );
    }

    #[test]
    fn a_wrong_cell_is_named() {
        for (text, column, message) in [
            (
                "1,2\n3\n4,5",
                None,
                "line 2 has 1 cells, but the first has 2",
            ),
            ("1,2,3\n4,,6", None, "line 2, column 2 is empty"),
            (
                "1,2\n3,n/a",
                None,
                "line 2, column 2: `n/a` is not a number",
            ),
            (
                "1\n2.5",
                None,
                "line 2, column 1: `char` holds the integers from -128 to 127, not 2.5",
            ),
            (
                "a,b\n1,2",
                Some("c"),
                "there is no column `c`; there are `a`, `b`",
            ),
            (
                "1,2\n#DIV/0!,4",
                None,
                "line 2, column 1: `#DIV/0!` is not a number",
            ),
            (",2\n3,4", None, "line 1, column 1 is empty"),
            (
                "1,0;2\n1.000;4",
                None,
                "line 2, column 1 has `1.000`, but an earlier number has another decimal sign; \
                 save the file with no separators of thousands",
            ),
            ("1,2", Some("c"), "its columns have no headings"),
        ] {
            assert_eq!(read(text, column, "char"), message);
        }
    }
}
