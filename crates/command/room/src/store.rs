//! A room's state with its journal, and the limits on what each client may add.

use crate::error::{Refusal, RoomError};
use crate::journal::{Entry, Event, Journal, Sender};
use crate::state::RoomState;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};
use tickbench_exchange::room::Submission;

const RATE_WINDOW: Duration = Duration::from_secs(10);
const MOST_SUBMISSIONS_IN_WINDOW: u32 = 20;
const MAX_DEVICE_BYTES: u64 = 4 << 20;
const MAX_JOURNAL_BYTES: u64 = 128 << 20;
/// A whole hall may share one address, but no address may fill half of the room.
const MOST_DEVICES_FOR_ADDRESS: usize = 400;

pub struct Store {
    pub state: RoomState,
    pub journal: Journal,
    /// Why the journal could not be written, until it next can.
    pub disk_trouble: Option<String>,
    /// By attendee.
    usage: BTreeMap<usize, Usage>,
    devices_by_address: BTreeMap<IpAddr, usize>,
}

struct Usage {
    window_start: Instant,
    submissions_in_window: u32,
    bytes: u64,
}

impl Usage {
    fn new(now: Instant) -> Usage {
        Usage { window_start: now, submissions_in_window: 0, bytes: 0 }
    }

    fn is_within_rate(&mut self, now: Instant) -> bool {
        if now >= self.window_start + RATE_WINDOW {
            (self.window_start, self.submissions_in_window) = (now, 0);
        }
        self.submissions_in_window += 1;
        self.submissions_in_window <= MOST_SUBMISSIONS_IN_WINDOW
    }
}

impl Store {
    pub fn new(state: RoomState, journal: Journal) -> Store {
        let (usage, devices_by_address) = Default::default();
        Store { state, journal, disk_trouble: None, usage, devices_by_address }
    }

    /// An event is in the journal before it is in the state. Returns its size there, which is 0 if it came too late.
    pub fn enter(&mut self, entry: Entry) -> Result<u64, RoomError> {
        if self.state.orders.is_superseded(&entry) {
            return Ok(0);
        }
        if !matches!(entry.event, Event::Presented(_)) && self.journal.length_bytes > MAX_JOURNAL_BYTES {
            return Err(Refusal::JournalFull.into());
        }
        self.state.allows(&entry.event)?;
        let written = self.journal.append(&entry);
        self.disk_trouble = written.as_ref().err().map(|error| self.journal.describe_write_error(error));
        let bytes = written.map_err(|_| RoomError::Disk)?;
        self.state.apply(entry)?;
        Ok(bytes)
    }

    /// The device's number. One that has none joins.
    pub fn admit(&mut self, device: &str, address: IpAddr) -> Result<usize, RoomError> {
        if let Some(number) = self.state.number_of(device).map_err(RoomError::NotAdmitted)? {
            return Ok(number);
        }
        let devices = *self.devices_by_address.get(&address).unwrap_or(&0);
        if devices >= MOST_DEVICES_FOR_ADDRESS {
            return Err(RoomError::NotAdmitted(Refusal::TooManyAtAddress(MOST_DEVICES_FOR_ADDRESS)));
        }
        let number = self.state.next_number();
        let event = Event::Admitted(number, device.to_owned());
        self.enter(Entry { event, sender: Sender::default() }).map_err(|refusal| match refusal {
            RoomError::Refused(cause) => RoomError::NotAdmitted(cause),
            other => other,
        })?;
        self.devices_by_address.insert(address, devices + 1);
        Ok(number)
    }

    pub fn submit(&mut self, number: usize, submission: Submission, sender: Sender) -> Result<(), RoomError> {
        let usage = self.usage.entry(number).or_insert(Usage::new(Instant::now()));
        if !usage.is_within_rate(Instant::now()) {
            return Err(RoomError::TooOften);
        } else if usage.bytes > MAX_DEVICE_BYTES {
            return Err(Refusal::DeviceQuotaSpent.into());
        }
        let bytes = self.enter(Entry { event: Event::Submitted(number, submission), sender })?;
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
        assert_eq!((0..30).filter(|_| usage.is_within_rate(start)).count(), 20);
        assert!(usage.is_within_rate(start + RATE_WINDOW));
    }
}
