//! Lines by their measured time, each with how it was compiled and what to try.

use std::fmt::{self, Display};

use kiln_jobs::worker::Remark;
use kiln_monitor::{Profile, Source};
use serde::Serialize;

/// The terminal shows so many lines, if each has at least this share.
const MOST_SHOWN: usize = 5;
const LEAST_SHARE: f64 = 0.03;

/// With fewer, a share may well be off by ten points.
const FEW_SAMPLES: u64 = 50;

const LONGEST_LINE: usize = 160;

#[derive(Serialize)]
pub struct RankedLine<'a> {
    pub kernel: &'a str,
    pub file: &'a str,
    pub line: usize,
    pub source: &'a str,
    pub samples: u64,
    /// Of all samples, from 0 to 1.
    pub share: f64,
    #[serde(skip)]
    pub(super) whole: Source,
    #[serde(skip)]
    remarks: Vec<&'a Remark>,
}

#[derive(Serialize)]
pub struct Ranking<'a> {
    /// The slowest first.
    pub lines: Vec<RankedLine<'a>>,
    /// With those in code that has no line.
    pub samples: u64,
}

impl<'a> Ranking<'a> {
    /// `remarks` gives those of a kernel in a file.
    pub fn new(
        profile: &Profile,
        remarks: impl Fn(&str, Source) -> Vec<&'a Remark>,
    ) -> Ranking<'a> {
        let samples = profile.lines.iter().map(|line| line.samples).sum();
        let lines = profile.lines.iter().filter_map(|counted| {
            let (whole, line) = counted.place?;
            let mut remarks = remarks(counted.kernel, whole);
            remarks.retain(|remark| remark.line == line);
            Some(RankedLine {
                kernel: counted.kernel,
                file: whole.name,
                line,
                source: whole.text.lines().nth(line - 1).unwrap_or_default().trim(),
                samples: counted.samples,
                share: counted.samples as f64 / samples as f64,
                whole,
                remarks,
            })
        });
        Ranking {
            lines: lines.collect(),
            samples,
        }
    }

    /// Arithmetic is worth a remark only where the time goes.
    pub fn is_worth_showing(
        &self,
        remark: &Remark,
        is_its_file: impl Fn(&RankedLine) -> bool,
    ) -> bool {
        let mut slow = self
            .lines
            .iter()
            .take_while(|line| line.share >= LEAST_SHARE);
        remark.kind != "costly" || slow.any(|line| line.line == remark.line && is_its_file(line))
    }
}

/// With nothing that a terminal would act on.
fn shown(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_LINE)].replace(char::is_control, " ")
}

impl Display for Ranking<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let samples = self.samples;
        match samples {
            0 => {
                return write!(
                    f,
                    "no line was timed: the kernels ran too briefly, or not on the `native` route"
                );
            }
            1..FEW_SAMPLES => write!(
                f,
                "where the time goes, roughly, by only {samples} samples:"
            )?,
            _ => write!(f, "where the time goes, by {samples} samples:")?,
        }
        for line in self
            .lines
            .iter()
            .take(MOST_SHOWN)
            .take_while(|line| line.share >= LEAST_SHARE)
        {
            let (percent, file, source) =
                (100.0 * line.share, shown(line.file), shown(line.source));
            write!(
                f,
                "\n{percent:3.0}%  {file}:{}, in `{}`\n      {source}",
                line.line, line.kernel
            )?;
            let mut told = Vec::new();
            for Remark {
                message, advice, ..
            } in &line.remarks
            {
                if !told.contains(&message) {
                    told.push(message);
                    write!(f, "\n      = {message}")?;
                    advice
                        .iter()
                        .try_for_each(|advice| write!(f, "\n        try: {advice}"))?;
                }
            }
        }
        let rest = 1.0 - self.lines.iter().map(|line| line.share).sum::<f64>();
        if rest >= LEAST_SHARE {
            write!(
                f,
                "\n{:3.0}%  in no line, such as the loop over work-items",
                100.0 * rest
            )?;
        }
        Ok(())
    }
}
