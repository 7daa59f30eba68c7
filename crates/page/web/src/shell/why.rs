//! The evidence behind a result: instruction counts and code anywhere, and flame graphs from the command.

use super::inbox::{STATE, dispatch};
use super::{local, runner};
use crate::error::PageError;
use crate::message::Message;
use crate::why::Why;
use tickbench_engine::job::{Finished, Job};
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::{ProfileJob, ServerError};
use tickbench_model::params::with_params;
use tickbench_model::record::Case;

const MOST_COUNTED: usize = 48;
const MOST_PROFILED: usize = 6;

/// Each part is shown as soon as it is known, and what fails leaves the rest.
pub async fn explain(link: Link, cases: Vec<Case>, epoch: u64) {
    let mut why = Why::default();
    let show = |why: &Why| dispatch(Message::Explained { epoch, why: why.clone() });
    if let Err(cause) = count_instructions(&link, &cases, &mut why).await {
        why.failures.push(cause.to_string());
    }
    show(&why);
    // Other values of a param have the same code, and the first stands for them.
    let first: Vec<&Case> =
        cases.iter().filter(|case| case.key.params == cases[0].key.params).take(MOST_PROFILED).collect();
    for case in first.iter().filter(|case| case.key.language.is_compiled()).take(2) {
        match runner::find_code(link.clone(), &case.key.name).await {
            Ok(text) => why.listings.push((case.key.name.clone(), text)),
            Err(cause) => why.failures.push(format!("{}: {cause}", case.key.name)),
        }
        show(&why);
    }
    if STATE.with_borrow(|state| state.may_profile() && state.epoch == epoch) {
        let _cores = super::cores::CORES.lock().await;
        let job = ProfileJob {
            source: runner::native_source(&link),
            cases: first
                .iter()
                .map(|case| case.key.clone())
                .filter(|key| key.language.is_compiled())
                .collect(),
        };
        why.flame_graphs =
            Some(local::call("api/profile", &job).await.map_err(|error| ServerError(error.to_string())));
    }
    show(&Why { is_whole: true, ..why });
}

async fn count_instructions(link: &Link, cases: &[Case], why: &mut Why) -> Result<(), PageError> {
    let (mut sandbox, _cores) = runner::sandbox_of(link).await?;
    for case in cases.iter().take(MOST_COUNTED) {
        let name = with_params(&case.key.name, &case.key.params);
        match sandbox.perform(&Job::Count(case.clone())).await.and_then(Finished::into_count) {
            Ok(count) => why.instructions.extend(count.map(|count| (name, count))),
            Err(cause) => why.failures.push(format!("{name}: {cause}")),
        }
    }
    let is_cut = cases.len() > MOST_COUNTED;
    why.failures.extend(
        is_cut.then(|| format!("Only the first {MOST_COUNTED} cases are counted: choose with a filter.")),
    );
    Ok(())
}
