use tickbench::{Suite, black_box};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("dot");
    group.param("len", [1000]);
    group.options().set("wasm-only", true);
    group.case("integers", |b| {
        let xs = vec![2_i32; b.param("len")];
        let ys = xs.clone();
        b.iter(move || {
            let pairs = black_box(&xs).iter().zip(&ys);
            pairs.map(|(x, y)| x * y).sum::<i32>()
        });
    });
    group.case("floats", |b| {
        let xs = vec![2_f32; b.param("len")];
        let ys = xs.clone();
        b.iter(move || {
            let pairs = black_box(&xs).iter().zip(&ys);
            pairs.map(|(x, y)| x * y).sum::<f32>() as i32
        });
    });
}
