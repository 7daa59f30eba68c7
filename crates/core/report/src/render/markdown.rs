//! For an issue or a pull request.

use super::printable;
use super::warnings::{self, Advised, Notice, next_step};
use crate::document::{Document, Section, Table};
use crate::sentence::{Sentence, Span};

/// The first table shows this many rows. If it has more, it is also folded away whole.
const MAX_OPEN_ROWS: usize = 15;

/// The answer and one short table stand open, and the rest is folded away.
pub fn render(document: &Document) -> String {
    let mut open = vec![document.headline.as_ref().map(sentence).unwrap_or_default()];
    let mut folded = Vec::new();
    // A chart has no form here.
    let is_only_chart = |section: &&Section| !section.point_links.is_empty();
    for (index, section) in document.sections.iter().filter(|section| !is_only_chart(section)).enumerate() {
        if index > 0 {
            folded.extend(paragraphs(section, usize::MAX));
        } else {
            open.extend(paragraphs(section, MAX_OPEN_ROWS));
            folded.extend(
                (section.table.rows.len() > MAX_OPEN_ROWS).then(|| table(&section.table, usize::MAX)),
            );
        }
        folded.push(table(&section.details, usize::MAX));
    }
    let warnings = warnings::of_run(document).map(notice_line);
    open.push(list(
        warnings.chain(next_step(document)).chain(document.builds.clone()).chain(document.context.clone()),
    ));
    let joined = |paragraphs: Vec<String>| {
        paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
    };
    match (joined(open), joined(folded)) {
        (open, folded) if folded.is_empty() => open + "\n",
        (open, folded) => {
            let title = Some(&document.title).filter(|title| !title.is_empty());
            let heading = title.map(|title| format!("### {}\n\n", escaped(title))).unwrap_or_default();
            format!("{open}\n\n<details><summary>All figures</summary>\n\n{heading}{folded}\n\n</details>\n")
        }
    }
}

fn paragraphs(section: &Section, max_rows: usize) -> [String; 6] {
    let listing = |(place, code): &(String, String)| {
        let lines: Vec<String> = code.lines().map(|line| format!("    {}", printable(line))).collect();
        format!("{}:\n\n{}", escaped(place), lines.join("\n"))
    };
    let notices = warnings::of_section(section, &mut Advised::default());
    let hidden = section.table.rows.len().saturating_sub(max_rows);
    [
        if section.heading.is_empty() {
            String::new()
        } else {
            format!("#### {}", escaped(&section.heading))
        },
        table(&section.table, max_rows),
        if hidden > 0 { format!("And {hidden} more, under All figures.") } else { String::new() },
        section.leads.iter().map(|lead| format!("- {}", sentence(lead))).collect::<Vec<_>>().join("\n"),
        section.listings.iter().map(listing).collect::<Vec<_>>().join("\n\n"),
        list(notices.into_iter().map(notice_line).chain(section.notes.clone())),
    ]
}

fn notice_line(Notice { code, text, .. }: Notice) -> String {
    format!("! {code}{text}")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {}", escaped(&item))).collect::<Vec<_>>().join("\n")
}

/// A name may hold backticks of its own, so it is not put between any.
fn sentence(sentence: &Sentence) -> String {
    let span = |span: &Span| match span {
        Span::Prose(text) => escaped(text),
        Span::Name(name) => format!("<code>{}</code>", escaped(name)),
    };
    sentence.0.iter().map(span).collect()
}

fn table(table: &Table, max_rows: usize) -> String {
    if table.columns.len() < 2 {
        return String::new();
    }
    let line =
        |cells: Vec<&str>| format!("| {} |", cells.into_iter().map(escaped).collect::<Vec<_>>().join(" | "));
    let rule = format!("|---|{}", "--:|".repeat(table.columns.len() - 1));
    let head = [line(table.columns.iter().map(String::as_str).collect()), rule];
    head.into_iter().chain(table.cells().take(max_rows).map(line)).collect::<Vec<_>>().join("\n")
}

/// GitHub makes mentions and links of text after its escapes are gone. An invisible joiner after these stops that.
const LINK_STARTS: [&str; 5] = ["@", "#", "://", "www.", "gh-"];

pub fn escaped(text: &str) -> String {
    let (mut out, mut plain) = (String::new(), String::new());
    for character in printable(text).chars() {
        if character.is_alphanumeric() && LINK_STARTS.iter().any(|start| plain.ends_with(start)) {
            out.push_str("&#8288;");
        }
        match character {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '|' | '#' | '~' | '$' | '@' => {
                out.extend(['\\', character])
            }
            '-' | '+' if plain.is_empty() => out.extend(['\\', character]),
            _ => out.push(character),
        }
        plain.push(character.to_ascii_lowercase());
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_mentions_nobody_and_links_to_nothing() {
        let escaped = super::escaped("@ann #12 GH-3 https://www.a.org, # @");
        assert_eq!(escaped.replace("&#8288;", "·"), r"\@·ann \#·12 GH-·3 https://·www.·a.org, \# \@");
    }
}
