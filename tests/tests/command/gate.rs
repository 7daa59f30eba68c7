//! Each case here says how long it took, so no clock has a say in what the gate decides.

use tickbench_tests::command::Desk;

/// `ms` is JavaScript for the time of one call.
fn bench_file(cases: &[(&str, &str)]) -> String {
    let case = |(name, ms): &(&str, &str)| format!(".add('{name}', () => ({{ overriddenDuration: {ms} }}))");
    format!(
        "import {{ Bench }} from 'tinybench';\nawait new Bench(){}.run();",
        cases.iter().map(case).collect::<String>()
    )
}

#[test]
fn each_outcome_has_its_exit_status_and_names_its_cases() {
    let desk = Desk::default();
    desk.write("a.mjs", bench_file(&[("kept", "1"), ("edited", "1")]));
    desk.commit_all(".");
    let gate = |cases: &[(&str, &str)], more: &str| {
        desk.write("a.mjs", bench_file(cases));
        desk.run(&format!("run a.mjs --on node --against HEAD -f 3 -i 2 -bs 1 -wi 0 --fail-if-slower {more}"))
    };
    let edited = |ms| [("kept", "1"), ("edited", ms)];

    let passed = gate(&edited("1.05"), "50").exits(0);
    assert!(passed.stdout.contains("0 slower, 2 not slower, 0 could not tell"), "{}", passed.stdout);
    let tripped = gate(&edited("1.6"), "50 --format json").exits(1);
    assert!(tripped.stderr.contains("edited [now] on node is more than 50% slower"), "{}", tripped.stderr);
    assert_eq!(
        [0, 1].map(|index| tripped.json()["comparisons"][index]["gate"].clone()),
        ["not-slower", "slower"]
    );
    let undecided = gate(&edited("1.3"), "50").exits(3);
    assert!(undecided.stdout.contains("Could not tell whether edited [now]"), "{}", undecided.stdout);

    let removed = gate(&[("kept", "1")], "50 --filter edited --format json").exits(1).json();
    assert_eq!(
        (removed["removed"].to_string(), removed["added"].to_string()),
        ("[\"edited\"]".into(), "[]".into())
    );
}
