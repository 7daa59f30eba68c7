//! Colour and weight. They only stress what the words say.

use crate::render::printable;
use crate::sentence::{Sentence, Span};
use anstyle::{AnsiColor, Style};

// Yellow and bold green are lost on a light background, and blue on a dark one.
pub const NAME: Style = Style::new().bold();
pub const HEADING: Style = Style::new().bold().underline();
pub const FIGURE: Style = AnsiColor::Green.on_default();
pub const FACTOR: Style = Style::new().bold();
pub const BAR: Style = AnsiColor::Cyan.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Magenta.on_default().bold();
pub const FAILURE: Style = AnsiColor::Red.on_default().bold();

#[derive(Clone, Copy)]
pub struct Palette {
    pub has_colour: bool,
}

impl Palette {
    /// Control characters in the text are spelt out, so only ours reach the terminal.
    pub fn paint(self, style: Style, text: &str) -> String {
        let text = printable(text);
        if self.has_colour && !text.is_empty() { format!("{style}{text}{style:#}") } else { text }
    }

    /// Without colour, names stand in quotation marks that no code uses.
    pub fn sentence(self, sentence: &Sentence) -> String {
        let span = |span: &Span| match span {
            Span::Prose(text) => printable(text),
            Span::Name(name) if self.has_colour => self.paint(NAME, name),
            Span::Name(name) => format!("‘{}’", printable(name)),
        };
        sentence.0.iter().map(span).collect()
    }
}
