//! What the editor holds, and its file. Users keep these: fields are only ever added, with a default.

use crate::c_files::CFilesError;
use crate::nesting::{self, TooDeep};
use crate::plan::{Plan, SettingError};
use crate::range::Range;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use tickbench_abi::protocol::{CaseKey, Group, Language, Manifest};
use tickbench_abi::settings::{PARAM_PREFIX, Settings};

pub const MAX_SNIPPET_BYTES: usize = 4 << 20;
pub const MAX_SNIPPET_CASES: usize = 5_000;
/// Each takes a run of a compiler or a parser.
pub const MAX_PROGRAMS: usize = 64;

/// The keys of [`Snippet`] and of [`SnippetCase`].
pub const SNIPPET_KEYS: [&str; 21] = [
    "title",
    "language",
    "crate",
    "setup",
    "each",
    "dom",
    "html",
    "layout",
    "bytes",
    "elements",
    "bundle",
    "params",
    "settings",
    "libraries",
    "sources",
    "include",
    "define",
    "std",
    "folder",
    "files",
    "case",
];
pub const CASE_KEYS: [&str; 7] = ["name", "language", "calls_iter", "setup", "each", "code", "bundle"];

/// What JavaScript allows no variable to be called.
const RESERVED_WORDS: &str = "await break case catch class const continue debugger default delete do else enum \
    export extends false finally for function if import in instanceof new null return super switch this throw true \
    try typeof var void while with";

/// Why a snippet cannot be read, or cannot run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SnippetError {
    #[error("a snippet file holds at most {} MiB", MAX_SNIPPET_BYTES >> 20)]
    TooBig,
    #[error("{}", .0.to_string().trim_end())]
    Toml(toml::de::Error),
    #[error("the language is js, ts, wat, rust, c or cpp, not \"{0}\"")]
    UnknownLanguage(String),
    #[error("a snippet needs from 1 to {MAX_SNIPPET_CASES} cases, each under [[case]]; this has {0}")]
    CaseCount(usize),
    #[error("case {number} has no name")]
    UnnamedCase { number: usize },
    #[error("there are two cases named \"{0}\"")]
    RepeatedName(String),
    #[error("a snippet holds at most {MAX_PROGRAMS} different setups")]
    TooManyPrograms,
    #[error("calls_iter is for Rust, and \"{0}\" is in another language")]
    CallsIterOutsideRust(String),
    #[error("each is for JavaScript, C and C++. In Rust, set calls_iter and use b.iter_batched")]
    EachInOtherLanguage,
    #[error("no case is in the language of the snippet's each. Give it to the cases that need it")]
    EachWithoutCase,
    #[error("dom is for JavaScript, and cannot share a snippet with Rust, C or C++")]
    DomWithCompiled,
    #[error("html and layout need dom = true")]
    NeedsDom,
    #[error("the param \"{0}\" is in scope by name, so its name takes only letters, digits and _")]
    BadParamName(String),
    #[error("the param \"{0}\" needs another name: that is a keyword of JavaScript")]
    ParamIsKeyword(String),
    #[error("the param \"{0}\" needs at least one value, and its numbers must be finite")]
    BadParamValues(String),
    #[error("bytes and elements name a param, and there is no param \"{0}\"")]
    MissingParam(String),
    #[error(transparent)]
    CFiles(#[from] CFilesError),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error("{piece}, {cause}")]
    TooDeep { piece: String, cause: TooDeep },
}

