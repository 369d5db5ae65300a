//! Decides which worker does what next.
//!
//! Urgent work goes first, in order. Bulk work waits in one lane for each GLSL dialect, so that a
//! rare dialect costs one worker its symbol tables and not all of them.

use super::wire::Order;
use super::worker::Worker;
use crate::threads::spawn_vital;
use crossbeam::channel::{Receiver, Sender, unbounded};
use parking_lot::Mutex;
use shaderd_compiler::Dialect;
use shaderd_platform::process;
use shaderd_protocol::Limits;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// What a worker needs for ordinary shaders, with room to spare.
const MEMORY_PER_WORKER: u64 = 512 << 20;
/// Enough for the stages of a pipeline to compile side by side.
const READY_WORKERS: usize = 4;
const MAX_WORKERS: usize = 1024;
/// Jobs with a short limit of their own may be waiting for the worker.
const PREPARE_SECONDS: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// A save, or a single compile that someone waits for.
    Urgent,
    Bulk,
}

/// Hands a result over.
pub type Delivery = Box<dyn FnOnce()>;

pub trait Work: Send {
    fn dialect(&self) -> Option<Dialect> {
        None
    }

    fn priority(&self) -> Priority {
        Priority::Urgent
    }

    fn run(self: Box<Self>, worker: &mut Worker) -> Option<Delivery>;
}

/// Builds its tables.
impl Work for Dialect {
    fn dialect(&self) -> Option<Dialect> {
        Some(*self)
    }

    fn run(self: Box<Self>, worker: &mut Worker) -> Option<Delivery> {
        // A worker that fails here is started again by its next job.
        let _ = worker.ask(&Order::Prepare(*self), Limits { job_seconds: PREPARE_SECONDS, ..Limits::default() });
        None
    }
}

type Queued = Box<dyn Work>;

pub struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    limit: usize,
    slots: Vec<Slot>,
    /// The one that worked last comes last.
    idle: Vec<usize>,
    urgent: VecDeque<Queued>,
    /// Each item has its place in the order of arrival.
    lanes: HashMap<Option<Dialect>, VecDeque<(u64, Queued)>>,
    arrivals: u64,
    /// Dialects that workers prepare when they have nothing else to do.
    expected: Vec<Dialect>,
}

struct Slot {
    inbox: Sender<Queued>,
    pid: Arc<AtomicU32>,
    warm: Vec<Dialect>,
}

impl Pool {
    pub fn new(workers: Option<usize>) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let limit = workers.unwrap_or_else(|| cores().min((process::memory_bytes() / MEMORY_PER_WORKER) as usize));
        Self(Mutex::new(State { limit: limit.clamp(1, MAX_WORKERS), ..State::default() }))
    }

    pub fn resize(&'static self, workers: usize) {
        let mut state = self.0.lock();
        state.limit = workers.clamp(1, MAX_WORKERS);
        state.dispatch(self);
    }

    pub fn submit(&'static self, work: Queued) {
        let mut state = self.0.lock();
        state.arrivals += 1;
        let arrival = state.arrivals;
        match work.priority() {
            Priority::Urgent => state.urgent.push_back(work),
            Priority::Bulk => state.lanes.entry(work.dialect()).or_default().push_back((arrival, work)),
        }
        state.dispatch(self);
    }

    /// Has a few workers build this dialect's tables now, and any others once they are idle.
    pub fn expect(&'static self, dialect: Dialect) {
        let mut state = self.0.lock();
        if state.expected.contains(&dialect) {
            return;
        }
        state.expected.push(dialect);
        while state.slots.len() < state.limit.min(READY_WORKERS) {
            state.add_slot(self);
        }
        for slot in state.idle.clone() {
            if let Some(work) = state.take(slot) {
                state.hand(slot, work);
            }
        }
    }

    /// The daemon's thread for one worker.
    fn feed(&self, slot: usize, mut worker: Worker, inbox: Receiver<Queued>) {
        let mut next = None;
        while let Some(work) = next.take().or_else(|| inbox.recv().ok()) {
            let delivery = work.run(&mut worker);
            worker.tidy();
            // Before delivering, so that the client's next job finds this warm worker idle.
            next = self.next_for(slot);
            delivery.into_iter().for_each(|deliver| deliver());
        }
    }

    /// With nothing to do, the slot becomes idle and gets its next work through its inbox.
    fn next_for(&self, slot: usize) -> Option<Queued> {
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
        pids.iter().copied().for_each(process::kill_worker);
        pids.into_iter().for_each(process::await_exit);
    }
}

impl State {
    fn busy(&self) -> usize {
        self.slots.len() - self.idle.len()
    }

    fn has_queue(&self) -> bool {
        !self.urgent.is_empty() || !self.lanes.is_empty()
    }

    fn dispatch(&mut self, pool: &'static Pool) {
        while self.has_queue() && self.busy() < self.limit {
            if self.idle.is_empty() {
                self.add_slot(pool);
            }
            let dialect =
                self.urgent.front().map_or_else(|| self.lanes.keys().next().copied().flatten(), |work| work.dialect());
            let is_warm = |&&slot: &&usize| dialect.is_none_or(|dialect| self.slots[slot].warm.contains(&dialect));
            let slot = *self.idle.iter().rev().find(is_warm).or(self.idle.last()).expect("an idle slot");
            let work = self.take(slot).expect("queued work");
            self.hand(slot, work);
        }
    }

    fn hand(&mut self, slot: usize, work: Queued) {
        self.idle.retain(|&idle| idle != slot);
        self.slots[slot].inbox.send(work).unwrap_or_else(|_| panic!("a worker's thread has ended"));
    }

    fn add_slot(&mut self, pool: &'static Pool) {
        let (inbox, receiver) = unbounded();
        let (index, pid) = (self.slots.len(), Arc::<AtomicU32>::default());
        let worker = Worker::new(pid.clone());
        spawn_vital("worker slot", move || pool.feed(index, worker, receiver));
        self.slots.push(Slot { inbox, pid, warm: Vec::new() });
        self.idle.push(index);
    }

    fn take(&mut self, slot: usize) -> Option<Queued> {
        let work = self.urgent.pop_front().or_else(|| self.take_bulk(slot)).or_else(|| {
            self.expected
                .iter()
                .find(|dialect| !self.slots[slot].warm.contains(dialect))
                .map(|&dialect| Box::new(dialect) as _)
        })?;
        let warm = &mut self.slots[slot].warm;
        warm.extend(work.dialect().filter(|dialect| !warm.contains(dialect)));
        Some(work)
    }

    fn take_bulk(&mut self, slot: usize) -> Option<Queued> {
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
