use tickbench::{Suite, black_box, burn};

fn work(x: f64) -> f64 {
    x.sqrt()
}

fn step(x: u64) -> u64 {
    (0..2).fold(x, |x, _| (x ^ (x >> 7)).wrapping_mul(31))
}

#[inline(never)]
fn step_apart(x: u64) -> u64 {
    step(x)
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("repeat");
    group.param("times", [100]).options().check_answers(false);
    group.case("own loop", |b| {
        let (x, times) = (2.0, b.param("times"));
        b.ops_per_invocation(times);
        b.iter(move || (0..times).map(|_| work(x)).sum::<f64>());
    });
    group.case("each consumed", |b| {
        let (x, times) = (2.0, b.param("times"));
        b.ops_per_invocation(times);
        b.iter(move || {
            for _ in 0..times {
                black_box(work(black_box(x)));
            }
        });
    });

    let group = suite.group("call");
    group.case("inlined", |b| {
        let x = 42;
        b.iter(move || step(x));
    });
    group.case("not inlined", |b| {
        let x = 42;
        b.iter(move || step_apart(x));
    });
    group.case("dynamic", |b| {
        let (x, step): (u64, Box<dyn Fn(u64) -> u64>) = (42, Box::new(step));
        b.iter(move || step(x));
    });

    let group = suite.group("burn");
    group.param("tokens", [100, 1_000, 10_000]);
    group.case("cpu", |b| {
        let tokens = b.param("tokens");
        b.iter(move || burn(tokens));
    });
}
