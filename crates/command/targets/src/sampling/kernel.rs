//! Linux's own sampler, which any user may point at a process of theirs. It follows frame pointers.

use super::{Samples, below_timed_loop};
use addr2line::Loader;
use anyhow::{Context, Result};
use object::{Object, ObjectSegment};
use perf_event::data::Record;
use perf_event::events::Software;
use perf_event::{Builder, SampleFlag, Sampler};
use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tickbench_model::record::UNNAMED_FRAME_START;

/// Not a round number, so that sampling does not fall into step with periodic work.
const PERIOD_NS: u64 = 199_000;
/// What a user may lock in memory by default. It is emptied after every batch.
const BUFFER_BYTES: usize = 512 << 10;
/// The kernel marks the start of the user's frames with a number above this.
const HIGHEST_ADDRESS: u64 = u64::MAX - 4095;

pub struct Sampling {
    sampler: Sampler,
    process_id: u32,
    /// Addresses, innermost first.
    chains: BTreeMap<Vec<u64>, u32>,
}

impl Sampling {
    pub fn start(process_id: u32) -> Result<Sampling> {
        let mut builder = Builder::new(Software::CPU_CLOCK);
        builder
            .observe_pid(process_id as i32)
            .sample(SampleFlag::CALLCHAIN)
            .sample_period(PERIOD_NS)
            .exclude_callchain_kernel(true);
        let opened = builder.enabled(true).build().and_then(|counter| counter.sampled(BUFFER_BYTES));
        let sampler = opened.context("the system forbids sampling. `sysctl kernel.perf_event_paranoid=2` allows it for one's own processes")?;
        Ok(Sampling { sampler, process_id, chains: BTreeMap::new() })
    }

    pub fn collect(&mut self) {
        while let Some(record) = self.sampler.next_record() {
            if let Ok(Record::Sample(sample)) = record.parse_record() {
                let addresses = sample.callchain().unwrap_or_default().iter().copied();
                let chain = addresses.filter(|&address| address < HIGHEST_ADDRESS);
                *self.chains.entry(chain.collect()).or_insert(0) += 1;
            }
        }
    }

    /// The process must still be there, to say what it has loaded where.
    pub fn finish(mut self) -> Result<Samples> {
        self.collect();
        let maps = fs::read_to_string(format!("/proc/{}/maps", self.process_id))?;
        let files: Vec<Mapped> = maps.lines().filter_map(Mapped::of_line).collect();
        let program = fs::read_link(format!("/proc/{}/exe", self.process_id))?;
        let (mut samples, mut known) = (Samples::default(), BTreeMap::new());
        for (chain, count) in self.chains {
            let (mut frames, mut place) = (Vec::new(), None);
            for (depth, address) in chain.into_iter().enumerate().rev() {
                let Some(file) = files.iter().find(|file| file.addresses.contains(&address)) else {
                    continue;
                };
                // A return address is that of the instruction after the call.
                let in_file = address.wrapping_sub(file.shift) - u64::from(depth > 0);
                frames.extend_from_slice(
                    known.entry((&file.path, in_file)).or_insert_with(|| file.names_at(in_file)),
                );
                if depth == 0 && file.path == program {
                    place = Some(in_file);
                }
            }
            if let Some(own) = below_timed_loop(&frames) {
                samples.add(own, place, count);
            }
        }
        Ok(samples)
    }
}

/// The code of one file in the process's memory.
struct Mapped {
    path: PathBuf,
    addresses: Range<u64>,
    /// From the addresses that the file knows to those in memory.
    shift: u64,
    names: Loader,
}

impl Mapped {
    /// A line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
    fn of_line(line: &str) -> Option<Mapped> {
        let fields: Vec<&str> = line.splitn(6, ' ').collect();
        let [range, permissions, offset, _, _, path] = fields[..] else { return None };
        let path = Path::new(Some(path.trim()).filter(|_| permissions.contains('x'))?);
        let hex = |text: &str| u64::from_str_radix(text, 16).ok();
        let (start, end, offset) =
            (hex(range.split_once('-')?.0)?, hex(range.split_once('-')?.1)?, hex(offset)?);
        let bytes = fs::read(path).ok()?;
        let file = object::File::parse(&bytes[..]).ok()?;
        // The mapping is in whole pages, so it may hold the edges of other segments too.
        let segment = file
            .segments()
            .filter(|segment| (offset..offset + end - start).contains(&segment.file_range().0))
            .max_by_key(|segment| segment.size().min(end - start))?;
        let shift = (start + segment.file_range().0 - offset).wrapping_sub(segment.address());
        Some(Mapped { path: path.to_owned(), addresses: start..end, shift, names: Loader::new(path).ok()? })
    }

    /// The function and those inlined into it, outermost first. What is inlined from the standard
    /// library counts as its caller's, or every profile would be about `wrapping_add` and `next`.
    fn names_at(&self, address: u64) -> Vec<String> {
        let mut names = Vec::new();
        if let Ok(mut frames) = self.names.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                let file = frame.location.and_then(|place| place.file).unwrap_or_default();
                let is_std = file.contains("/library/") && file.contains("rust");
                if let Some(Ok(name)) = frame.function.as_ref().map(|function| function.demangle()) {
                    names.push((name.into_owned(), is_std));
                }
            }
        }
        let outermost = names.pop().map(|(name, _)| name).or_else(|| {
            Some(addr2line::demangle_auto(self.names.find_symbol(address)?.into(), None).into_owned())
        });
        let unnamed =
            || format!("{UNNAMED_FRAME_START}{})", self.path.file_name().unwrap_or_default().display());
        [outermost.unwrap_or_else(unnamed)]
            .into_iter()
            .chain(names.into_iter().rev().filter(|(_, is_std)| !is_std).map(|(name, _)| name))
            .collect()
    }
}
