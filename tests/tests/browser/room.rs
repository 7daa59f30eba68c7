use fantoccini::key::Key;
use tickbench_tests::command::Desk;
use tickbench_tests::page::{Engine, Page, wait_until};
use tickbench_tests::room::{Room, run_of_dead_code};

const SLIDE_FITS: &str =
    "(slide => slide.scrollHeight <= slide.clientHeight)(document.querySelector('.slide'))";

#[test]
fn an_attendee_follows_votes_runs_and_wanders_through_a_restart() {
    let desk = Desk::default();
    let room = Room::open(&desk, "");
    let presenter = Page::open(Engine::Chromium, 1280, &room.presenter_url);
    presenter.wait_for("document.querySelector('.qr')");
    assert_eq!(presenter.text("#attendees-url"), room.attendees_url);
    assert_eq!(presenter.eval("location.search"), "", "the secret would be on the projector");
    presenter.go("/lesson/dead-code?forks=2&present=question");

    let attendee = Page::open(Engine::Firefox, 500, &room.attendees_url);
    attendee.wait_for("location.hash.endsWith('present=question')");
    // The name field is drawn anew outside the slides. The letters that follow are keys of the slides'.
    attendee.send_keys("[data-field=name-in-room]", "<img");
    for (fragment, letters) in
        [("/lesson/loops", " s"), ("/lesson/dead-code?forks=2&present=question", "rc=x>")]
    {
        presenter.go(fragment);
        attendee.wait_for(&format!("location.hash === '#{fragment}'"));
        attendee.type_keys(letters);
    }
    assert_eq!(attendee.text("[data-field=name-in-room]"), "<img src=x>");
    attendee.click("[data-do='predict 1']");
    presenter.wait_for_text("1 device, 1 vote, 0 results");
    presenter.go("/lesson/dead-code?forks=2&present=room");
    attendee.wait_for("location.hash.endsWith('present=run')");
    assert_eq!(attendee.count("iframe") + attendee.count("progress"), 0);

    attendee
        .wait_for("performance.getEntriesByType('resource').some(({ name }) => name.endsWith('unpack.js'))");
    drop(room);
    attendee.wait_for_text("Reconnecting");
    attendee.run();
    attendee.wait_for("document.querySelector('#finding')");
    for slug in ["threads", "tuning"] {
        attendee.go(&format!("/lesson/{slug}?forks=1&test=true"));
        attendee.run();
        assert!(
            attendee.count("#results .bar") > 0 && !attendee.text("main").contains("Cannot load"),
            "{}",
            attendee.text("main")
        );
    }
    let room = Room::open(&desk, "");
    presenter.wait_for_text("Firefox: 1 device");
    presenter.wait_for_text("#1 <img src=x>");
    assert_eq!(presenter.count("#board img"), 0);

    attendee.go("/course");
    presenter.press('n');
    presenter.wait_for_text("0 votes");
    assert_eq!(attendee.eval("location.hash"), "#/course");
    attendee.click("[data-do=follow]");
    attendee.wait_for("location.hash === '#/lesson/constant-folding?present=title'");
    attendee.assert_sound();

    room.fill(300, &run_of_dead_code(&desk, "-f 2"));
    presenter.go("/lesson/dead-code?present=room");
    presenter.wait_for_text("301 results");
    assert_eq!((presenter.count(".crowd circle"), presenter.eval(SLIDE_FITS)), (301, true.into()));
    presenter.in_another_tab(&room.presenter_url.replace("#/room", "#/lesson/loops"), || {
        presenter.wait_for_text("0 results")
    });
    room.submit("late", &serde_json::json!({ "named": "Late" }));
    presenter.wait_for_text("302 devices, 301 votes, 301 results");
    presenter.press(Key::Escape);
    presenter.go("/room");
    presenter.click("#attendees summary");
    presenter.click("[data-do='remove-attendee 0']");
    attendee.wait_for_text("has removed this device");
    presenter.click("[data-do='export-room record']");
    let shown =
        desk.run(&format!("report {}", presenter.downloaded("record.json").display())).exits(0).stdout;
    assert!(shown.contains("Simulated 299") && !shown.contains("<img"), "{shown}");
    presenter.assert_sound();
}

#[test]
fn two_outages_and_a_reload_lose_and_reorder_nothing() {
    let desk = Desk::default();
    let mut room = Room::open(&desk, "");
    let presenter = Page::open(Engine::Chromium, 1280, &room.presenter_url);
    presenter.wait_for("document.querySelector('.qr')");
    presenter.go("/lesson/dead-code?present=question");
    let attendee = Page::open(Engine::Firefox, 500, &room.attendees_url);
    presenter.wait_for_text("1 device");
    let journalled = |kind: &str| {
        let pattern = regex_lite::Regex::new(&format!(r#"{kind}"?[:=](\w+)"#)).unwrap();
        pattern
            .captures_iter(&desk.read("tickbench-room.jsonl"))
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (outage, choices) in [[0, 1, 2, 1], [2, 0, 1, 0]].into_iter().enumerate() {
        attendee.wait_for_text("Following the presenter");
        drop(room);
        choices.into_iter().for_each(|choice| attendee.click(&format!("[data-do='predict {choice}']")));
        for slide in ["title", "fix", "why"] {
            presenter.go(&format!("/lesson/dead-code?present={slide}"));
            presenter.wait_for("document.querySelector('.slide')");
        }
        assert!(!presenter.text("body").contains("Failed to fetch"));
        if outage == 1 {
            attendee.eval("void (location = 'about:blank')");
        }
        room = Room::open(&desk, "");
        if outage == 1 {
            attendee.load(&room.attendees_url);
        }
        let count = |kind| journalled(kind).split(' ').count();
        wait_until("the backlog", || {
            count("choice") >= 4 * (outage + 1) && count("present") >= 4 * (outage + 1)
        });
        attendee.wait_for("location.hash.includes('present=why')");
        presenter.go("/lesson/dead-code?present=question");
        attendee.wait_for("location.hash.includes('present=question')");
    }
    assert_eq!(journalled("choice"), "0 1 2 1 2 0 1 0");
    assert_eq!(journalled("present"), "question title fix why question title fix why question");
    attendee.wait_for("document.querySelector(`[data-do='predict 0'][aria-pressed=true]`)");

    let attendees_url = room.attendees_url.clone();
    attendee.in_another_tab(&attendees_url, || {
        attendee.wait_for("document.querySelector('#question')");
        drop(room);
        attendee.click("[data-do='predict 1']");
    });
    attendee.click("[data-do='predict 2']");
    let _room = Room::open(&desk, "");
    attendee.wait_for("!Object.keys(localStorage).some(key => key.includes('.outbox.'))");
    assert_eq!(journalled("choice"), "0 1 2 1 2 0 1 0 1 2");

    presenter.click("[data-do=restart]");
    presenter.click("[data-do='restart agreed']");
    attendee.wait_for("!document.querySelector('[aria-pressed=true]')");
    presenter.wait_for_text("1 device, 0 votes");
}

#[test]
fn a_rooms_own_suite_is_where_attendees_begin() {
    let desk = Desk::default();
    let room = Room::open(&desk, "@tests/suites/chain.toml");
    let attendee = Page::open(Engine::Chromium, 390, &room.attendees_url);
    attendee.fill("setting forks", "2");
    attendee.run();
    attendee.assert_sound();
    attendee.load(&room.presenter_url);
    attendee.wait_for_text("Chromium: 1 device");
}
