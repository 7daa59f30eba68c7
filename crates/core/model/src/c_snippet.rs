//! What a snippet in C or C++ has besides its cases: files, flags, or benchmarks that its setup registers.

use crate::c_files::{
    CFilesError, MAX_FILES, MAX_FILES_BYTES, MAX_SOURCES, language_of_source, registers_benchmarks, tidied,
};
use crate::snippet::Snippet;
use tickbench_abi::protocol::Language;

/// What stands around a snippet's cases is not valid in these.
const TOO_OLD_STANDARDS: [&str; 6] = ["89", "90", "++98", "++03", "++11", "++14"];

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
