//! The parts of a report: one HTML page with no script, and nothing to fetch.

mod plot;
mod roofline;

pub use plot::{Axis, Plot, WIDE, escape};
pub use roofline::roofline;

/// `title` is text, and `body` is HTML.
pub fn document(title: &str, body: &str) -> String {
    let (title, style) = (escape(title), include_str!("style.css"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
{body}</html>
"#
    )
}

/// The first row is the heading.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let rows = rows.iter().enumerate().map(|(index, row)| {
        let tag = if index == 0 { "th" } else { "td" };
        let cells = row
            .iter()
            .map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)));
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    });
    format!("<table>\n{}</table>", rows.collect::<String>())
}
