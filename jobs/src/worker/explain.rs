//! A kernel's remarks with their places in the source worked out, as the command gets them.

use std::collections::BTreeMap;

use kiln_compiler::{Explanation, RemarkKind};
use serde::{Deserialize, Serialize};

/// One launch of a job.
#[derive(Serialize, Deserialize)]
pub struct Explained {
    pub kernel: String,
    /// The one that the launch would take.
    pub route: String,
    /// The remarks are about warps. Otherwise they are those of `native`.
    pub on_gpu: bool,
    /// In the order of the source.
    pub remarks: Vec<Remark>,
}

#[derive(Serialize, Deserialize)]
pub struct Remark {
    pub file: String,
    pub line: usize,
    /// In characters, from one.
    pub column: usize,
    /// The characters that the remark is about, up to the end of the line.
    pub length: usize,
    pub kind: String,
    pub message: String,
    pub advice: Option<String>,
    pub width: Option<u32>,
    pub rows: Option<u32>,
    pub requests: Option<u64>,
    pub transactions: Option<u64>,
}

/// The text of each file that has a remark, by name.
pub type Sources = BTreeMap<String, String>;

pub fn locate(explanation: Explanation, sources: &mut Sources) -> Vec<Remark> {
    let mut located: Vec<Remark> = Vec::new();
    // Lines are counted on from the remark before: where that one's starts, and its number.
    let mut known = (0, 1);
    for remark in explanation.remarks {
        let Some(file) = explanation.sources.file(remark.span) else {
            continue;
        };
        if located.last().is_none_or(|last| last.file != file.name) {
            sources.insert(file.name.clone(), file.text.clone());
            known = (0, 1);
        }
        let [start, end] = [
            remark.span.start,
            explanation.sources.plain(remark.span).end,
        ]
        .map(|at| file.position(at));
        let line_start = file.text[..start].rfind('\n').map_or(0, |at| at + 1);
        if line_start < known.0 {
            known = (0, 1);
        }
        known = (
            line_start,
            known.1 + file.text[known.0..line_start].matches('\n').count(),
        );
        let marked = file.text[start..end.max(start)].lines().next();
        let shape = match remark.kind {
            RemarkKind::Vectorised { width, rows } => Some((width, rows)),
            _ => None,
        };
        located.push(Remark {
            file: file.name.clone(),
            line: known.1,
            column: file.text[line_start..start].chars().count() + 1,
            length: marked.unwrap_or_default().chars().count(),
            kind: remark.kind.name().to_owned(),
            message: remark.message,
            advice: remark.advice,
            width: shape.map(|shape| shape.0),
            rows: shape.map(|shape| shape.1),
            requests: remark.kind.traffic().map(|traffic| traffic.requests),
            transactions: remark.kind.traffic().map(|traffic| traffic.transactions),
        });
    }
    located
}
