//! The parts of a snippet, from code that was typed on the command line.

use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::Language;
use tickbench_abi::settings::{PARAM_PREFIX, Settings};
use tickbench_model::nesting;
use tickbench_model::params::{self, ParamError};
use tickbench_model::snippet::{Snippet, SnippetCase, Value};
use tickbench_snippets::{c, javascript};

/// Each is named by its text.
pub fn cases(codes: &[String], language: Language) -> Result<Vec<SnippetCase>> {
    let (mut cases, mut names) = (Vec::new(), BTreeSet::new());
    for (code, number) in codes.iter().zip(1..) {
        ensure!(!code.trim().is_empty(), "case {number} has no code");
        let is_script = matches!(language, Language::Js | Language::Ts) && nesting::check(code).is_ok();
        ensure!(
            !is_script || !javascript::lacks_a_call(code),
            "case {number} is only a function or a name, so nothing in it would run. Write a call, as 'f()' and not '() => f()' or 'f'"
        );
        let mut name = code.trim().lines().map(str::trim).collect::<Vec<_>>().join(" ");
        while !names.insert(name.clone()) {
            name += &format!(" #{number}");
        }
        cases.push(SnippetCase { name, code: as_body(code, language), ..SnippetCase::default() });
    }
    Ok(cases)
}

fn as_body(code: &str, language: Language) -> String {
    let as_object = format!("({code}\n)");
    match language {
        Language::C | Language::Cpp => c::returning_last(code),
        // As in a REPL, `{ ...a }` is an object, and not a block.
        Language::Js | Language::Ts if code.trim_start().starts_with('{') && parses(&as_object) => {
            javascript::returning_last(&as_object)
        }
        // With `return`, a result is awaited and is compared with its rivals'.
        Language::Js | Language::Ts if parses(code) => javascript::returning_last(code),
        _ => code.to_owned(),
    }
}

fn parses(script: &str) -> bool {
    nesting::check(script).is_ok() && javascript::read(script).faulty_line.is_none()
}

pub fn is_javascript(snippet: &Snippet) -> bool {
    parses(&snippet.setup) && snippet.cases.iter().all(|case| parses(&case.code))
}

/// Takes each `-p` out of the settings, as a param that the snippet declares.
pub fn take_params(settings: &mut Settings) -> Result<BTreeMap<String, Vec<Value>>> {
    let mut declared = BTreeMap::new();
    for (key, text) in settings.clone().iter() {
        let Some(name) = key.strip_prefix(PARAM_PREFIX) else { continue };
        let values = match params::list(text) {
            // `-p len=10,100` is two values for `run` too. In `1,000`, the second would be no number.
            Err(ParamError::MayBeThousands(_, after)) if !after.starts_with('0') => {
                params::list(&text.replace(',', ", "))
            }
            values => values,
        };
        declared.insert(name.to_owned(), values.with_context(|| format!("the param \"{name}\""))?);
        settings.set(key, "");
    }
    Ok(declared)
}
