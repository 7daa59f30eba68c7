//! Each diagnosis, with a case that raises it and a sound twin, on a fake clock.

#[path = "diagnoses/random_answers.rs"]
mod random_answers;

use tickbench_analysis::{Diagnosis, analyse};
use tickbench_model::record::{Batch, Dropped};
use tickbench_tests::simulation::*;

#[test]
fn each_diagnosis_has_a_case_that_raises_it_and_a_twin_that_does_not() {
    let cases = [
        (Diagnosis::DeadCode, Body::of(EMPTY_LOOP_NS), Body::of(1.0)),
        (Diagnosis::NotScaling, Body { is_folded: true, ..PLAIN }, PLAIN),
        (Diagnosis::ResultsDiffer, Body { answer: 1, ..PLAIN }, PLAIN),
        (
            Diagnosis::StateChanges,
            Body { first_call_ns: 500e3, ..Body::of(20e3) },
            Body { first_call_ns: 20e3, ..Body::of(20e3) },
        ),
        (Diagnosis::StillWarming, Body { warm_up_ns: 150e6, ..PLAIN }, Body { warm_up_ns: 3e6, ..PLAIN }),
        (Diagnosis::Drifting, Body { leak_per_ms: 0.01, ..PLAIN }, PLAIN),
        (Diagnosis::ForksDisagree, Body { odd_forks: 0.5, ..PLAIN }, Body { odd_forks: 0.03, ..PLAIN }),
        (
            Diagnosis::Multimodal,
            Body { odd_batches: 0.6, ..PLAIN },
            Body { rare_cost: Some((100_000, 1e6)), ..PLAIN },
        ),
        (Diagnosis::DebugBuild, Body { is_debug: true, ..PLAIN }, PLAIN),
    ];
    for (diagnosis, faulty, sound) in cases {
        let rows = result(FINE, &[PLAIN, faulty, sound], &[]).rows;
        assert!(rows[1].diagnoses.contains(&diagnosis), "{diagnosis:?} is not in {:?}", rows[1].diagnoses);
        assert_eq!(
            (&rows[0].diagnoses[..], &rows[2].diagnoses[..]),
            (&[][..], &[][..]),
            "the twin of {diagnosis:?}"
        );
    }
}

#[test]
fn diagnoses_of_the_machine() {
    let of =
        |machine, settings: &[(&str, &str)]| result(machine, &[PLAIN; 2], settings).rows.remove(0).diagnoses;
    // The neighbour is busy half the time, and only the empty loop's rounds can show it.
    let is_called_noisy = |seed: &u32| {
        let record = simulate(Machine { burst_rate: 0.4, ..FINE }, &[PLAIN; 2], &[], *seed).record;
        analyse(&record).set_results[0].rows[0].diagnoses == [Diagnosis::NoisyMachine]
    };
    let noisy_runs = (0..50).filter(is_called_noisy).count();
    assert!(noisy_runs >= 15, "{noisy_runs}");
    let collecting = Body { rare_cost: Some((10_000, 3e6)), ..PLAIN };
    assert_eq!(result(FINE, &[collecting; 2], &[]).rows[0].diagnoses, []);
    assert_eq!(of(Machine { slow_spells: 1.0, ..FINE }, &[]), []);
    assert_eq!(of(Machine::quiet(FIREFOX), &[("time", "2ms")]), [Diagnosis::CoarseClock]);
    assert_eq!(of(Machine { drift: 0.1, ..Machine::quiet(FIREFOX) }, &[]), []);

    let mut record = simulate(FINE, &[PLAIN; 2], &[("forks", "4")], 1).record;
    (record.rounds[3].dropped, record.targets[0].is_unoptimised) = (Some(Dropped::TabHidden), true);
    let result = analyse(&record).set_results.remove(0);
    assert_eq!(
        (result.rounds, &result.rows[0].diagnoses[..]),
        (3, &[Diagnosis::TabHidden, Diagnosis::SlowEngine][..])
    );
}

#[test]
fn a_nanosecond_is_alive_even_if_the_empty_loop_pays_a_cycle_in_most_forks() {
    let mut record = simulate(FINE, &[Body::of(0.9), Body::of(0.55)], &[("forks", "3")], 1).record;
    let empty_loop = record.sets[0].empty_loop.unwrap();
    let empty_loop_forks =
        record.rounds.iter_mut().flat_map(|round| &mut round.forks).filter(|fork| fork.case == empty_loop);
    empty_loop_forks.skip(1).flat_map(|fork| &mut fork.batches).for_each(|batch| batch.2 *= 2);
    let rows = analyse(&record).set_results.remove(0).rows;
    assert_eq!((&rows[0].diagnoses[..], &rows[1].diagnoses[..]), (&[][..], &[Diagnosis::DeadCode][..]));
}

#[test]
fn a_size_that_does_not_reach_the_code_is_not_scaling() {
    let mut part = part(2);
    part.manifest.groups[0].params = [("len".to_owned(), vec!["10".to_owned(), "1000".into()])].into();
    let mut record = simulate_parts(FINE, &[PLAIN; 2], &[part], &[("forks", "4")], 1).record;
    for fork in record.rounds.iter_mut().flat_map(|round| &mut round.forks) {
        let key = &record.cases[fork.case].key;
        let Some(len) = key.params.get("len").map(|len| len.parse::<u64>().unwrap()) else { continue };
        fork.facts.elements = Some(len as f64);
        if key.name == "b" {
            fork.batches.iter_mut().chain(&mut fork.short_batches).for_each(|batch| batch.2 *= len);
        }
    }
    let set_results = analyse(&record).set_results;
    let found: Vec<_> =
        set_results.iter().flat_map(|result| &result.rows).map(|row| &row.diagnoses[..]).collect();
    assert_eq!(found, [&[Diagnosis::NotScaling][..], &[], &[Diagnosis::NotScaling], &[]]);
}

#[test]
fn batches_that_grew_before_the_machine_slowed_are_still_scaling() {
    let mut record = simulate(FINE, &[PLAIN; 2], &[("forks", "4")], 1).record;
    let forks = record.rounds.iter_mut().flat_map(|round| &mut round.forks);
    for fork in forks.filter(|fork| !fork.short_batches.is_empty()) {
        fork.batches = [vec![Batch(0, 2000, 600_000); 8], vec![Batch(0, 4000, 1_200_000); 2]].concat();
        fork.short_batches = vec![Batch(0, 1000, 600_000); 3];
    }
    let rows = analyse(&record).set_results.remove(0).rows;
    assert!(rows.iter().all(|row| !row.diagnoses.contains(&Diagnosis::NotScaling)));
}

#[test]
fn a_machine_with_two_speeds_is_seldom_blamed_on_the_forks() {
    let times_raised = |body: Body| {
        let diagnoses = |seed| {
            analyse(&simulate(FINE, &[PLAIN, body], &[], seed).record)
                .set_results
                .remove(0)
                .rows
                .remove(1)
                .diagnoses
        };
        (0..100).filter(|&seed| diagnoses(seed).contains(&Diagnosis::ForksDisagree)).count()
    };
    let wrongly = times_raised(Body { in_spells: 0.5, ..PLAIN });
    assert!(wrongly <= 5, "{wrongly}");
    assert_eq!(times_raised(Body { odd_forks: 0.5, ..PLAIN }), 100);
}
