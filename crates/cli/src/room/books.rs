//! What a room lets in: the ledger, with its journal and each client's limits.

use super::journal::{Event, Journal};
use super::ledger::Ledger;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};
use tickbench_exchange::room::Deed;

const RATE_WINDOW: Duration = Duration::from_secs(10);
const MOST_DEEDS_IN_WINDOW: u32 = 20;
const MAX_DEVICE_BYTES: u64 = 4 << 20;
const MAX_JOURNAL_BYTES: u64 = 128 << 20;
/// A hall may share one address, but nobody gets half of the room.
const MOST_SEATS_FOR_ADDRESS: usize = 400;

/// Why something was not entered.
pub enum Refusal {
    /// It never will be.
    Final(String),
    /// The device has no seat now, and may get one.
    Unseated(String),
    TooOften,
    /// The journal cannot be written.
    Disk,
}

pub struct Books {
    pub ledger: Ledger,
    pub journal: Journal,
    /// Why the journal could not be written, until it next can.
    pub disk_trouble: Option<String>,
    /// By attendee.
    usage: BTreeMap<usize, Usage>,
    seats_by_address: BTreeMap<IpAddr, usize>,
    /// By a page's secret: the number of its last message that was dealt with.
    pub last_orders: BTreeMap<String, u64>,
}

struct Usage {
    window_start: Instant,
    deeds_in_window: u32,
    bytes: u64,
}

impl Usage {
    fn new(now: Instant) -> Usage {
        Usage { window_start: now, deeds_in_window: 0, bytes: 0 }
    }

    fn has_time_for_another(&mut self, now: Instant) -> bool {
        if now >= self.window_start + RATE_WINDOW {
            (self.window_start, self.deeds_in_window) = (now, 0);
        }
        self.deeds_in_window += 1;
        self.deeds_in_window <= MOST_DEEDS_IN_WINDOW
    }
}

impl Books {
    pub fn new(ledger: Ledger, journal: Journal) -> Books {
        let (usage, seats_by_address, last_orders) = Default::default();
        Books { ledger, journal, disk_trouble: None, usage, seats_by_address, last_orders }
    }

    /// An event is in the journal before it is in the ledger. Returns its size there.
    pub fn enter(&mut self, event: Event) -> Result<u64, Refusal> {
        if !matches!(event, Event::Directed(_)) && self.journal.length_bytes > MAX_JOURNAL_BYTES {
            return Err(Refusal::Final("the room is full: it holds 128 MiB".into()));
        }
        self.ledger.allows(&event).map_err(Refusal::Final)?;
        let written = self.journal.append(&event);
        self.disk_trouble = written.as_ref().err().map(|error| format!("{error:#}"));
        let bytes = written.map_err(|_| Refusal::Disk)?;
        self.ledger.apply(event).map_err(Refusal::Final)?;
        Ok(bytes)
    }

    /// The device's number. One that has none joins.
    pub fn admit(&mut self, device: &str, address: IpAddr) -> Result<usize, Refusal> {
        if let Some(number) = self.ledger.number_of(device).map_err(Refusal::Unseated)? {
            return Ok(number);
        }
        let (number, seats) =
            (self.ledger.next_number(), self.seats_by_address.get(&address).map_or(0, |seats| *seats));
        if seats >= MOST_SEATS_FOR_ADDRESS {
            return Err(Refusal::Unseated(format!(
                "at most {MOST_SEATS_FOR_ADDRESS} devices may share an address"
            )));
        }
        self.enter(Event::Seated(number, device.to_owned())).map_err(|refusal| match refusal {
            Refusal::Final(cause) => Refusal::Unseated(cause),
            other => other,
        })?;
        self.seats_by_address.insert(address, seats + 1);
        Ok(number)
    }

    pub fn enter_deed(&mut self, number: usize, deed: Deed) -> Result<(), Refusal> {
        let usage = self.usage.entry(number).or_insert(Usage::new(Instant::now()));
        if !usage.has_time_for_another(Instant::now()) {
            return Err(Refusal::TooOften);
        } else if usage.bytes > MAX_DEVICE_BYTES {
            return Err(Refusal::Final("a device may send 4 MiB in all".into()));
        }
        let bytes = self.enter(Event::Did(number, deed))?;
        self.usage.entry(number).and_modify(|usage| usage.bytes += bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_sent_too_much_is_heard_again_in_the_next_window() {
        let start = Instant::now();
        let mut usage = Usage::new(start);
        assert_eq!((0..30).filter(|_| usage.has_time_for_another(start)).count(), 20);
        assert!(usage.has_time_for_another(start + RATE_WINDOW));
    }
}
