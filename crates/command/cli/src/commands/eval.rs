use super::run;
use crate::status::Status;
use crate::{args, guesses};
use anyhow::{Result, ensure};
use tickbench_abi::protocol::Language;
use tickbench_builder::{OpenedSuite, SuiteRequest, typed_code};
use tickbench_model::snippet::Snippet;
use tickbench_os::say;

pub fn eval(args::Eval { code, setup, each, language, c, mut measuring }: args::Eval) -> Result<Status> {
    ensure!(!guesses::is_file(&code[0]), "{} is a file, and eval takes code", code[0]);
    let chosen = language.unwrap_or(Language::Js);
    ensure!(code != ["-"], "eval takes code as arguments. For a snippet on standard input: tickbench run -");
    ensure!(
        each.is_none() || !matches!(chosen, Language::Rust | Language::Wat),
        "--each is for JavaScript, C and C++. For Rust, tickbench new x.toml --language rust writes a snippet, whose cases can set calls_iter and use b.iter_batched"
    );
    let snippet = Snippet {
        language: chosen,
        setup: setup.join("\n"),
        each: each.unwrap_or_default(),
        params: typed_code::take_params(&mut measuring.settings.0)?,
        cases: typed_code::cases(&code, chosen)?,
        ..Snippet::default()
    };
    snippet.check()?;
    let may_be_other_language = language.is_none() && !typed_code::is_javascript(&snippet);
    let request = SuiteRequest { prefers_node: true, c_options: c.into(), ..SuiteRequest::default() }
        .for_snippet(snippet);
    let status = run::measure(OpenedSuite::open(&request, None)?, measuring)?;
    if may_be_other_language && status == Status::Failure {
        say!("The code ran as JavaScript. --language takes ts, wat, rust, c or cpp.");
    }
    Ok(status)
}
