//! Order and counts of what runs inside a fork. The clock only notes when it is read.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use tickbench::__private::SuiteSubject;
use tickbench::{Bench, Opaque, Suite};
use tickbench_abi::protocol::{BatchRequest, CaseKey, Query, Reply, Request};
use tickbench_abi::timing::{Clock, serve};

#[global_allocator]
static ALLOCATOR: tickbench::__private::CountingAllocator = tickbench::__private::CountingAllocator;
/// Allocations are counted for the whole process.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl Log {
    fn note(&self, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }

    fn noting<S>(&self, text: &'static str) -> impl FnMut(&mut S) + use<S> {
        let log = self.clone();
        move |_| log.note(text)
    }

    fn text(&self) -> String {
        self.0.lock().unwrap().clone()
    }
}

impl Clock for Log {
    fn now_ns(&self) -> f64 {
        self.note("|");
        0.0
    }

    fn time_of_day_ns(&self) -> f64 {
        0.0
    }
}

fn replies(suite: Suite, threads: u32, requests: Vec<Request>, log: &Log) -> Vec<Reply> {
    let _alone = ONE_AT_A_TIME.lock();
    let key = CaseKey { name: "g/c".into(), params: [("n".into(), "3".into())].into(), ..CaseKey::default() };
    let open = Request::Ask(Query::Open { cases: vec![key], slot: 0, threads, thread: 0 });
    let mut subject = SuiteSubject::new(Box::new(suite));
    let reply = |request| match std::pin::pin!(serve(request, &mut subject, log))
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(reply) => reply,
        Poll::Pending => unreachable!(),
    };
    [open].into_iter().chain(requests).chain([Request::Ask(Query::Close)]).map(reply).collect()
}

fn suite(setup: impl Fn(&mut Bench) + Send + Sync + 'static) -> Suite {
    let mut suite = Suite::new("");
    suite.group("g").case("c", setup);
    suite
}

fn batch(ops: u32) -> Request {
    Request::Batch(BatchRequest { ops, ..BatchRequest::default() })
}

#[test]
fn only_the_calls_lie_between_two_readings() {
    let log = Log::default();
    let inner = log.clone();
    let suite = suite(move |b| {
        inner.note("T");
        let (body_log, teardown_log) = (inner.clone(), inner.clone());
        let fixture = b
            .fixture(())
            .before_iteration(inner.noting("I"))
            .after_iteration(inner.noting("i"))
            .after_trial(inner.noting("t"));
        fixture.iter_batched_with_teardown(
            inner.noting("S"),
            move |_, ()| body_log.note("c"),
            move |_, ()| teardown_log.note("s"),
        );
    });
    replies(suite, 1, vec![batch(3), batch(1)], &log);
    // The outer two readings of each batch give its wall time.
    assert_eq!(log.text(), "TI|SSS|ccc|sss|iI|S|c|s|it");
}

#[test]
fn inputs_are_made_as_many_at_once_as_the_host_asks_and_one_in_sixteen_more_warms_the_body() {
    let log = Log::default();
    let (making, calling) = (log.clone(), log.clone());
    let suite = suite(move |b| {
        let (making, calling) = (making.clone(), calling.clone());
        b.iter_batched(move || making.note("S"), move |()| calling.note("c"));
    });
    replies(
        suite,
        1,
        vec![Request::Batch(BatchRequest {
            ops: 18,
            inputs_at_once: 16,
            leads_into_stretches: true,
            ..BatchRequest::default()
        })],
        &log,
    );
    assert_eq!(log.text(), format!("|{}c|{}|SS|cc||", "S".repeat(17), "c".repeat(16)));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn huge_inputs_are_made_a_few_at_a_time() {
    let log = Log::default();
    let (making, calling) = (log.clone(), log.clone());
    let suite = suite(move |b| {
        let (making, calling) = (making.clone(), calling.clone());
        b.iter_batched(move || (making.note("S"), vec![0_u8; 100 << 20]), move |_| calling.note("c"));
    });
    replies(suite, 1, vec![batch(5)], &log);
    assert_eq!(log.text(), "|SS|cc|SS|cc|S|c||");
}

#[test]
fn allocations_and_counters_are_counted_per_call() {
    let suite = suite(|b| {
        let (hits, n) = (b.counter("hits"), b.param("n"));
        b.iter(move || {
            hits.add(n);
            drop(tickbench::black_box(vec![0_u8; 100_000]));
            Opaque(vec![0_u8; 24])
        });
    });
    let Reply::Profile(profile) =
        &replies(suite, 1, vec![Request::Ask(Query::Profile { slot: 0, ops: 10 })], &Log::default())[1]
    else {
        panic!()
    };
    assert_eq!(profile.counters["hits"], 30);
    // The test runner's own threads may allocate a little meanwhile.
    assert!(
        (1_000_240..1_050_000).contains(&profile.allocated_bytes.unwrap()) && profile.allocations >= Some(20),
        "{profile:?}"
    );
    assert!((100_000..150_000).contains(&profile.peak_bytes.unwrap()));
}

#[test]
fn teams_share_state_and_every_thread_runs_every_operation() {
    let log = Log::default();
    let (mut suite, inner) = (Suite::new(""), log.clone());
    suite.group("g").roles([("writer", 1), ("reader", 2)]).case("c", move |b| {
        let (all, team) = (b.shared(AtomicU64::default), b.shared_in_team(AtomicU64::default));
        let (log, writes) = (inner.clone(), u64::from(b.role() == "writer"));
        let report = move |(all, team): &mut (Arc<AtomicU64>, Arc<AtomicU64>)| {
            log.note(&format!("{}/{} ", all.load(SeqCst), team.load(SeqCst)))
        };
        b.fixture((all, team))
            .after_trial(report)
            .iter(move |(all, team)| all.fetch_add(1, SeqCst) + team.fetch_add(writes, SeqCst));
    });
    replies(suite, 6, vec![batch(100), batch(50)], &log);
    assert_eq!(log.text().replace('|', ""), "900/150 ".repeat(6));
}

#[test]
fn a_setup_without_a_body_is_told_so() {
    assert!(
        matches!(&replies(suite(|_| {}), 1, vec![], &Log::default())[0], Reply::Failed(cause) if cause.contains("never called `iter`"))
    );
}
