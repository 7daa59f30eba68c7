//! The batches of a round: warm-up, and then the measurement by turns.

use super::{Ready, Runner};
use crate::host::plan::Mode;
use crate::host::sizing::{self, WarmUp};
use crate::host::{ForkHandle, Host};
use crate::protocol::{Batch, MAX_BATCH_OPS, MAX_READINGS, Request};
use crate::record::Readings;

const ROUGH_FLOOR_TURNS: u32 = 6;

impl<H: Host> Runner<'_, H> {
    pub(super) async fn warm_up_by_count(&mut self, positions: &[usize]) -> Result<Vec<Ready>, String> {
        let (calls, batches) = match self.plan.test {
            true => (1, 0),
            false => (self.plan.batch_size.unwrap_or(1), self.plan.warmup_iterations.unwrap_or(0)),
        };
        for &position in positions {
            for _ in 0..batches {
                let (sample, _) = self.time(position, Batch { ops: calls, ..Batch::default() }).await?;
                self.forks[position].warmup.push(sample);
            }
        }
        Ok(positions.iter().map(|&position| Ready { position, call_ns: 0.0, calls }).collect())
    }

    pub(super) async fn warm_up(&mut self, positions: &[usize]) -> Result<Vec<Ready>, String> {
        let step_ns = self.step_ns();
        let start = |&position: &usize| {
            WarmUp::new(&self.plan, self.calls_owed(position), step_ns, self.host.min_warmup_ns())
        };
        let mut warming: Vec<WarmUp> = positions.iter().map(start).collect();
        while warming.iter().any(|warm_up| warm_up.next_calls().is_some()) {
            for (&position, warm_up) in positions.iter().zip(&mut warming) {
                let Some(ops) = warm_up.next_calls() else { continue };
                let (sample, timed) = self.time(position, Batch { ops, ..Batch::default() }).await?;
                self.forks[position].warmup.push(sample);
                warm_up.observe(&timed);
            }
        }
        let target_ns = self.batch_ns();
        let ready = positions.iter().zip(&warming).map(|(&position, warm_up)| {
            self.forks[position].unsettled = warm_up.gave_up();
            let (call_ns, calls) = warm_up.size_for(target_ns);
            Ready { position, call_ns, calls }
        });
        Ok(ready.collect())
    }

    pub(super) async fn take_turns(
        &mut self,
        ready: &mut [Ready],
        is_cold: bool,
        with_neighbours: bool,
    ) -> Result<(), String> {
        let batches: Vec<(u32, f64)> =
            ready.iter().map(|case| (case.calls, case.call_ns * f64::from(case.calls))).collect();
        let mut turns = match self.plan.iterations {
            _ if self.plan.test => 1,
            Some(turns) => turns,
            None if is_cold => 1,
            None => sizing::turns(&batches, self.step_ns()),
        };
        if self.spec.has_rare_cost && self.plan.iterations.is_none() && !is_cold {
            // A cost that recurs by call count would fall alike in every fork, and all would be wrong
            // alike. A random start and length make that an error which the interval can see.
            let usual = turns;
            for case in ready.iter().filter(|case| sizing::is_short_lived(case.calls, usual)) {
                turns = self.random.u32(usual..=usual * 3 / 2);
                let ops = self.random.u32(1..=case.calls * usual);
                let (sample, _) = self.time(case.position, Batch { ops, ..Batch::default() }).await?;
                self.forks[case.position].warmup.push(sample);
            }
        }
        let neighbours = if with_neighbours { self.neighbours.len() } else { 0 };
        let ns = (4.0 * f64::from(turns) * batches.iter().map(|batch| batch.1).sum::<f64>()).min(1e9) as u64;
        self.neighbours[..neighbours].iter_mut().for_each(|neighbour| neighbour.send(&Request::Spin { ns }));
        let order: Vec<usize> = (0..ready.len()).collect();
        // Far above the empty loop, a comparison needs only a rough figure for it.
        let is_far_above =
            |case: &Ready| self.is_floor(case.position) || case.call_ns > 4.0 * sizing::NEAR_FLOOR_NS;
        let floor_rests = ready.len() > 2 && ready.iter().all(is_far_above);
        for turn in 0..turns {
            for index in self.shuffled(&order) {
                if floor_rests && turn >= ROUGH_FLOOR_TURNS && self.is_floor(ready[index].position) {
                    continue;
                }
                self.take_turn(&mut ready[index], is_cold).await?;
            }
        }
        // Chromium lets a busy worker run on after it is ended, into the next round.
        for neighbour in &mut self.neighbours[..neighbours] {
            neighbour.receive(self.plan.timeout_ns).await?;
        }
        Ok(())
    }

    async fn take_turn(&mut self, case: &mut Ready, is_cold: bool) -> Result<(), String> {
        let mut batch = Batch { ops: case.calls, ..Batch::default() };
        if !is_cold && self.plan.batch_size.is_none() {
            // Dither keeps a batch from locking onto the clock's step or onto a cost that recurs.
            let dithered = f64::from(case.calls) * (0.875 + 0.25 * self.random.f64());
            batch.ops = (dithered.round() as u32).clamp(1, MAX_BATCH_OPS);
            let lead_in_ns = (f64::from(case.calls) * case.call_ns / 6.0).min(500e3);
            batch.lead_in_ops =
                if case.call_ns < 5e6 { (lead_in_ns / case.call_ns).ceil() as u32 } else { 0 };
        }
        if self.plan.mode() == Mode::SampleTime && !is_cold {
            let resolution_ns = self.step_ns().max(self.clock.read_ns);
            // Powers of four, so that forks of about the same speed choose the same.
            let needed = (4.0 * resolution_ns / case.call_ns).log(4.0).ceil().clamp(0.0, 14.0);
            let calls_per_reading = self.plan.batch_size.unwrap_or(4_u32.pow(needed as u32));
            let reading_ns = f64::from(calls_per_reading) * case.call_ns + 3.0 * self.clock.read_ns;
            let turn_ns = self.plan.iteration_time_ns.unwrap_or(4e6);
            let most = MAX_READINGS.min(MAX_BATCH_OPS / calls_per_reading);
            batch.readings = Some(((turn_ns / reading_ns) as u32).clamp(1, most));
            batch.ops = calls_per_reading;
        }
        let (sample, timed) = self.time(case.position, batch).await?;
        if !is_cold && self.plan.batch_size.is_none() && batch.readings.is_none() {
            // After a short warm-up, a case may turn out far faster than its batches were sized for.
            let (call_ns, calls) = sizing::size_from(&timed, batch.ops, self.step_ns(), self.batch_ns());
            if calls / 3 > case.calls {
                (case.call_ns, case.calls) = (call_ns, calls);
            }
        }
        let fork = &mut self.forks[case.position];
        fork.samples.push(sample);
        if batch.readings.is_some() {
            let readings =
                fork.readings.get_or_insert(Readings { calls_per_reading: batch.ops, histogram: Vec::new() });
            readings.histogram.extend(timed.histogram.iter().map(|&(ns, count)| (ns, u64::from(count))));
        }
        Ok(())
    }
}
