//! The course's benchmarks: an ordinary suite, one module for each lesson.
//!
//! The page shows this source and offers it in the editor, so a module uses only `tickbench` and
//! `fastrand`, keeps its helpers above `declare`, and writes each case as `group.case("name", |b| {`.
//!
//! ```
//! let _suite: tickbench::Suite = tickbench_lessons::suite();
//! ```

mod allocation;
mod branch_prediction;
mod caches;
mod calculate;
mod changing_state;
mod clock;
mod confidence_intervals;
mod constant_folding;
mod dead_code;
mod environment;
mod growth;
mod long_tails;
mod loops;
mod precise_and_wrong;
mod size_and_content;
mod stopwatch;
mod threads;
mod warm_up;

/// Every Rust benchmark of the course, in the order of its lessons.
pub fn suite() -> tickbench::Suite {
    let mut suite = tickbench::Suite::new("The tickbench course");
    clock::declare(&mut suite);
    calculate::declare(&mut suite);
    stopwatch::declare(&mut suite);
    dead_code::declare(&mut suite);
    constant_folding::declare(&mut suite);
    loops::declare(&mut suite);
    warm_up::declare(&mut suite);
    environment::declare(&mut suite);
    caches::declare(&mut suite);
    branch_prediction::declare(&mut suite);
    threads::declare(&mut suite);
    size_and_content::declare(&mut suite);
    changing_state::declare(&mut suite);
    allocation::declare(&mut suite);
    growth::declare(&mut suite);
    confidence_intervals::declare(&mut suite);
    precise_and_wrong::declare(&mut suite);
    long_tails::declare(&mut suite);
    suite
}
