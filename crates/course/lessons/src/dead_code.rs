use tickbench::{Suite, black_box, consume};

fn mix(mut x: u64) -> u64 {
    for _ in 0..3 {
        x = (x ^ (x >> 31)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }
    x
}

fn fib(n: u32) -> u64 {
    (0..n).fold((0_u64, 1), |(a, b), _| (b, a.wrapping_add(b))).0
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("dead");
    group.options().check_answers(false);
    group.case("baseline", |b| {
        let x = 2.0_f64;
        b.iter(move || x);
    });
    group.case("discarded", |b| {
        let x = 2.0_f64;
        b.iter(move || {
            let _unused = x.sqrt();
            x
        });
    });
    group.case("returned", |b| {
        let x = 2.0_f64;
        b.iter(move || x.sqrt());
    });
    group.case("blackholed", |b| {
        let x = 2.0_f64;
        b.iter(move || {
            black_box(x.sqrt());
        });
    });

    let group = suite.group("unused-hash");
    group.options().check_answers(false);
    group.case("discarded", |b| {
        let x = 42;
        b.iter(move || {
            mix(x);
            x
        });
    });
    group.case("returned", |b| {
        let x = 42;
        b.iter(move || mix(x));
    });
    group.case("one of two results", |b| {
        let (x, y) = (42, 43);
        b.iter(move || (mix(x), mix(y)).1);
    });
    group.case("both results", |b| {
        let (x, y) = (42, 43);
        b.iter(move || consume!(mix(x), mix(y)));
    });

    let group = suite.group("unused-fib");
    group.options().check_answers(false);
    group.case("discarded", |b| {
        let n = 30;
        b.iter(move || {
            fib(n);
            n
        });
    });
    group.case("returned", |b| {
        let n = 30;
        b.iter(move || fib(n));
    });
    group.case("alive by accident", |b| {
        // The parser is compiled apart, so nothing proves it pure.
        let text = "832040.5";
        b.iter(move || drop(text.parse::<f64>()));
    });
}
