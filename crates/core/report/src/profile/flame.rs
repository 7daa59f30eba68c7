//! Flame graphs, callers on top. They are laid out in percent, as our charts are.

use super::{pair, timed, title};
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
    extra_ns: f64,
    callees: BTreeMap<&'a str, Node<'a>>,
}

struct Frame<'a> {
    name: &'a str,
    depth: usize,
    left_ns: f64,
    total_ns: f64,
    /// How much of that is the last profile's, less how much is the first's.
    extra_ns: f64,
}

fn whole_ns(profiles: &[Stacks]) -> f64 {
    profiles.iter().map(|stacks| stacks.call_ns).sum()
}

/// Of one profile, or of two laid over each other, so that a frame which only one has is there too.
fn frames(profiles: &[Stacks]) -> Vec<Frame<'_>> {
    let mut root = Node::default();
    for (stacks, sign) in profiles.iter().zip([-1.0, 1.0]) {
        for (path, ns) in timed(stacks) {
            path.iter().fold(&mut root, |caller, name| {
                let node = caller.callees.entry(name).or_default();
                node.total_ns += ns;
                node.extra_ns += sign * ns;
                node
            });
        }
    }
    let (mut frames, mut callers) = (Vec::new(), vec![(&root, 0, 0.0)]);
    while let Some((caller, depth, mut left_ns)) = callers.pop() {
        for (&name, node) in &caller.callees {
            if 100.0 * node.total_ns / whole_ns(profiles) >= NARROWEST_PERCENT {
                frames.push(Frame { name, depth, left_ns, total_ns: node.total_ns, extra_ns: node.extra_ns });
                callers.push((node, depth + 1, left_ns));
            }
            left_ns += node.total_ns;
        }
    }
    frames
}

struct Graph<'a> {
    heading: String,
    /// One, or two for their difference.
    profiles: &'a [Stacks],
    frames: Vec<Frame<'a>>,
}

impl Graph<'_> {
    fn height_px(&self) -> usize {
        HEADING_PX + ROW_PX * self.frames.iter().map(|frame| frame.depth + 1).max().unwrap_or(0)
    }

    /// Both say the same, so that colour alone carries no meaning.
    fn colour_and_words(&self, frame: &Frame) -> (String, String) {
        let name = printable(frame.name);
        if self.profiles.len() == 1 {
            let colour = format!("hsl({} 55% 78%)", 170 + frame.depth * 23 % 50);
            return (colour, format!("{name} · {}", numbers::time(frame.total_ns)));
        }
        let hue = if frame.extra_ns < 0.0 { 215 } else { 10 };
        let strength = (frame.extra_ns.abs() / frame.total_ns).sqrt();
        let colour = format!("hsl({hue} {:.0}% {:.0}%)", 90.0 * strength, 88.0 - 18.0 * strength);
        (colour, format!("{} {name}", numbers::signed_time(frame.extra_ns)))
    }

    fn draw(&self, top_px: usize) -> Markup {
        let percent = |ns: f64| format!("{:.3}%", 100.0 * ns / whole_ns(self.profiles));
        html! {
            text y=(top_px + HEADING_PX - 10) font-weight="bold" fill="currentColor" { (self.heading) }
            @for frame in &self.frames {
                @let (colour, words) = self.colour_and_words(frame);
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
    let compared = pair(profiles);
    let graph = |heading, profiles| Graph { heading, profiles, frames: frames(profiles) };
    let plain = profiles
        .chunks(1)
        .map(|one| graph(format!("{}: {}", title(&one[0]), numbers::time(one[0].call_ns)), one));
    let difference = compared.as_ref().map(|both| {
        let [baseline, candidate] = both.each_ref().map(title);
        graph(
            format!("Both, and what each frame takes more (+) or less (−) in {candidate} than in {baseline}"),
            both,
        )
    });
    let graphs: Vec<Graph> = plain.chain(difference).collect();
    let tops_px =
        graphs.iter().scan(0, |top_px, graph| Some(std::mem::replace(top_px, *top_px + graph.height_px())));
    html! {
        svg.flame xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Flame graphs" width="100%" height=(graphs.iter().map(Graph::height_px).sum::<usize>()) font-family="system-ui, sans-serif" font-size="12" {
            @for (graph, top_px) in graphs.iter().zip(tops_px) { (graph.draw(top_px)) }
        }
    }
}
