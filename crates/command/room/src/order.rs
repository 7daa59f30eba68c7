//! Which messages come too late. A device's tabs each send on their own, and may repeat a message after a restart.

use crate::journal::{Entry, Event};
use std::collections::BTreeMap;
use tickbench_exchange::room::{PresenterAction, Submission, Topic};

/// What a message sets. Only a later message for the same slot makes it needless.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Name,
    Vote { lesson: String },
    Result(Topic),
    Stage,
    Seat(usize),
    Door,
    Restart { lesson: String },
}

/// By device and slot: the number of the last message that was entered.
#[derive(Default)]
pub struct Orders(BTreeMap<(String, Slot), u64>);

impl Orders {
    pub fn is_superseded(&self, entry: &Entry) -> bool {
        place_of(entry).is_some_and(|(key, order)| self.0.get(&key).is_some_and(|&last| last >= order))
    }

    pub fn note(&mut self, entry: &Entry) {
        self.0.extend(place_of(entry));
    }
}

fn place_of(Entry { event, sender }: &Entry) -> Option<((String, Slot), u64)> {
    let slot = match event {
        Event::Admitted(..) | Event::Joined(_) => return None,
        Event::Submitted(_, Submission::Named(_)) => Slot::Name,
        Event::Submitted(_, Submission::Voted { lesson, .. }) => Slot::Vote { lesson: lesson.clone() },
        Event::Submitted(_, Submission::Measured { topic, .. }) => Slot::Result(topic.clone()),
        Event::Presented(action) => match action {
            PresenterAction::Steer(_) => Slot::Stage,
            PresenterAction::Remove(number) | PresenterAction::Restore(number) => Slot::Seat(*number),
            PresenterAction::Door { .. } => Slot::Door,
            PresenterAction::Restart { lesson, .. } => Slot::Restart { lesson: lesson.clone() },
        },
    };
    Some(((sender.device.clone()?, slot), sender.order?))
}
