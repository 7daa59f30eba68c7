use tickbench::{Suite, burn};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("calculate");
    group.case("small job", |b| {
        // About a microsecond of arithmetic.
        b.iter(|| burn(600));
    });
}
