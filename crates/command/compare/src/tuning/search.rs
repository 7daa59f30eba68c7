//! Which builds are tried, in which order, and which of them leads. It knows no compiler and no engine.
//!
//! Each step adds a few switches to the best build so far, and keeps at most one of the results. That takes a dozen
//! builds where every combination would take over a hundred, and it has a best build whenever it is stopped.

use anyhow::Result;
use tickbench_analysis::Evidence;
use tickbench_analysis::risk::BUILD_CHOICE_LEVEL;
use tickbench_analysis::stats::Estimate;
use tickbench_builder::{Compilers, Size, Switches};
use tickbench_model::tuning::{Speedup, TriedBuild};
use tickbench_report::figures::{USUAL_LEVEL, rounded};

/// Inlining across crates is often what lets a loop be vectorised, so the first two are also tried together.
const RUST_STEPS: [&[&str]; 4] = [
    &["simd128", "lto=fat+codegen-units=1", "simd128+lto=fat+codegen-units=1"],
    &["opt-level=3", "opt-level=s"],
    &["allocator=talc", "allocator=rlsf"],
    &["wide-arithmetic"],
];
/// Rust beside C takes these too.
const C_STEPS: [&[&str]; 3] =
    [&["simd128", "lto=fat", "simd128+lto=fat"], &["opt-level=2", "opt-level=s"], &["wide-arithmetic"]];
const LAST_STEP: &str = "wasm-opt=3";
/// A switch must gain this much, or the build is simpler without it.
const LEAST_GAIN: f64 = 1.01;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Enough to drop clear losers.
    Brief,
    Full,
}

/// One build against the best so far.
#[derive(Clone)]
pub struct Contest {
    /// Its time over the best build's.
    pub evidence: Evidence,
    pub answers_match: Option<bool>,
}

impl Contest {
    /// By typical batches, which decide soonest.
    fn gain(&self) -> Estimate {
        self.evidence.typical.expect("every case that counts has a ratio").inverse()
    }
}

/// Why a build is left out.
#[derive(Clone)]
pub struct Skipped(pub String);

/// Where builds are made and measured.
pub trait Workbench {
    /// Why no more can be done, once that is so.
    fn reason_to_stop(&self) -> Option<String>;
    fn build(&mut self, build: &Switches, best: &Switches) -> Result<Size, Skipped>;
    /// One outcome for each rival.
    fn measure(
        &mut self,
        best: &Switches,
        rivals: &[Switches],
        effort: Effort,
    ) -> Result<Vec<Result<Contest, Skipped>>>;
    fn tell(&self, tried: &TriedBuild);
}

pub struct Search {
    pub best: Switches,
    /// Over the default.
    speedup: Estimate,
    pub tried: Vec<TriedBuild>,
    pub cut_short: Option<String>,
}

struct Rival {
    build: Switches,
    tried: TriedBuild,
    contest: Option<Contest>,
}

pub fn bounds(speedup: Estimate) -> Option<Speedup> {
    let interval = speedup.interval(USUAL_LEVEL);
    interval.bounds.map(|(low, high)| [interval.estimate, low, high].map(rounded))
}

/// `own` are the user's further switches, each of which gets a step.
pub fn steps(own: &[Switches], compilers: Compilers) -> Vec<Vec<Switches>> {
    let parsed =
        |texts: &[&str]| texts.iter().map(|text| Switches::parse(text).expect("it is ours")).collect();
    let of_compiler = match compilers {
        Compilers { has_c: true, .. } => &C_STEPS[..],
        Compilers { has_rust: true, .. } => &RUST_STEPS[..],
        _ => &[],
    };
    of_compiler
        .iter()
        .copied()
        .map(parsed)
        .chain(own.iter().map(|switches| vec![switches.clone()]))
        .chain([parsed(&[LAST_STEP])])
        .collect()
}

