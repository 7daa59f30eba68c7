//! Finds the files on this machine that a snippet's C and C++ may read. Both compilers then work on a copy of those,
//! as the page does, so that they read the same and no path of this machine gets into a build.

use crate::paths::tidied;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tickbench_model::c_files::{CFilesError, MAX_FILES, MAX_FILES_BYTES, is_header, text_of, way_to};
use tickbench_model::snippet::Snippet;
use tickbench_os::files;

/// A snippet's own files, as a compiler or a link gets them.
#[derive(Clone, Default)]
pub struct Gathered {
    /// It has the files, and no cases.
    holder: Snippet,
    /// Each file's place on this machine.
    real_paths: BTreeMap<String, PathBuf>,
    /// The snippet's, those to include from, and its sources'.
    named_folders: Vec<PathBuf>,
}

/// The names that code may include, each with whether it is looked for beside that code. A macro can name one too.
fn names_in(code: &str) -> Vec<(&str, bool)> {
    let mut names = Vec::new();
    for line in code.lines().filter_map(|line| line.trim_start().strip_prefix('#')) {
        let quoted = line.split('"').skip(1).step_by(2).map(|name| (name, true));
        let bracketed = line.split('<').skip(1).filter_map(|rest| Some((rest.split_once('>')?.0, false)));
        let includes = line.trim_start().starts_with("include");
        names.extend(quoted.chain(bracketed).filter(|(name, _)| includes || is_header(name)));
    }
    names
}

/// A path as its parts, with the home folder as `~`.
fn parts_of(path: &Path) -> Vec<String> {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    let shown = home.and_then(|home| Some(Path::new("/~").join(path.strip_prefix(home).ok()?)));
    let parts = shown
        .as_deref()
        .unwrap_or(path)
        .iter()
        .map(|part| part.to_string_lossy().replace([':', '/', '\\'], ""));
    parts.filter(|part| !part.is_empty()).collect()
}

impl Gathered {
    /// A snippet that carries files, or that has no folder, is taken as it is.
    pub fn of(snippet: &Snippet, dir: Option<&Path>) -> Result<Gathered> {
        let holder = Snippet { cases: Vec::new(), ..snippet.clone() };
        let Some(dir) = dir.filter(|_| snippet.files.is_empty()) else {
            let missing =
                snippet.sources.iter().find(|path| !snippet.files.contains_key(&snippet.file_at(path)));
            ensure!(
                missing.is_none(),
                "the source {} is not among the snippet's files",
                missing.cloned().unwrap_or_default()
            );
            return Ok(Gathered { holder, ..Gathered::default() });
        };
        let [include, sources] = [&snippet.include, &snippet.sources]
            .map(|paths| Vec::from_iter(paths.iter().map(|path| tidied(&dir.join(path)))));
        for (folder, name) in include.iter().zip(&snippet.include) {
            ensure!(folder.is_dir(), "there is no folder {name} to include from");
        }
        let texts = read_all(snippet, dir, &include, &sources)?;

        let folders =
            texts.keys().filter_map(|path| path.parent()).chain(include.iter().map(PathBuf::as_path));
        let own = parts_of(dir);
        let shared = |folder: &Path| parts_of(folder).iter().zip(&own).take_while(|(a, b)| a == b).count();
        let depth = folders.map(shared).min().unwrap_or(own.len());
        let name_of = |path: &Path| parts_of(path)[depth..].join("/");
        let folder = name_of(dir);
        let from_folder =
            |paths: &[PathBuf]| paths.iter().map(|path| way_to(&name_of(path), &folder)).collect();
        let named = [dir]
            .into_iter()
            .chain(include.iter().map(PathBuf::as_path))
            .chain(sources.iter().filter_map(|path| path.parent()));
        Ok(Gathered {
            real_paths: texts
                .keys()
                .filter_map(|path| Some((name_of(path), dunce::canonicalize(path).ok()?)))
                .collect(),
            named_folders: named.filter_map(|folder| dunce::canonicalize(folder).ok()).collect(),
            holder: Snippet {
                include: from_folder(&include),
                sources: from_folder(&sources),
                files: texts.into_iter().map(|(path, text)| (name_of(&path), text)).collect(),
                folder,
                ..holder
            },
        })
    }

    /// The snippet, or one of its programs, with these files.
    pub fn given_to(&self, snippet: &Snippet) -> Snippet {
        let Snippet { include, sources, folder, files, .. } = self.holder.clone();
        Snippet { include, sources, folder, files, ..snippet.clone() }
    }

    pub fn only(&self, names: &BTreeSet<String>) -> Gathered {
        let mut kept = self.clone();
        kept.holder.files.retain(|name, _| names.contains(name));
        kept.real_paths.retain(|name, _| names.contains(name));
        kept
    }

    pub fn real_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.real_paths.values().cloned()
    }

    /// Fails if a file may not leave this machine.
    pub fn check_folders(&self) -> Result<()> {
        for (name, path) in &self.real_paths {
            ensure!(
                self.named_folders.iter().any(|folder| path.starts_with(folder)),
                "the code includes {}, which lies outside its own folder. To let that be carried, name its folder with include, or -I",
                way_to(name, &self.holder.folder)
            );
        }
        Ok(())
    }
}

/// The sources, and whatever they or the snippet may include. The compiler later says which of them it read.
fn read_all(
    snippet: &Snippet,
    dir: &Path,
    include: &[PathBuf],
    sources: &[PathBuf],
) -> Result<BTreeMap<PathBuf, String>> {
    let included_by = |code: &str, own_dir: &Path| -> Vec<PathBuf> {
        let places = |(name, is_beside): (&str, bool)| {
            let folders = include.iter().map(PathBuf::as_path).chain(is_beside.then_some(own_dir));
            Vec::from_iter(
                folders.filter(|_| Path::new(name).is_relative()).map(|folder| tidied(&folder.join(name))),
            )
        };
        names_in(code).into_iter().flat_map(places).filter(|path| path.is_file()).collect()
    };
    let defines = snippet.define.iter().map(|define| format!("#define {define}"));
    let programs = snippet.programs().into_iter().filter(|program| program.language.is_c());
    let pieces = programs.flat_map(|program| {
        program.cases.into_iter().flat_map(|case| [case.each, case.code]).chain([program.setup, program.each])
    });
    let mut waiting: Vec<PathBuf> = pieces.chain(defines).flat_map(|code| included_by(&code, dir)).collect();
    waiting.extend_from_slice(sources);
    let (mut texts, mut bytes) = (BTreeMap::new(), 0);
    while let Some(path) = waiting.pop() {
        if texts.contains_key(&path) {
            continue;
        }
        bytes += path.metadata().with_context(|| format!("cannot read {}", path.display()))?.len();
        ensure!(texts.len() < MAX_FILES && bytes <= MAX_FILES_BYTES as u64, CFilesError::TooMuch);
        let text = text_of(&files::read(&path)?);
        waiting.extend(included_by(&text, path.parent().unwrap_or(dir)));
        texts.insert(path, text);
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_line_of_the_preprocessor_may_name_a_header() {
        let code = "#include \"a.c\"\n # include <b>\n#define C \"c.h\"\n#define DATA \"big.csv\"\n#if __has_include(<d.h>)\nf(\"e.h\");";
        assert_eq!(names_in(code), [("a.c", true), ("b", false), ("c.h", true), ("d.h", false)]);
    }
}
