use tickbench::Suite;

fn shuffled(len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(14);
    (0..len).map(|_| random.u32(..)).collect()
}

fn median(values: &mut [u32]) -> u32 {
    values.sort_unstable();
    values[values.len() / 2]
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("sort");
    group.param("len", [10_000]);
    group.case("same list", |b| {
        let mut list = shuffled(b.param("len"));
        b.iter(move || median(&mut list));
    });
    group.case("fresh list", |b| {
        let list = shuffled(b.param("len"));
        b.iter_batched(move || list.clone(), |mut copy| median(&mut copy));
    });
    group.case("fresh list, stable", |b| {
        let list = shuffled(b.param("len"));
        let stable_median = |mut copy: Vec<u32>| {
            copy.sort();
            copy[copy.len() / 2]
        };
        b.iter_batched(move || list.clone(), stable_median);
    });
}
