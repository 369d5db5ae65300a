//! Decides which worker does what next.
//!
//! Urgent work goes first, in order. Bulk work waits in one lane for each GLSL dialect, so that a
//! rare dialect costs one worker its symbol tables and not all of them.

use super::process::{self, Lease};
use super::slot::{self, Work};
use crate::engine::Engine;
use crate::job::Priority;
use crossbeam::channel::{Sender, unbounded};
use parking_lot::Mutex;
use shaderd_compiler::Dialect;
use shaderd_protocol::os;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// What a worker needs for ordinary shaders, with room to spare.
const MEMORY_PER_WORKER: u64 = 512 << 20;
/// Enough for the stages of a pipeline to compile side by side.
const READY_WORKERS: usize = 4;
const MAX_WORKERS: usize = 1024;

pub struct Scheduler(Mutex<State>);

#[derive(Default)]
struct State {
    limit: usize,
    slots: Vec<Slot>,
    /// The one that worked last comes last.
    idle: Vec<usize>,
    urgent: VecDeque<Work>,
    /// Each item has its place in the order of arrival.
    lanes: HashMap<Option<Dialect>, VecDeque<(u64, Work)>>,
    arrivals: u64,
    /// Dialects that workers prepare when they have nothing else to do.
    expected: Vec<Dialect>,
}

struct Slot {
    inbox: Sender<Work>,
    pid: Arc<AtomicU32>,
    warm: Vec<Dialect>,
}

impl Scheduler {
    pub fn new(workers: Option<usize>) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let limit = workers.unwrap_or_else(|| cores().min((os::memory_bytes() / MEMORY_PER_WORKER) as usize));
        Self(Mutex::new(State { limit: limit.clamp(1, MAX_WORKERS), ..State::default() }))
    }

    pub fn resize(&self, engine: &'static Engine, workers: usize) {
        let mut state = self.0.lock();
        state.limit = workers.clamp(1, MAX_WORKERS);
        state.dispatch(engine);
    }

    pub fn submit(&self, engine: &'static Engine, work: Work) {
        let mut state = self.0.lock();
        state.arrivals += 1;
        let arrival = state.arrivals;
        match work.priority() {
            Priority::Urgent => state.urgent.push_back(work),
            Priority::Bulk => state.lanes.entry(work.dialect()).or_default().push_back((arrival, work)),
        }
        state.dispatch(engine);
    }

    /// Has a few workers build this dialect's tables now, and any others once they are idle.
    pub fn expect(&self, engine: &'static Engine, dialect: Dialect) {
        let mut state = self.0.lock();
        if state.expected.contains(&dialect) {
            return;
        }
        state.expected.push(dialect);
        while state.slots.len() < state.limit.min(READY_WORKERS) {
            state.add_slot(engine);
        }
        for slot in state.idle.clone() {
            if let Some(work) = state.take(slot) {
                state.hand(slot, work);
            }
        }
    }

    /// With nothing to do, the slot becomes idle and gets its next work through its inbox.
    pub fn next_for(&self, slot: usize) -> Option<Work> {
        let mut state = self.0.lock();
        let has_process = state.slots[slot].pid.load(Ordering::Relaxed) != 0;
        if !has_process {
            state.slots[slot].warm.clear();
        }
        // Preparing a worker that died while preparing would go on for ever.
        let may_work = state.busy() <= state.limit && (has_process || state.has_queue());
        let work = may_work.then(|| state.take(slot)).flatten();
        if work.is_none() {
            state.idle.push(slot);
        }
        work
    }

    pub fn limit(&self) -> usize {
        self.0.lock().limit
    }

    pub fn active_jobs(&self) -> usize {
        let state = self.0.lock();
        state.busy() + state.urgent.len() + state.lanes.values().map(VecDeque::len).sum::<usize>()
    }

    pub fn worker_pids(&self) -> Vec<u32> {
        self.0.lock().slots.iter().map(|slot| slot.pid.load(Ordering::Relaxed)).filter(|&pid| pid != 0).collect()
    }

    /// Returns once they are gone.
    pub fn kill_workers(&self) {
        self.0.lock().limit = 0;
        let pids = self.worker_pids();
        pids.iter().copied().for_each(process::kill);
        for pid in pids {
            let _ = rustix::process::waitpid(
                rustix::process::Pid::from_raw(pid as i32),
                rustix::process::WaitOptions::empty(),
            );
        }
    }
}

impl State {
    fn busy(&self) -> usize {
        self.slots.len() - self.idle.len()
    }

    fn has_queue(&self) -> bool {
        !self.urgent.is_empty() || !self.lanes.is_empty()
    }

    fn dispatch(&mut self, engine: &'static Engine) {
        while self.has_queue() && self.busy() < self.limit {
            if self.idle.is_empty() {
                self.add_slot(engine);
            }
            let dialect =
                self.urgent.front().map_or_else(|| self.lanes.keys().next().copied().flatten(), Work::dialect);
            let is_warm = |&&slot: &&usize| dialect.is_none_or(|dialect| self.slots[slot].warm.contains(&dialect));
            let slot = *self.idle.iter().rev().find(is_warm).or(self.idle.last()).expect("an idle slot");
            let work = self.take(slot).expect("queued work");
            self.hand(slot, work);
        }
    }

    fn hand(&mut self, slot: usize, work: Work) {
        self.idle.retain(|&idle| idle != slot);
        self.slots[slot].inbox.send(work).unwrap_or_else(|_| panic!("a worker's thread has ended"));
    }

    fn add_slot(&mut self, engine: &'static Engine) {
        let (inbox, receiver) = unbounded();
        let (index, pid) = (self.slots.len(), Arc::<AtomicU32>::default());
        let lease = Lease::new(pid.clone());
        crate::server::spawn_vital("worker slot", move || slot::run(engine, index, lease, receiver));
        self.slots.push(Slot { inbox, pid, warm: Vec::new() });
        self.idle.push(index);
    }

    fn take(&mut self, slot: usize) -> Option<Work> {
        let work = self.urgent.pop_front().or_else(|| self.take_bulk(slot)).or_else(|| {
            self.expected.iter().find(|dialect| !self.slots[slot].warm.contains(dialect)).copied().map(Work::Prepare)
        })?;
        let warm = &mut self.slots[slot].warm;
        warm.extend(work.dialect().filter(|dialect| !warm.contains(dialect)));
        Some(work)
    }

    fn take_bulk(&mut self, slot: usize) -> Option<Work> {
        // First a lane that nobody is ready for, then one that this worker is ready for, then any. Oldest first in each.
        let rank = |dialect: &Option<Dialect>| match dialect {
            Some(dialect) if self.slots.iter().all(|slot| !slot.warm.contains(dialect)) => 0,
            Some(dialect) if !self.slots[slot].warm.contains(dialect) => 2,
            _ => 1,
        };
        let dialect = *self.lanes.iter().min_by_key(|(dialect, lane)| (rank(dialect), lane[0].0))?.0;
        let lane = self.lanes.get_mut(&dialect)?;
        let (_, work) = lane.pop_front()?;
        if lane.is_empty() {
            self.lanes.remove(&dialect);
        }
        Some(work)
    }
}
