//! A room's record: a record with no rounds of its own, and a field `room` with each device's figures.

use crate::read_error::ReadError;
use serde::{Deserialize, Serialize};
use tickbench_model::record::{RECORD_FORMAT, RECORD_VERSION, Record};
use tickbench_report::compose::room::{Device, Tally, sections};
use tickbench_report::document::Document;
use tickbench_report::figures::Run;
use tickbench_report::numbers;
use tickbench_report::summary::{Report, Summary};

#[derive(Serialize, Deserialize)]
struct RoomField<Tallies> {
    room: Option<Tallies>,
}

/// A record with nothing in it but its title and time.
pub fn head(title: &str, started_unix_ms: u64) -> Record {
    Record {
        format: RECORD_FORMAT.into(),
        version: RECORD_VERSION,
        title: title.into(),
        started_unix_ms,
        complete: true,
        ..Record::default()
    }
}

/// Each tally comes with its devices' names and runs. The runs are JSON already, and are copied as they are:
/// parsed, a full room's would take several times the memory.
pub fn write<'a>(head: &Record, tallies: impl Iterator<Item = (Tally, Vec<(String, &'a str)>)>) -> String {
    fn left_open(value: &impl Serialize, end: &str) -> String {
        let json = serde_json::to_string(value).expect("a record is plain data");
        json.strip_suffix(end).expect("it ends so").to_owned()
    }
    let comma = |position: usize| if position == 0 { "" } else { "," };
    let mut text = left_open(head, "}") + r#","room":["#;
    for (position, (tally, devices)) in tallies.enumerate() {
        text.extend([comma(position), &left_open(&Tally { devices: Vec::new(), ..tally }, "]}")]);
        for (position, (name, run_json)) in devices.into_iter().enumerate() {
            text.extend([comma(position), r#"{"name":"#, &left_open(&name, ""), r#","run":"#, run_json, "}"]);
        }
        text += "]}";
    }
    text + "]}\n"
}

/// The tallies in a record's text, if it is a room's.
pub fn read(text: &str) -> Result<Option<Vec<Tally>>, ReadError> {
    let RoomField::<Vec<Tally>> { room } =
        serde_json::from_str(text).map_err(|error| ReadError::of_json("a room's record", error))?;
    let mut devices = room.iter().flatten().flat_map(|tally| &tally.devices);
    match devices.find(|device| !device.run.is_sound()) {
        Some(device) => Err(ReadError::DamagedRoomRecord { device: device.name.clone() }),
        None => Ok(room),
    }
}

pub fn report(head: &Record, tallies: &[Tally]) -> Report {
    let note = "Each device measured and reported its own figures, and nobody checked them.";
    let mut document = Document {
        title: head.title.clone(),
        headline: tallies.is_empty().then(|| "Nobody voted or measured.".into()),
        context: vec![format!("The room opened on {}.", numbers::date(head.started_unix_ms)), note.into()],
        ..Document::default()
    };
    let mut summary = Summary { title: head.title.clone(), notes: vec![note.into()], ..Summary::default() };
    for tally in tallies {
        for mut section in sections(tally) {
            section.heading = format!("{} · {}", tally.title, section.heading);
            document.sections.push(section);
        }
        for Device { name, run } in &tally.devices {
            summary.add_run(&Run { target: name.clone(), ..run.clone() });
        }
    }
    Report { document, summary }
}
