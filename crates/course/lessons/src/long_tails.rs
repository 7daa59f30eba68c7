use std::collections::HashMap;
use tickbench::Suite;

pub fn declare(suite: &mut Suite) {
    let group = suite.group("insert");
    group.param("entries", [100_000]).options().check_answers(false);
    group.case("growing map", |b| {
        let (entries, mut map) = (b.param::<usize>("entries"), HashMap::new());
        b.iter(move || {
            if map.len() == entries {
                map = HashMap::new();
            }
            map.insert(map.len(), 0_u64)
        });
    });
    group.case("reused map", |b| {
        let entries = b.param("entries");
        let mut map = HashMap::with_capacity(entries);
        b.iter(move || {
            if map.len() == entries {
                map.clear();
            }
            map.insert(map.len(), 0_u64)
        });
    });
}
