//! Why a room did not take something. A page must know whether to send it again.

use tickbench_course::CourseError;

#[derive(Debug, thiserror::Error)]
pub enum RoomError {
    /// Sending it again would not help.
    #[error("{0}")]
    Refused(#[from] Refusal),
    /// The device is not in the room now, and may be let in later.
    #[error("{0}")]
    NotAdmitted(Refusal),
    #[error("a device may send 20 things in 10 seconds")]
    TooOften,
    #[error("the room cannot write to its disk")]
    Disk,
}

/// The rule that a message breaks.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the presenter has removed this device from the room")]
    Removed,
    #[error("the presenter has closed the door")]
    DoorClosed,
    #[error("that is not a device's secret")]
    BadDeviceSecret,
    #[error("the room is full: it holds 1,000 devices")]
    TooManyDevices,
    #[error("at most {0} devices may share an address")]
    TooManyAtAddress(usize),
    #[error("the room is full: it holds 128 MiB")]
    JournalFull,
    #[error("a device may send 4 MiB in all")]
    DeviceQuotaSpent,
    #[error("a name has at most 40 characters")]
    NameTooLong,
    #[error("there is no such choice")]
    NoSuchChoice,
    #[error("a vote counts only before the device's first result")]
    VoteAfterResult,
    #[error("that result is empty or out of bounds")]
    BadResult,
    #[error("there is no such attendee")]
    NoSuchAttendee,
    #[error("this room has no suite")]
    NoSuite,
    #[error("the lesson has no such knob")]
    NoSuchKnob,
    #[error(transparent)]
    Lesson(#[from] CourseError),
}