/// A value of a param or a setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
pub enum Value {
    Flag(bool),
    Whole(i64),
    Number(f64),
    Text(String),
    /// Only as all the values of a param.
    #[serde(skip_deserializing)]
    Range(Range),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Flag(flag) => flag.fmt(out),
            Value::Whole(whole) => whole.fmt(out),
            Value::Number(number) => number.fmt(out),
            Value::Text(text) => text.fmt(out),
            Value::Range(range) => range.fmt(out),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snippet {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(default = "javascript", deserialize_with = "language")]
    pub language: Language,
    /// The folder of a crate, from the snippet's. Rust depends on it, and JavaScript imports it through its glue.
    #[serde(rename = "crate", skip_serializing_if = "Option::is_none")]
    pub crate_dir: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub setup: String,
    /// Runs untimed before each call. In JavaScript it returns the call's `input`, and in C it fills the setup's variables.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub each: String,
    /// For C and C++: further files to compile, by their paths from the snippet's folder.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub sources: Vec<String>,
    /// Further folders to search for headers.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub define: Vec<String>,
    /// The standard of C or of C++, as `c++17`.
    #[serde(rename = "std", skip_serializing_if = "String::is_empty")]
    pub standard: String,
    /// Where the snippet stands among its `files`, if not at their top.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// Each fork is a frame, and not a worker.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dom: bool,
    /// The body of that frame.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub html: String,
    /// Style and layout are brought up to date after each call, inside the timing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub layout: bool,
    /// The param that counts the bytes of one operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<String>,
    /// The param that counts the elements of one operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elements: Option<String>,
    /// What the setup imports from files and packages, as one module. The command makes it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub bundle: String,
    #[serde(
        skip_serializing_if = "BTreeMap::is_empty",
        deserialize_with = "params",
        serialize_with = "write_params"
    )]
    pub params: BTreeMap<String, Vec<Value>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, Value>,
    /// Modules that were dropped on the page or fetched by it, by the name that they are imported under.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub libraries: BTreeMap<String, String>,
    /// The headers and sources that it carries, by path. If it has any, none is looked for on the disk.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    #[serde(rename = "case", deserialize_with = "named_cases")]
    pub cases: Vec<SnippetCase>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SnippetCase {
    /// In a file, a case without one is named by its code.
    #[serde(default = "not_named")]
    pub name: String,
    /// In place of the snippet's.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "some_language")]
    pub language: Option<Language>,
    /// In Rust: the code is a whole case, which is handed the `Bench` as `b` and calls `b.iter` itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub calls_iter: bool,
    /// In place of the snippet's, even if it is empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// In place of the snippet's.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub each: String,
    pub code: String,
    /// What its own setup imports, in place of the snippet's bundle.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub bundle: String,
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

fn javascript() -> Language {
    Language::Js
}

pub fn parse_language(text: &str) -> Result<Language, SnippetError> {
    match text.trim().to_ascii_lowercase().as_str() {
        "js" | "javascript" => Ok(Language::Js),
        "ts" | "typescript" => Ok(Language::Ts),
        "wat" => Ok(Language::Wat),
        "rust" => Ok(Language::Rust),
        "c" => Ok(Language::C),
        "cpp" | "c++" => Ok(Language::Cpp),
        _ => Err(SnippetError::UnknownLanguage(text.into())),
    }
}

fn language<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Language, D::Error> {
    parse_language(&String::deserialize(input)?).map_err(serde::de::Error::custom)
}

fn some_language<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Language>, D::Error> {
    language(input).map(Some)
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string, or a list of them")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Texts::deserialize(input)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    })
}

/// Tells a name that was left out from one that is empty, which a draft may have.
fn not_named() -> String {
    "\0".into()
}

/// A case's code on one line, cut short if it is long.
pub fn name_from_code(code: &str) -> String {
    const MOST_CHARS: usize = 60;
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() > MOST_CHARS {
        line.chars().take(MOST_CHARS - 1).chain(['…']).collect()
    } else {
        line
    }
}

fn named_cases<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<SnippetCase>, D::Error> {
    let mut cases = Vec::<SnippetCase>::deserialize(input)?;
    let mut taken: BTreeSet<String> = cases.iter().map(|case| case.name.clone()).collect();
    for (index, case) in cases.iter_mut().enumerate().filter(|(_, case)| case.name == not_named()) {
        case.name = name_from_code(&case.code);
        if case.name.is_empty() || !taken.insert(case.name.clone()) {
            case.name = format!("{} #{}", case.name, index + 1).trim_start().to_owned();
        }
    }
    Ok(cases)
}

/// A range is written bare, which tells it from text in a list.
fn write_params<S: serde::Serializer>(
    params: &BTreeMap<String, Vec<Value>>,
    out: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Values<'a> {
        Many(&'a [Value]),
        Range(Range),
    }
    out.collect_map(params.iter().map(|(name, values)| match &values[..] {
        [Value::Range(range)] => (name, Values::Range(*range)),
        values => (name, Values::Many(values)),
    }))
}

/// A param's values, with a range as the sizes that a run begins with.
pub fn first_values(values: &[Value]) -> Vec<Value> {
    match values {
        [Value::Range(range)] => range.sizes().into_iter().map(Value::Whole).collect(),
        values => values.to_vec(),
    }
}

/// `len = 100` means `len = [100]`, and `len = "1..64k"` is a range.
fn params<'de, D: serde::Deserializer<'de>>(input: D) -> Result<BTreeMap<String, Vec<Value>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a param is a number, a string, true, false, or a list of them")]
    enum Values {
        Many(Vec<Value>),
        One(Value),
    }
    let listed = |(name, values)| match values {
        Values::Many(values) => Ok((name, values)),
        Values::One(value) => match Range::parse(&value.to_string()) {
            Some(range) => Ok((name, vec![Value::Range(range.map_err(serde::de::Error::custom)?)])),
            None => Ok((name, vec![value])),
        },
    };
    BTreeMap::<String, Values>::deserialize(input)?.into_iter().map(listed).collect()
}

