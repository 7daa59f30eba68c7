//! A snippet while it is being edited. It is stored in the browser, so fields are only ever added.

use crate::error::{PageError, ParamLineError};
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::Language;
use tickbench_model::c_files::{language_of_source, way_to};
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
    /// The link's build of its code is kept beside it.
    #[serde(default)]
    pub has_senders_build: bool,
    /// Its own bin, oldest first.
    #[serde(default)]
    pub removed: Vec<Removed>,
    /// By position: a number for each case that no other case of this draft has had. Until cases are first added,
    /// moved or removed, it is the position.
    #[serde(default)]
    case_keys: Vec<usize>,
    #[serde(default)]
    next_case_key: usize,
}

/// What can be put back into a draft.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Removed {
    Case { position: usize, key: usize, case: SnippetCase },
    Library { name: String, text: String },
    File { path: String, text: String },
}

impl Removed {
    pub fn name(&self) -> &str {
        match self {
            Removed::Case { case, .. } => &case.name,
            Removed::Library { name, .. } | Removed::File { path: name, .. } => name,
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
            let typed = |value: &Value| match value {
                Value::Range(range) => range.to_string(),
                value => serde_json::to_string(value).unwrap_or_default(),
            };
            let values: Vec<String> = values.iter().map(typed).collect();
            format!("{name} = {}", values.join(", "))
        };
        let params = std::mem::take(&mut snippet.params).into_iter().map(line).collect::<Vec<_>>().join("\n");
        Draft { snippet, params, is_from_link, ..Draft::default() }
    }

    /// Opens a file that also holds its params as they were typed. The typed text is used, unless the file's `params`
    /// table has been edited since.
    pub fn of_file(snippet: Snippet, typed_params: String) -> Draft {
        let params = snippet.params.clone();
        let plain = Draft::of(snippet, false);
        let typed = Draft { params: typed_params, ..plain.clone() };
        let is_unedited = typed.finished().map(|snippet| snippet.params).unwrap_or_default() == params;
        if is_unedited { typed } else { plain }
    }

