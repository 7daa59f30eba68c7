//! A snippet while it is being edited. It is stored in the browser, so fields are only ever added.

use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::Language;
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
}

/// What Undo can put back.
pub enum Removed {
    /// A case and where it stood.
    Case(usize, SnippetCase),
    Draft(Draft),
}

impl Draft {
    pub fn of(mut snippet: Snippet, is_from_link: bool) -> Draft {
        let line = |(name, values): (String, Vec<Value>)| {
            let values: Vec<String> =
                values.iter().map(|value| serde_json::to_string(value).unwrap_or_default()).collect();
            format!("{name} = {}", values.join(", "))
        };
        let params = std::mem::take(&mut snippet.params).into_iter().map(line).collect::<Vec<_>>().join("\n");
        Draft { snippet, params, is_from_link }
    }

    /// The snippet with its params read.
    pub fn finished(&self) -> Result<Snippet, String> {
        let mut snippet = self.snippet.clone();
        for (index, line) in self.params.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let refused = |cause: &str| format!("Params, line {}: {cause}", index + 1);
            let (name, list) =
                line.split_once('=').ok_or_else(|| refused("write it as name = value, value"))?;
            let list = list.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(list);
            let values = serde_json::from_slice(format!("[{list}]").as_bytes())
                .or_else(|_| loose_values(list).map_err(refused))?;
            if snippet.params.insert(name.trim().to_owned(), values).is_some() {
                return Err(refused("this param is already declared"));
            }
        }
        Ok(snippet)
    }

    /// Adds a copy of a case after it, or a new case at the end.
    pub fn add_case(&mut self, copy_of: Option<usize>) {
        let cases = &mut self.snippet.cases;
        let code = match self.snippet.language {
            Language::Js => "return 0;",
            Language::Rust => "0",
            Language::Wat => "(module\n  (func (export \"bench\") (result i32)\n    i32.const 0))",
        };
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

/// Values as people type them: bare words, single quotes, `10_000`.
fn loose_values(list: &str) -> Result<Vec<Value>, &'static str> {
    let value = |text: &str| match serde_json::from_slice(text.replace('_', "").as_bytes()) {
        Ok(Value::Text(_)) | Err(_)
            if text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(char::is_alphabetic) =>
        {
            Err("commas separate values, so write ten thousand as 10000, and put other text in quotes")
        }
        Ok(Value::Text(_)) | Err(_) => Ok(Value::Text(text.trim_matches(['\'', '"']).to_owned())),
        Ok(value) => Ok(value),
    };
    list.split(',').map(str::trim).filter(|text| !text.is_empty()).map(value).collect()
}