impl Snippet {
    /// Reads a snippet file. It may still be unfit to run: see [`check`](Self::check).
    pub fn from_toml(text: &str) -> Result<Snippet, SnippetError> {
        if text.len() > MAX_SNIPPET_BYTES {
            return Err(SnippetError::TooBig);
        }
        // The same code must be the same snippet, whichever system saved it.
        toml::from_str(&text.replace("\r\n", "\n").replace('\r', "\n")).map_err(SnippetError::Toml)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every field has a TOML form")
    }

    pub fn language_of(&self, case: &SnippetCase) -> Language {
        case.language.unwrap_or(self.language)
    }

    /// What the snippet's own `each` is written in, types aside. It serves the cases in that language. In a snippet of
    /// C or C++ it is JavaScript only if there is no such case, or if a script waits for it as its `input`.
    pub fn language_of_each(&self) -> Language {
        let is_c = self.language.is_c() && self.has_language(|own| own == self.language);
        let waits_for_input = |case: &SnippetCase| {
            let mut words = case.code.split(|c: char| !c.is_alphanumeric() && c != '_');
            self.is_javascript(case) && case.each.trim().is_empty() && words.any(|word| word == "input")
        };
        if is_c && !self.cases.iter().any(waits_for_input) { self.language } else { Language::Js }
    }

    /// Every piece of a program that is TypeScript.
    pub fn typescript_mut(&mut self) -> Vec<&mut String> {
        let language = self.language;
        let cases = self.cases.iter_mut().filter(|case| case.language.unwrap_or(language) == Language::Ts);
        let shared = [&mut self.setup, &mut self.each].into_iter().filter(|_| language == Language::Ts);
        shared.chain(cases.flat_map(|case| [&mut case.code, &mut case.each])).collect()
    }

    /// Those that are JavaScript or TypeScript.
    fn script_setups(&self) -> impl Iterator<Item = &String> {
        let scripts = self.cases.iter().filter(|case| !self.language_of(case).is_compiled());
        let shared = Some(&self.setup).filter(|_| !self.language.is_compiled());
        shared.into_iter().chain(scripts.flat_map(|case| &case.setup))
    }

    /// The URLs in its setups that it holds no library for. Only the page fetches them, when asked to.
    pub fn unfetched_urls(&self) -> Vec<&str> {
        let lines = self.script_setups().flat_map(|setup| setup.lines());
        let lines = lines.filter(|line| line.contains("from") || line.trim_start().starts_with("import"));
        let quoted = lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
        quoted.filter(|text| is_url(text) && !self.libraries.contains_key(*text)).collect()
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        self.settings.iter().for_each(|(name, value)| settings.set(name, value));
        settings
    }

    /// Says why it cannot run, if it cannot.
    pub fn check(&self) -> Result<(), SnippetError> {
        self.check_c_files()?;
        self.check_cases()?;
        self.check_each()?;
        self.check_dom()?;
        self.check_params()?;
        Plan::parse(&self.settings())?;
        self.check_nesting()
    }

    fn is_javascript(&self, case: &SnippetCase) -> bool {
        matches!(self.language_of(case), Language::Js | Language::Ts)
    }

    fn has_javascript(&self) -> bool {
        self.cases.iter().any(|case| self.is_javascript(case))
    }

