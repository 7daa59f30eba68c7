use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tickbench::{Suite, burn};

/// It begins at a cache line, which holds sixteen of its counters.
#[repr(align(128))]
struct Counters([AtomicU32; 4096]);

fn counters() -> Counters {
    Counters([const { AtomicU32::new(0) }; 4096])
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("scaling");
    group.param("threads", [1, 2, 4]);
    group.case("arithmetic", |b| {
        // Each thread has its own work and shares nothing.
        b.iter(|| burn(1_000));
    });

    let group = suite.group("false-sharing");
    group.options().set("threads", 2).set("check-answers", false);
    group.case("far apart", |b| {
        let (counters, own) = (b.shared(counters), b.thread_index() * 64);
        b.iter(move || counters.0[own].fetch_add(1, Relaxed));
    });
    group.case("side by side", |b| {
        let (counters, own) = (b.shared(counters), b.thread_index());
        b.iter(move || counters.0[own].fetch_add(1, Relaxed));
    });
}
