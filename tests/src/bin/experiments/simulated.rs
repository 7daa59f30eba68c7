//! Every simulated scenario in every preset, on seeds that the tests do not use.

use crate::{Options, header};
use tickbench_tests::scenarios::{Rates, SCENARIOS, Scenario};

const FIRST_SEED: u32 = 1_000_000;

pub fn simulated(options: &Options) {
    let presets = options.chosen(&["quick", "default", "thorough"]);
    header(&format!("Lowest coverage, and most often `same` | {}", presets.join(" | ")));
    let runs = options.repeats.unwrap_or(1_000) as u32;
    for scenario in SCENARIOS {
        let cells: Vec<String> = presets.iter().map(|preset| worst_of_four(scenario, preset, runs)).collect();
        println!("| {} | {} |", scenario.name, cells.join(" | "));
    }
}

/// Quiet and busy, with 2 and with 5 cases.
fn worst_of_four(scenario: Scenario, preset: &str, runs: u32) -> String {
    let all: Vec<Rates> = std::thread::scope(|scope| {
        let of = |scenario: Scenario| {
            scope.spawn(move || {
                [2, 5].map(|cases| scenario.rates(cases, preset, FIRST_SEED..FIRST_SEED + runs))
            })
        };
        [of(scenario), of(scenario.busy())]
            .into_iter()
            .flat_map(|thread| thread.join().expect("it ran"))
            .collect()
    });
    let covered = all.iter().map(|rates| rates.covered).fold(1.0, f64::min);
    let called_same = all.iter().map(|rates| rates.called_same).fold(0.0, f64::max);
    format!("{:.1}%, {:.1}%", 100.0 * covered, 100.0 * called_same)
}
