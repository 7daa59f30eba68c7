//! The pictures on a screen: what the reader has chosen, and what their module has drawn of it.

use std::collections::BTreeMap;
use tickbench_course::drawing::{Drawn, Request};

/// Where on a screen a picture stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Opening,
    Main,
    BesideNative,
    Replay,
}

impl Place {
    pub const ALL: [Place; 4] = [Place::Opening, Place::Main, Place::BesideNative, Place::Replay];
}

/// A request, and which run it is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub place: Place,
    pub request: Request,
    /// When the run began, and the length of its record, which grows if it is given more rounds.
    pub run: Option<(u64, usize)>,
}

#[derive(Default)]
pub struct Slot {
    pub asked: Option<Order>,
    /// It stays until its successor comes, so that a slider keeps the focus.
    pub drawn: Drawn,
}

#[derive(Clone, Copy, Default)]
pub struct Replay {
    pub set: Option<usize>,
    pub frame: usize,
    pub is_playing: bool,
}

#[derive(Default)]
pub struct Pictures {
    /// Outside presenter mode, where the slide decides.
    pub step: usize,
    pub sliders: BTreeMap<String, usize>,
    pub listings: BTreeMap<String, String>,
    pub are_listings_asked: bool,
    pub replay: Option<Replay>,
    /// By [`Place`].
    pub slots: [Slot; Place::ALL.len()],
}

impl Pictures {
    pub fn drawn(&self, place: Place) -> &Drawn {
        &self.slots[place as usize].drawn
    }
}
