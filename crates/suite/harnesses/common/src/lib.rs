//! Internal: what the stand-ins for other harnesses share.
//!
//! Their benchmarks are found by a search, which runs the user's `main`: once to list them, and once more in each
//! fork until it reaches the wanted one. That one is served from inside its own call of `iter`.

#[cfg(target_os = "unknown")]
mod entropy;
mod platform;
mod search;
mod timer;

pub use inventory;
pub use search::Declared;
pub use tickbench::__private::protocol::Facts;
pub use tickbench::__private::settings::Settings;
pub use tickbench::__private::{Awaited, Batched, ByValue, Feed, Hooks, InPlace, Routine, drive};
pub use timer::{SelfTimed, Timer, batched, looped};

use platform::with_search;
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

/// Declares setters that take a value and ignore it, since the run sizes itself and draws its own plots.
#[macro_export]
macro_rules! ignored_settings {
    ($receiver:ty: $($name:ident($($argument:ty),*)),* $(,)?) => {$(
        /// Accepted and ignored.
        pub fn $name(self: $receiver $(, _: $argument)*) -> $receiver {
            self
        }
    )*};
}

/// Joins the host, unless that has been done.
pub fn begin() {
    with_search(|_| {});
}

/// Runs a function that declares benchmarks, unless the wanted one is in another: its setup may be
/// slow, or fail here.
pub fn function(name: &str, declare: impl FnOnce()) {
    if with_search(|search| search.enter_function(name)) {
        leave_after(declare);
    }
}

/// As [`function`], for a harness whose functions run in the order given, so that one may count on
/// what those before it have left behind.
pub fn function_in_sequence(name: &str, declare: impl FnOnce()) {
    if with_search(|search| search.enter_function_in_sequence(name)) {
        leave_after(declare);
    }
}

/// Lists a benchmark, runs it once, or serves it, as the search requires.
pub fn case(declared: &Declared, mut benchmark: impl FnMut(&Timer)) {
    if let Some(timer) = with_search(|search| search.enter_case(declared)) {
        leave_after(|| {
            // In wasm a timed `iter` never returns, so an untimed pass first lets the code after it run.
            if cfg!(target_family = "wasm") && timer.is_timed() {
                benchmark(&Timer::once());
            }
            benchmark(&timer);
            timer.check_timed();
        });
    }
}

/// As [`case`]. A panic in it ends the search.
pub async fn async_case(declared: &Declared, mut benchmark: impl AsyncFnMut(&Timer)) {
    if let Some(timer) = with_search(|search| search.enter_case(declared)) {
        benchmark(&timer).await;
        timer.check_timed();
        with_search(|search| search.leave());
    }
}

/// Gives the bytes of one operation, for a benchmark that declares them only after it was timed.
pub fn declare_afterwards(facts: Facts) {
    with_search(|search| search.later_facts = Some(facts));
}

/// Runs the [`Registered`] functions, in the order of their source.
pub fn registered_functions() {
    let mut functions: Vec<&Registered> = inventory::iter::<Registered>.into_iter().collect();
    functions
        .sort_by_key(|function| (function.path.rsplit_once("::").map(|(module, _)| module), function.line));
    if functions.is_empty() {
        return;
    }
    let all = async move {
        for function in functions {
            if with_search(|search| search.enter_function(without_crate(function.path))) {
                (function.declare)().await;
                with_search(|search| search.leave());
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

/// In wasm nothing unwinds. The host calls `main` again instead, and the search skips what trapped.
fn leave_after(work: impl FnOnce()) {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => with_search(|search| search.leave()),
        Err(_) => platform::give_up_innermost(),
    }
}
