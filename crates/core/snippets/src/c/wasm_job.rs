//! A job as the commands of the clang that runs in wasm. www/compiler/clang.mjs has the other side.

use super::job::{COUNTER, Job, Unit, files_read, prerequisites};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use tickbench_abi::protocol::Language;
use tickbench_model::module_sections::custom;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{ALLOCATIONS_SECTION, COMPILED_IN_SECTION};
use tickbench_model::wasi::{Carried, CarriedFile};

/// Headers that WASI lacks, and that its C library stands in for as far as it can.
const EMULATED: [&str; 4] = ["SIGNAL", "MMAN", "PROCESS_CLOCKS", "GETPID"];
/// The stack is as large as a native one, and comes first so that overflowing it traps.
const LINK_FLAGS: [&str; 2] =
    ["-mexec-model=reactor", "-Wl,--strip-debug,--stack-first,-z,stack-size=8388608"];
const COUNTED: &str =
    "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=posix_memalign,--wrap=free";
const LEADING_HEADERS: &str = "ours/leading.h";

#[derive(Default)]
pub struct WasmOptions {
    /// For the user's code, after the usual ones.
    pub flags: Vec<String>,
    pub counts_allocations: bool,
    /// That takes longer once, and makes each later edit quick.
    pub precompiles_headers: bool,
}

#[derive(Serialize)]
pub struct WasmJob {
    files: BTreeMap<String, String>,
    steps: Vec<Step>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Step {
    words: Vec<String>,
    /// The files that it writes.
    outputs: Vec<String>,
    /// If they are worth keeping: another step with this key would write the same.
    key: Option<String>,
    is_ours: bool,
}

/// What a job's steps wrote.
pub struct WasmOutput {
    pub module: Vec<u8>,
    /// Empty unless it was asked for.
    pub counting_module: Vec<u8>,
    /// A rule for make for each source.
    pub rules: Vec<String>,
}

fn key_of(all_inputs: impl Hash) -> Option<String> {
    Some(format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(all_inputs)))
}

fn driver(language: Language) -> String {
    if language == Language::Cpp { "clang++" } else { "clang" }.into()
}

fn compiling(unit: &Unit, more_flags: &[String]) -> Vec<String> {
    let mut words = [&[driver(unit.language)], &unit.flags[..], more_flags].concat();
    words.extend(EMULATED.map(|name| format!("-D_WASI_EMULATED_{name}")));
    words.extend((unit.language == Language::Cpp).then(|| "-fignore-exceptions".into()));
    words
}

/// The library's headers that the code begins with. Nothing stands before them that could change what they mean.
fn leading_includes(program: &Snippet) -> String {
    let is_users = |name: &str| program.files.keys().any(|path| path.ends_with(name));
    let is_librarys = |line: &&str| {
        let name =
            line.strip_prefix("#include").map(|rest| rest.split("//").next().unwrap_or_default().trim());
        let in_brackets = name.and_then(|name| name.strip_prefix('<')?.strip_suffix('>'));
        name == Some("\"benchmark/benchmark.h\"") || in_brackets.is_some_and(|name| !is_users(name))
    };
    let lines =
        program.setup.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.take_while(is_librarys).map(|line| format!("{line}\n")).collect()
}

impl WasmJob {
    pub fn of(program: &Snippet, options: &WasmOptions) -> WasmJob {
        let job = Job::of(program, "");
        let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        let (mut steps, mut files) = (Vec::new(), job.files.clone());
        for (number, unit) in job.units.iter().enumerate() {
            let small = ["-O1".to_owned()];
            let mut own_words = compiling(unit, if unit.is_ours { &small } else { &options.flags });
            let leading = leading_includes(program);
            let has_headers = program.registers_cases() || !leading.is_empty();
            if number == 0 && options.precompiles_headers && unit.language == Language::Cpp && has_headers {
                let words = [
                    own_words.clone(),
                    words(&format!(
                        "-fpch-instantiate-templates -x c++-header {LEADING_HEADERS} -o leading.pch"
                    )),
                ]
                .concat();
                steps.push(Step {
                    key: key_of((&words, &leading)),
                    words,
                    outputs: vec!["leading.pch".into()],
                    is_ours: false,
                });
                files.insert(LEADING_HEADERS.into(), leading);
                own_words.extend(
                    ["-include-pch", "leading.pch", "-Xclang", "-fno-validate-pch"].map(String::from),
                );
            }
            let outputs = vec![format!("{number}.o"), format!("{number}.d")];
            own_words
                .extend(words(&format!("-MMD -c -o {}", outputs[0])).into_iter().chain([unit.path.clone()]));
            let key = match unit.is_ours {
                true => key_of((
                    &own_words,
                    Vec::from_iter(
                        files
                            .iter()
                            .filter(|(path, _)| path.starts_with("ours/") && *path != LEADING_HEADERS),
                    ),
                )),
                false => key_of((&own_words, &program.files)).filter(|_| number > 0),
            };
            steps.push(Step { words: own_words, outputs, key, is_ours: unit.is_ours });
        }
        let mut linking = [
            vec![driver(job.language()), "-O3".into()],
            options.flags.clone(),
            LINK_FLAGS.map(String::from).into(),
        ]
        .concat();
        linking.extend((0..job.units.len()).map(|number| format!("{number}.o")));
        linking.extend(
            EMULATED.map(|name| format!("-lwasi-emulated-{}", name.to_lowercase().replace('_', "-"))),
        );
        let linked = |more: &str, name: &str| Step {
            words: [linking.clone(), words(&format!("{more}-o {name}"))].concat(),
            outputs: vec![name.into()],
            key: None,
            is_ours: false,
        };
        steps.push(linked("", "timed.wasm"));
        if options.counts_allocations {
            let words = words(&format!("clang -O2 -c {COUNTER} -o counter.o"));
            steps.push(Step {
                key: key_of((&words, &files[COUNTER])),
                words,
                outputs: vec!["counter.o".into()],
                is_ours: true,
            });
            steps.push(linked(&format!("counter.o {COUNTED} "), "counting.wasm"));
        }
        WasmJob { files, steps }
    }
}

impl WasmOutput {
    pub fn files_read(&self, program: &Snippet) -> BTreeSet<String> {
        let paths: Vec<String> = self.rules.iter().flat_map(|rule| prerequisites(rule)).collect();
        files_read(program, paths.iter().map(String::as_str))
    }

    /// The module, which carries its copy that counts, and lists the files that went into it.
    pub fn as_one_module(&self, program: &Snippet) -> Vec<u8> {
        let listed = |path: String| CarriedFile::whole(path.clone(), program.files[&path].len() as u64);
        let listing = Carried {
            files: self.files_read(program).into_iter().map(listed).collect(),
            ..Carried::default()
        };
        let mut module = self.module.clone();
        if !listing.files.is_empty() {
            module.extend(custom(
                COMPILED_IN_SECTION,
                &serde_json::to_vec(&listing).expect("it is plain data"),
            ));
        }
        if !self.counting_module.is_empty() {
            module.extend(custom(ALLOCATIONS_SECTION, &self.counting_module));
        }
        module
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_librarys_headers_that_nothing_stands_before_are_precompiled() {
        let leading = |setup: &str| {
            let files = [("lib/own.h".to_owned(), String::new())].into();
            leading_includes(&Snippet { setup: setup.into(), files, ..Snippet::default() })
        };
        assert_eq!(
            leading("// why\n#include <map>\n\n#include<set> // too\n#define X\n#include <list>"),
            "#include <map>\n#include<set> // too\n"
        );
        assert_eq!(leading("#include <own.h>\n#include <map>"), "");
    }
}
