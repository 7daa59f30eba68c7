//! Who is in a room, and what they voted and measured. It is a pure function of the journal's events.

use crate::error::Refusal;
use crate::journal::{Entry, Event};
use crate::order::Orders;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_course::Course;
use tickbench_exchange::room::{MAX_NAME_CHARS, PresenterAction, PresenterScreen, Submission, Topic};
use tickbench_model::params::with_params;
use tickbench_report::compose::room::{Device, Poll, Tally};
use tickbench_report::figures::Run;

const MAX_ATTENDEES: usize = 1_000;
/// Counts removed attendees too. A higher number can only come from a damaged line.
const MAX_ATTENDEE_NUMBER: usize = 100_000;
const MAX_WORD_BYTES: usize = 64;

#[derive(Default)]
pub struct RoomState {
    course: Course,
    /// Its title, if the room has one.
    suite: Option<String>,
    attendees: Vec<Attendee>,
    pub stage: Option<PresenterScreen>,
    pub is_door_closed: bool,
    /// By lesson: the presenter's time of its last restart.
    pub restarts: BTreeMap<String, u64>,
    pub orders: Orders,
}

#[derive(Default)]
struct Attendee {
    device: String,
    name: String,
    is_removed: bool,
    /// By lesson.
    votes: BTreeMap<String, usize>,
    /// Each one's latest, as JSON, which takes a third of the memory.
    runs: BTreeMap<Topic, Box<str>>,
}

impl Attendee {
    /// A damaged line leaves a seat that nothing is known of. Its device has joined again under another number.
    fn is_known(&self) -> bool {
        !(self.device.is_empty() && self.name.is_empty() && self.votes.is_empty() && self.runs.is_empty())
    }

    /// A run in which something failed does not replace one in which nothing did.
    fn take_run(&mut self, topic: Topic, run: &Run) {
        let has_failure = |run: &Run| run.rows.iter().any(|line| line.error.is_some());
        let is_whole = |json: &str| serde_json::from_str(json).is_ok_and(|earlier| !has_failure(&earlier));
        if !(has_failure(run) && self.runs.get(&topic).is_some_and(|json| is_whole(json))) {
            self.runs.insert(topic, serde_json::to_string(run).expect("a run is plain data").into());
        }
    }
}

fn is_of_lesson(topic: &Topic, lesson: &str) -> bool {
    matches!(topic, Topic::Lesson { slug, .. } if slug == lesson)
}

