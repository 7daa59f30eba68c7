//! Baselines hold native suites of the first release, which today's command must still talk to.
//! The fixture is a conversation with one: a request on one line, and its reply on the next.

use serde_json::Value;
use tickbench_abi::protocol::{Reply, Request};

/// Whether `now` says all that `then` said. It may say more.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn requests_are_written_and_replies_read_as_the_first_release_did() {
    let lines: Vec<&str> = include_str!("../fixtures/v1/native-fork.jsonl").lines().collect();
    assert!(lines.len() > 20);
    for pair in lines.chunks(2) {
        let request = serde_json::to_value(serde_json::from_str::<Request>(pair[0]).unwrap()).unwrap();
        assert!(keeps(&request, &serde_json::from_str(pair[0]).unwrap()), "{request} was {}", pair[0]);
        let reply: Reply = serde_json::from_str(pair[1]).unwrap();
        assert!(
            keeps(&serde_json::to_value(&reply).unwrap(), &serde_json::from_str(pair[1]).unwrap()),
            "{}",
            pair[1]
        );
        assert_eq!(reply.checked().is_err(), pair[1].starts_with("{\"Failed"));
    }
}
