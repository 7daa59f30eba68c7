//! Files that are opened together. One that cannot be read costs only itself.

use serde::Deserialize;
use std::collections::BTreeSet;
use tickbench_exchange::formats::{self, Kind};
use tickbench_exchange::inputs::{self, Inputs, OpenedFiles};
use tickbench_exchange::link::{Link, links_in};
use tickbench_exchange::outgoing;
use tickbench_exchange::read_error::ReadError;

type NamedFile = (String, Vec<u8>);

fn link_in_record(text: &str) -> Option<Link> {
    #[derive(Deserialize)]
    struct Record {
        link: String,
    }
    Link::decode(&serde_json::from_str::<Record>(formats::bare_record(text)).ok()?.link).ok()
}

pub fn open(files: Vec<NamedFile>) -> Result<OpenedFiles, ReadError> {
    let (is_alone, mut readable) = (files.len() == 1, Vec::new());
    let (mut left_out, mut carried, mut first_error) = (Vec::new(), BTreeSet::new(), None);
    for (name, bytes) in files {
        let text = String::from_utf8_lossy(&bytes);
        let (sound, in_record): (Vec<Link>, _) = match formats::kind_of(&name, &text) {
            Ok(Kind::Link) => (links_in(&text).into_iter().flatten().collect(), None),
            Ok(Kind::Record) => (Vec::new(), link_in_record(&text)),
            _ => (Vec::new(), None),
        };
        carried.extend(sound.iter().chain(&in_record).flat_map(outgoing::listing));
        if is_alone {
            readable.push((name, bytes));
            continue;
        }
        if sound.iter().any(|link| link.runs.is_empty()) {
            left_out.push(format!("A link in {name} holds no results."));
        }
        let Err(error) = Inputs::default().add_file(&name, &bytes) else {
            readable.push((name, bytes));
            continue;
        };
        left_out.push(format!("Left out: {error}."));
        first_error.get_or_insert(error);
        if !sound.is_empty() {
            let fragments: Vec<String> = sound.iter().map(Link::encode).collect::<Result<_, _>>()?;
            readable.push((name, fragments.join("\n").into_bytes()));
        }
    }
    match first_error {
        Some(error) if readable.is_empty() => Err(error),
        _ => Ok(OpenedFiles { opened: inputs::open(&readable)?, left_out, carried: Vec::from_iter(carried) }),
    }
}
