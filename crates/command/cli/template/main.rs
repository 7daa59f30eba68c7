use tickbench::Suite;

fn suite() -> Suite {
    let mut suite = Suite::new(env!("CARGO_PKG_NAME"));

    // The cases of a group are compared with its first, once for each value of each param.
    let search = suite.group("search");
    search.param("len", [16, 1024]);
    search.case("linear", |b| {
        // This part is not timed.
        let sorted: Vec<u32> = (0..b.param("len")).collect();
        let wanted = sorted[sorted.len() * 3 / 4];
        // This part is. Return the result, so that the work cannot be optimised away.
        b.iter(move || sorted.iter().position(|&x| x == wanted));
    });
    search.case("binary", |b| {
        let sorted: Vec<u32> = (0..b.param("len")).collect();
        let wanted = sorted[sorted.len() * 3 / 4];
        b.iter(move || sorted.binary_search(&wanted).ok());
    });

    suite
}

tickbench::main!(suite);