    /// The snippet with its params read.
    pub fn finished(&self) -> Result<Snippet, PageError> {
        let mut snippet = self.snippet.clone();
        for list in [&mut snippet.include, &mut snippet.define] {
            *list = list.iter().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect();
        }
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

    /// Whether opening `other` may show this draft, and not make another.
    pub fn is_same_as(&self, other: &Draft) -> bool {
        (&self.snippet, &self.params, self.is_from_link)
            == (&other.snippet, &other.params, other.is_from_link)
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

    /// The shared setup and the cases that have no language of their own take the new one. The others keep their
    /// language and their setup.
    pub fn set_language(&mut self, language: Language) {
        let before = self.snippet.clone();
        self.snippet.language = language;
        for (case, was) in self.snippet.cases.iter_mut().zip(&before.cases) {
            if was.language.is_none() && was.setup.is_none() {
                continue;
            }
            let own = before.language_of(was);
            case.language = Some(own);
            if (own.of_setup() == language.of_setup()) != (own.of_setup() == before.language.of_setup()) {
                case.setup = Some(before.setup_of(was).to_owned());
            }
        }
    }

    /// The setup that a new import goes into. One that already imports comes first.
    pub fn setup_for_imports(&mut self) -> Option<&mut String> {
        let snippet = &self.snippet;
        let is_script = |case| matches!(snippet.language_of(case), Language::Js | Language::Ts);
        let imports =
            |case| snippet.setup_of(case).lines().any(|line| line.trim_start().starts_with("import"));
        let importing = snippet.cases.iter().position(|case| is_script(case) && imports(case));
        let index = importing.or_else(|| snippet.cases.iter().position(is_script))?;
        let Snippet { language, setup, cases, .. } = &mut self.snippet;
        let own = &mut cases[index].setup;
        Some(if own.is_none() && !language.is_compiled() { setup } else { own.get_or_insert_default() })
    }

    pub fn case_key(&self, position: usize) -> usize {
        self.case_keys.get(position).copied().unwrap_or(position)
    }

    /// Must come before the cases are rearranged.
    fn fix_case_keys(&mut self) {
        self.case_keys = (0..self.snippet.cases.len()).map(|position| self.case_key(position)).collect();
        self.next_case_key = self.next_case_key.max(self.case_keys.len());
    }

    fn is_name_free(&self, name: &str) -> bool {
        self.snippet.cases.iter().all(|case| case.name != name)
    }

    fn numbered_name(&self, stem: &str) -> String {
        (2..)
            .map(|number| format!("{stem} {number}"))
            .find(|name| self.is_name_free(name))
            .unwrap_or_default()
    }

    fn insert_case(&mut self, position: usize, key: usize, case: SnippetCase) {
        let position = position.min(self.snippet.cases.len());
        self.case_keys.insert(position, key);
        self.snippet.cases.insert(position, case);
    }

    /// Adds a copy of a case after it, or a new case at the end.
    pub fn add_case(&mut self, copy_of: Option<usize>) {
        self.fix_case_keys();
        let original = copy_of.and_then(|index| self.snippet.cases.get(index).cloned());
        let mut case = original.unwrap_or(SnippetCase {
            name: "case".into(),
            code: first_code(self.snippet.language).into(),
            ..SnippetCase::default()
        });
        case.name = self.numbered_name(&case.name);
        let position = copy_of.map_or(usize::MAX, |index| index.saturating_add(1));
        self.insert_case(position, self.next_case_key, case);
        self.next_case_key += 1;
    }

    pub fn move_case_up(&mut self, position: usize) {
        if (1..self.snippet.cases.len()).contains(&position) {
            self.fix_case_keys();
            self.case_keys.swap(position - 1, position);
            self.snippet.cases.swap(position - 1, position);
        }
    }

    pub fn toggle_calls_iter(&mut self, index: usize) {
        if let Some(case) = self.snippet.cases.get_mut(index) {
            case.calls_iter = !case.calls_iter;
        }
    }

    pub fn remove_case(&mut self, position: usize) {
        if position < self.snippet.cases.len() {
            self.fix_case_keys();
            let (key, case) = (self.case_keys.remove(position), self.snippet.cases.remove(position));
            self.removed.push(Removed::Case { position, key, case });
        }
    }

    pub fn remove_library(&mut self, name: String) {
        if let Some(text) = self.snippet.libraries.remove(&name) {
            self.removed.push(Removed::Library { name, text });
        }
    }

    /// Another library of that name goes to the bin.
    pub fn add_library(&mut self, name: String, text: String) {
        if self.snippet.libraries.get(&name) != Some(&text) {
            self.remove_library(name.clone());
            self.snippet.libraries.insert(name, text);
        }
    }

    pub fn remove_file(&mut self, path: String) {
        if let Some(text) = self.snippet.files.remove(&path) {
            let snippet = self.snippet.clone();
            self.snippet.sources.retain(|source| snippet.file_at(source) != path);
            self.removed.push(Removed::File { path, text });
        }
    }

    /// A source is compiled, unless some code includes it. Another file of that path goes to the bin.
    pub fn add_file(&mut self, path: String, text: String) {
        if self.snippet.files.get(&path) == Some(&text) {
            return;
        }
        self.remove_file(path.clone());
        let Snippet { setup, files, sources, folder, .. } = &mut self.snippet;
        let way = way_to(&path, folder);
        let is_included =
            files.values().chain([&*setup]).any(|code| code.contains(&format!("include \"{way}\"")));
        if language_of_source(&path).is_some() && !is_included && !sources.contains(&way) {
            sources.push(way);
        }
        files.insert(path, text);
    }

    /// Puts back only that item of its bin, so that what has been typed since is kept.
    pub fn put_back(&mut self, index: usize) {
        if index >= self.removed.len() {
            return;
        }
        self.fix_case_keys();
        match self.removed.remove(index) {
            Removed::Case { mut position, key, mut case } => {
                // Those that were removed after it counted their places without it.
                for later in &mut self.removed[index..] {
                    match later {
                        Removed::Case { position: other, .. } if *other < position => position -= 1,
                        Removed::Case { position: other, .. } => *other += 1,
                        Removed::Library { .. } | Removed::File { .. } => {}
                    }
                }
                if !self.is_name_free(&case.name) {
                    case.name = self.numbered_name(&case.name);
                }
                self.insert_case(position, key, case);
            }
            Removed::Library { name, text } => self.add_library(name, text),
            Removed::File { path, text } => self.add_file(path, text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_that_are_put_back_in_any_order_take_their_old_places() {
        let case = |name: &str| SnippetCase { name: name.into(), ..SnippetCase::default() };
        let snippet = Snippet { cases: ["a", "b", "c", "d"].map(case).into(), ..Snippet::default() };
        for (removed, put_back) in [([0, 0, 0], [0, 0, 0]), ([2, 0, 1], [0, 1, 0]), ([1, 1, 0], [1, 0, 0])] {
            let mut draft = Draft::of(snippet.clone(), false);
            for position in removed {
                draft.remove_case(position);
            }
            for index in put_back {
                draft.put_back(index);
            }
            assert_eq!(draft.snippet, snippet);
        }
    }
}
