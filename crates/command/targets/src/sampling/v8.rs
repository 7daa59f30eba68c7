//! The profile of V8's own sampler, which Chromium, Node and Deno all give.

use super::{Located, Place, Samples, below_timed_loop};
use anyhow::Result;
use serde::Deserialize;
use std::collections::BTreeMap;
use tickbench_model::record::JAVASCRIPT_FRAME;

pub const PERIOD_US: u32 = 200;
/// The sampler charges an inlined function to its caller. So a sampled fork inlines only those few bytes of
/// bytecode whose call would cost more than they do, and no wasm.
pub const SAMPLING_FLAGS: [&str; 2] = ["--max-inlined-bytecode-size=30", "--no-wasm-inlining"];

/// The functions of www/fork/loop.js that call a case.
const LOOPS: [&str; 2] = ["tickbenchLoop", "awaitEach"];

#[derive(Deserialize)]
struct Profile {
    nodes: Vec<Node>,
    samples: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: u32,
    call_frame: CallFrame,
    #[serde(default)]
    children: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
    url: String,
    /// It counts from 0.
    line_number: i64,
    /// In wasm: where the function starts in its module.
    column_number: i64,
}

impl CallFrame {
    fn is_wasm(&self) -> bool {
        self.url.starts_with("wasm:")
    }

    fn is_users_script(&self) -> bool {
        self.url.starts_with("tickbench-")
    }

    fn name(&self) -> String {
        match self.function_name.trim_start_matches('$') {
            "" => "(anonymous)".into(),
            "body" if self.is_users_script() => "(the case)".into(),
            name => without_hash(&addr2line::demangle_auto(name.into(), None)).into(),
        }
    }

    fn located(&self) -> Located {
        let place = match self.function_name.as_str() {
            name if name.starts_with("js-to-wasm") || name.starts_with("wasm-to-js") => Place::Wrapper,
            _ if self.is_wasm() => Place::Wasm,
            _ if self.url.is_empty() || self.url.starts_with("node:") || self.url.starts_with("ext:") => {
                Place::BuiltIn
            }
            _ => Place::Script { url: self.url.clone(), line: self.line_number.max(0) as usize + 1 },
        };
        Located { name: self.name(), place }
    }
}

/// wasm-bindgen demangles names itself, and leaves this ending.
fn without_hash(name: &str) -> &str {
    let is_hash = |ending: &str| ending.len() == 16 && ending.chars().all(|digit| digit.is_ascii_hexdigit());
    name.rsplit_once("::h").filter(|(_, ending)| is_hash(ending)).map_or(name, |(plain, _)| plain)
}

pub fn samples(profile: serde_json::Value) -> Result<Samples> {
    let Profile { nodes, samples: hits } = serde_json::from_value(profile)?;
    let by_id: BTreeMap<u32, &Node> = nodes.iter().map(|node| (node.id, node)).collect();
    let callers: BTreeMap<u32, u32> =
        nodes.iter().flat_map(|node| node.children.iter().map(|&child| (child, node.id))).collect();
    let mut counts = BTreeMap::new();
    hits.into_iter().for_each(|id| *counts.entry(id).or_insert(0) += 1);

    let mut samples = Samples::default();
    for (id, count) in counts {
        let ids = std::iter::successors(Some(id), |id| callers.get(id).copied()).take(nodes.len());
        let mut frames: Vec<&CallFrame> = ids.filter_map(|id| Some(&by_id.get(&id)?.call_frame)).collect();
        frames.reverse();
        let place =
            frames.last().filter(|running| running.is_wasm()).map(|running| running.column_number as u64);
        if let Some(own) = own_frames(&frames) {
            samples.add(own, place, count);
            // Our own script would pass for glue.
            let start = frames.iter().rposition(|frame| {
                LOOPS.contains(&frame.function_name.as_str())
                    || frame.function_name.ends_with("tickbench_run")
            });
            samples
                .located
                .push((frames[start.unwrap_or(0)..].iter().map(|frame| frame.located()).collect(), count));
        }
    }
    Ok(samples)
}

fn own_frames(frames: &[&CallFrame]) -> Option<Vec<String>> {
    let names = |frames: &[&CallFrame]| {
        frames.iter().map(|frame| frame.name()).filter(|name| !name.contains("-to-")).collect::<Vec<_>>()
    };
    let position = |test: fn(&CallFrame) -> bool| frames.iter().position(|frame| test(frame));
    if position(|frame| frame.function_name == "prepare" && !frame.is_users_script()).is_some() {
        None
    } else if let Some(start) =
        position(|frame| frame.function_name.ends_with("tickbench_run") && frame.is_wasm())
    {
        let is_crossing = |frame: &&CallFrame| {
            frame.function_name.starts_with("wasm-to-js") || !frame.is_wasm() && !frame.url.is_empty()
        };
        let crossing =
            frames[start..].iter().position(is_crossing).map_or(frames.len(), |depth| start + depth);
        let mut own = below_timed_loop(&names(&frames[start..crossing]))?;
        own.extend((crossing < frames.len()).then(|| JAVASCRIPT_FRAME.into()));
        Some([own, names(&frames[crossing..])].concat())
    } else if let Some(start) = position(|frame| LOOPS.contains(&frame.function_name.as_str())) {
        Some(names(&frames[start + 1..]))
    } else {
        // What follows an `await` has no caller, and nor has the collector.
        position(|frame| frame.is_users_script() || frame.function_name == "(garbage collector)")
            .map(|start| names(&frames[start..]))
    }
}
