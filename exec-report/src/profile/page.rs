//! The profile as one HTML page.

use std::collections::{BTreeMap, BTreeSet};

use kiln_exec_state::Row;
use kiln_jobs::page::{self, escape, table};
use kiln_jobs::terminal::duration;
use kiln_jobs::worker::Remark;
use kiln_monitor::{Activity, Profile, Source};

use super::analysis::{Analysis, remarks_on};
use super::ranking::{RankedLine, Ranking};

/// The lines that are shown on either side of one that has samples.
const CONTEXT: usize = 8;
const LONGEST_LINE: usize = 400;

pub fn page(profile: &Profile, ranking: &Ranking, rows: &[Row], analyses: &[Analysis]) -> String {
    let verdict = match ranking.lines.first() {
        Some(RankedLine {
            kernel,
            line,
            source,
            share,
            ..
        }) => format!(
            "Line {line} of <code>{}</code> takes {:.0}% of the kernels' time: <code>{}</code>",
            escape(kernel),
            100.0 * share,
            escape(cut(source))
        ),
        None => escape(&ranking.to_string()),
    };
    let mut kernels = Vec::new();
    for line in &ranking.lines {
        kernels.extend(Some(line.kernel).filter(|kernel| !kernels.contains(kernel)));
    }
    let sections: String = kernels
        .iter()
        .map(|kernel| section(kernel, ranking, analyses))
        .collect();
    let body = format!(
        r#"<h1>Profile</h1>
<p class="note">{} samples, each of one thread in a kernel. {}</p>
<p class="verdict">{verdict}</p>
<h2>Kernels</h2>
{}
{sections}"#,
        ranking.samples,
        activities(profile),
        kernel_table(rows)
    );
    page::document("Profile", &body)
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_LINE)]
}

fn activities(profile: &Profile) -> String {
    let totals = Activity::ALL.map(|activity| {
        let intervals = profile
            .intervals
            .iter()
            .filter(|interval| interval.activity == activity);
        duration(
            intervals
                .map(|it| it.end.saturating_sub(it.start) as f64 / 1e9)
                .sum::<f64>()
                + 0.0,
        )
    });
    let ([launches, transfers, compilations], left_out) = (totals, profile.intervals_left_out);
    let rest = (left_out > 0)
        .then(|| format!(", but for the last {left_out}, which are in no sum either"));
    format!(
        "Launches took {launches}, transfers {transfers} and compiling {compilations}, partly side by \
         side. <code>timeline.json</code> shows each in Perfetto{}.",
        rest.unwrap_or_default()
    )
}

fn kernel_table(rows: &[Row]) -> String {
    let all: f64 = rows.iter().map(|row| row.time.as_secs_f64()).sum();
    let cells = rows.iter().map(|row| {
        let seconds = row.time.as_secs_f64();
        let share = format!("{:.0}%", 100.0 * seconds / all.max(1e-9));
        [
            share,
            duration(seconds),
            row.launches.to_string(),
            row.route.clone(),
            row.kernel.clone(),
        ]
    });
    let heading = ["share", "time", "launches", "route", "kernel"].map(String::from);
    table(&Vec::from_iter([heading].into_iter().chain(cells)))
}

fn section(kernel: &str, ranking: &Ranking, analyses: &[Analysis]) -> String {
    let mut files = BTreeMap::<Source, BTreeMap<usize, f64>>::new();
    for line in ranking.lines.iter().filter(|line| line.kernel == kernel) {
        files
            .entry(line.whole)
            .or_default()
            .insert(line.line, line.share);
    }
    let listings = files.iter().map(|(&source, shares)| {
        let mut remarks = remarks_on(analyses, kernel, source);
        remarks.retain(|remark| ranking.is_worth_showing(remark, |line| line.whole == source));
        listing(source, shares, &remarks)
    });
    let analysis = analyses.iter().find(|analysis| analysis.kernel == kernel);
    let roofline = match analysis.map(|analysis| &analysis.roofline) {
        Some(Ok((roofline, global, seconds))) => format!(
            "<h3>Roofline</h3>\n<p class=\"note\">This is of one launch over {global:?} work-items, run again \
             with random numbers in its floating-point buffers, and zeros in others that are large.</p>\n{}",
            page::roofline(roofline, &[("measured", "this launch", *seconds)])
        ),
        Some(Err(error)) => format!(
            "<p class=\"note\">There is no roofline: {}</p>",
            escape(&format!("{error:#}"))
        ),
        None => "<p class=\"note\">Only <code>kiln exec --profile</code> adds \
             remarks and a roofline, for the slowest kernels.</p>"
            .into(),
    };
    format!(
        "<h2><code>{}</code></h2>\n{}{roofline}\n",
        escape(kernel),
        String::from_iter(listings)
    )
}

fn listing(source: Source, shares: &BTreeMap<usize, f64>, remarks: &[&Remark]) -> String {
    let near = |&line: &usize| line.saturating_sub(CONTEXT)..=line + CONTEXT;
    let shown: BTreeSet<usize> = shares
        .keys()
        .flat_map(near)
        .chain(remarks.iter().map(|remark| remark.line))
        .collect();
    let (mut rows, mut next) = (String::new(), 1);
    for (number, text) in (1..)
        .zip(source.text.lines())
        .filter(|(number, _)| shown.contains(number))
    {
        if std::mem::replace(&mut next, number + 1) != number {
            rows += "<tr><td></td><td>⋮</td><td></td></tr>\n";
        }
        let percent = 100.0 * shares.get(&number).unwrap_or(&0.0);
        let share = if percent > 0.5 {
            format!("{percent:.0}%")
        } else {
            String::new()
        };
        let on_line = remarks
            .iter()
            .filter(|remark| remark.line == number)
            .map(|remark| {
                let advice = remark
                    .advice
                    .as_ref()
                    .map(|advice| format!(" <b>Try:</b> {}", prose(advice)));
                format!(
                    "<p>{}.{}</p>",
                    prose(&remark.message),
                    advice.unwrap_or_default()
                )
            });
        let mut on_line = Vec::from_iter(on_line);
        on_line.dedup();
        rows += &format!(
            "<tr><td style=\"--share: \
             {percent:.0}%\">{share}</td><td>{number}</td><td><code>{}</code>{}</td></tr>\n",
            escape(cut(text)),
            on_line.concat()
        );
    }
    format!(
        "<p class=\"note\">{}</p>\n<table class=\"source\">\n{rows}</table>\n",
        escape(source.name)
    )
}

/// Backquotes mark code.
fn prose(text: &str) -> String {
    let parts = text
        .split('`')
        .enumerate()
        .map(|(index, part)| match index % 2 {
            0 => escape(part),
            _ => format!("<code>{}</code>", escape(part)),
        });
    parts.collect()
}
