use tickbench::Suite;

pub fn declare(suite: &mut Suite) {
    let group = suite.group("long-call");
    group.case("one loop", |b| {
        let data: Vec<u32> = (0..1_000).collect();
        b.iter(move || {
            let passes = (0..8_000).map(|pass| data.iter().map(|x| x ^ pass).fold(0, u32::wrapping_add));
            passes.fold(0, u32::wrapping_add)
        });
    });
}
