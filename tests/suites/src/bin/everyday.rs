//! Each everyday body, as 20 units of work against as many as the param says.

use tickbench::{Bench, Suite, black_box};
use tickbench_suites::everyday::{NAMES, work_of};

fn time(b: &mut Bench, units: u32) {
    let mut work = work_of(&b.param::<String>("body"));
    b.iter(move || work(black_box(units)));
}

fn suite() -> Suite {
    let mut suite = Suite::new("Everyday Rust");
    let pair = suite.group("pair").param("body", NAMES).param("units", [20, 21, 24]);
    pair.case("a", |b| time(b, 20)).case("b", |b| time(b, b.param("units")));
    suite
}

tickbench::main!(suite);
