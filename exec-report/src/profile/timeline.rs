//! The timeline in Chrome's Trace Event Format, which Perfetto opens.

use kiln_monitor::Profile;
use serde::Serialize;

/// A "complete event". Its times are in microseconds.
#[derive(Serialize)]
struct Event {
    name: &'static str,
    cat: &'static str,
    ph: &'static str,
    pid: u32,
    tid: u32,
    ts: f64,
    dur: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace {
    trace_events: Vec<Event>,
    display_time_unit: &'static str,
}

pub fn trace_events(profile: &Profile) -> Vec<u8> {
    let first = profile
        .intervals
        .first()
        .map_or(0, |interval| interval.start);
    let events = profile.intervals.iter().map(|interval| Event {
        name: interval.name,
        cat: interval.activity.name(),
        ph: "X",
        pid: interval.process,
        tid: interval.thread,
        ts: (interval.start - first) as f64 / 1e3,
        dur: interval.end.saturating_sub(interval.start) as f64 / 1e3,
    });
    let trace = Trace {
        trace_events: events.collect(),
        display_time_unit: "ns",
    };
    serde_json::to_vec(&trace).expect("it holds only strings and numbers")
}
