use tickbench::{Suite, burn};

pub fn declare(suite: &mut Suite) {
    let group = suite.group("neighbour");
    group.case("first", |b| {
        b.iter(|| burn(200));
    });
    group.case("second", |b| {
        b.iter(|| burn(200));
    });

    let group = suite.group("leak");
    group.options().check_answers(false);
    group.case("list of visitors", |b| {
        // Nothing is ever removed, so each search is longer.
        let mut seen = Vec::new();
        b.iter(move || {
            seen.push(seen.len() as u32);
            seen.contains(&u32::MAX)
        });
    });
    group.case("log of requests", |b| {
        let mut log = String::new();
        b.iter(move || {
            log.push_str("GET /\n");
            log.lines().count()
        });
    });
}
