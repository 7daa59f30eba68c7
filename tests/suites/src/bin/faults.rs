//! Cases that go wrong in every way, around one that does not.

use tickbench::{Suite, black_box};

#[allow(unconditional_recursion, reason = "it is meant to overflow the stack")]
fn recurse(depth: u64) -> u64 {
    black_box(&[depth; 32]);
    black_box(recurse(depth + 1))
}

fn suite() -> Suite {
    let mut suite = Suite::new("Faults");
    let group = suite.group("");
    group.options().check_answers(false);
    group.case("sound", |b| b.iter(|| tickbench::burn(100)));
    group.case("prints", |b| b.iter(|| println!("{{\"Failed\":\"forged\"}}")));
    group.case("panics", |b| b.iter(|| assert!(black_box(false), "on purpose")));
    group.case("aborts", |b| b.iter(|| (!black_box(false)).then(std::process::abort).is_some()));
    group.case("overflows", |b| b.iter(|| recurse(0)));
    // Untouched, so that it runs into the limit without filling the machine.
    group.case("hoards", |b| {
        b.iter(|| (0..40).map(|_| black_box(Vec::<u8>::with_capacity(1 << 30))).collect::<Vec<_>>().len())
    });
    group.case("hangs", |b| b.iter(|| while black_box(true) {}));
    suite.group("").case("native only", |b| b.iter(|| assert_eq!(tickbench::black_box(usize::BITS), 64)));
    suite
}

tickbench::main!(suite);
