use crate::{ENGINES, link_to, open};
use tickbench_tests::command::Desk;
use tickbench_tests::static_host::StaticHost;

#[test]
fn a_link_reaches_neither_the_network_nor_the_site() {
    for engine in ENGINES {
        let desk = Desk::default();
        let witness = StaticHost::start(desk.path());
        let snippet =
            std::fs::read_to_string(tickbench_tests::in_workspace("tests/suites/reach-out.toml")).unwrap();
        let (page, _served) = open(engine, 1280, &link_to(&snippet.replace("WITNESS/", &witness.url)));
        page.run();
        assert_eq!(
            page.text("#results .failure span"),
            "line 1: Error: origin null, reached nothing",
            "{engine:?}"
        );
        assert_eq!(witness.requests(), [""; 0]);

        // The witness does hear the page itself, so its silence means something.
        page.eval(&format!("fetch('{}page', {{ mode: 'no-cors' }}).then(() => 0, () => 0)", witness.url));
        assert_eq!(witness.requests(), ["page"]);
    }
}

#[test]
fn each_kind_of_runaway_ends_with_a_message_and_spares_the_rest() {
    let faults = [
        ("for (;;) {}", "time-out"),
        ("return new Promise(() => {});", "time-out"),
        ("throw { toString() { throw 1; } };", "cannot be printed"),
        ("for (;;) console.log(1);", "time-out"),
        ("for (;;) postMessage(1);", "printed more than"),
        ("return new Uint8Array(2 ** 50);", "RangeError"),
        ("(function f() { f(); })();", "line 1"),
        (
            "Object.defineProperty(Object.prototype, \"ns\", { get: () => -1, set() {}, configurable: true }); return 1;",
            "not a reply",
        ),
    ];
    let cases: String = faults
        .iter()
        .enumerate()
        .map(|(index, (code, _))| format!("[[case]]\nname = '{index}'\ncode = '{code}'\n"))
        .collect();
    let link = link_to(&format!(
        "settings = {{ timeout = '2s', forks = 2 }}\n[[case]]\nname = 'sound'\ncode = 'return Math.random()'\n{cases}"
    ));
    for engine in ENGINES {
        let (page, _served) = open(engine, 1280, &link);
        page.run();
        let messages = page.text("#results .failure span");
        assert_eq!(messages.lines().count(), faults.len(), "{engine:?}: {messages}");
        messages.lines().zip(faults).for_each(|(message, (code, cause))| {
            assert!(message.contains(cause), "{engine:?}, {code}: {message}")
        });
        assert_eq!(page.count("#results .bar:first-child .interval"), 1);
    }
}

#[test]
fn stop_ends_an_endless_loop_and_the_next_run_works() {
    for engine in ENGINES {
        let (page, _served) = open(engine, 1280, "/editor");
        page.fill("setting timeout", "1h");
        page.fill("setting forks", "2");
        page.fill("case-code 0", "for (;;) {}");
        page.click("#run");
        page.wait_for(
            "document.querySelector('iframe') && document.querySelector('#run').textContent === 'Stop'",
        );
        page.run();
        assert_eq!(page.count("iframe"), 0);
        page.fill("case-code 0", "return 499500;");
        page.run();
        assert_eq!((page.count("#results .estimate"), page.count(".failure")), (3, 0));
    }
}
