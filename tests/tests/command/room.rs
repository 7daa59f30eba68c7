use serde_json::json;
use tickbench_exchange::room::FILES_FOR_RUNS_LIST;
use tickbench_tests::command::{Desk, files_below, finish};
use tickbench_tests::in_workspace;
use tickbench_tests::room::{Room, dead_code, post, post_with, run_of_dead_code};

const JOURNAL: &str = "tickbench-room.jsonl";

#[test]
fn three_hundred_attendees_are_all_kept_through_a_kill_and_exported() {
    let desk = Desk::default();
    let room = Room::open(&desk, "");
    room.steer_to_dead_code();
    room.fill(300, &run_of_dead_code(&desk, "-f 2"));
    let (board, urls) = (room.board(), [room.presenter_url.clone(), room.attendees_url.clone()]);
    assert_eq!([&board["votes"], &board["results"]], [300, 300]);
    let groups = board["sections"][1]["bar_groups"].as_array().unwrap();
    assert_eq!(groups.iter().map(|group| &group[1]).collect::<Vec<_>>(), [150, 75, 75]);
    desk.run("room --listen 127.0.0.1:0").refuses("has it open");

    drop(room);
    desk.write(JOURNAL, desk.read(JOURNAL) + r#"{"did":[0,{"nam"#);
    let room = Room::open(&desk, "");
    assert_eq!([&room.presenter_url, &room.attendees_url], urls.each_ref());
    let mut resumed = room.board();
    assert!(resumed["resumption"].take().as_str().unwrap().contains("300 devices"));
    assert_eq!(resumed, board);

    room.as_presenter("room/direct", &json!({ "remove": 0 }));
    desk.write("room.json", room.export("record"));
    let summary = desk.run("report room.json --format json").exits(0).json();
    assert_eq!(summary["environments"].as_object().unwrap().len(), 299);
    assert_eq!(desk.run("report room.json --format html").exits(0).stdout, room.export("html"));
    assert!(
        !desk.read("room.json").contains("device-1")
            && !desk.read("room.json").contains(&urls[1][urls[1].len() - 32..])
    );
}

#[test]
fn only_the_presenter_steers_and_attendees_stay_within_limits() {
    let desk = Desk::default();
    let room = Room::open(&desk, "");
    let stranger = room.attendees_url.replace("room=", "room=guess");
    let status = |url: &str, route: &str| post(url, route, &json!({ "remove": 0, "device": "a" })).0;
    assert_eq!(
        ["room/direct", "room/watch", "room/export"].map(|route| status(&room.attendees_url, route)),
        [403; 3]
    );
    assert_eq!(["room/follow", "room/submit"].map(|route| status(&stranger, route)), [403; 2]);
    assert_eq!(
        ["api/compile", "api/native", "api/local"].map(|route| status(&room.presenter_url, route)),
        [403; 3]
    );

    let refusal = |device: &str, submission| {
        room.submit(device, &submission).1["Err"].as_str().unwrap_or_default().to_owned()
    };
    let run = |ns: f64| json!({ "measured": { "topic": dead_code(), "run": { "rows": [{ "name": "a", "ns": [ns] }] } } });
    let vote = |choice: usize| json!({ "voted": { "lesson": "dead-code", "choice": choice } });
    assert!(refusal("a", json!({ "named": "x".repeat(41) })).contains("40 characters"));
    assert!(
        refusal("a", vote(9)).contains("no such choice") && refusal("a", run(-1.0)).contains("out of bounds")
    );
    assert_eq!(refusal("a", run(5.0)), "");
    assert!(refusal("a", vote(0)).contains("before"));
    assert_eq!(room.submit("a", &json!({ "named": "x".repeat(256 << 10) })).0, 413);
    assert!((0..1_000).any(|_| room.submit("b", &vote(0)).0 == 429));
    assert_eq!(refusal("c", vote(1)), "");

    room.as_presenter("room/direct", &json!({ "remove": 0 }));
    room.steer_to_dead_code();
    assert_eq!(room.submit("a", &run(5.0)).0, 423);
    assert_eq!([&room.board()["votes"], &room.board()["results"]], [2, 0]);
    room.as_presenter("room/direct", &json!({ "restore": 0 }));
    assert_eq!(room.board()["results"], 1);

    room.as_presenter("room/direct", &json!({ "door": { "is_closed": true } }));
    assert_eq!(["c", "new"].map(|device| room.submit(device, &vote(0)).0), [200, 423]);
}

#[test]
fn one_address_cannot_take_every_seat() {
    let desk = Desk::default();
    let room = Room::open(&desk, "--base http://rooms.test");
    let port = serde_json::from_str::<serde_json::Value>(desk.read(JOURNAL).trim()).unwrap()["port"].clone();
    let url = room.attendees_url.replace("rooms.test", &format!("127.0.0.1:{port}"));
    let joins = |device: String, address: &str| {
        let forwarded = format!("10.9.9.{}, {address}", device.len());
        post_with(&url, "room/follow", &json!({ "device": device }), &[("x-forwarded-for", &forwarded)]).0
            == 200
    };
    assert_eq!((0..450).filter(|number| joins(format!("greedy-{number}"), "192.0.2.1")).count(), 400);
    assert!(joins("other".into(), "192.0.2.2"));
}

#[test]
fn neither_a_late_message_nor_a_damaged_line_costs_another() {
    let desk = Desk::default();
    desk.write(JOURNAL, "");
    let room = Room::open(&desk, "");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&desk.path().join(JOURNAL).metadata().unwrap()) & 0o777,
        0o600
    );
    for (device, order, name) in [("a", 1, "Ann"), ("b", 2, "Bob"), ("b", 1, "late"), ("c", 1, "Cy")] {
        let body = json!({ "device": device, "submission": { "named": name } });
        let order = format!("{device} {order}");
        assert_eq!(
            post_with(&room.attendees_url, "room/submit", &body, &[("x-tickbench-order", &order)]).0,
            200
        );
    }
    let names = json!([[0, "#1 Ann"], [1, "#2 Bob"], [2, "#3 Cy"]]);
    assert_eq!(room.board()["attendees"], names);
    drop(room);
    let whole = desk.read(JOURNAL);
    for damaged in ["{\"seated\":[1", "{\"format\""] {
        desk.write(JOURNAL, whole.replace(damaged, "\0\0"));
        assert_eq!(Room::open(&desk, "").board()["attendees"], names);
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_told_to_the_presenter_and_is_no_final_refusal() {
    let (desk, mut limited) = (Desk::default(), std::process::Command::new("sh"));
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" room --listen 127.0.0.1:0";
    limited.current_dir(desk.path()).args(["-c", script]).arg(tickbench_tests::command::program());
    let room = Room::start(limited);
    assert!(
        (0..100).any(|number| room.submit(&format!("device-{number}"), &json!({ "named": "x" })).0 == 507)
    );
    assert!(room.board()["trouble"].as_str().unwrap().contains(JOURNAL));
}

#[test]
fn a_stored_journal_and_record_open_and_other_files_are_left_alone() {
    let desk = Desk::default();
    let stored = std::fs::read_to_string(in_workspace("tests/fixtures/room-1/journal.jsonl")).unwrap();
    let on_any_port = regex_lite::Regex::new(r#""port":\d+"#).unwrap().replace(&stored, r#""port":0"#);
    desk.write(JOURNAL, format!("\u{FEFF}{}", on_any_port.replace('\n', "\r\n\r\n").trim_end()));
    let exported = Room::open(&desk, "").export("csv");
    let report = desk.run("report @tests/fixtures/room-1/record.json --format csv").exits(0).stdout;
    assert!(report.contains("dead/baseline") && report == exported);

    desk.run("room @tests/suites/chain.toml --listen 127.0.0.1:0").refuses("a room for other code");
    desk.write("notes.txt", "my notes");
    desk.run("room --journal notes.txt --listen 127.0.0.1:0").refuses("not a room's journal");
    assert_eq!(desk.read("notes.txt"), "my notes");
}

#[test]
fn a_certificate_or_a_proxys_address_gives_https() {
    let desk = Desk::default();
    let tool = |line: &str| {
        let words: Vec<&str> = line.split(' ').collect();
        finish(std::process::Command::new(words[0]).args(&words[1..]).current_dir(desk.path()))
            .exits(0)
            .stdout
    };
    tool(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=room -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem",
    );
    desk.run("room --cert cert.pem").refuses("no unencrypted private key");
    let room = Room::open(&desk, "--cert cert.pem --key key.pem");
    let head = tool(&format!(
        "curl --silent --head --compressed --noproxy * --cacert cert.pem {}",
        room.attendees_url
    ));
    assert!(
        room.attendees_url.starts_with("https://") && head.contains("require-corp") && head.contains("gzip"),
        "{head}"
    );

    let proxied = Room::open(&Desk::default(), "--base https://rooms.test/today");
    assert!(proxied.attendees_url.starts_with("https://rooms.test/today/?room="));
}

fn vote(room: &Room, order: u64, lesson: &str, choice: usize) {
    let body =
        json!({ "device": "phone", "submission": { "voted": { "lesson": lesson, "choice": choice } } });
    let answer = post_with(
        &room.attendees_url,
        "room/submit",
        &body,
        &[("x-tickbench-order", &format!("phone {order}"))],
    );
    assert_eq!(answer, (200, r#"{"Ok":null}"#.into()));
}

fn votes_of_phone(room: &Room) -> serde_json::Value {
    post(&room.attendees_url, "room/follow", &json!({ "device": "phone" })).1["Ok"]["votes"].take()
}

#[test]
fn a_devices_last_vote_counts_once_whatever_its_tabs_and_the_journal_do() {
    let desk = Desk::default();
    let room = Room::open(&desk, "");
    post(&room.attendees_url, "room/follow", &json!({ "device": "idle" }));
    vote(&room, 5, "dead-code", 2);
    vote(&room, 3, "loops", 1);
    drop(room);
    desk.write(JOURNAL, desk.read(JOURNAL).replace("{\"seated\"", "\0\0"));
    let room = Room::open(&desk, "");
    vote(&room, 4, "dead-code", 0);
    assert_eq!(votes_of_phone(&room), json!({ "dead-code": 2, "loops": 1 }));
    post(&room.attendees_url, "room/follow", &json!({ "device": "idle" }));
    room.steer_to_dead_code();
    assert_eq!(room.board()["attendees"], json!([[1, "#2 Device"], [2, "#3 Device"]]));
    assert_eq!(room.board()["votes"], 1);
}

#[test]
fn a_result_gives_way_to_a_restart_but_not_to_a_failure_or_another_tab() {
    let desk = Desk::default();
    let room = Room::open(&desk, "");
    vote(&room, 1, "dead-code", 2);
    vote(&room, 2, "loops", 1);
    for row in [json!({ "name": "good", "ns": [5.0] }), json!({ "name": "bad", "error": "it failed" })] {
        let result = json!({ "measured": { "topic": dead_code(), "run": { "rows": [row] } } });
        assert_eq!(room.submit("phone", &result).1, json!({ "Ok": null }));
    }
    assert!(room.export("csv").contains("good"));
    let loops = json!({ "lesson": { "slug": "loops", "knobs": {} } });
    room.as_presenter("room/direct", &json!({ "steer": { "fragment": "#/lesson/loops", "topic": loops } }));
    let projector = room.as_presenter("room/watch", &json!({ "device": "", "topic": dead_code() }));
    assert_eq!([&projector["board"]["results"], &room.board()["results"]], [1, 0]);

    room.as_presenter("room/direct", &json!({ "restart": { "lesson": "dead-code", "unix_ms": 7 } }));
    drop(room);
    let room = Room::open(&desk, "");
    assert_eq!(votes_of_phone(&room), json!({ "loops": 1 }));
    vote(&room, 3, "dead-code", 0);
    room.steer_to_dead_code();
    assert_eq!([&room.board()["votes"], &room.board()["results"]], [1, 0]);
}

#[test]
fn every_module_but_the_pages_own_is_listed_for_runs() {
    let site = in_workspace("dist");
    let listed: Vec<String> =
        serde_json::from_slice(&std::fs::read(site.join(FILES_FOR_RUNS_LIST)).unwrap()).unwrap();
    let mut unlisted: Vec<String> = files_below(&site).into_iter().map(|(name, _)| name).collect();
    unlisted.retain(|name| name.contains(".wasm") && !listed.contains(name));
    assert_eq!(unlisted, ["tickbench-figure_bg.wasm.xz", "tickbench-web_bg.wasm.xz"]);
}
