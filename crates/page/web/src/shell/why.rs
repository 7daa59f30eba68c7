//! The evidence behind a result: instruction counts and code anywhere, and flame graphs from the command.

use super::browser::{fetch, tool_text};
use super::inbox::{CORES, STATE, dispatch, tell};
use super::local;
use super::runner::{Prepared, native_source, prepare};
use crate::error::PageError;
use crate::message::{Answer, Message};
use crate::outcome::Why;
use js_sys::{Array, Uint8Array, Uint32Array};
use tickbench_engine::job::{Finished, Job};
use tickbench_engine::layout::lay_out;
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::ProfileJob;
use tickbench_model::params::with_params;
use tickbench_model::record::{Case, Role};
use tickbench_model::source::Source;
use tickbench_report::listing::Listing;
use wasm_bindgen::JsValue;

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
    let is_first = |case: &&Case| case.key.params == cases[0].key.params && case.key.language.is_compiled();
    let compiled: Vec<&Case> = cases.iter().filter(is_first).collect();
    match listings(&link, compiled.iter().take(2).map(|case| case.label()).collect()).await {
        Ok(listings) => why.listings = listings,
        Err(cause) => why.failures.push(cause.to_string()),
    }
    show(&why);
    // The command profiles the usual build.
    let mut keys: Vec<_> = compiled.iter().map(|case| case.key.clone()).collect();
    keys.dedup();
    keys.truncate(MOST_PROFILED);
    if STATE.with_borrow(|state| state.may_profile() && state.epoch == epoch) {
        let _cores = CORES.lock().await;
        let job = ProfileJob { source: native_source(&link), cases: keys };
        why.flame_graphs = Some(local::call("api/profile", &job).await.map_err(|error| error.to_string()));
    }
    show(&Why { is_complete: true, ..why });
}

async fn count_instructions(link: &Link, cases: &[Case], why: &mut Why) -> Result<(), PageError> {
    let _cores = CORES.lock().await;
    let mut sandbox = prepare(link).await?.sandbox;
    for case in cases.iter().take(MOST_COUNTED) {
        let name = with_params(&case.label(), &case.key.params);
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

pub async fn show_wasm(link: Link, cases: Vec<String>, epoch: u64) -> Result<(), PageError> {
    dispatch(Message::Answered(epoch, Answer::Wasm(listings(&link, cases).await?)));
    Ok(())
}

/// After a failure the listings are empty, so that the picture stops waiting for them.
pub async fn picture_wasm(link: Link, cases: Vec<String>, epoch: u64) {
    let found = listings(&link, cases.clone()).await.inspect_err(|cause| tell(cause));
    let empty = |label| Listing { label, ..Listing::default() };
    dispatch(Message::Answered(
        epoch,
        Answer::PicturedWasm(found.unwrap_or(cases.into_iter().map(empty).collect())),
    ));
}

/// Each case's timed loop and what that calls. A name without a build stands for the first.
async fn listings(link: &Link, names: Vec<String>) -> Result<Vec<Listing>, PageError> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let _cores = CORES.lock().await;
    let Prepared { mut sandbox, parts, .. } = prepare(link).await?;
    let cases = lay_out("", &parts, &[("filter", ".")].into_iter().collect(), Vec::new())?.cases;
    let (labels, modules, mut table_indices) = (Array::new(), Array::new(), Vec::new());
    let mut found = Vec::new();
    for name in names {
        let is_wanted =
            |case: &&Case| case.role == Role::Case && (case.key.name == name || case.label() == name);
        let case = cases.iter().find(is_wanted).ok_or(PageError::NoSuchCase)?;
        let facts = sandbox.perform(&Job::Facts(case.clone())).await?.into_facts()?;
        table_indices.push(facts.loop_table_index.ok_or(PageError::NoTimedLoop)?);
        let module = match sandbox.source(case.source).clone() {
            Source::Module(module) => module.0,
            Source::OfLesson(name) => fetch(&name).await?,
            _ => fetch("course.wasm").await?,
        };
        found.push(case.key.name.clone());
        modules.push(&Uint8Array::from(&module[..]));
        labels.push(&JsValue::from(name));
    }
    let arguments = [labels.into(), modules.into(), Uint32Array::from(&table_indices[..]).into()];
    let listings: Vec<Listing> = serde_json::from_slice(tool_text("listings", &arguments).await?.as_bytes())?;
    Ok(listings.into_iter().zip(found).map(|(listing, case)| Listing { case, ..listing }).collect())
}
