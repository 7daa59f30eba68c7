//! Files that are opened together. One that cannot be read costs only itself.

use serde::Serialize;
use std::collections::BTreeSet;
use tickbench_exchange::formats::{self, Kind};
use tickbench_exchange::inputs::{self, Inputs, Opened};
use tickbench_exchange::link::{Link, links_in};
use tickbench_exchange::outgoing;
use tickbench_exchange::read_error::ReadError;

type NamedFile = (String, Vec<u8>);

/// The page reads it as its own `Batch`.
#[derive(Serialize)]
pub struct Batch {
    opened: Opened,
    /// A sentence for each file or link that added nothing.
    left_out: Vec<String>,
    /// The files and variables in the links and records.
    carried: BTreeSet<String>,
}

pub fn open(files: Vec<NamedFile>) -> Result<Batch, ReadError> {
    let (is_alone, mut readable) = (files.len() == 1, Vec::new());
    let (mut left_out, mut carried, mut first_error) = (Vec::new(), BTreeSet::new(), None);
    for (name, bytes) in files {
        let text = String::from_utf8_lossy(&bytes);
        let (kind, links) = (formats::kind_of(&name, &text).ok(), links_in(&text));
        carried.extend(links.iter().flatten().flat_map(outgoing::listing));
        let sound: Vec<&Link> = links.iter().flatten().filter(|_| matches!(kind, Some(Kind::Link))).collect();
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
            let fragments: Vec<String> = sound.into_iter().map(Link::encode).collect::<Result<_, _>>()?;
            readable.push((name, fragments.join("\n").into_bytes()));
        }
    }
    match first_error {
        Some(error) if readable.is_empty() => Err(error),
        _ => Ok(Batch { opened: inputs::open(&readable)?, left_out, carried }),
    }
}
