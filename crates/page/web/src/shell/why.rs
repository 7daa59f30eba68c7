//! The evidence behind a result: instruction counts and code anywhere, and flame graphs from the command.

use super::browser::{fetch, tool_text};
use super::inbox::{CORES, STATE, dispatch};
use super::local;
use super::runner::{Prepared, native_source, prepare};
use crate::error::PageError;
use crate::message::{Answer, Message};
use crate::outcome::Why;
use js_sys::Uint8Array;
use tickbench_engine::job::{Finished, Job};
use tickbench_engine::layout::lay_out;
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::ProfileJob;
use tickbench_model::params::with_params;
use tickbench_model::record::{Case, Role};
use tickbench_model::source::Source;

const MOST_COUNTED: usize = 48;
const MOST_PROFILED: usize = 6;

/// Each part is shown as soon as it is known, and what fails leaves the rest.
pub async fn explain(link: Link, cases: Vec<Case>, epoch: u64) {
    let mut why = Why::default();
    let show = |why: &Why| dispatch(Message::Answered(epoch, Answer::Why(why.clone())));
    if let Err(cause) = count_instructions(&link, &cases, &mut why).await {
        why.failures.push(cause.to_string());
    }
    show(&why);
    // Other values of a param have the same code, and the first stands for them.
    let keys = cases.iter().map(|case| case.key.clone());
    let first = keys.filter(|key| key.params == cases[0].key.params).take(MOST_PROFILED);
    let compiled: Vec<_> = first.filter(|key| key.language.is_compiled()).collect();
    for key in compiled.iter().take(2) {
        match wasm_of(&link, &key.name).await {
            Ok(text) => why.listings.push((key.name.clone(), text)),
            Err(cause) => why.failures.push(format!("{}: {cause}", key.name)),
        }
        show(&why);
    }
    if STATE.with_borrow(|state| state.may_profile() && state.epoch == epoch) {
        let _cores = CORES.lock().await;
        let job = ProfileJob { source: native_source(&link), cases: compiled };
        why.flame_graphs = Some(local::call("api/profile", &job).await.map_err(|error| error.to_string()));
    }
    show(&Why { is_complete: true, ..why });
}

async fn count_instructions(link: &Link, cases: &[Case], why: &mut Why) -> Result<(), PageError> {
    let _cores = CORES.lock().await;
    let mut sandbox = prepare(link).await?.sandbox;
    for case in cases.iter().take(MOST_COUNTED) {
        let name = with_params(&case.key.name, &case.key.params);
        match sandbox.perform(&Job::Count(case.clone())).await.and_then(Finished::into_count) {
            Ok(count) => why.instructions.extend(count.map(|count| (name, count))),
            Err(cause) => why.failures.push(format!("{name}: {cause}")),
        }
    }
    if cases.len() > MOST_COUNTED {
        why.failures.push(format!("Only the first {MOST_COUNTED} cases are counted: choose with a filter."));
    }
    Ok(())
}

pub async fn show_wasm(link: Link, case: String, epoch: u64) -> Result<(), PageError> {
    let text = wasm_of(&link, &case).await?;
    dispatch(Message::Answered(epoch, Answer::Wasm { case, text }));
    Ok(())
}

/// A case's timed loop and what that calls, as text.
async fn wasm_of(link: &Link, name: &str) -> Result<String, PageError> {
    let _cores = CORES.lock().await;
    let Prepared { mut sandbox, parts, .. } = prepare(link).await?;
    let cases = lay_out("", &parts, &[("filter", ".")].into_iter().collect(), Vec::new())?.cases;
    let is_wanted = |case: &Case| case.role == Role::Case && case.key.name == name;
    let case = cases.into_iter().find(is_wanted).ok_or(PageError::NoSuchCase)?;
    let source = sandbox.source(case.source).clone();
    let facts = sandbox.perform(&Job::Facts(case)).await?.into_facts()?;
    let table_index = facts.loop_table_index.ok_or(PageError::NoTimedLoop)?;
    let module = match source {
        Source::Module(module) => module.0,
        Source::OfLesson(name) => fetch(&name).await?,
        _ => fetch("course.wasm").await?,
    };
    tool_text("timed_loop_text", &[Uint8Array::from(&module[..]).into(), table_index.into()]).await
}
