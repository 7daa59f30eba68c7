use tickbench::{Suite, burn};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("neighbour");
    group.case("first", |b| {
        b.iter(|| burn(200));
    });
    group.case("second", |b| {
        b.iter(|| burn(200));
    });
}
