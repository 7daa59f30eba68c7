use tickbench::{Suite, burn};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("twins");
    group.case("A", |b| {
        b.iter(|| burn(200));
    });
    group.case("A again", |b| {
        b.iter(|| burn(200));
    });

    let group = suite.group("change");
    group.case("before", |b| {
        b.iter(|| burn(200));
    });
    group.case("5% more work", |b| {
        b.iter(|| burn(210));
    });
}
