//! What Enter, Tab and a closing bracket do in the editor. Offsets count UTF-16 units, as a textarea's do.

const INDENT: &str = "  ";

#[derive(Clone, Copy)]
pub enum Key {
    Enter,
    Tab,
    ShiftTab,
    Closing(char),
}

/// Replace `start..end` with `text`.
#[derive(Debug, PartialEq)]
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub text: String,
}

pub fn edit_for(key: Key, content: &str, start: usize, end: usize) -> Edit {
    let units: Vec<u16> = content.encode_utf16().collect();
    let (start, end) = (start.min(units.len()), end.min(units.len()));
    let is_break = |unit: &u16| *unit == u16::from(b'\n');
    let line_start = units[..start].iter().rposition(is_break).map_or(0, |index| index + 1);
    match key {
        Key::Enter => {
            let line = String::from_utf16_lossy(&units[line_start..start]);
            let deeper = if line.trim_end().ends_with(['{', '(', '[']) { INDENT } else { "" };
            Edit { start, end, text: format!("\n{}{deeper}", &line[..line.len() - line.trim_start().len()]) }
        }
        Key::Closing(bracket) => {
            let line = String::from_utf16_lossy(&units[line_start..start]);
            let is_first = line.trim().is_empty() && line.ends_with(INDENT);
            Edit { start: start - if is_first { INDENT.len() } else { 0 }, end, text: bracket.into() }
        }
        Key::Tab if start == end => Edit { start, end, text: INDENT.into() },
        Key::Tab | Key::ShiftTab => {
            let end = units[end..].iter().position(is_break).map_or(units.len(), |offset| end + offset);
            let shifted = |line: &str| match key {
                Key::Tab => format!("{INDENT}{line}"),
                _ => line.strip_prefix(INDENT).or(line.strip_prefix([' ', '\t'])).unwrap_or(line).to_owned(),
            };
            let text = String::from_utf16_lossy(&units[line_start..end])
                .split('\n')
                .map(shifted)
                .collect::<Vec<_>>()
                .join("\n");
            Edit { start: line_start, end, text }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enter_keeps_the_indent_and_deepens_it_after_a_bracket() {
        assert_eq!(edit_for(Key::Enter, "😀\n  if (x) {", 13, 13).text, "\n    ");
        assert_eq!(edit_for(Key::Enter, "  a;", 4, 4).text, "\n  ");
    }

    #[test]
    fn a_closing_bracket_that_begins_a_line_steps_back() {
        assert_eq!(edit_for(Key::Closing('}'), "{\n    ", 6, 6), Edit { start: 4, end: 6, text: "}".into() });
        assert_eq!(edit_for(Key::Closing('}'), "{ a  ", 5, 5).start, 5);
    }

    #[test]
    fn tab_shifts_whole_lines_and_loses_no_selected_text() {
        assert_eq!(
            edit_for(Key::Tab, "a\nbb\ncc", 3, 6),
            Edit { start: 2, end: 7, text: "  bb\n  cc".into() }
        );
        assert_eq!(edit_for(Key::ShiftTab, "   a", 4, 4), Edit { start: 0, end: 4, text: " a".into() });
    }
}
