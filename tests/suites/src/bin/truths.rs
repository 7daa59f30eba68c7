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

/// Times one short routine, whatever untimed work comes before each call.
fn time_after(b: &mut Bench, untimed: impl Fn() + 'static) {
    let make_input = move || {
        untimed();
        7
    };
    b.iter_batched(make_input, |input| chain(input, tickbench::black_box(6)));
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
    let setups = suite.group("setups");
    for (name, tokens) in [("none", 0), ("1 µs", 700), ("30 µs", 20_000), ("1 ms", 700_000)] {
        setups.case(name, move |b| time_after(b, move || tickbench::burn(tokens)));
    }
    setups.case("1 MiB", |b| time_after(b, || drop(tickbench::black_box(vec![1_u8; 1 << 20]))));
    suite
}

tickbench::main!(suite);
