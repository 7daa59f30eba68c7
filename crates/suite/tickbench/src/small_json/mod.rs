//! The suite ABI's JSON, as a suite reads and writes it. serde and serde_json would be most of a small module,
//! which travels in links, and most of a suite's first build. The tests check this against serde's form.

mod read;
mod write;

#[cfg(any(target_family = "wasm", test))]
pub(crate) use read::query;
#[cfg(not(target_family = "wasm"))]
pub(crate) use read::request;
pub(crate) use write::reply;

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use tickbench_abi::protocol::*;

    const AWKWARD: &str = "a \"quoted\" \\ / é😀\n\r\t\u{8}\u{c}\u{1}\u{7f} }],";

    fn key() -> CaseKey {
        let params = [(AWKWARD.into(), AWKWARD.into()), ("len".into(), String::new())].into();
        CaseKey {
            name: AWKWARD.into(),
            params,
            locator: Some(7),
            declared_name: Some("b".into()),
            ..CaseKey::default()
        }
    }

    #[test]
    fn every_query_is_read_as_serde_writes_it_and_a_part_of_one_is_refused() {
        let open = Query::Open { cases: vec![CaseKey::default(), key()], slot: 1, threads: 4, thread: 3 };
        let (answer, profile) = (Query::Answer { slot: 2 }, Query::Profile { slot: 0, ops: u32::MAX });
        for query in
            [Query::Describe, open, answer, profile, Query::StartCounters, Query::ProbeEngine, Query::Close]
        {
            for json in [serde_json::to_vec(&query).unwrap(), serde_json::to_vec_pretty(&query).unwrap()] {
                assert_eq!(super::query(&json).as_ref(), Ok(&query));
                assert!((0..json.len()).all(|end| super::query(&json[..end]).is_err()));
            }
        }
    }

    #[test]
    fn every_request_is_read_as_serde_writes_it() {
        let batch = BatchRequest {
            slot: 1,
            ops: MAX_BATCH_OPS,
            lead_in_ops: 3,
            inputs_at_once: 4,
            leads_into_stretches: true,
            readings: Some(5),
            clock_step_ns: Some(6),
            counts_events: true,
        };
        for request in [
            Request::Ask(Query::Describe),
            Request::Ask(Query::DescribeByRunning),
            Request::Ask(Query::Open { cases: vec![key()], slot: 0, threads: 2, thread: 1 }),
            Request::Calibrate { time_of_day: true },
            Request::Calibrate { time_of_day: false },
            Request::Batch(batch),
            Request::Batch(BatchRequest::default()),
            Request::Spin { ns: u64::MAX },
        ] {
            assert_eq!(super::request(&serde_json::to_vec(&request).unwrap()), Ok(request));
        }
    }

    #[test]
    fn the_fields_of_a_later_host_are_passed_over() {
        let json = br#"{"Answer":{"later":[true,null,-1.5e3,{"a":{}},[]],"slot":2}}"#;
        assert_eq!(super::query(json), Ok(Query::Answer { slot: 2 }));
        assert!(super::query(br#""Later""#).is_err());
    }

    #[test]
    fn every_reply_of_a_suite_is_written_as_serde_reads_it() {
        let group = Group {
            name: AWKWARD.into(),
            params: vec![("len".into(), vec!["1".into(), AWKWARD.into()]), ("none".into(), Vec::new())],
            settings: [("forks", "3"), ("filter", AWKWARD)].into_iter().collect(),
            cases: vec![key(), CaseKey::default()],
        };
        let facts = Facts {
            bytes: Some(4_294_967_296.0),
            elements: Some(2.05),
            ops_per_invocation: Some(3),
            debug_build: true,
            reopens: true,
            has_counters: true,
            loop_table_index: Some(9),
            loop_offset: Some(-10),
            uncounted: Some("a".into()),
            note: Some(AWKWARD.into()),
            ..Facts::default()
        };
        let profile = Profile {
            ops: 1,
            allocations: Some(2),
            allocated_bytes: Some(u64::MAX),
            peak_bytes: Some(0),
            memory_growth_bytes: None,
            counters: [(AWKWARD.into(), 5)].into(),
        };
        for reply in [
            Reply::Manifest(Manifest { title: AWKWARD.into(), groups: vec![group, Group::default()] }),
            Reply::Opened(facts),
            Reply::Opened(Facts::default()),
            Reply::Answer(Some(Answer { preview: AWKWARD.into(), digest: u32::MAX })),
            Reply::Answer(None),
            Reply::Profile(profile),
            Reply::Timed(Timed::default()),
            Reply::Timed(Timed {
                restart_ns: 3,
                ns: 1 << 40,
                wall_ns: 2,
                stretches: 3,
                waited_ns: Some(4),
                histogram: vec![(5, 6)],
                events: [("cycles".into(), 7)].into(),
            }),
            Reply::Clock(ClockProfile {
                step_ns: 10.0,
                jitter_ns: 0.5,
                read_ns: 23.125,
                backward_steps: 1,
                ticks: vec![(2, 3)],
            }),
            Reply::Done,
            Reply::Failed(AWKWARD.into()),
        ] {
            assert_eq!(serde_json::from_str::<Reply>(&super::reply(&reply)).unwrap(), reply);
        }
    }
}
