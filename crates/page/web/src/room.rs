//! What the page knows of the room that it was opened in.

use crate::route::Route;
use serde::{Deserialize, Serialize};
use tickbench_exchange::room::{Board, PresenterAction, RoomUpdate, Submission, Topic};

/// Something in the page's outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outgoing {
    Submission(Submission),
    PresenterAction(PresenterAction),
}

#[derive(Default)]
pub struct Room {
    pub is_presenter: bool,
    /// The latest, once there has been any.
    pub update: Option<RoomUpdate>,
    /// Why updates have stopped, if they have.
    pub trouble: Option<String>,
    /// The room has answered that this device is not in it.
    pub is_kept_out: bool,
    /// For a presenter: what this tab last showed. Its board stays on that, whatever other tabs do.
    pub topic: Option<Topic>,
    /// The screen that the presenter last showed. An attendee on another slide of it is still following.
    pub followed: Option<Route>,
    pub typed_name: String,
}

impl Room {
    pub fn board(&self) -> Option<&Board> {
        self.update.as_ref()?.board.as_ref()
    }

    pub fn is_following(&self, route: &Route) -> bool {
        self.followed.as_ref().is_none_or(|followed| followed.is_same_run_as(route))
    }
}
