//! What a built suite holds: the parts of its run, and a description of each build.

use crate::origin::Origin;
use crate::product::Build;
use crate::size::Size;
use crate::suite::OpenedSuite;
use anyhow::Result;
use std::collections::BTreeSet;
use tickbench_abi::protocol::{CaseKey, Group, Manifest};
use tickbench_assets as assets;
use tickbench_engine::families;
use tickbench_engine::layout::Part;
use tickbench_engine::unique_names::make_names_unique;
use tickbench_exchange::link::COURSE_TITLE;
use tickbench_model::side::Side;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Source;
use tickbench_os::say;
use tickbench_report::render::printable;

impl OpenedSuite {
    /// The suite's title and parts. `describe` lists the cases of one build.
    pub fn parts(&self, mut describe: impl FnMut(usize) -> Result<Manifest>) -> Result<(String, Vec<Part>)> {
        let is_compared = self.builds.iter().any(|build| build.label.is_some());
        match &self.origin {
            Origin::Course if !is_compared => {
                return Ok((
                    COURSE_TITLE.into(),
                    assets::course()?.everything(&describe(0)?, self.builds.len() > 1).1,
                ));
            }
            Origin::Lesson(lesson, knobs) => {
                return Ok((lesson.title.clone(), lesson.plan(&describe(0)?, knobs).1));
            }
            Origin::Snippet { snippet, .. } if !is_compared && !snippet.registers_cases() => {
                return Ok((snippet.title.clone(), vec![Part::of_snippet(snippet)]));
            }
            _ => {}
        }
        let mut parts = Vec::new();
        for (source, build) in self.builds.iter().enumerate() {
            let mut manifest = match (build.shareable(), &self.origin) {
                (Some(Source::Snippet(snippet)), _) => snippet.manifest(),
                (_, Origin::Snippet { snippet, .. })
                    if build.program.as_ref().is_some_and(Snippet::registers_cases) =>
                {
                    families::manifest(snippet, describe(source)?)
                }
                // Params and settings are not compiled in, but old code may have other cases.
                (_, Origin::Snippet { snippet, .. }) => {
                    let mut manifest = snippet.manifest();
                    let own = build
                        .program
                        .as_ref()
                        .map_or_else(|| describe(source), |program| Ok(program.manifest()))?;
                    manifest.groups[0].cases = own.groups.into_iter().flat_map(|group| group.cases).collect();
                    manifest
                }
                _ if self.builds.len() == 1 => describe(source)?,
                _ => match describe(source) {
                    Err(cause) if !tickbench_os::interrupt::happened() => {
                        // A filter may leave out the case that stands for it.
                        say!("{}", printable(&format!("{}: {cause:#}", build.name)));
                        standing_for(build)
                    }
                    listed => listed?,
                },
            };
            if manifest.title.is_empty() {
                manifest.title = build.title.clone();
            }
            parts.push(Part {
                source,
                manifest,
                build: build.label.clone(),
                // A snippet's case meets its other builds in whichever program they are.
                file: if matches!(self.origin, Origin::Snippet { .. }) {
                    String::new()
                } else {
                    build.name.clone()
                },
                ..Part::default()
            });
        }
        make_names_unique(&mut parts);
        let mut titles: Vec<&str> = Vec::new();
        for part in &parts {
            if !titles.contains(&part.manifest.title.as_str()) {
                titles.push(&part.manifest.title);
            }
        }
        Ok((titles.join(", "), parts))
    }

    pub fn notes(&self) -> Vec<String> {
        let of_new_code = self.builds.iter().filter(|build| !build.is_on(Side::Old));
        Vec::from_iter(of_new_code.flat_map(|build| build.notes.clone()).collect::<BTreeSet<String>>())
    }

    /// One line for each build, however many files it has.
    pub fn descriptions(&self) -> Vec<String> {
        let line = |files: &[Build]| {
            // Of a snippet's programs, the compiled ones have more to say.
            let description = files.iter().rev().map(|file| &file.description).max_by_key(|text| text.len());
            let description = description.cloned().unwrap_or_default();
            let Some(label) = &files[0].label else { return description };
            let size = matches!(label.side, Side::Usual | Side::Variant).then(|| Size::of(files).to_string());
            let facts = [description].into_iter().chain(size).filter(|fact| !fact.is_empty());
            let facts = facts.collect::<Vec<_>>().join(", ");
            if facts.is_empty() { facts } else { format!("{}: {facts}", label.name) }
        };
        self.builds.chunk_by(|a, b| a.label == b.label).map(line).filter(|line| !line.is_empty()).collect()
    }
}

/// A placeholder case for a file whose cases cannot be listed. It then fails with the same error.
fn standing_for(build: &Build) -> Manifest {
    // A case with an empty name would be taken for the empty loop, and timed.
    let name =
        [&build.name, &build.title].into_iter().find(|name| !name.is_empty()).map_or("suite", String::as_str);
    let cases = vec![CaseKey { name: name.into(), ..CaseKey::default() }];
    Manifest { title: String::new(), groups: vec![Group { name: name.into(), cases, ..Group::default() }] }
}
