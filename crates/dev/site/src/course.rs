//! Gathers the lessons' text and code into the `course.json` that the page and the command read.

use crate::lesson_code;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_installer::CRC_32;

/// `lessons` is the folder of the lessons crate.
pub fn build(lessons: &Path) -> Result<String> {
    let each = |folder: &str, read: &dyn Fn(&Path) -> Result<Value>| -> Result<Vec<Value>> {
        let mut paths: Vec<PathBuf> =
            fs::read_dir(lessons.join(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        paths.sort();
        paths.iter().map(|path| read(path).with_context(|| path.display().to_string())).collect()
    };
    let (course, examples) = (each("course", &|path| lesson(lessons, path))?, each("snippets", &read_toml)?);
    Ok(json!({ "lessons": course, "examples": examples }).to_string())
}

fn read_text(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path)?.replace("\r\n", "\n"))
}

fn read_toml(path: &Path) -> Result<Value> {
    Ok(toml::from_str(&read_text(path)?)?)
}

fn lesson(lessons: &Path, path: &Path) -> Result<Value> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let (number, slug) = stem.split_once('-').context("a lesson's file is named NN-slug.toml")?;
    let mut lesson = read_toml(path)?;
    for field in ["intro", "why", "fix"] {
        let markdown = lesson.as_object_mut().and_then(|fields| fields.remove(field));
        let mut html = String::new();
        let markdown =
            markdown.as_ref().and_then(Value::as_str).with_context(|| format!("`{field}` is missing"))?;
        pulldown_cmark::html::push_html(&mut html, pulldown_cmark::Parser::new(markdown));
        lesson[format!("{field}_html")] = html.into();
    }
    let source = lessons.join(format!("src/{}.rs", slug.replace('-', "_")));
    let code = if source.exists() { lesson_code::read(&read_text(&source)?)? } else { Default::default() };
    for group in &code.groups {
        lesson["code"][&group.name] =
            json!({ "language": "rust", "setup": code.all_helpers(), "case": group.cases });
    }
    // Links hold this checksum, which covers every helper and no option.
    lesson["code_checksum"] =
        CRC_32.checksum(format!("{}{}", lesson["code"], lesson["part"]).as_bytes()).into();
    for group in &code.groups {
        lesson["code"][&group.name]["setup"] = code.helpers_of(group).into();
        lesson["code"][&group.name]["settings"] = group.settings.clone().into();
    }
    (lesson["number"], lesson["slug"]) = (number.parse::<u32>()?.into(), slug.into());
    Ok(lesson)
}
