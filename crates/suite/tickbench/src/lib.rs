//! Write a benchmark suite once, and run it natively and in browsers with the `tickbench` command.
//!
//! A suite is a binary crate whose `main` comes from [`main!`]:
//!
//! ```no_run
//! use tickbench::Suite;
//!
//! fn suite() -> Suite {
//!     let mut suite = Suite::new("Two ways to sum");
//!     let sum = suite.group("sum");
//!     sum.param("len", [100, 10_000]);
//!     sum.case("iterator", |b| {
//!         let data: Vec<u64> = (0..b.param("len")).collect(); // not timed
//!         b.iter(move || data.iter().sum::<u64>()); // timed, and the result is consumed
//!     });
//!     sum.case("fold", |b| {
//!         let data: Vec<u64> = (0..b.param("len")).collect();
//!         b.iter(move || data.iter().fold(0, |total, x| total + x));
//!     });
//!     suite
//! }
//!
//! tickbench::main!(suite);
//! ```
//!
//! The cases of a group are compared with its first, once for each combination of params.

#![warn(missing_docs)]

mod allocator;
mod awaited;
mod bench;
mod blackhole;
mod counter;
mod error;
mod executor;
mod fixture;
mod fork;
mod heap;
mod hooks;
mod options;
mod panics;
mod routine;
mod small_json;
#[doc(hidden)]
pub mod snippet;
mod suite;
mod trial;

pub use bench::Bench;
pub use blackhole::{Opaque, black_box, burn};
pub use counter::Counter;
pub use fixture::Fixture;
pub use options::{Mode, Options};
pub use suite::{Group, Suite};

/// Defines `main` from a function that returns a [`Suite`].
///
/// To count allocations, the command makes a second build, in which this also installs a global allocator. A suite
/// with an allocator of its own writes `main!(suite, own_allocator)`, and its counts are reported as not known.
#[macro_export]
macro_rules! main {
    ($suite:expr) => {
        $crate::__count_allocations!();
        $crate::main!($suite, own_allocator);
    };
    ($suite:expr, own_allocator) => {
        fn main() {
            $crate::__private::start(|| {
                ::std::boxed::Box::new(::std::convert::identity::<$crate::Suite>($suite()))
            });
        }
    };
}

#[cfg(feature = "count-allocations")]
#[doc(hidden)]
#[macro_export]
macro_rules! __count_allocations {
    () => {
        #[global_allocator]
        static TICKBENCH_ALLOCATOR: $crate::__private::CountingAllocator =
            $crate::__private::CountingAllocator;
    };
}

#[cfg(not(feature = "count-allocations"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __count_allocations {
    () => {};
}

/// For this project's macros and crates only. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::allocator::CountingAllocator;
    pub use crate::awaited::Awaited;
    pub use crate::error::SuiteError;
    pub use crate::executor::drive;
    #[cfg(target_os = "unknown")]
    pub use crate::fork::wasm_entropy;
    pub use crate::fork::{Catalogue, HAS_THREADS, SuiteSubject, anchor_address, guest, start};
    pub use crate::hooks::Hooks;
    pub use crate::routine::{Batched, ByValue, Feed, InPlace, Looped, Routine};
    pub use crate::trial::Trial;
    pub use tickbench_abi::{protocol, settings, timing};
}
