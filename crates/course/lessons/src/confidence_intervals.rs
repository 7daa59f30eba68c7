use tickbench::{Suite, burn};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("twins");
    group.case("A", |b| {
        b.iter(|| burn(200));
    });
    group.case("A again", |b| {
        b.iter(|| burn(200));
    });
}
