use std::time::{Instant, SystemTime};
use tickbench::Suite;

pub fn declare(suite: &mut Suite) {
    let group = suite.group("system-clock");
    group.options().set("native-only", true).check_answers(false);
    group.case("Instant", |b| {
        b.iter(Instant::now);
    });
    group.case("SystemTime", |b| {
        b.iter(SystemTime::now);
    });
}
