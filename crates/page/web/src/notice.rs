//! The one line that tells what just happened. It goes when its cause does.

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    pub until: Until,
}

/// What ends a notice, besides Dismiss and going to another screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    /// It answers what the visitor did last.
    NextAction,
    RunEnds,
    RoomAnswers,
    CommandAnswers,
    StorageWorks,
}

impl From<String> for Notice {
    fn from(text: String) -> Notice {
        Notice { text, until: Until::NextAction }
    }
}
