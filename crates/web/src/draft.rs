//! A snippet while it is being edited. It is stored in the browser, so fields are only ever added.

use crate::error::{PageError, ParamLineError};
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::Language;
use tickbench_model::params;
use tickbench_model::snippet::{Snippet, SnippetCase, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// Without its params, which are kept as typed.
    pub snippet: Snippet,
    /// One `name = value, value` on each line.
    pub params: String,
    /// Its code came from a link, and the user has not yet agreed to compile it.
    #[serde(default)]
    pub is_from_link: bool,
    /// It is in the bin.
    #[serde(default)]
    pub is_deleted: bool,
}

/// What Undo can put back.
pub enum Removed {
    Case { position: usize, case: SnippetCase },
    Library { name: String, text: String },
}

impl Removed {
    pub fn name(&self) -> &str {
        match self {
            Removed::Case { case, .. } => &case.name,
            Removed::Library { name, .. } => name,
        }
    }
}

fn first_code(language: Language) -> &'static str {
    match language {
        Language::Js | Language::Ts | Language::C | Language::Cpp => "return 0;",
        Language::Rust => "0",
        Language::Wat => "(module\n  (func (export \"bench\") (result i32)\n    i32.const 0))",
    }
}

impl Draft {
    pub fn of(mut snippet: Snippet, is_from_link: bool) -> Draft {
        let line = |(name, values): (String, Vec<Value>)| {
            let values: Vec<String> =
                values.iter().map(|value| serde_json::to_string(value).unwrap_or_default()).collect();
            format!("{name} = {}", values.join(", "))
        };
        let params = std::mem::take(&mut snippet.params).into_iter().map(line).collect::<Vec<_>>().join("\n");
        Draft { snippet, params, is_from_link, is_deleted: false }
    }

    /// Opens a file that also holds its params as they were typed. The typed text is used, unless the file's `params`
    /// table has been edited since.
    pub fn of_file(snippet: Snippet, typed_params: String) -> Draft {
        let (params, plain) = (snippet.params.clone(), Draft::of(snippet, false));
        let typed = Draft { params: typed_params, ..plain.clone() };
        if typed.finished().map(|snippet| snippet.params).unwrap_or_default() == params {
            typed
        } else {
            plain
        }
    }

    /// The snippet with its params read.
    pub fn finished(&self) -> Result<Snippet, PageError> {
        let mut snippet = self.snippet.clone();
        let lines = self.params.lines().map(str::trim).enumerate();
        for (index, line) in lines.filter(|(_, line)| !line.is_empty() && !params::is_comment(line)) {
            let refused = |cause| PageError::Params { line: index + 1, cause };
            let (name, list) = line.split_once('=').ok_or_else(|| refused(ParamLineError::NoEqualsSign))?;
            let values = params::list(list).map_err(|cause| refused(ParamLineError::Value(cause)))?;
            if snippet.params.insert(name.trim().to_owned(), values).is_some() {
                return Err(refused(ParamLineError::Repeated));
            }
        }
        Ok(snippet)
    }

    pub fn title(&self) -> &str {
        if self.snippet.title.is_empty() { "Untitled" } else { &self.snippet.title }
    }

    /// A case that cannot share the snippet's setup gets one of its own. Only code of ours is replaced.
    pub fn set_language_of(&mut self, index: usize, language: Language) {
        let shared = self.snippet.language;
        let Some(case) = self.snippet.cases.get_mut(index) else { return };
        if case.code == first_code(case.language.unwrap_or(shared)) {
            case.code = first_code(language).into();
        }
        case.language = Some(language).filter(|own| *own != shared);
        let written = case.setup.take().filter(|setup| !setup.trim().is_empty());
        case.setup = written.or((language.of_setup() != shared.of_setup()).then(String::new));
    }

    /// Whether a case's own setup can be added, or dropped with nothing lost.
    pub fn can_toggle_own_setup(&self, case: &SnippetCase) -> bool {
        case.setup.as_ref().is_none_or(|own| own.trim().is_empty() || *own == self.snippet.setup)
    }

    pub fn toggle_own_setup(&mut self, index: usize) {
        let Some(case) = self.snippet.cases.get(index).filter(|case| self.can_toggle_own_setup(case)) else {
            return;
        };
        self.snippet.cases[index].setup =
            case.setup.is_none().then(|| self.snippet.setup_of(case).to_owned());
    }

    /// Adds a copy of a case after it, or a new case at the end.
    pub fn add_case(&mut self, copy_of: Option<usize>) {
        let (cases, code) = (&mut self.snippet.cases, first_code(self.snippet.language));
        let original = copy_of.and_then(|index| cases.get(index).cloned());
        let mut case = original.unwrap_or(SnippetCase {
            name: "case".into(),
            code: code.into(),
            ..SnippetCase::default()
        });
        let mut names = (2..).map(|number| format!("{} {number}", case.name));
        case.name = names.find(|name| cases.iter().all(|other| other.name != *name)).unwrap_or_default();
        cases.insert(copy_of.map_or(cases.len(), |index| cases.len().min(index + 1)), case);
    }
}
