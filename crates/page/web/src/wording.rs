//! Messages are written for the command, and records and links keep them so. The page says them in its own words.

use tickbench_model::plan::offered_settings;
use tickbench_report::document::Document;
use tickbench_report::sentence::split_at_backticks;

/// The command's phrases that are not about a setting, and what the page says instead.
const PHRASES: [(&str, &str); 7] = [
    ("dom = true", "“Each fork is” set to a frame"),
    (", each under [[case]]", ""),
    ("set calls_iter", "press “b.iter”"),
    ("calls_iter", "“b.iter”"),
    ("the summary that --format json prints", "a summary of results"),
    ("save one with --out", "“Export” saves one as “Record, with every batch”"),
    (" --baseline avoids that.", ""),
];

fn control_for(flag: &str) -> Option<String> {
    let label = flag.strip_prefix("--")?;
    offered_settings().any(|setting| setting.label == label).then(|| format!("“{label}” (in the settings)"))
}

fn naming_controls(text: &str) -> String {
    let reworded = |word: &str| {
        let bare = word.trim_end_matches(['.', ',', ':', ';']);
        control_for(bare).map_or(word.to_owned(), |control| control + &word[bare.len()..])
    };
    text.split(' ').map(reworded).collect::<Vec<_>>().join(" ")
}

/// A line that is indented or numbered quotes code or a file, and stays as it is.
pub fn message(text: &str) -> String {
    let is_quoted = |line: &str| line.starts_with(|c: char| c.is_whitespace() || c.is_ascii_digit());
    let lines = text.split('\n').enumerate();
    let reworded =
        lines.map(|(index, line)| if index > 0 && is_quoted(line) { line.to_owned() } else { prose(line) });
    reworded.collect::<Vec<_>>().join("\n")
}

fn prose(line: &str) -> String {
    let line = PHRASES.iter().fold(line.to_owned(), |line, (theirs, ours)| line.replace(theirs, ours));
    let piece = |(text, is_code): (&str, bool)| match is_code {
        true => control_for(text).unwrap_or(format!("“{text}”")),
        false => naming_controls(text),
    };
    split_at_backticks(&line).into_iter().map(piece).collect()
}

/// A lesson's text, where a flag stands alone as code.
pub fn lesson_html(html: &str) -> String {
    let flags = offered_settings().map(|setting| format!("--{}", setting.label));
    flags.fold(html.to_owned(), |html, flag| {
        html.replace(&format!("<code>{flag}</code>"), &control_for(&flag).unwrap_or_default())
    })
}

/// Its warnings and notes. Names, figures and compiler flags stay as they are.
pub fn reword(document: &mut Document) {
    let mut texts: Vec<&mut String> = document.context.iter_mut().collect();
    texts.extend(document.warnings.iter_mut().map(|warning| &mut warning.text));
    for section in &mut document.sections {
        texts.extend(&mut section.notes);
        texts.extend(
            section.bars.iter_mut().flat_map(|bar| &mut bar.warnings).map(|warning| &mut warning.text),
        );
    }
    for text in texts {
        *text = message(text);
    }
}
