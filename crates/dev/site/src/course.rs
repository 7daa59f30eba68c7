//! Gathers the lessons' files and code into the JSON that the page and the command read.

use crate::lesson_code;
use crate::lesson_text::{self, Glossary};
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_installer::CRC_32;

/// Only the first is needed to run a lesson, so the others load later.
pub struct Built {
    pub course: String,
    pub text: String,
    pub pictures: String,
}

/// `lessons` is the folder of the lessons crate.
pub fn build(lessons: &Path) -> Result<Built> {
    let each = |folder: &str, read: &dyn Fn(&Path) -> Result<Value>| -> Result<Vec<Value>> {
        let mut paths: Vec<PathBuf> =
            fs::read_dir(lessons.join(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        paths.sort();
        paths.iter().map(|path| read(path).with_context(|| path.display().to_string())).collect()
    };
    let (mut course, examples) =
        (each("course", &|path| lesson(lessons, path))?, each("snippets", &read_toml)?);
    let glossary = Glossary::new(&read_toml(&lessons.join("glossary.toml"))?)?;
    let (mut text, mut pictures) = (Map::new(), Map::new());
    for lesson in &mut course {
        let slug = lesson["slug"].as_str().unwrap_or_default().to_owned();
        text.insert(
            slug.clone(),
            lesson_text::take(lesson, &glossary).with_context(|| format!("lesson {slug}"))?,
        );
        pictures.insert(slug.clone(), take_picture(lesson).with_context(|| format!("lesson {slug}"))?);
    }
    let course = json!({ "lessons": course, "examples": examples }).to_string();
    Ok(Built { course, text: Value::from(text).to_string(), pictures: Value::from(pictures).to_string() })
}

fn take_picture(lesson: &mut Value) -> Result<Value> {
    let mut take = |field: &str| lesson.as_object_mut().and_then(|fields| fields.remove(field));
    let (drawings, steps, compared) =
        (take("drawing").unwrap_or(json!({})), take("step").unwrap_or(json!([])), take("compared"));
    let compared_note = take("compared_note");
    for name in steps.as_array().into_iter().flatten().filter_map(|step| step["draw"].as_array()).flatten() {
        ensure!(name.as_str().is_some_and(|name| drawings.get(name).is_some()), "there is no drawing {name}");
    }
    Ok(
        json!({ "drawings": drawings, "steps": steps, "compared_note": compared_note, "compared": compared.unwrap_or(lesson["claim"].clone()) }),
    )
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
