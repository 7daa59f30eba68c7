//! The names, paths and limits of files in C and C++.

use tickbench_abi::protocol::Language;

pub const MAX_FILES: usize = 5_000;
pub const MAX_FILES_BYTES: usize = 64 << 20;
/// Each takes a run of a compiler.
pub const MAX_SOURCES: usize = 200;

const CPP_ENDINGS: [&str; 4] = ["cc", "cpp", "cxx", "c++"];
const HEADER_ENDINGS: [&str; 10] = ["h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "def"];

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CFilesError {
    #[error("sources, include, define, std and files are for C and C++, and no case is in either")]
    NoC,
    #[error("C and C++ can have at most {MAX_FILES} files of their own, of {} MiB in all", MAX_FILES_BYTES >> 20)]
    TooMuch,
    #[error("at most {MAX_SOURCES} sources are compiled")]
    TooManySources,
    #[error("\"{0}\" is no source: the name of one ends in .c, .cc, .cpp or .cxx")]
    NotASource(String),
    #[error("a carried file or folder has a plain relative path, and \"{0}\" is not one")]
    BadPath(String),
    #[error("a define is NAME or NAME=VALUE, not \"{0}\"")]
    BadDefine(String),
    #[error("std is a standard such as c11, gnu17, c++17 or gnu++23, not \"{0}\"")]
    BadStandard(String),
    #[error("a snippet's cases need at least c99 or c++17, and not {0}")]
    OldStandard(String),
    #[error("the setup holds Google Benchmark's functions, which are its cases. So remove every [[case]]")]
    CasesBesideBenchmarks,
    #[error(
        "Google Benchmark's code has its own arguments and inputs. So remove params, each, bytes and elements"
    )]
    ParamsBesideBenchmarks,
}

fn ending_of(path: &str) -> String {
    path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).unwrap_or_default()
}

/// What a file is compiled as, if it is a source.
pub fn language_of_source(path: &str) -> Option<Language> {
    match ending_of(path).as_str() {
        "c" if path.ends_with('c') => Some(Language::C),
        ending => (ending == "c" || CPP_ENDINGS.contains(&ending)).then_some(Language::Cpp),
    }
}

pub fn is_header(path: &str) -> bool {
    HEADER_ENDINGS.contains(&ending_of(path).as_str())
}

/// Whether code is a file for Google Benchmark, and not only a user of its `DoNotOptimize`.
pub fn registers_benchmarks(code: &str) -> bool {
    let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    let registers = |word: &str| word == "RegisterBenchmark" || word.split('_').next() == Some("BENCHMARK");
    code.contains("State") && words.any(registers)
}

/// Old code has comments in other encodings than UTF-8. In a literal, C reads such an escape as the same byte.
pub fn text_of(bytes: &[u8]) -> String {
    let escaped = |chunk: std::str::Utf8Chunk| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| text + &format!("\\{byte:03o}"))
    };
    String::from_iter(bytes.utf8_chunks().map(escaped)).trim_start_matches('\u{FEFF}').replace("\r\n", "\n")
}

/// A path with its `.` and `..` worked out.
pub fn tidied(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// How a file is reached from a folder. Both are tidy paths from the same place.
pub fn way_to(path: &str, folder: &str) -> String {
    let [path, folder] =
        [path, folder].map(|text| Vec::from_iter(text.split('/').filter(|part| !part.is_empty())));
    let shared = path.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let way = [&vec![".."; folder.len() - shared], &path[shared..]].concat().join("/");
    if way.is_empty() { ".".into() } else { way }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snippet::Snippet;

    #[test]
    fn paths_are_tidied_and_related() {
        assert_eq!(["a/./b/../c", "../a/../../b", "a\\b/"].map(tidied), ["a/c", "../../b", "a/b"]);
        assert_eq!(
            [("a/x.h", "a/b"), ("a", "a"), ("x.h", "")].map(|(path, folder)| way_to(path, folder)),
            ["../x.h", ".", "x.h"]
        );
    }

    #[test]
    fn a_file_from_windows_reads_as_a_clean_one() {
        assert_eq!(text_of(b"\xEF\xBB\xBF'\xE9'\r\n"), "'\\351'\n");
    }

    #[test]
    fn what_cannot_be_compiled_safely_is_refused_by_name() {
        let refusal = |keys: &str| {
            let text = format!("language = 'cpp'\ncase = [{{ code = '' }}]\n{keys}");
            Snippet::from_toml(&text)
                .unwrap()
                .check()
                .err()
                .map(|cause| cause.to_string())
                .unwrap_or_default()
        };
        assert_eq!(
            refusal("sources = 'a.C'\ndefine = ['N=1', 'F(x)=x']\nstd = 'gnu++2b'\nfiles.'a/b.h' = ''"),
            ""
        );
        for (keys, named) in [
            ("files.'../b.h' = ''", "../b.h"),
            ("files.'/etc/b.h' = ''", "/etc/b.h"),
            ("folder = 'a/../..'", "a/../.."),
            ("sources = ['a.h']", "a.h"),
            ("define = '-o x'", "-o x"),
            ("std = '17'", "\"17\""),
            ("std = 'c++14'", "at least"),
            ("setup = 'void f(benchmark::State &); BENCHMARK(f);'", "[[case]]"),
        ] {
            assert!(refusal(keys).contains(named), "{keys}: {}", refusal(keys));
        }
    }
}
