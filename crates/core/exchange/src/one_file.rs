//! A link as one HTML file, with the parts of the site that it takes to run it. www/travelling.js starts it.

use crate::file_marks::{BEFORE_LINK, BEFORE_VERSION, VERSION};
use crate::link::{Link, LinkError, Subject};
use crate::{sections, shared};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, PreEscaped, html};
use miniz_oxide::deflate::compress_to_vec_zlib;
use std::collections::BTreeMap;
use tickbench_abi::protocol::Language;
use tickbench_model::source::SCRIPTS_SECTION;

/// The name of this format in the page's menu.
pub const FORMAT: &str = "file";
const STYLE: &str = "travelling.css";
const SCRIPT: &str = "travelling.js";
const FOR_EVERY_RUN: [&str; 5] =
    [SCRIPT, "tickbench-web.js", "tickbench-web_bg.wasm.xz", "fork.js", "tickbench-worker_bg.wasm.xz"];
const PARSER: [&str; 2] = ["tickbench-snippets-module.js", "tickbench-snippets-module_bg.wasm.xz"];
const TYPESCRIPT: [&str; 2] = ["tickbench-typescript.js", "tickbench-typescript_bg.wasm.xz"];
/// It assembles WAT, and makes the copy of a module that counts instructions.
const BACKGROUND: [&str; 2] = ["tickbench-background.js", "tickbench-background_bg.wasm.xz"];
/// A site that is exported for a suite goes without these.
pub const COURSE: [&str; 8] = [
    "course.json",
    "course.wasm",
    "course-counting.wasm",
    "demo.wasm",
    "crossing.wasm",
    "threads.wasm",
    "tuning.wasm",
    "tuning-simd128.wasm",
];
/// The sandbox frame inherits this, and has a stricter one of its own.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' 'wasm-unsafe-eval' data:; style-src 'unsafe-inline'; worker-src blob: data:";

/// Why no reader could run it without a compiler or a site, if that is so.
pub fn why_not_runnable(link: &Link) -> Option<&'static str> {
    let lacks_build =
        link.module.is_none() && (link.is_compiled_snippet() || matches!(link.subject, Subject::Suite(_)));
    lacks_build.then_some("It holds no build for browsers, so it cannot be run here.")
}

/// The names of the site's files that go into it.
pub fn parts_for(link: &Link) -> Vec<&'static str> {
    if why_not_runnable(link).is_some() {
        return vec![STYLE];
    }
    let is_course = matches!(link.subject, Subject::Course | Subject::Lesson { .. });
    let has_scripts = link
        .module
        .as_deref()
        .is_some_and(|module| !sections::in_all_builds(module, SCRIPTS_SECTION).is_empty());
    let has_wat_literal = matches!(&link.subject, Subject::Snippet(snippet) if serde_json::to_string(snippet).is_ok_and(|text| text.contains("wat`")));
    let counts = link.chosen_settings().get("counters").is_some();
    let wanted: [(bool, &[&str]); 5] = [
        (true, &FOR_EVERY_RUN),
        (is_course, &COURSE),
        (is_course || has_scripts || link.has_language(|language| !language.is_compiled()), &PARSER),
        (link.has_language(|language| language == Language::Ts), &TYPESCRIPT),
        (
            is_course || counts || has_wat_literal || link.has_language(|language| language == Language::Wat),
            &BACKGROUND,
        ),
    ];
    [STYLE]
        .into_iter()
        .chain(wanted.into_iter().filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, names)| names.to_vec()))
        .collect()
}

/// `parts` has each of [`parts_for`] with its bytes. The link comes first, so a file that is cut short still has it.
pub fn write(link: &Link, title: &str, parts: &BTreeMap<&str, Vec<u8>>) -> Result<String, LinkError> {
    let text_of = |name: &str| parts.get(name).map(|bytes| PreEscaped(String::from_utf8_lossy(bytes)));
    let packed = |(name, bytes): (&&str, &Vec<u8>)| {
        let text = if name.ends_with(".xz") {
            STANDARD.encode(bytes)
        } else {
            STANDARD.encode(compress_to_vec_zlib(bytes, 9))
        };
        format!("{name} {text}\n")
    };
    let status = why_not_runnable(link).unwrap_or("Running it takes JavaScript, and no network.");
    let page = html! {
        (DOCTYPE)
        html lang="en" data-standing="file" {
            head {
                meta charset="utf-8";
                (PreEscaped(format!("{BEFORE_VERSION}{VERSION}\">\n")))
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (shared::shown_title(title)) }
                (PreEscaped(format!("\n{BEFORE_LINK}{}</script>\n", link.encode_for_file()?)))
                style { (text_of(STYLE).unwrap_or_default()) }
            }
            body {
                div #app { nav #top .top.wide { span.brand { "tickbench" } } (shared::first_screen(link, title, status)) }
                @if let Some(script) = text_of(SCRIPT) {
                    script type="module" { (script) }
                    script type="text/plain" id="tickbench-parts" { (PreEscaped(String::from_iter(parts.iter().map(packed)))) "end" }
                }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file_marks::FileFault;
    use tickbench_model::snippet::Snippet;

    #[test]
    fn users_text_stays_text_and_a_damaged_file_names_its_fault() {
        let hostile = format!("</script><script>alert(1)</script>{BEFORE_LINK}[[case]]");
        let snippet = Snippet { title: hostile.clone(), setup: hostile.clone(), ..Snippet::default() };
        let link = Link::new(Subject::Snippet(snippet), None, Default::default());
        let file = write(&link, &hostile, &BTreeMap::new()).unwrap();
        assert_eq!(
            (file.matches("<script").count(), Link::decode(&file.replace('\n', "\r\n"))),
            (1, Ok(link))
        );

        let in_link = file.find(BEFORE_LINK).unwrap() + BEFORE_LINK.len() + 20;
        for (damaged, fault) in [
            (file[..in_link].to_owned(), FileFault::CutShort),
            ([&file[..in_link], "!", &file[in_link + 1..]].concat(), FileFault::Damaged),
            (file.replace(BEFORE_LINK, "<script>"), FileFault::Damaged),
            (file.replace("file\" content=\"1", "file\" content=\"2"), FileFault::Newer(2)),
        ] {
            assert_eq!(Link::decode(&damaged), Err(fault.into()));
        }
    }
}
