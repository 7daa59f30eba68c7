//! Internal: stands in for the `bencher` crate, which is `#[bench]` with macros in place of the attribute.

pub use tickbench_libtest::{Bencher, black_box};

use std::borrow::Cow;

pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestDesc {
    pub name: TestName,
    pub ignore: bool,
}

pub type TestName = Cow<'static, str>;

pub enum TestFn {
    StaticBenchFn(fn(&mut Bencher)),
    DynBenchFn(Box<dyn TDynBenchFn>),
}

/// A benchmark that is made at run time.
pub trait TDynBenchFn: Send {
    fn run(&self, bencher: &mut Bencher);
}

/// Accepted and ignored: the command chooses what runs.
#[derive(Default)]
pub struct TestOpts {
    pub filter: Option<String>,
    pub run_ignored: bool,
    pub logfile: Option<std::path::PathBuf>,
    pub quiet: bool,
    pub test_threads: Option<usize>,
}

pub fn run_tests_console(_: &TestOpts, benchmarks: Vec<TestDescAndFn>) -> std::io::Result<bool> {
    tickbench_harness_common::begin();
    for TestDescAndFn { desc, testfn } in benchmarks.iter().filter(|benchmark| !benchmark.desc.ignore) {
        tickbench_libtest::declare(&desc.name, |bencher| {
            match testfn {
                TestFn::StaticBenchFn(function) => function(bencher),
                TestFn::DynBenchFn(benchmark) => benchmark.run(bencher),
            }
            Ok(())
        });
    }
    Ok(true)
}

/// Defines a function that lists benchmarks.
#[macro_export]
macro_rules! benchmark_group {
    ($group:ident, $($function:path),+ $(,)?) => {
        pub fn $group() -> ::std::vec::Vec<$crate::TestDescAndFn> {
            ::std::vec![$($crate::TestDescAndFn {
                desc: $crate::TestDesc { name: ::std::stringify!($function).into(), ignore: false },
                testfn: $crate::TestFn::StaticBenchFn($function),
            }),+]
        }
    };
}

/// Defines `main` from groups.
#[macro_export]
macro_rules! benchmark_main {
    ($($group:path),+ $(,)?) => {
        fn main() {
            $(let _ = $crate::run_tests_console(&::std::default::Default::default(), $group());)+
        }
    };
}
