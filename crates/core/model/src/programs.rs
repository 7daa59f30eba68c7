//! A snippet's cases in groups that share a language and a setup. Each group is built and loaded as one program,
//! so an edit to C keeps the Rust build that came in a link.

use crate::grouping::grouped;
use crate::snippet::{Snippet, SnippetCase};
use std::collections::BTreeMap;
use tickbench_abi::protocol::Language;

impl Snippet {
    /// A case without a setup of its own shares the snippet's, if that is in its language.
    pub fn setup_of<'a>(&'a self, case: &'a SnippetCase) -> &'a str {
        let shares = self.language_of(case).of_setup() == self.language.of_setup();
        case.setup.as_deref().unwrap_or(if shares { &self.setup } else { "" })
    }

    pub fn has_language(&self, is_wanted: impl Fn(Language) -> bool) -> bool {
        self.cases.iter().any(|case| is_wanted(self.language_of(case)))
            || self.registers_cases() && is_wanted(self.language)
    }

    /// The cases of each program, in the order of their first.
    pub(crate) fn cases_by_program(&self) -> Vec<Vec<&SnippetCase>> {
        grouped(&self.cases, |case| (self.language_of(case).of_setup(), self.setup_of(case)))
    }

    /// Each program as a snippet with one setup.
    pub fn programs(&self) -> Vec<Snippet> {
        if self.registers_cases() {
            return vec![self.clone()];
        }
        let without_cases = Snippet { cases: Vec::new(), ..self.clone() };
        let mut programs: Vec<Snippet> =
            self.cases_by_program().iter().map(|cases| without_cases.program_of(cases)).collect();
        let language_of_each = self.language_of_each();
        for program in programs.iter_mut().filter(|program| program.language.of_setup() != language_of_each) {
            program.each.clear();
        }
        programs
    }

    fn program_of(&self, cases: &[&SnippetCase]) -> Snippet {
        let has_own_types =
            |case: &&SnippetCase| case.setup.is_some() && self.language_of(case) == Language::Ts;
        let language = match self.language_of(cases[0]) {
            compiled if compiled.is_compiled() => compiled,
            _ if cases.iter().any(has_own_types) => Language::Ts,
            _ if self.language.is_compiled() => Language::Js,
            _ => self.language,
        };
        let in_program = |case: &&SnippetCase| SnippetCase {
            language: Some(self.language_of(case)).filter(|own| *own != language),
            setup: None,
            bundle: String::new(),
            ..(*case).clone()
        };
        let own_bundle = cases.iter().map(|case| &case.bundle).find(|bundle| !bundle.is_empty());
        let bundle = own_bundle.unwrap_or(&self.bundle).clone();
        let (setup, cases) = (self.setup_of(cases[0]).to_owned(), cases.iter().map(in_program).collect());
        let program = Snippet { language, setup, cases, bundle, ..self.clone() };
        let program = if language.is_c() { program } else { program.without_c_files() };
        if language.is_compiled() {
            let (bundle, libraries) = Default::default();
            Snippet { bundle, libraries, ..program }
        } else {
            program
        }
    }

    /// What a compiler said of one of its programs, with a setup that is a case's own named as such.
    pub fn naming_setups(&self, program: &Snippet, said: &str) -> String {
        let owns_setup = |case: &&SnippetCase| case.name == program.cases[0].name && case.setup.is_some();
        match self.cases.iter().find(owns_setup) {
            Some(case) => said.replace("\nsetup, line ", &format!("\nsetup of {}, line ", case.name)),
            None => said.to_owned(),
        }
    }

    /// Whether a program loads code before its cases are called, or for them: a module, or what its setup names.
    pub fn loads_code(&self) -> bool {
        let mut words = self.setup.split(|c: char| !c.is_alphanumeric());
        let imports_in_case = self.cases.iter().any(|case| case.code.contains("import("));
        self.language.is_compiled()
            || imports_in_case
            || words.any(|word| ["import", "WebAssembly"].contains(&word))
    }

    /// Without what has no say in how it is built.
    pub fn code_only(&self) -> Snippet {
        Snippet { title: String::new(), settings: BTreeMap::new(), ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_share_a_program_if_they_share_language_and_setup() {
        let cases =
            [("a", ""), ("b", "language = 'js'"), ("c", ""), ("d", "setup = ''"), ("e", "language = 'wat'")];
        let cases =
            cases.map(|(name, more)| format!("[[case]]\nname = '{name}'\ncode = ''\n{more}\n")).concat();
        let snippet = Snippet::from_toml(&format!("language = 'c'\nsetup = 'int x;'\n{cases}")).unwrap();
        let outline = |program: &Snippet| {
            let names: String = program.cases.iter().map(|case| case.name.as_str()).collect();
            format!("{:?} [{}] {names}", program.language, program.setup)
        };
        let outlines: Vec<String> = snippet.programs().iter().map(outline).collect();
        assert_eq!(outlines, ["C [int x;] ac", "Js [] be", "C [] d"]);
        assert_eq!(snippet.programs()[1].cases[1].language, Some(Language::Wat));
    }

    #[test]
    fn a_case_without_a_name_is_named_by_its_code_and_a_range_is_told_from_text() {
        let text =
            "params = { len = '1..16', kind = ['1..2'] }\ncase = [{ code = 'a +\t1' }, { code = 'a + 1' }]";
        let snippet = Snippet::from_toml(text).unwrap();
        assert_eq!([0, 1].map(|at| snippet.cases[at].name.as_str()), ["a + 1", "a + 1 #2"]);
        assert_eq!(
            format!("{:?}", snippet.manifest().groups[0].params),
            r#"[("kind", ["1..2"]), ("len", ["1", "4", "16"])]"#
        );
        assert_eq!(Snippet::from_toml(&snippet.to_toml()), Ok(snippet));
    }

    #[test]
    fn the_snippets_each_goes_to_the_programs_of_one_language() {
        let takers = |language: &str, script: &str| {
            let case = |language: &str| {
                format!("[[case]]\nname = '{language}'\nlanguage = '{language}'\ncode = '{script}'\n")
            };
            let cases = ["c", "cpp", "js", "rust"].map(case).concat();
            let snippet =
                Snippet::from_toml(&format!("language = '{language}'\neach = 'x'\n{cases}")).unwrap();
            snippet.check().unwrap();
            let programs = snippet.programs().into_iter().filter(|program| program.each == "x");
            programs.map(|program| program.language).collect::<Vec<_>>()
        };
        assert_eq!(takers("c", "data[0]"), [Language::C]);
        assert_eq!(takers("cpp", "inputs[0]"), [Language::Cpp]);
        assert_eq!(takers("c", "input[0]"), [Language::Js]);
        assert_eq!(takers("rust", "1"), [Language::Js]);
    }
}
