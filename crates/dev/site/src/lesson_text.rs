//! Turns a lesson's Markdown into HTML in which every term is explained before it is used, and again where it stands.
//!
//! A lesson explains a term by writing it in bold. Only the conclusion of an unusual run may use one without that, and
//! such terms are listed above the results.

use anyhow::{Context, Result, bail};
use maud::html;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Every result uses these.
const ALWAYS_LISTED: [&str; 5] = ["batch", "fork", "interval", "can't tell", "log axis"];

struct Term {
    word: String,
    /// The word and its other forms, in lower case.
    forms: Vec<String>,
    means: String,
}

pub struct Glossary(Vec<Term>);

impl Glossary {
    pub fn new(file: &Value) -> Result<Glossary> {
        let term = |entry: &Value| {
            let word = entry["word"].as_str()?;
            let others =
                entry["also"].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from);
            let forms = [word.to_owned(), format!("{word}s")]
                .into_iter()
                .chain(others)
                .map(|form| form.to_lowercase());
            Some(Term { word: word.into(), forms: forms.collect(), means: entry["means"].as_str()?.into() })
        };
        let terms = file["term"].as_array().and_then(|entries| entries.iter().map(term).collect());
        terms.map(Glossary).context("each [[term]] of the glossary needs `word` and `means`")
    }

    /// The longest term that the text begins with, and its length there.
    fn at_start(&self, text: &str) -> Option<(&Term, usize)> {
        let is_there = |form: &&String| {
            let split = text.split_at_checked(form.len());
            split.is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(form) && !rest.starts_with(char::is_alphanumeric)
            })
        };
        let found = self
            .0
            .iter()
            .flat_map(|term| term.forms.iter().filter(is_there).map(move |form| (term, form.len())));
        found.max_by_key(|(_, length)| *length)
    }

    /// The text in pieces, each with the term that it is, if any.
    fn split<'a>(&self, text: &'a str) -> Vec<(&'a str, Option<&Term>)> {
        let (mut pieces, mut taken) = (Vec::new(), 0);
        for (at, _) in text.char_indices() {
            let begins_word = at >= taken && !text[..at].ends_with(char::is_alphanumeric);
            if let Some((term, length)) = self.at_start(&text[at..]).filter(|_| begins_word) {
                pieces.extend([(&text[taken..at], None), (&text[at..at + length], Some(term))]);
                taken = at + length;
            }
        }
        pieces.push((&text[taken..], None));
        pieces
    }
}

/// Goes through a lesson in the order of its page.
struct Reader<'a> {
    glossary: &'a Glossary,
    explained: BTreeSet<&'a str>,
    /// Terms that were used before they were explained.
    unexplained: BTreeSet<&'a str>,
}

impl Reader<'_> {
    /// The first use of each term in a text can be tapped.
    fn html(&mut self, markdown: &str) -> String {
        let (mut events, mut used) = (Vec::new(), BTreeSet::new());
        let (mut is_bold, mut is_link) = (false, false);
        for event in Parser::new(markdown) {
            match &event {
                Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => is_bold = !is_bold,
                Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) => is_link = !is_link,
                _ => {}
            }
            let (Event::Text(text), false) = (&event, is_link) else {
                events.push(event);
                continue;
            };
            let marked = html! { @for (piece, term) in self.glossary.split(text) {
                @let () = self.explained.extend(term.filter(|_| is_bold).map(|term| term.word.as_str()));
                @match term.filter(|term| used.insert(term.word.as_str())) {
                    Some(term) => span.term tabindex="0" data-means=(term.means) { (piece) },
                    None => (piece),
                }
            } };
            events.push(Event::InlineHtml(marked.into_string().into()));
        }
        self.unexplained.extend(used.difference(&self.explained));
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events.into_iter());
        html
    }

    fn words_html(&self) -> String {
        let is_listed = |term: &&Term| {
            ALWAYS_LISTED.contains(&term.word.as_str()) || self.unexplained.contains(term.word.as_str())
        };
        let listed = self.glossary.0.iter().filter(is_listed);
        html! { dl.words { @for term in listed { div { dt { (term.word) } dd { (term.means) } } } } }
            .into_string()
    }
}

fn take_markdown(from: &mut Value, field: &str) -> Result<String> {
    let markdown = from.as_object_mut().and_then(|fields| fields.remove(field));
    Ok(markdown.as_ref().and_then(Value::as_str).with_context(|| format!("`{field}` is missing"))?.into())
}

/// Takes the prose out of a lesson, and returns it as the page reads it.
pub fn take(lesson: &mut Value, glossary: &Glossary) -> Result<Value> {
    let mut reader = Reader { glossary, explained: BTreeSet::new(), unexplained: BTreeSet::new() };
    let intro_html = reader.html(&take_markdown(lesson, "intro")?);
    for asked in [&lesson["question"]].into_iter().chain(lesson["choices"].as_array().into_iter().flatten()) {
        reader.html(asked.as_str().unwrap_or_default());
    }
    reader.html(lesson["shown"].as_str().unwrap_or_default());
    let mut steps_html = Vec::new();
    for step in lesson.get_mut("step").and_then(Value::as_array_mut).into_iter().flatten() {
        steps_html.push(reader.html(&take_markdown(step, "text")?));
    }
    let (why_html, fix_html) =
        (reader.html(&take_markdown(lesson, "why")?), reader.html(&take_markdown(lesson, "fix")?));
    if let Some(word) = reader.unexplained.first().filter(|_| !steps_html.is_empty()) {
        bail!("\"{word}\" is a term of the glossary, so its first use must explain it, in bold");
    }
    for other_conclusion in ["absent", "unsettled"] {
        reader.html(lesson[other_conclusion].as_str().unwrap_or_default());
    }
    let opening_lanes = lesson["drawing"]["opening"]["diagram"].as_array().map_or(0, Vec::len);
    let mut take = |field: &str| lesson.as_object_mut().and_then(|fields| fields.remove(field));
    Ok(json!({
        "intro_html": intro_html, "opening_lanes": opening_lanes,
        "words_html": reader.words_html(), "steps_html": steps_html,
        "why_html": why_html, "fix_html": fix_html,
        "notes": take("notes").unwrap_or(json!([])), "takeaway": take("takeaway"), "exercise": take("exercise"),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(intro: &str, why: &str) -> Result<Value> {
        let terms = [("cache", "Near."), ("cache line", "A \"piece\"."), ("mean", "The average.")];
        let glossary = Glossary::new(
            &json!({ "term": terms.map(|(word, means)| json!({ "word": word, "means": means })) }),
        )?;
        take(
            &mut json!({ "intro": intro, "why": why, "absent": "The mean.", "fix": "", "step": [{ "text": "" }] }),
            &glossary,
        )
    }

    #[test]
    fn a_term_is_explained_in_bold_or_listed_and_can_be_tapped() {
        let text = taken("A **cache** is near.", "**Cache lines**, caches, `mean`, meanwhile.").unwrap();
        let why = text["why_html"].as_str().unwrap();
        assert!(
            why.contains(r#"data-means="A &quot;piece&quot;.">Cache lines<"#)
                && why.matches("data-means").count() == 2,
            "{why}"
        );
        assert_eq!(text["words_html"].as_str().unwrap().matches("<dt>").count(), 1);
        assert!(taken("A cache.", "").unwrap_err().to_string().contains("\"cache\" is a term"));
    }
}
