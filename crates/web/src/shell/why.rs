//! The evidence behind a result: instruction counts and code anywhere, and flame graphs from the command.

use super::inbox::{STATE, dispatch};
use super::{local, runner};
use crate::message::Message;
use crate::why::Why;
use tickbench_abi::protocol::Language;
use tickbench_engine::job::Job;
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::ProfileJob;
use tickbench_model::params::with_params;
use tickbench_model::record::Case;

/// Each part is shown as soon as it is known.
pub async fn explain(link: Link, cases: Vec<Case>) -> Result<(), String> {
    let mut why = Why::default();
    let (mut sandbox, cores) = runner::sandbox_of(&link).await?;
    for case in &cases {
        let count = sandbox.perform(&Job::Count(case.clone())).await?.into_count()?;
        why.instructions.extend(count.map(|count| (with_params(&case.key.name, &case.key.params), count)));
    }
    drop(cores);
    dispatch(Message::Explained(why.clone()));
    for case in cases.iter().filter(|case| case.key.language == Language::Rust).take(2) {
        dispatch(Message::CodeFound(
            case.key.name.clone(),
            runner::find_code(link.clone(), &case.key.name).await?,
        ));
    }
    if STATE.with_borrow(|state| state.may_profile()) {
        let _cores = runner::CORES.lock().await;
        let job = ProfileJob {
            source: runner::native_source(&link),
            cases: cases.into_iter().map(|case| case.key).collect(),
        };
        why.flame_graphs = Some(local::call("api/profile", &job).await);
    }
    dispatch(Message::Explained(Why { is_whole: true, ..why }));
    Ok(())
}