impl Rival {
    fn gain_bounds(&self, level: f64) -> Option<(f64, f64)> {
        self.contest
            .as_ref()
            .filter(|contest| contest.answers_match != Some(false))?
            .gain()
            .interval(level)
            .bounds
    }

    fn gain(&self) -> f64 {
        self.contest.as_ref().map_or(0.0, |contest| contest.gain().value)
    }
}

impl Search {
    pub fn from_default(size: Size) -> Search {
        let best = Switches::default();
        let tried = TriedBuild { speedup: Some([1.0; 3]), ..named(&best, &best, Ok(size)) };
        Search { best, speedup: Estimate::new(1.0, 0.0, 1e6), tried: vec![tried], cut_short: None }
    }

    pub fn run(&mut self, steps: &[Vec<Switches>], bench: &mut impl Workbench) -> Result<()> {
        for step in steps {
            self.step(step, bench)?;
        }
        Ok(())
    }

    fn step(&mut self, additions: &[Switches], bench: &mut impl Workbench) -> Result<()> {
        let mut rivals = Vec::new();
        for added in additions {
            self.cut_short = self.cut_short.take().or_else(|| bench.reason_to_stop());
            if self.cut_short.is_some() {
                break;
            }
            let build = self.best.with(added);
            let tried = named(&build, added, bench.build(&build, &self.best));
            rivals.push(Rival { build, tried, contest: None });
        }
        let mut running: Vec<&mut Rival> =
            rivals.iter_mut().filter(|rival| rival.tried.skipped.is_none()).collect();
        self.measure(&mut running, Effort::Brief, bench)?;
        let lows = running.iter().filter_map(|rival| Some(rival.gain_bounds(USUAL_LEVEL)?.0));
        let to_beat = lows.fold(LEAST_GAIN, f64::max);
        running.retain(|rival| rival.gain_bounds(USUAL_LEVEL).is_some_and(|(_, high)| high >= to_beat));
        let is_decided = running.len() == 1 && to_beat > LEAST_GAIN;
        if !is_decided && bench.reason_to_stop().is_none() {
            self.measure(&mut running, Effort::Full, bench)?;
        }
        let gaining = running
            .iter()
            .filter(|rival| rival.gain_bounds(BUILD_CHOICE_LEVEL).is_some_and(|(low, _)| low > 1.0));
        let chosen = gaining
            .filter(|rival| rival.gain() > LEAST_GAIN)
            .reduce(|simpler, next| if next.gain() > LEAST_GAIN * simpler.gain() { next } else { simpler });
        if let Some(Rival { build, contest: Some(contest), .. }) = chosen {
            (self.best, self.speedup) = (build.clone(), self.over_default(contest.gain()));
        }
        for Rival { tried, contest, .. } in rivals {
            if contest.is_none() {
                self.cut_short = self.cut_short.take().or_else(|| bench.reason_to_stop());
            }
            bench.tell(&tried);
            self.tried.push(tried);
        }
        Ok(())
    }

    fn over_default(&self, gain: Estimate) -> Estimate {
        self.speedup.over(gain.inverse()).unwrap_or(gain)
    }

    fn measure(&self, rivals: &mut [&mut Rival], effort: Effort, bench: &mut impl Workbench) -> Result<()> {
        if rivals.is_empty() {
            return Ok(());
        }
        let builds: Vec<Switches> = rivals.iter().map(|rival| rival.build.clone()).collect();
        for (rival, outcome) in rivals.iter_mut().zip(bench.measure(&self.best, &builds, effort)?) {
            match outcome {
                Ok(contest) => {
                    (rival.tried.gain, rival.tried.speedup) =
                        (bounds(contest.gain()), bounds(self.over_default(contest.gain())));
                    rival.tried.answers_match = contest.answers_match;
                    rival.contest = Some(contest);
                }
                // The brief figure stands if the time ran out after it.
                Err(_) if rival.contest.is_some() && bench.reason_to_stop().is_some() => {}
                Err(Skipped(cause)) => (rival.tried.skipped, rival.contest) = (Some(cause), None),
            }
        }
        Ok(())
    }
}

