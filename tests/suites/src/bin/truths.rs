//! Comparisons whose true answer is known.

use tickbench::{Bench, Opaque, Suite};
use tickbench_suites::{chain, time_chain};

/// Adds half again to the mean, in one call of 5,000.
fn with_rare_cost(b: &mut Bench, rounds: u32) {
    let (mut state, mut calls) = (1, 0_u64);
    b.iter(move || {
        calls += 1;
        state = chain(state, if calls % 5_000 == 0 { 2_501 * rounds } else { rounds });
        Opaque(state)
    });
}

fn suite() -> Suite {
    let mut suite = Suite::new("Known truths");
    let pair = suite.group("pair").param("rounds", [100]);
    pair.case("a", |b| time_chain(b, 100)).case("b", |b| time_chain(b, b.param("rounds")));
    for names in [["x", "y", "z"], ["z", "x", "y"], ["c", "b", "a"]] {
        let triplets = suite.group(format!("triplets-{}", names.concat()));
        names.into_iter().for_each(|name| _ = triplets.case(name, |b| time_chain(b, 100)));
    }
    let rare = suite.group("rare").param("rounds", [100]);
    rare.case("without", |b| time_chain(b, b.param("rounds")))
        .case("with", |b| with_rare_cost(b, b.param("rounds")));
    (0..50)
        .for_each(|number| _ = suite.group(format!("fifty-{number}")).case("chain", |b| time_chain(b, 100)));
    suite
}

tickbench::main!(suite);
