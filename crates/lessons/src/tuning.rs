use tickbench::{Suite, black_box};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("dot");
    group.param("len", [1000]);
    group.options().set("wasm-only", true);
    group.case("integers", |b| {
        let xs: Vec<i32> = (0..b.param("len")).map(|i: i32| i % 7).collect();
        let ys = xs.clone();
        b.iter(move || black_box(&xs).iter().zip(&ys).map(|(x, y)| x * y).sum::<i32>());
    });
    group.case("floats", |b| {
        let xs: Vec<f32> = (0..b.param("len")).map(|i: i32| (i % 7) as f32).collect();
        let ys = xs.clone();
        b.iter(move || black_box(&xs).iter().zip(&ys).map(|(x, y)| x * y).sum::<f32>());
    });
}