fn named(build: &Switches, added: &Switches, size: Result<Size, Skipped>) -> TriedBuild {
    TriedBuild {
        build: build.to_string(),
        added: added.to_string(),
        bytes: size.as_ref().ok().map(|size| size.bytes),
        gzipped_bytes: size.as_ref().ok().map(|size| size.gzipped_bytes),
        skipped: size.err().map(|Skipped(cause)| cause),
        ..TriedBuild::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each build has a true speed, which is measured to half a percent.
    struct Known {
        speed: fn(&str) -> f64,
        builds_left: usize,
        measured: Vec<String>,
    }

    impl Workbench for Known {
        fn reason_to_stop(&self) -> Option<String> {
            (self.builds_left == 0).then(|| "stopped".into())
        }

        fn build(&mut self, build: &Switches, _: &Switches) -> Result<Size, Skipped> {
            self.builds_left -= 1;
            if build.to_string().contains("wide") {
                Err(Skipped("no engine".into()))
            } else {
                Ok(Size::default())
            }
        }

        fn measure(
            &mut self,
            best: &Switches,
            rivals: &[Switches],
            _: Effort,
        ) -> Result<Vec<Result<Contest, Skipped>>> {
            let names: Vec<String> = rivals.iter().map(Switches::to_string).collect();
            self.measured.extend(names.clone());
            let ratio =
                |name: &str| Estimate::new((self.speed)(&best.to_string()) / (self.speed)(name), 0.005, 10.0);
            let contest = |name: &String| Contest {
                evidence: Evidence { typical: Some(ratio(name)), ..Evidence::default() },
                answers_match: Some(!name.contains("rlsf")),
            };
            Ok(names.iter().map(contest).map(Ok).collect())
        }

        fn tell(&self, _: &TriedBuild) {}
    }

    fn searched(speed: fn(&str) -> f64, builds_left: usize) -> (Search, Vec<String>) {
        let mut bench = Known { speed, builds_left, measured: Vec::new() };
        let mut search = Search::from_default(Size::default());
        search.run(&steps(&[], Compilers { has_rust: true, has_c: false }), &mut bench).unwrap();
        (search, bench.measured)
    }

    fn factor(build: &str, switch: &str, gain: f64) -> f64 {
        if build.contains(switch) { gain } else { 1.0 }
    }

    #[test]
    fn it_keeps_what_helps_even_only_together_and_never_a_build_whose_answers_differ() {
        let speed = |build: &str| {
            factor(build, "simd128+lto", 2.0)
                * factor(build, "opt-level=s", 0.7)
                * factor(build, "talc", 1.1)
                * factor(build, "rlsf", 1.5)
        };
        let (search, measured) = searched(speed, usize::MAX);
        assert_eq!(search.best.to_string(), "simd128+lto=fat+codegen-units=1+allocator=talc");
        assert!((search.speedup.value - 2.2).abs() < 1e-9);
        assert_eq!(measured.iter().filter(|build| build.contains("opt-level=s")).count(), 1);
        assert_eq!(
            search.tried.iter().filter_map(|tried| tried.skipped.as_deref()).collect::<Vec<_>>(),
            ["no engine"]
        );
    }

    #[test]
    fn a_switch_that_adds_nothing_is_left_out() {
        assert!(searched(|_| 1.0, usize::MAX).0.best.is_usual());
        assert_eq!(searched(|build| factor(build, "simd128", 2.0), usize::MAX).0.best.to_string(), "simd128");
    }

    #[test]
    fn a_search_that_is_stopped_keeps_what_it_has() {
        let (search, _) = searched(|build| factor(build, "simd128", 2.0), 1);
        assert_eq!((search.best.to_string(), search.tried.len()), ("simd128".into(), 2));
        assert_eq!(search.cut_short.as_deref(), Some("stopped"));
    }
}
