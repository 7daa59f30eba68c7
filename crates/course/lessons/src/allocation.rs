use tickbench::Suite;

fn numbers(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{number},")).collect()
}

pub fn declare(suite: &mut Suite) {
    let group = suite.group("join");
    group.param("count", [1_000]).options().set("profile", true);
    group.case("appending", |b| {
        let numbers = numbers(b.param("count"));
        b.iter(move || numbers.iter().fold(String::new(), |all, next| all + next));
    });
    group.case("copying", |b| {
        let numbers = numbers(b.param("count"));
        b.iter(move || numbers.iter().fold(String::new(), |all, next| format!("{all}{next}")));
    });
}
