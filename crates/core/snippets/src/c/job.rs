//! What any compiler is given: a folder of files, and the flags for each source among them.

use super::pieces::USERS_FOLDER;
use super::source::{LIBRARY, LINKAGE, source};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::Language;
use tickbench_model::c_files::{language_of_source, tidied};
use tickbench_model::snippet::Snippet;

const HEADER: &str = "ours/benchmark/benchmark.h";
const RUNNER: &str = "ours/runner.cpp";
/// No library is linked with it unasked.
pub const COUNTER: &str = "ours/counter.c";

/// The one macro of the user's that the runner reads: the arguments of their `main`.
const ARGUMENTS: &str = "TICKBENCH_ARGUMENTS=";

/// A release build.
const FLAGS: [&str; 4] = ["-O3", "-DNDEBUG", "-fvisibility=hidden", "-fdiagnostics-color=never"];
/// These are about a case that would time something other than it says.
const SNIPPETS_FLAGS: [&str; 1] = ["-Werror=return-type"];
const C_FLAGS: [&str; 2] = ["-Werror=implicit-function-declaration", "-Werror=int-conversion"];
/// A function that is never defined is an error at once, and no first call has to look one up. The wrappers are in
/// library.h.
pub const LINUX_FLAGS: [&str; 2] = [
    "-Wl,--no-undefined,-z,now",
    "-Wl,--wrap=getrandom,--wrap=getentropy,--wrap=_ZNSt13random_device9_M_getvalEv",
];

/// One run of a compiler.
pub struct Unit {
    pub path: String,
    pub language: Language,
    pub flags: Vec<String>,
    /// It reads nothing of the user's, and none of it is timed.
    pub is_ours: bool,
}

pub struct Job {
    pub files: BTreeMap<String, String>,
    /// The snippet's own code comes first.
    pub units: Vec<Unit>,
}

impl Job {
    /// `root` is the folder that the files will be in, with its last slash. Their own paths leave it out.
    pub fn of(program: &Snippet, root: &str) -> Job {
        let users = |path: &str| format!("{USERS_FOLDER}{}", program.file_at(path));
        let own_path = users(if program.language == Language::C {
            "tickbench-snippet.c"
        } else {
            "tickbench-snippet.cpp"
        });
        let mut files = BTreeMap::from_iter(
            program.files.iter().map(|(path, text)| (format!("{USERS_FOLDER}{path}"), text.clone())),
        );
        files.extend([
            (own_path.clone(), source(program)),
            (HEADER.into(), include_str!("google/benchmark.h").into()),
            (RUNNER.into(), [LINKAGE, LIBRARY, include_str!("google/runner.cpp")].concat()),
            (COUNTER.into(), [LINKAGE, include_str!("counter.c")].concat()),
        ]);

        let unit = |path: &str, language: Language, is_ours: bool| {
            let usual_standard = if language == Language::C { "gnu17" } else { "gnu++20" };
            let is_chosen = program.language_of_standard() == Some(language);
            let mut flags = Vec::from(FLAGS.map(String::from));
            flags.extend([
                format!("-std={}", if is_chosen { &program.standard } else { usual_standard }),
                format!("-I{root}ours"),
            ]);
            flags.extend(C_FLAGS.map(String::from).into_iter().filter(|_| language == Language::C));
            if !is_ours {
                flags.push(format!("-ffile-prefix-map={root}{USERS_FOLDER}="));
                flags.extend(program.include.iter().map(|folder| format!("-I{root}{}", users(folder))));
            }
            let defines = program.define.iter().filter(|define| !is_ours || define.starts_with(ARGUMENTS));
            flags.extend(defines.map(|define| format!("-D{define}")));
            Unit { path: format!("{root}{path}"), language, flags, is_ours }
        };
        let mut units = vec![unit(&own_path, program.language, false)];
        if program.registers_cases() {
            // Code from quick-bench does not include it.
            units[0].flags.push(format!("-include{root}{HEADER}"));
            units.push(unit(RUNNER, Language::Cpp, true));
        } else {
            units[0].flags.extend(SNIPPETS_FLAGS.map(String::from));
        }
        let source =
            |path: &String| unit(&users(path), language_of_source(path).unwrap_or(program.language), false);
        units.extend(program.sources.iter().map(source));
        Job { files, units }
    }

    /// Whose driver links it.
    pub fn language(&self) -> Language {
        if self.units.iter().any(|unit| unit.language == Language::Cpp) { Language::Cpp } else { Language::C }
    }
}

/// What a rule for make depends on. A space within a path has a backslash before it.
pub fn prerequisites(rule: &str) -> Vec<String> {
    let joined = rule
        .replace("\\\r\n", " ")
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let paths = joined.lines().next().and_then(|line| line.split_once(": ")).map_or("", |(_, paths)| paths);
    paths.split_whitespace().map(|path| path.replace('\0', " ")).collect()
}

/// Those of a program's files that are among these paths in its job's folder.
pub fn files_read<'a>(program: &Snippet, paths: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let names = paths.filter_map(|path| Some(tidied(path).strip_prefix(USERS_FOLDER)?.to_owned()));
    names.filter(|name| program.files.contains_key(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_rule_names_the_files_that_it_read() {
        let files = ["a b.h", "src/c.h", "unread.h"].map(|name| (name.to_owned(), String::new())).into();
        let paths = prerequisites(
            "0.o: files/tickbench-snippet.c files/a\\ b.h \\\n  files/bench/../src/c.h ours/x.h\n",
        );
        let read = files_read(&Snippet { files, ..Snippet::default() }, paths.iter().map(String::as_str));
        assert_eq!(Vec::from_iter(read), ["a b.h", "src/c.h"]);
    }
}
