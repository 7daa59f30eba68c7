//! Each everyday body, as its usual units of work against as many as the param says.

use tickbench::{Bench, Suite, black_box};
use tickbench_suites::everyday::{NAMES, baseline_units, work_of};
use tickbench_suites::unseen;

fn time(b: &mut Bench, units: u32) {
    let body: String = b.param("body");
    let mut work = unseen::work_of(&body).unwrap_or_else(|| work_of(&body));
    b.iter(move || work(black_box(units)));
}

fn suite() -> Suite {
    let mut suite = Suite::new("Everyday Rust");
    let pair = suite.group("pair").param("body", NAMES).param("units", [20, 21, 24]);
    pair.case("a", |b| time(b, baseline_units(b.param("units")))).case("b", |b| time(b, b.param("units")));
    suite
}

tickbench::main!(suite);
