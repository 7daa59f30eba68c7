use tickbench::Suite;

// Whole numbers, so that the sum is exact in any order.
fn samples(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index % 16) as f32).collect()
}

// Four running sums, which the compiler can keep in one vector register.
#[cfg_attr(target_family = "wasm", target_feature(enable = "simd128"))]
fn sum_in_lanes(values: &[f32]) -> f32 {
    let (fours, rest) = values.as_chunks::<4>();
    let mut lanes = [0.0; 4];
    for four in fours {
        lanes = std::array::from_fn(|lane| lanes[lane] + four[lane]);
    }
    lanes.iter().chain(rest).sum()
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("vector");
    group.param("len", [4_096]);
    group.case("scalar", |b| {
        let values = samples(b.param("len"));
        b.iter(move || values.iter().sum::<f32>());
    });
    group.case("SIMD", |b| {
        let values = samples(b.param("len"));
        b.iter(move || sum_in_lanes(&values));
    });
}
