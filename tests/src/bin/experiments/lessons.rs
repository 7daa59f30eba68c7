//! Every lesson on every target: whether its claim held, the size of the effect, and the time.

use crate::costs::{TIME_A_RUN, browsers};
use crate::{Options, header, seconds};
use tickbench_course::Course;
use tickbench_exchange::formats::read_record;
use tickbench_tests::command::Desk;
use tickbench_tests::course::exercises;
use tickbench_tests::in_workspace;
use tickbench_tests::page::Page;

pub fn lessons(options: &Options) {
    table(&options.chosen(&["native", "chromium", "firefox", "webkit"]), false);
}

/// The short route on the coarse clock, as a room has it over plain HTTP.
pub fn route(options: &Options) {
    table(&options.chosen(&["chromium", "firefox", "webkit"]), true);
}

/// The warnings of each exercise, before its fix and after.
pub fn fixes(options: &Options) {
    let (desk, targets) = (Desk::default(), options.chosen(&["chromium", "firefox"]));
    header(&format!("Lesson | Language | {}", targets.join(" | ")));
    for (slug, flawed, fixed) in exercises() {
        let cell = |target: &&str| {
            let warnings = [&flawed, &fixed].map(|snippet| {
                desk.write("s.toml", snippet.to_toml());
                desk.run(&format!("run s.toml --on {target} --format json")).json()["results"][0]["warnings"]
                    .to_string()
            });
            warnings.join(" → ")
        };
        println!(
            "| {slug} | {:?} | {} |",
            flawed.language,
            targets.iter().map(cell).collect::<Vec<_>>().join(" | ")
        );
    }
}

/// Moves the last slider again and again. Resolves to the milliseconds until each new picture is laid out, sorted.
const TIME_A_SLIDER: &str = "(async () => {
    const slider = [...document.querySelectorAll('#picture .slider input')].at(-1), times = [];
    for (let move = 0; move < 21; move++) {
        await new Promise(requestAnimationFrame);
        const start = performance.now(), drawn = new Promise(done => new MutationObserver(done).observe(slider, { attributes: true }));
        slider.value = (Number(slider.value) + 1) % (Number(slider.max) + 1);
        slider.dispatchEvent(new Event('input', { bubbles: true }));
        await drawn;
        slider.getBoundingClientRect();
        times.push(performance.now() - start);
    }
    return times.sort((a, b) => a - b);
})()";

/// In the page: each lesson that has a slider or is on the short route, and the step of its slowest slider.
pub fn sliders(options: &Options) {
    let steps = [
        ("clock", Some(2)),
        ("calculate", Some(2)),
        ("dead-code", None),
        ("warm-up", Some(2)),
        ("confidence-intervals", Some(3)),
        ("long-tails", Some(2)),
        ("should-you", None),
    ];
    let served = Desk::default().serve("");
    header("Browser | Lesson | From Run to its finding | A slider's move, at the median | At most");
    for (engine, name) in browsers(options) {
        let page = Page::open(engine, 1280, &served.url);
        for (slug, step) in steps {
            page.go(&format!("/lesson/{slug}"));
            page.wait_for("document.querySelector('.opening figure')");
            let seconds = page.eval(TIME_A_RUN)[1].as_f64().unwrap_or_default();
            let moves = step.map(|step| {
                page.click(&format!("[data-do='show-step {step}']"));
                page.wait_for("document.querySelector('#picture .slider')");
                let times = page.eval(TIME_A_SLIDER);
                [10, 20]
                    .map(|index| format!("{:.0} ms", times[index].as_f64().unwrap_or_default()))
                    .join(" | ")
            });
            println!("| {name} | {slug} | {seconds:.1} s | {} |", moves.unwrap_or("– | –".into()));
        }
    }
}

fn table(targets: &[&str], is_for_room: bool) {
    let course =
        Course::from_json(&std::fs::read(in_workspace("dist/course.json")).expect("the site is built"))
            .expect("the course is sound");
    let (desk, flags) = (Desk::default(), if is_for_room { " --no-isolation --no-pinning" } else { "" });
    header(&format!("Lesson | {} | Warnings", targets.join(" | ")));
    for lesson in course.lessons.iter().filter(|lesson| lesson.is_on_short_route || !is_for_room) {
        let mut warnings = std::collections::BTreeSet::new();
        let mut cell = |target: &&str| {
            if *target == "native" && !lesson.runs_natively() {
                return "–".to_owned();
            }
            let summary = desk
                .run(&format!("run --lesson {} --on {target} --format json --out record{flags}", lesson.slug))
                .json();
            let results = summary["results"].as_array().into_iter().flatten();
            for result in results {
                let codes =
                    result["warnings"].as_array().into_iter().flatten().filter_map(|code| code.as_str());
                warnings.extend(
                    codes
                        .chain(result["error"].as_str())
                        .map(|code| format!("{} on {target}: {code}", result["name"].as_str().unwrap_or(""))),
                );
            }
            let (finding, time) = (
                &summary["findings"][target],
                seconds(&read_record(&desk.read("record")).expect("we wrote it")),
            );
            format!(
                "{} {}, {time:.1} s",
                if finding["held"] == true { "✓" } else { "✗" },
                finding["effect"].as_str().unwrap_or("")
            )
        };
        let cells: Vec<String> = targets.iter().map(&mut cell).collect();
        println!(
            "| {} {} | {} | {} |",
            lesson.number,
            lesson.slug,
            cells.join(" | "),
            warnings.into_iter().collect::<Vec<_>>().join("; ")
        );
    }
}
