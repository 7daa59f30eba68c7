//! Every lesson on every target: whether its claim held, the size of the effect, and the time.

use crate::{Options, header, seconds};
use tickbench_course::Course;
use tickbench_exchange::formats::read_record;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;

pub fn lessons(options: &Options) {
    table(&options.chosen(&["native", "chromium", "firefox", "webkit"]), false);
}

/// The short route on the coarse clock, as a room has it over plain HTTP.
pub fn route(options: &Options) {
    table(&options.chosen(&["chromium", "firefox", "webkit"]), true);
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
