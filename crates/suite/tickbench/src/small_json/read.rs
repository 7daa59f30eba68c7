//! From JSON to a query or a request. Functions with many callers are not inlined, which keeps links short.

use crate::error::SuiteError;
#[cfg(not(target_family = "wasm"))]
use tickbench_abi::protocol::{BatchRequest, Request};
use tickbench_abi::protocol::{CaseKey, Query};

enum Json {
    Text(String),
    Count(u64),
    True,
    /// An object, or an array, whose names are then empty.
    Members(Vec<(String, Json)>),
    /// A fraction, `false` or `null`.
    Other,
}

struct Reader<'a>(&'a [u8]);

/// A native fork's whole request. In wasm, the worker handles all but the queries.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn request(json: &[u8]) -> Result<Request, SuiteError> {
    Reader(json).value().as_ref().and_then(Json::to_request).ok_or(SuiteError::UnknownQuery)
}

#[cfg(any(target_family = "wasm", test))]
pub(crate) fn query(json: &[u8]) -> Result<Query, SuiteError> {
    Reader(json).value().as_ref().and_then(Json::to_query).ok_or(SuiteError::UnknownQuery)
}

impl Reader<'_> {
    fn next(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline(never)]
    fn take_if(&mut self, wanted: u8) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.first() == Some(&wanted) && self.next().is_some()
    }

    fn value(&mut self) -> Option<Json> {
        if self.take_if(b'"') {
            self.rest_of_text().map(Json::Text)
        } else if self.take_if(b'{') {
            self.members(b'}')
        } else if self.take_if(b'[') {
            self.members(b']')
        } else {
            let length = self.0.iter().position(|byte| b",]}".contains(byte)).filter(|&length| length > 0)?;
            Some(match self.0.split_off(..length)?.trim_ascii() {
                b"true" => Json::True,
                word => number(word, 10).map_or(Json::Other, Json::Count),
            })
        }
    }

    fn members(&mut self, closer: u8) -> Option<Json> {
        let mut members = Vec::new();
        while !self.take_if(closer) {
            let mut name = String::new();
            if closer == b'}' {
                self.take_if(b'"').then_some(())?;
                name = self.rest_of_text()?;
                self.take_if(b':').then_some(())?;
            }
            members.push((name, self.value()?));
            self.take_if(b',');
        }
        Some(Json::Members(members))
    }

    fn rest_of_text(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        loop {
            bytes.push(match self.next()? {
                b'"' => return String::from_utf8(bytes).ok(),
                b'\\' => self.escaped()?,
                byte => byte,
            });
        }
    }

    fn escaped(&mut self) -> Option<u8> {
        Some(match self.next()? {
            b'b' => 0x08,
            b'f' => 0x0C,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            // Hosts use this escape only for control characters.
            b'u' => u8::try_from(number(self.0.split_off(..4)?, 16)?).ok().filter(u8::is_ascii)?,
            itself => itself,
        })
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    digits.iter().try_fold(0_u64, |sum, &digit| {
        sum.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

impl Json {
    fn members(&self) -> &[(String, Json)] {
        if let Json::Members(members) = self { members } else { &[] }
    }

    #[inline(never)]
    fn field(&self, name: &str) -> &Json {
        self.members().iter().find(|member| member.0 == name).map_or(&Json::Other, |member| &member.1)
    }

    fn count<T: TryFrom<u64>>(&self, name: &str) -> Option<T> {
        if let Json::Count(count) = self.field(name) { T::try_from(*count).ok() } else { None }
    }

    #[cfg(not(target_family = "wasm"))]
    fn to_request(&self) -> Option<Request> {
        let (variant, fields) = self.members().first()?;
        let is_set = |name: &str| matches!(fields.field(name), Json::True);
        Some(match variant.as_str() {
            "Ask" => Request::Ask(fields.to_query()?),
            "Calibrate" => Request::Calibrate { time_of_day: is_set("time_of_day") },
            "Spin" => Request::Spin { ns: fields.count("ns")? },
            "Batch" => Request::Batch(BatchRequest {
                slot: fields.count("slot")?,
                ops: fields.count("ops")?,
                lead_in_ops: fields.count("lead_in_ops")?,
                inputs_at_once: fields.count("inputs_at_once").unwrap_or(0),
                leads_into_stretches: is_set("leads_into_stretches"),
                readings: fields.count("readings"),
                clock_step_ns: fields.count("clock_step_ns"),
                counts_events: is_set("counts_events"),
            }),
            _ => return None,
        })
    }

    fn text(&self) -> Option<String> {
        if let Json::Text(text) = self { Some(text.clone()) } else { None }
    }

    fn to_query(&self) -> Option<Query> {
        let (variant, fields) = match self {
            Json::Text(variant) => (variant, self),
            _ => self.members().first().map(|(variant, fields)| (variant, fields))?,
        };
        let slot = fields.count("slot");
        Some(match variant.as_str() {
            "Describe" => Query::Describe,
            "DescribeByRunning" => Query::DescribeByRunning,
            "Open" => {
                let mut cases = Vec::new();
                for (_, case) in fields.field("cases").members() {
                    cases.push(case.to_key()?);
                }
                Query::Open {
                    cases,
                    slot: slot?,
                    threads: fields.count("threads")?,
                    thread: fields.count("thread")?,
                }
            }
            "Answer" => Query::Answer { slot: slot? },
            "Profile" => Query::Profile { slot: slot?, ops: fields.count("ops")? },
            "StartCounters" => Query::StartCounters,
            "ProbeEngine" => Query::ProbeEngine,
            "Close" => Query::Close,
            _ => return None,
        })
    }

    fn to_key(&self) -> Option<CaseKey> {
        let mut key = CaseKey {
            name: self.field("name").text()?,
            locator: self.count("locator"),
            declared_name: self.field("declared_name").text(),
            skips_others: matches!(self.field("skips_others"), Json::True),
            ..CaseKey::default()
        };
        // One by one: collecting would bring in a `BTreeMap`.
        for (name, value) in self.field("params").members() {
            key.params.insert(name.clone(), value.text()?);
        }
        Some(key)
    }
}
