//! The main loops of two cases, instruction by instruction, with what differs between them.

use crate::canvas::Canvas;
use maud::{Markup, html};
use tickbench_report::listing::{Explainer, instruction_of};

const CAPTION: &str = "The main loop of the wasm that ran, without its constants for counting and its moves between variables. \
    Tap an instruction to see what it does.";

/// The loops that hold no other, in the order of the text.
fn innermost_loops(listing: &str) -> Vec<Vec<&str>> {
    let (mut loops, mut open, mut depth) = (Vec::new(), Vec::new(), 0);
    for name in listing.lines().filter_map(instruction_of) {
        match name {
            "loop" => (open, depth) = (Vec::new(), 1),
            _ if depth == 0 => continue,
            "block" | "if" => depth += 1,
            "end" => depth -= 1,
            _ => {}
        }
        if !name.starts_with("local.") && name != "i32.const" {
            open.push(name);
        }
        if depth == 0 {
            loops.push(std::mem::take(&mut open));
        }
    }
    loops
}

/// A compiler puts the loop that does most of the work first. One that makes a call leaves the work to a later one.
fn main_loop(listing: &str) -> Vec<&str> {
    let loops = innermost_loops(listing);
    loops.iter().find(|body| !body.contains(&"call")).or(loops.first()).cloned().unwrap_or_default()
}

/// If `part` is `whole` less some instructions: all of `whole`, each with whether it is still there.
fn vanished<'a>(whole: &[&'a str], part: &[&str]) -> Option<Vec<(&'a str, bool)>> {
    let mut left = part.iter().peekable();
    let marked = whole.iter().map(|&name| (name, left.next_if(|&&next| next == name).is_some())).collect();
    left.peek().is_none().then_some(marked)
}

fn chips(own: &[&str], other: &[&str]) -> Markup {
    let mut explainer = Explainer::beside(Some(other.iter().copied()));
    let shown = vanished(other, own).unwrap_or_else(|| own.iter().map(|&name| (name, true)).collect());
    html! { div.chips { @for (name, is_there) in shown {
        @if is_there { (explainer.instruction(name)) } @else { del { (name) } }
        " "
    } } }
}

pub fn draw(canvas: &mut Canvas, selectors: &[String; 2]) -> Option<Markup> {
    let results = canvas.results?;
    let line = |selector: &String| canvas.row(selector).map(|(result, row)| results.line(result, row));
    let lines = [line(&selectors[0])?, line(&selectors[1])?];
    let [Some(first), Some(second)] = lines.each_ref().map(|line| canvas.request.listings.get(&line.name))
    else {
        canvas.lacking_listings = lines.map(|line| line.name).into();
        return Some(
            html! { figure.lacking { h4 { (canvas.title) } p.note role="status" { "Reading the wasm…" } } },
        );
    };
    let loops = [main_loop(first), main_loop(second)];
    if loops.iter().any(Vec::is_empty) {
        return None;
    }
    Some(html! { figure.lanes {
        h4 { (canvas.title) }
        @for (index, line) in lines.iter().enumerate() {
            div.lane.to-come[!canvas.shows(index + 1)] {
                p { span { (canvas.view.badges.icon(&line.case)) (line.short_name()) } }
                (chips(&loops[index], &loops[1 - index]))
            }
        }
        figcaption { (CAPTION) }
    } })
}
