//! What a snippet in C or C++ has besides its cases: files, flags, or benchmarks that its setup registers.

use crate::snippet::Snippet;
use tickbench_abi::protocol::Language;

pub const MAX_FILES: usize = 5_000;
pub const MAX_FILES_BYTES: usize = 64 << 20;
/// Each takes a run of a compiler.
pub const MAX_SOURCES: usize = 200;

const CPP_ENDINGS: [&str; 4] = ["cc", "cpp", "cxx", "c++"];
const HEADER_ENDINGS: [&str; 10] = ["h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "def"];
/// What stands around a snippet's cases is not valid in these.
const TOO_OLD_STANDARDS: [&str; 6] = ["89", "90", "++98", "++03", "++11", "++14"];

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

impl Snippet {
    /// A file for Google Benchmark is the setup of a snippet that has no cases.
    pub fn of_benchmark_file(name: &str, text: String) -> Snippet {
        Snippet { title: name.into(), language: Language::Cpp, setup: text, ..Snippet::default() }
    }

    /// Whether it is such a file. Its cases are known only once it is built.
    pub fn registers_cases(&self) -> bool {
        self.language == Language::Cpp && self.cases.is_empty() && !self.setup.trim().is_empty()
    }

    /// What errors call its setup.
    pub fn setup_name(&self) -> &str {
        let is_file = self.registers_cases() && language_of_source(&self.title).is_some();
        if is_file { &self.title } else { "setup" }
    }

    /// Where a path from its folder leads among its files.
    pub fn file_at(&self, path: &str) -> String {
        tidied(&format!("{}/{path}", self.folder))
    }

    /// The language that `std` is a standard of.
    pub fn language_of_standard(&self) -> Option<Language> {
        let language = if self.standard.contains("++") { Language::Cpp } else { Language::C };
        (!self.standard.is_empty()).then_some(language)
    }

    pub(crate) fn without_c_files(self) -> Snippet {
        let (sources, include, define, standard, folder, files) = Default::default();
        Snippet { sources, include, define, standard, folder, files, ..self }
    }

    pub(crate) fn check_c_files(&self) -> Result<(), CFilesError> {
        let is_plain =
            |path: &&String| **path == tidied(path) && !path.contains(':') && !path.starts_with("..");
        let is_macro = |define: &&String| {
            let name = define.split(['=', '(']).next().unwrap_or_default();
            !name.is_empty()
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                && !define.contains('\n')
        };
        let lists = [&self.sources, &self.include, &self.define];
        let has_any =
            lists.iter().any(|list| !list.is_empty()) || !self.standard.is_empty() || !self.files.is_empty();
        if has_any && !self.has_language(Language::is_c) {
            Err(CFilesError::NoC)
        } else if self.files.len() > MAX_FILES
            || self.files.values().map(String::len).sum::<usize>() > MAX_FILES_BYTES
        {
            Err(CFilesError::TooMuch)
        } else if self.sources.len() > MAX_SOURCES {
            Err(CFilesError::TooManySources)
        } else if let Some(path) = self.sources.iter().find(|path| language_of_source(path).is_none()) {
            Err(CFilesError::NotASource(path.clone()))
        } else if let Some(path) = self.files.keys().chain([&self.folder]).find(|path| !is_plain(path)) {
            Err(CFilesError::BadPath(path.clone()))
        } else if let Some(define) = self.define.iter().find(|define| !is_macro(define)) {
            Err(CFilesError::BadDefine(define.clone()))
        } else {
            self.check_standard().and_then(|()| self.check_benchmarks())
        }
    }

    fn check_standard(&self) -> Result<(), CFilesError> {
        let Some(language) = self.language_of_standard() else { return Ok(()) };
        let version =
            self.standard.strip_prefix("gnu").or(self.standard.strip_prefix('c')).unwrap_or_default();
        let year = version.trim_start_matches("++");
        if year.len() != 2 || !year.chars().all(|c| c.is_ascii_alphanumeric()) {
            Err(CFilesError::BadStandard(self.standard.clone()))
        } else if TOO_OLD_STANDARDS.contains(&version)
            && self.cases.iter().any(|case| self.language_of(case) == language)
        {
            Err(CFilesError::OldStandard(self.standard.clone()))
        } else {
            Ok(())
        }
    }

    fn check_benchmarks(&self) -> Result<(), CFilesError> {
        let has_inputs = !self.params.is_empty()
            || !self.each.is_empty()
            || self.bytes.is_some()
            || self.elements.is_some();
        let has_benchmarks =
            |case| self.language_of(case) == Language::Cpp && registers_benchmarks(self.setup_of(case));
        if self.cases.iter().any(has_benchmarks) {
            Err(CFilesError::CasesBesideBenchmarks)
        } else if self.registers_cases() && has_inputs {
            Err(CFilesError::ParamsBesideBenchmarks)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
