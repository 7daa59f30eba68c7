use tickbench::{Suite, black_box};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("fold");
    group.case("constant", |b| {
        b.iter(|| 2.0_f64.sqrt().sqrt());
    });
    group.case("from state", |b| {
        let x = 2.0_f64;
        b.iter(move || x.sqrt().sqrt());
    });

    let group = suite.group("formula");
    group.param("len", [10, 100, 1_000]);
    group.case("plain sum", |b| {
        let len: u32 = b.param("len");
        b.elements(len as usize);
        b.iter(move || (0..len).fold(0, u32::wrapping_add));
    });
    group.case("opaque terms", |b| {
        let len: u32 = b.param("len");
        b.elements(len as usize);
        b.iter(move || (0..len).map(black_box).fold(0, u32::wrapping_add));
    });
}
