use tickbench::{Suite, black_box};

fn work(x: f64) -> f64 {
    x.sqrt()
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
}
