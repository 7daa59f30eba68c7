//! Flame graphs, callers on top. They are laid out in percent, as our charts are.

use super::{changes, pair, timed, title};
use crate::numbers;
use crate::render::printable;
use maud::{Markup, html};
use std::collections::BTreeMap;
use tickbench_model::record::Stacks;

const ROW_PX: usize = 20;
const HEADING_PX: usize = 36;
/// A narrower frame could not be seen.
const NARROWEST_PERCENT: f64 = 0.1;

#[derive(Default)]
struct Node<'a> {
    total_ns: f64,
    callees: BTreeMap<&'a str, Node<'a>>,
}

struct Frame<'a> {
    name: &'a str,
    depth: usize,
    left_ns: f64,
    total_ns: f64,
}

fn frames(stacks: &Stacks) -> Vec<Frame<'_>> {
    let mut root = Node::default();
    for (path, ns) in timed(stacks) {
        path.iter().fold(&mut root, |caller, name| {
            let node = caller.callees.entry(name).or_default();
            node.total_ns += ns;
            node
        });
    }
    let (mut frames, mut callers) = (Vec::new(), vec![(&root, 0, 0.0)]);
    while let Some((caller, depth, mut left_ns)) = callers.pop() {
        for (&name, node) in &caller.callees {
            if 100.0 * node.total_ns / stacks.call_ns >= NARROWEST_PERCENT {
                frames.push(Frame { name, depth, left_ns, total_ns: node.total_ns });
                callers.push((node, depth + 1, left_ns));
            }
            left_ns += node.total_ns;
        }
    }
    frames
}

struct Graph<'a> {
    heading: String,
    stacks: &'a Stacks,
    frames: Vec<Frame<'a>>,
    /// In a differential graph: how much more time each function takes itself.
    extra_ns: Option<BTreeMap<&'a str, f64>>,
}

impl Graph<'_> {
    fn height_px(&self) -> usize {
        HEADING_PX + ROW_PX * self.frames.iter().map(|frame| frame.depth + 1).max().unwrap_or(0)
    }

    /// Its colour, and its words, which say the same.
    fn look(&self, frame: &Frame) -> (String, String) {
        let name = printable(frame.name);
        let Some(extra) = &self.extra_ns else {
            return (
                format!("hsl({} 55% 78%)", 170 + frame.depth * 23 % 50),
                format!("{name} · {}", numbers::time(frame.total_ns)),
            );
        };
        let largest_ns = extra.values().fold(f64::MIN_POSITIVE, |largest, ns| ns.abs().max(largest));
        let extra_ns = extra.get(frame.name).copied().unwrap_or(0.0);
        let (hue, sign) = if extra_ns < 0.0 { (215, '−') } else { (10, '+') };
        let strength = extra_ns.abs() / largest_ns;
        (
            format!("hsl({hue} {:.0}% {:.0}%)", 90.0 * strength, 88.0 - 18.0 * strength),
            format!("{sign}{} {name}", numbers::time(extra_ns.abs())),
        )
    }

    fn draw(&self, top_px: usize) -> Markup {
        let percent = |ns: f64| format!("{:.3}%", 100.0 * ns / self.stacks.call_ns);
        html! {
            text y=(top_px + HEADING_PX - 10) font-weight="bold" fill="currentColor" { (self.heading) }
            @for frame in &self.frames {
                @let (colour, words) = self.look(frame);
                // An inner svg clips its words.
                svg x=(percent(frame.left_ns)) y=(top_px + HEADING_PX + ROW_PX * frame.depth) width=(percent(frame.total_ns)) height=(ROW_PX - 1) {
                    title { (words) }
                    rect width="100%" height="100%" fill=(colour) stroke="white" {}
                    text x="4" y="14" fill="black" { (words) }
                }
            }
        }
    }
}

/// One picture with a graph for each profile and, for two, their difference.
pub fn graphs(profiles: &[Stacks]) -> Markup {
    let plain = |stacks| Graph {
        heading: format!("{}: {}", title(stacks), numbers::time(stacks.call_ns)),
        stacks,
        frames: frames(stacks),
        extra_ns: None,
    };
    let difference = pair(profiles).map(|(baseline, candidate)| Graph {
        heading: format!(
            "{}, and what each function takes more (+) or less (−) than in {}",
            title(candidate),
            title(baseline)
        ),
        extra_ns: Some(
            changes(baseline, candidate).iter().map(|change| (change.name, change.extra_ns())).collect(),
        ),
        ..plain(candidate)
    });
    let graphs: Vec<Graph> = profiles.iter().map(plain).chain(difference).collect();
    let tops_px =
        graphs.iter().scan(0, |top_px, graph| Some(std::mem::replace(top_px, *top_px + graph.height_px())));
    html! {
        svg.flame xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Flame graphs" width="100%" height=(graphs.iter().map(Graph::height_px).sum::<usize>()) font-family="system-ui, sans-serif" font-size="12" {
            @for (graph, top_px) in graphs.iter().zip(tops_px) { (graph.draw(top_px)) }
        }
    }
}
