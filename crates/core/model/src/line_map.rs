//! Source text that is generated around a snippet, and the way back from its lines to the user's.

#[derive(Default)]
pub struct LineMap {
    text: String,
    lines: usize,
    pieces: Vec<Piece>,
}

/// One piece of the user's code.
struct Piece {
    name: String,
    first_line: usize,
    last_line: usize,
}

/// A line of the user's code, counted from 1 within its piece.
#[derive(Debug, PartialEq, Eq)]
pub struct UserLine<'a> {
    pub piece: &'a str,
    pub line: usize,
}

impl LineMap {
    /// Adds lines of ours.
    pub fn add(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
        self.lines += text.split('\n').count();
    }

    /// Adds lines of the user's.
    pub fn add_piece(&mut self, name: &str, code: &str) {
        let first_line = self.lines + 1;
        self.add(code);
        self.pieces.push(Piece { name: name.to_owned(), first_line, last_line: self.lines });
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The first and last line of each piece.
    pub fn line_ranges(&self) -> Vec<(usize, usize)> {
        self.pieces.iter().map(|piece| (piece.first_line, piece.last_line)).collect()
    }

    /// Where a line of the whole text came from, unless it is ours.
    pub fn place_of(&self, line: usize) -> Option<UserLine<'_>> {
        let piece = self.pieces.iter().find(|piece| (piece.first_line..=piece.last_line).contains(&line))?;
        Some(UserLine { piece: &piece.name, line: line - piece.first_line + 1 })
    }
}
