//! Internal: stands in for the `test` crate. The compiler expands `#[bench]` and `#[test]` into the
//! types below, and generates a `main` that hands them to [`test_main_static`] or [`test_main_env_args`].

pub use std::hint::black_box;
pub use std::process::ExitCode;
pub use {TestFn::*, TestName::*};

use tickbench_harness_common::{Declared, Facts, Timer, looped};

/// Where the real crate also keeps these.
pub mod bench {
    pub use super::{Bencher, black_box};
}

/// Takes the code to time.
pub struct Bencher {
    /// The bytes that one operation processes.
    pub bytes: u64,
    timer: Timer,
}

impl Bencher {
    /// Times `body` and the dropping of its output.
    pub fn iter<T, F: FnMut() -> T>(&mut self, body: F) {
        self.timer.time(looped(body), self.facts());
    }

    fn facts(&self) -> Facts {
        Facts { bytes: (self.bytes > 0).then_some(self.bytes as f64), ..Facts::default() }
    }
}

/// Declares one benchmark, which has no rivals.
pub fn declare(name: &str, benchmark: impl Fn(&mut Bencher) -> Result<(), String>) {
    // Benchmarks often set `bytes` after `iter`. In wasm, it is known from the untimed pass before.
    let mut bytes = 0;
    tickbench_harness_common::function(name, || {
        tickbench_harness_common::case(&Declared::alone(name), |timer| {
            let mut bencher = Bencher { bytes, timer: timer.clone() };
            benchmark(&mut bencher).unwrap_or_else(|cause| panic!("{cause}"));
            bytes = bencher.bytes;
            tickbench_harness_common::declare_afterwards(bencher.facts());
        });
    });
}

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    tickbench_harness_common::begin();
    for test in tests.iter().filter(|test| !test.desc.ignore) {
        if let (StaticTestName(name), StaticBenchFn(benchmark)) = (&test.desc.name, &test.testfn) {
            declare(name, benchmark);
        }
    }
    tickbench_harness_common::registered_functions();
}

/// What newer compilers call in place of [`test_main_static`].
pub fn test_main_env_args(tests: &[&TestDescAndFn]) -> ExitCode {
    test_main_static(tests);
    ExitCode::SUCCESS
}

pub fn assert_test_result<T: std::process::Termination>(result: T) -> Result<(), String> {
    let is_success = result.report() == std::process::ExitCode::SUCCESS;
    if is_success { Ok(()) } else { Err("the benchmark returned an error".into()) }
}

pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

pub enum TestFn {
    StaticTestFn(fn() -> Result<(), String>),
    StaticBenchFn(fn(&mut Bencher) -> Result<(), String>),
}

pub enum TestName {
    StaticTestName(&'static str),
}

pub struct TestDesc {
    pub name: TestName,
    pub ignore: bool,
    pub ignore_message: Option<&'static str>,
    pub source_file: &'static str,
    pub start_line: usize,
    pub start_col: usize,
    pub end_line: usize,
    pub end_col: usize,
    pub should_panic: ShouldPanic,
    pub compile_fail: bool,
    pub no_run: bool,
    pub test_type: TestType,
}

pub enum ShouldPanic {
    No,
    Yes,
    YesWithMessage(&'static str),
}

pub enum TestType {
    UnitTest,
    IntegrationTest,
    DocTest,
    Unknown,
}
