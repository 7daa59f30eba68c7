//! Two cases that check from the inside, on Linux, how their forks are kept.

use std::fs;
use std::time::{Duration, Instant};
use tickbench::{Bench, Suite};

/// A signal takes a moment to arrive, so this is waited for. Without one, it never comes true.
fn are_other_forks_stopped() -> bool {
    let stats = fs::read_dir("/proc").into_iter().flatten().flatten();
    let stats = stats.filter_map(|entry| fs::read_to_string(entry.path().join("stat")).ok());
    let fields = |stat: &str| stat.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let own = fields(&fs::read_to_string("/proc/self/stat").expect("this is Linux"));
    let (id, name, state, parent) = (0, 1, 2, 3);
    stats
        .map(|stat| fields(&stat))
        .filter(|other| other[parent] == own[parent] && other[name] == own[name] && other[id] != own[id])
        .all(|other| other[state] == "T")
}

fn watch(b: &mut Bench) {
    assert_eq!(
        fs::read_dir("/proc/self/task").expect("this is Linux").count(),
        1,
        "a thread of the harness runs"
    );
    let mut calls = 0;
    b.iter(move || {
        // The first call asks for an answer, before the rivals have been set up.
        calls += 1;
        let deadline = Instant::now() + Duration::from_secs(5);
        while calls > 1 && !are_other_forks_stopped() {
            assert!(Instant::now() < deadline, "a rival was left running");
        }
    });
}

fn suite() -> Suite {
    let mut suite = Suite::new("Rivals");
    suite.group("watch").case("a", watch).case("b", watch);
    suite
}

tickbench::main!(suite);
