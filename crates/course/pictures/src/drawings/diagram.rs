//! A diagram that a lesson's file writes out, for a cause that cannot be measured from a page.

use crate::canvas::Canvas;
use crate::parts::lanes::{self, Block, Fill, Lane, Length};
use maud::Markup;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenLane {
    /// Without one, it goes on from the lane above.
    #[serde(default)]
    label: String,
    #[serde(default)]
    case: String,
    /// Parted by `|`. A cell may begin with `*` if it is the point, `!` if it goes wrong, or `-` if it does not
    /// count, and end with a width, as `:3`. `_` is a gap.
    cells: String,
}

fn blocks(cells: &str) -> Vec<Block> {
    let (mut blocks, mut from) = (Vec::new(), 0.0);
    for cell in cells.split('|').map(str::trim) {
        let sized = cell.rsplit_once(':').and_then(|(text, width)| Some((text, width.parse().ok()?)));
        let (text, width): (&str, f64) = sized.unwrap_or((cell, 1.0));
        let (fill, text) = match text.split_at_checked(1) {
            Some(("*", rest)) => (Fill::Strong, rest),
            Some(("!", rest)) => (Fill::Bad, rest),
            Some(("-", rest)) => (Fill::Faint, rest),
            _ => (Fill::Plain, text),
        };
        if text != "_" {
            blocks.push(Block { from, to: from + width, text: text.into(), fill, ..Block::default() });
        }
        from += width;
    }
    blocks
}

pub fn draw(canvas: &Canvas, written: &[WrittenLane]) -> Markup {
    let lane = |WrittenLane { label, case, cells }: &WrittenLane| Lane {
        label: label.clone(),
        case: case.clone(),
        blocks: blocks(cells),
        ..Lane::default()
    };
    let lanes: Vec<Lane> = written.iter().map(lane).collect();
    let cells = lanes.iter().flat_map(|lane| &lane.blocks).map(|block| block.to).fold(1.0, f64::max);
    lanes::figure(canvas, &lanes, Length::Cells(cells), "A diagram, not a measurement.")
}