fn require(condition: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl RoomState {
    pub fn new(course: Course, suite: Option<String>) -> RoomState {
        let stage =
            suite.as_ref().map(|_| PresenterScreen { fragment: "#/suite".into(), topic: Topic::Suite });
        RoomState { course, suite, stage, ..RoomState::default() }
    }

    pub fn title(&self) -> &str {
        self.suite.as_deref().unwrap_or("A tickbench room")
    }

    /// The number of a device that has joined, unless it was removed.
    pub fn number_of(&self, device: &str) -> Result<Option<usize>, Refusal> {
        let number =
            self.attendees.iter().position(|attendee| !device.is_empty() && attendee.device == device);
        require(number.is_none_or(|number| !self.attendees[number].is_removed), Refusal::Removed)?;
        Ok(number)
    }

    pub fn next_number(&self) -> usize {
        self.attendees.len()
    }

    pub fn votes_of(&self, number: usize) -> BTreeMap<String, usize> {
        self.attendees[number].votes.clone()
    }

    /// Checks a new event. Events that are replayed from the journal are not checked, since the course may have
    /// changed.
    pub fn allows(&self, event: &Event) -> Result<(), Refusal> {
        match event {
            Event::Admitted(_, device) | Event::Joined(device) => {
                require(!self.is_door_closed, Refusal::DoorClosed)?;
                require((1..=MAX_WORD_BYTES).contains(&device.len()), Refusal::BadDeviceSecret)?;
                require(self.present().count() < MAX_ATTENDEES, Refusal::TooManyDevices)
            }
            Event::Submitted(_, Submission::Named(name)) => {
                require(name.chars().count() <= MAX_NAME_CHARS, Refusal::NameTooLong)
            }
            Event::Submitted(number, Submission::Voted { lesson, choice }) => {
                require(*choice < self.course.lesson(lesson)?.choices.len(), Refusal::NoSuchChoice)?;
                let has_result = self.attendees[*number].runs.keys().any(|topic| is_of_lesson(topic, lesson));
                require(!has_result, Refusal::VoteAfterResult)
            }
            Event::Submitted(_, Submission::Measured { topic, run }) => {
                self.allows_topic(topic)?;
                require(!run.rows.is_empty() && run.is_sound(), Refusal::BadResult)
            }
            Event::Presented(PresenterAction::Steer(stage)) => self.allows_topic(&stage.topic),
            Event::Presented(PresenterAction::Door { .. }) => Ok(()),
            Event::Presented(PresenterAction::Restart { lesson, .. }) => {
                Ok(self.course.lesson(lesson).map(drop)?)
            }
            Event::Presented(PresenterAction::Remove(number) | PresenterAction::Restore(number)) => {
                require(*number < self.attendees.len(), Refusal::NoSuchAttendee)
            }
        }
    }

    fn allows_topic(&self, topic: &Topic) -> Result<(), Refusal> {
        let Topic::Lesson { slug, knobs } = topic else {
            return require(self.suite.is_some(), Refusal::NoSuite);
        };
        let lesson = self.course.lesson(slug)?;
        let is_knob = |(name, value): (&String, &String)| {
            value.len() <= MAX_WORD_BYTES && lesson.knobs.iter().any(|knob| knob.setting == *name)
        };
        require(knobs.iter().all(is_knob), Refusal::NoSuchKnob)
    }

    pub fn apply(&mut self, entry: Entry) -> Result<(), Refusal> {
        self.orders.note(&entry);
        let Entry { event, sender } = entry;
        // The device keeps its seat even if the line that seated it is damaged.
        if let (Event::Submitted(number, _), Some(device)) = (&event, sender.device) {
            self.attendee(*number)?.device = device;
        }
        match event {
            Event::Admitted(number, device) => self.attendee(number)?.device = device,
            Event::Joined(device) => self.attendee(self.next_number())?.device = device,
            Event::Submitted(number, Submission::Named(name)) => {
                self.attendee(number)?.name = name.trim().to_owned()
            }
            Event::Submitted(number, Submission::Voted { lesson, choice }) => {
                self.attendee(number)?.votes.insert(lesson, choice);
            }
            Event::Submitted(number, Submission::Measured { topic, run }) => {
                require(run.is_sound(), Refusal::BadResult)?;
                self.attendee(number)?.take_run(topic, &run);
            }
            Event::Presented(PresenterAction::Steer(stage)) => self.stage = Some(stage),
            Event::Presented(PresenterAction::Remove(number)) => self.attendee(number)?.is_removed = true,
            Event::Presented(PresenterAction::Restore(number)) => self.attendee(number)?.is_removed = false,
            Event::Presented(PresenterAction::Door { is_closed }) => self.is_door_closed = is_closed,
            Event::Presented(PresenterAction::Restart { lesson, unix_ms }) => {
                for attendee in &mut self.attendees {
                    attendee.votes.remove(&lesson);
                    attendee.runs.retain(|topic, _| !is_of_lesson(topic, &lesson));
                }
                self.restarts.insert(lesson, unix_ms);
            }
        }
        Ok(())
    }

    /// Creates the attendee if needed, so that one whose joining was on a damaged line keeps their votes and results.
    fn attendee(&mut self, number: usize) -> Result<&mut Attendee, Refusal> {
        if (self.attendees.len()..MAX_ATTENDEE_NUMBER).contains(&number) {
            self.attendees.resize_with(number + 1, Attendee::default);
        }
        self.attendees.get_mut(number).ok_or(Refusal::NoSuchAttendee)
    }

    fn listed(&self, is_removed: bool) -> impl Iterator<Item = (usize, &Attendee)> {
        let numbered = self.attendees.iter().enumerate();
        numbered.filter(move |(_, attendee)| attendee.is_known() && attendee.is_removed == is_removed)
    }

    fn present(&self) -> impl Iterator<Item = (usize, &Attendee)> {
        self.listed(false)
    }

    /// It begins with the number, so that nobody can pass for another.
    pub fn name_of(&self, number: usize) -> String {
        let given = Some(self.attendees[number].name.as_str()).filter(|name| !name.is_empty());
        format!("#{} {}", number + 1, given.unwrap_or("Device"))
    }

    /// The numbers and names of those who are present, or else of those who were removed.
    pub fn names(&self, is_removed: bool) -> Vec<(usize, String)> {
        self.listed(is_removed).map(|(number, _)| (number, self.name_of(number))).collect()
    }

    /// Each device's name and its run, as JSON.
    pub fn runs(&self, topic: &Topic) -> Vec<(String, &str)> {
        self.present()
            .filter_map(|(number, attendee)| Some((self.name_of(number), &**attendee.runs.get(topic)?)))
            .collect()
    }

    /// `keep` chooses what is kept of each run.
    pub fn tally(&self, topic: &Topic, keep: fn(Run) -> Run) -> Tally {
        let device = |(name, json)| Some(Device { name, run: keep(serde_json::from_str(json).ok()?) });
        Tally {
            devices: self.runs(topic).into_iter().filter_map(device).collect(),
            ..self.without_devices(topic)
        }
    }

    pub fn without_devices(&self, topic: &Topic) -> Tally {
        let Topic::Lesson { slug, knobs } = topic else {
            return Tally { title: self.title().into(), ..Tally::default() };
        };
        let votes_for = |choice: usize| {
            self.present().filter(|(_, attendee)| attendee.votes.get(slug) == Some(&choice)).count()
        };
        let lesson = self.course.lesson(slug).ok();
        let poll = lesson.map(|lesson| Poll {
            question: lesson.question.clone(),
            votes: lesson.choices.iter().cloned().zip((0..).map(votes_for)).collect(),
            expected: lesson.expected,
        });
        Tally {
            title: with_params(lesson.map_or(slug, |lesson| &lesson.title), knobs),
            poll,
            ratio_of: lesson.and_then(|lesson| lesson.claim.ratio_of()),
            devices: Vec::new(),
        }
    }

    /// Those that have a vote or a result, in the order of the course.
    pub fn topics(&self) -> Vec<Topic> {
        let mut topics = BTreeSet::new();
        for (_, attendee) in self.present() {
            topics.extend(attendee.runs.keys().cloned());
            for slug in attendee.votes.keys() {
                topics.insert(Topic::Lesson { slug: slug.clone(), knobs: Default::default() });
            }
        }
        let mut topics = Vec::from_iter(topics);
        topics.sort_by_key(|topic| match topic {
            Topic::Suite => 0,
            Topic::Lesson { slug, .. } => self.course.lesson(slug).map_or(u32::MAX, |lesson| lesson.number),
        });
        topics
    }
}
