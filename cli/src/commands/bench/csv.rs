//! The results as CSV, with a row for each launch under each compiler.

use super::results::{Results, Timing};

const HEADING: &str =
    "name,kernel,compiler,device,driver,route,median_seconds,spread,samples,compile_seconds";

pub fn render(results: &Results) -> String {
    let mut lines = vec![HEADING.to_owned()];
    for outcome in &results.launches {
        let peers = outcome.peers.iter().map(|peer| ("driver", &peer.timing));
        for (compiler, timing) in [("kiln", &outcome.kiln)].into_iter().chain(peers) {
            let Timing { device, route, .. } = timing;
            let (name, kernel) = (&outcome.name, &outcome.kernel);
            let texts = [
                name,
                kernel,
                compiler,
                &device.device,
                &device.driver,
                route,
            ];
            lines.push(format!(
                "{},{},{},{},{}",
                texts.map(text_cell).join(","),
                timing.median_seconds,
                timing.spread,
                timing.samples,
                timing.compile_seconds
            ));
        }
    }
    lines.join("\n")
}

/// A spreadsheet takes a cell for a formula by its first character, even inside quotes.
fn text_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    let guard = if is_formula { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