    fn check_cases(&self) -> Result<(), SnippetError> {
        if !(1..=MAX_SNIPPET_CASES).contains(&self.cases.len()) && !self.registers_cases() {
            return Err(SnippetError::CaseCount(self.cases.len()));
        }
        let mut names = BTreeSet::new();
        for (index, case) in self.cases.iter().enumerate() {
            if case.name.trim().is_empty() {
                return Err(SnippetError::UnnamedCase { number: index + 1 });
            } else if !names.insert(&case.name) {
                return Err(SnippetError::RepeatedName(case.name.clone()));
            } else if case.calls_iter && self.language_of(case).is_c() {
                return Err(SnippetError::CallsIterOutsideRust(case.name.clone()));
            }
        }
        if self.cases_by_program().len() > MAX_PROGRAMS { Err(SnippetError::TooManyPrograms) } else { Ok(()) }
    }

    fn check_each(&self) -> Result<(), SnippetError> {
        let takes_each = |language| !matches!(language, Language::Rust | Language::Wat);
        let language_of_each = self.language_of_each();
        let shares_each =
            |language: Language| takes_each(language) && language.of_setup() == language_of_each;
        let is_unused = !self.each.is_empty() && !self.has_language(shares_each);
        if self.cases.iter().any(|case| !case.each.is_empty() && !takes_each(self.language_of(case)))
            || is_unused && !self.has_language(takes_each)
        {
            Err(SnippetError::EachInOtherLanguage)
        } else if is_unused {
            Err(SnippetError::EachWithoutCase)
        } else {
            Ok(())
        }
    }

    fn check_dom(&self) -> Result<(), SnippetError> {
        if self.dom && self.has_language(Language::is_compiled) {
            Err(SnippetError::DomWithCompiled)
        } else if !self.dom && (self.layout || !self.html.is_empty()) {
            Err(SnippetError::NeedsDom)
        } else {
            Ok(())
        }
    }

    fn check_params(&self) -> Result<(), SnippetError> {
        let is_not_finite = |value: &Value| matches!(value, Value::Number(number) if !number.is_finite());
        for (name, values) in &self.params {
            let is_identifier = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if !is_identifier {
                return Err(SnippetError::BadParamName(name.clone()));
            } else if self.has_javascript() && RESERVED_WORDS.split(' ').any(|word| word == name) {
                return Err(SnippetError::ParamIsKeyword(name.clone()));
            } else if values.is_empty() || values.iter().any(is_not_finite) {
                return Err(SnippetError::BadParamValues(name.clone()));
            }
        }
        let mut named = [&self.bytes, &self.elements].into_iter().flatten();
        match named.find(|name| !self.params.contains_key(*name)) {
            Some(missing) => Err(SnippetError::MissingParam(missing.clone())),
            None => Ok(()),
        }
    }

    fn check_nesting(&self) -> Result<(), SnippetError> {
        let each = Some(("each", &self.each)).filter(|_| self.language_of_each() == Language::Js);
        let shared = self.script_setups().map(|setup| ("setup", setup)).chain(each);
        let cases = self.cases.iter().filter(|case| self.is_javascript(case));
        let own = cases.flat_map(|case| [(case.name.as_str(), &case.code), (case.name.as_str(), &case.each)]);
        for (piece, code) in shared.chain(own) {
            nesting::check(code).map_err(|cause| SnippetError::TooDeep { piece: piece.into(), cause })?;
        }
        Ok(())
    }

    /// Its cases, as one group.
    pub fn manifest(&self) -> Manifest {
        let key = |case: &SnippetCase| CaseKey {
            name: case.name.clone(),
            language: match self.language_of(case) {
                Language::Ts => Language::Js,
                other => other,
            },
            ..CaseKey::default()
        };
        let (mut params, mut settings) = (Vec::new(), self.settings());
        for (name, values) in &self.params {
            params.push((name.clone(), first_values(values).iter().map(Value::to_string).collect()));
            if let [Value::Range(range)] = &values[..] {
                settings.set(&format!("{PARAM_PREFIX}{name}"), range);
            }
        }
        let group =
            Group { name: String::new(), params, settings, cases: self.cases.iter().map(key).collect() };
        Manifest { title: self.title.clone(), groups: vec![group] }
    }
}
