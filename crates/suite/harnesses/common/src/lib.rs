//! Internal: what the stand-ins for other harnesses share.
//!
//! Their benchmarks are found by running the `main` that declares them: once to list them, and once
//! more in each fork, where the wanted one is served from inside its own call of `iter`.

#[cfg(target_os = "unknown")]
mod entropy;
mod platform;
mod state;
mod turn;

pub use inventory;
pub use state::Declared;
pub use tickbench::__private::protocol::Facts;
pub use tickbench::__private::settings::Settings;
pub use tickbench::__private::{Awaited, Batched, ByValue, Feed, Hooks, InPlace, Looped, Routine, drive};
pub use turn::{SelfTimed, Turn, batched, looped};

use platform::with_walk;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;

/// A function that an attribute has marked as declaring benchmarks.
pub struct Registered {
    pub path: &'static str,
    pub line: u32,
    pub declare: fn() -> Pin<Box<dyn Future<Output = ()>>>,
}

inventory::collect!(Registered);

tickbench::__count_allocations!();

/// Joins the host, unless that has been done.
pub fn begin() {
    with_walk(|_| {});
}

/// Runs a function that declares benchmarks, unless the wanted one is in another: its setup may be
/// slow, or fail here.
pub fn function(name: &str, declare: impl FnOnce()) {
    if with_walk(|walk| walk.enter_function(name)) {
        leave_after(declare);
    }
}

/// As [`function`], for a harness whose functions run in the order given, so that one may count on
/// what those before it have left behind.
pub fn function_in_sequence(name: &str, declare: impl FnOnce()) {
    if with_walk(|walk| walk.enter_function_in_sequence(name)) {
        leave_after(declare);
    }
}

/// Lists a benchmark, runs it once, or serves it, as the walk requires.
pub fn case(declared: &Declared, mut benchmark: impl FnMut(&Turn)) {
    if let Some(turn) = with_walk(|walk| walk.enter_case(declared)) {
        leave_after(|| {
            turn.untimed_turn().iter().for_each(&mut benchmark);
            benchmark(&turn);
            turn.check_timed();
        });
    }
}

/// As [`case`]. A panic in it ends the walk.
pub async fn async_case(declared: &Declared, mut benchmark: impl AsyncFnMut(&Turn)) {
    if let Some(turn) = with_walk(|walk| walk.enter_case(declared)) {
        benchmark(&turn).await;
        turn.check_timed();
        with_walk(|walk| walk.leave());
    }
}

/// Gives the bytes of one operation, for a benchmark that declares them only after it was timed.
pub fn declare_afterwards(facts: Facts) {
    with_walk(|walk| walk.later_facts = Some(facts));
}

/// Walks the [`Registered`] functions, in the order of their source.
pub fn registered_functions() {
    let mut functions: Vec<&Registered> = inventory::iter::<Registered>.into_iter().collect();
    functions
        .sort_by_key(|function| (function.path.rsplit_once("::").map(|(module, _)| module), function.line));
    if functions.is_empty() {
        return;
    }
    let all = async move {
        for function in functions {
            if with_walk(|walk| walk.enter_function(without_crate(function.path))) {
                (function.declare)().await;
                with_walk(|walk| walk.leave());
            }
        }
    };
    // SAFETY: it borrows nothing.
    unsafe { drive(all) };
}

/// A module path as harnesses print it.
pub fn without_crate(path: &str) -> &str {
    path.split_once("::").map_or("", |(_, below)| below)
}

/// In wasm nothing unwinds. The host calls `main` again instead, and the walk goes round what trapped.
fn leave_after(work: impl FnOnce()) {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => with_walk(|walk| walk.leave()),
        Err(_) => platform::give_up_innermost(),
    }
}
