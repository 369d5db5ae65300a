//! The loop of one watch: file events in, jobs out, batches published.

use super::dependents::UnitId;
use super::pending::{Pending, Reason};
use super::saves::Save;
use super::tree::Tree;
use crate::engine::{self, Engine, LookUp, Purpose, Scope, Ticket};
use crossbeam::channel::{Receiver, Sender};
use shaderd_builder::{Builder, Delivery, Plan};
use shaderd_platform::View;
use shaderd_protocol::model::Cause;
use shaderd_protocol::watch::{Batch, Event};
use shaderd_protocol::{BuildSpec, Job, JobResult, Outcome};
use std::collections::HashMap;
use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Jobs sent between two looks at the file events.
const JOBS_PER_TURN: usize = 32;
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_secs(5);

pub enum Signal {
    Files(notify::Result<notify::Event>),
    Done { unit: UnitId, run: u64, result: Box<JobResult> },
    Snapshot,
    Stop,
}

/// A unit's job in flight. It is cancelled when this is dropped.
struct Run {
    /// When it was sent, which tells it from those that it superseded.
    sent_at: u64,
    cancelled: Arc<AtomicBool>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

pub struct Watcher {
    engine: &'static Engine,
    view: Arc<View>,
    spec: BuildSpec,
    builder: Builder,
    to_self: Sender<Signal>,
    tree: Tree,
    /// Those of the builder's plan, in its order, and the way back.
    ids: Vec<UnitId>,
    places: HashMap<UnitId, usize>,
    runs: HashMap<UnitId, Run>,
    /// Oldest first. A unit is in at most one.
    batches: Vec<Pending>,
    published: u64,
    next_poll: Option<Instant>,
}

impl Watcher {
    pub fn new(
        engine: &'static Engine,
        view: Arc<View>,
        spec: BuildSpec,
        builder: Builder,
        to_self: Sender<Signal>,
    ) -> Self {
        let (tree, ids, places, runs, batches, published, next_poll) = Default::default();
        Self { engine, view, spec, builder, to_self, tree, ids, places, runs, batches, published, next_poll }
    }

    pub fn run(mut self, signals: &Receiver<Signal>, mut listener: impl FnMut(Batch)) {
        let to_self = self.to_self.clone();
        self.tree.folders.start(move |event| drop(to_self.send(Signal::Files(event))));
        self.rescan(true);
        loop {
            self.send_jobs();
            self.publish(&mut listener);
            let has_more_to_send = self.batches.iter().any(Pending::can_send);
            let deadline =
                [has_more_to_send.then(Instant::now), self.tree.save.as_ref().map(Save::ends_at), self.poll_time()];
            let first = match deadline.into_iter().flatten().min() {
                Some(deadline) => signals.recv_deadline(deadline).ok(),
                None => signals.recv().ok(),
            };
            let mut lost_events = false;
            for signal in first.into_iter().chain(signals.try_iter().take(4096)) {
                match signal {
                    Signal::Files(Ok(event)) if !event.need_rescan() => self.tree.note(event),
                    Signal::Files(_) => lost_events = true,
                    Signal::Done { unit, run, result } => self.finish(unit, run, *result),
                    Signal::Snapshot => self.rescan(true),
                    Signal::Stop => return,
                }
            }
            if lost_events || self.poll_time().is_some_and(|time| time <= Instant::now()) {
                self.rescan(false);
            }
            if let Some(save) = self.tree.save.take_if(|save| save.ends_at() <= Instant::now()) {
                self.rebuild(save);
            }
        }
    }

    fn poll_time(&self) -> Option<Instant> {
        self.next_poll.filter(|_| self.batches.is_empty())
    }

    fn rebuild(&mut self, save: Save) {
        let mut batch = Pending::new(save.first_event);
        let must_plan = save.paths.iter().any(|path| self.tree.affects_plan(path));
        for path in &save.paths {
            self.tree.dependents.under(path).for_each(|unit| batch.enlist(unit, Reason::Save, false));
            self.tree.folders.forget_under(path);
        }
        if must_plan {
            self.plan(&mut batch);
        }
        self.open(batch);
    }

    /// Looks at everything again, trusting no watch.
    fn rescan(&mut self, is_snapshot: bool) {
        self.tree.folders.forget_under(Path::new(""));
        let mut batch = Pending::new(Instant::now());
        batch.is_snapshot = is_snapshot;
        self.plan(&mut batch);
        self.ids.iter().for_each(|&unit| batch.enlist(unit, Reason::Rescan, false));
        self.open(batch);
    }

    fn plan(&mut self, batch: &mut Pending) {
        match self.tree.plan(&self.spec) {
            Ok(plan) => self.adopt(plan.into(), batch),
            Err(error) => self.builder.reject(*error.0, batch.is_snapshot, &mut batch.events),
        }
    }

    fn adopt(&mut self, plan: Arc<Plan>, batch: &mut Pending) {
        let (before, ids_before) = (self.builder.plan.clone(), std::mem::take(&mut self.ids));
        batch.is_snapshot |= plan.output_dir != before.output_dir;
        for (unit, earlier) in plan.units.iter().zip(self.builder.adopt(plan.clone(), &mut batch.events)) {
            let id = earlier.map_or_else(|| self.tree.tick(), |place| ids_before[place]);
            batch.has_new_units |= earlier.is_none();
            self.ids.push(id);
            if batch.is_snapshot || earlier.is_none_or(|place| before.units[place] != *unit) {
                batch.enlist(id, Reason::Save, false);
            }
        }
        self.places = self.ids.iter().copied().zip(0..).collect();
        for id in ids_before.into_iter().filter(|id| !self.places.contains_key(id)) {
            self.batches.iter_mut().chain([&mut *batch]).for_each(|batch| drop(batch.withdraw(id)));
            self.tree.dependents.remove(id);
            self.runs.remove(&id);
        }
    }

    fn open(&mut self, batch: Pending) {
        batch.members.keys().for_each(|id| drop(self.runs.remove(id)));
        batch.enqueue(&mut self.batches);
    }

    fn scope(&self, purpose: Purpose) -> Arc<Scope> {
        Scope::new(self.engine, self.view.clone(), self.spec.working_dir.0.clone(), self.spec.settings.clone(), purpose)
    }

    fn send_jobs(&mut self) {
        let Some(batch) = self.batches.iter_mut().rev().find(|batch| batch.can_send()) else { return };
        let purpose = match batch.is_small() {
            true if batch.is_snapshot => Purpose::Single,
            true => Purpose::Save,
            false => Purpose::Bulk,
        };
        let ids: Vec<_> = std::iter::from_fn(|| batch.unsent.pop_first()).take(JOBS_PER_TURN).collect();
        let (scope, run, is_heard) = (self.scope(purpose), self.tree.tick(), self.builder.delivery == Delivery::All);
        for id in ids {
            let job = Job { list_inputs: true, ..self.builder.job(self.places[&id]) };
            let cancelled = Arc::<AtomicBool>::default();
            self.runs.insert(id, Run { sent_at: run, cancelled: cancelled.clone() });
            if is_heard && job.source.to_str().is_none() {
                let reason = "a watch's events cannot name this file, whose path is not UTF-8; rename it";
                self.finish(id, run, JobResult::failed(&job.recipe.locate(&job.source).into(), reason));
                continue;
            }
            match engine::look_up(&scope, job, is_heard) {
                LookUp::Done(result) => self.finish(id, run, result),
                LookUp::Miss(miss) => {
                    let to_self = self.to_self.clone();
                    let deliver =
                        move |result| drop(to_self.send(Signal::Done { unit: id, run, result: Box::new(result) }));
                    engine::compile(*miss, Ticket { cancelled, deliver: Box::new(deliver) });
                }
            }
        }
    }

    fn finish(&mut self, id: UnitId, run: u64, mut result: JobResult) {
        if self.runs.get(&id).is_none_or(|current| current.sent_at != run) {
            return;
        }
        if matches!(&result.diagnostics[..], [only] if only.cause == Cause::NoEntryPoint) {
            (result.outcome, result.diagnostics) = (Outcome::PassedOver, Vec::new());
        }
        let paths = std::mem::take(&mut result.inputs).into_iter().chain(std::mem::take(&mut result.absent));
        let may_be_stale = self.tree.depend(id, run, paths.map(|path| self.spec.working_dir.join(&*path)));
        let batch =
            self.batches.iter_mut().find(|batch| batch.members.contains_key(&id)).expect("a running unit's batch");
        batch.finish(id, result);
        if may_be_stale {
            batch.enlist(id, Reason::Rescan, false);
        }
    }

    fn publish(&mut self, listener: &mut impl FnMut(Batch)) {
        while let Some(done) = self.batches.iter().position(Pending::is_done) {
            let pending = self.batches.remove(done);
            let elapsed = pending.started.elapsed();
            let mut batch = pending.report(&mut self.builder, |id| self.places[&id]);
            let Ok(()) = self.builder.conclude::<Infallible>(&mut batch, |stages| Ok(engine::check_pipeline(&stages)));
            let remote = self.spec.settings.remote.as_ref().and_then(|_| self.scope(Purpose::Save).remote.clone());
            batch.events.extend(remote.and_then(|remote| remote.take_notice()).map(Event::notice));
            if self.tree.folders.must_poll() {
                let message = "the system has no more file watches (fs.inotify.max_user_watches or max_user_instances), so changes are polled for";
                batch.events.splice(..0, self.next_poll.is_none().then(|| Event::notice(message)));
                self.next_poll = Some(Instant::now() + POLL_INTERVAL.max(elapsed * 4).min(LONGEST_POLL_INTERVAL));
            }
            if batch.summary.snapshot && self.published > 0 {
                batch.events.insert(0, Event::Resync);
            }
            if batch.summary.snapshot || !batch.events.is_empty() {
                batch.summary.milliseconds = elapsed.as_secs_f64() * 1e3;
                batch.summary.batch = Some(self.published);
                self.published += 1;
                listener(batch);
            }
            let mut retry = Pending::new(Instant::now());
            for place in self.builder.take_unblocked() {
                retry.enlist(self.ids[place], Reason::Save, false);
            }
            if !retry.is_done() {
                self.open(retry);
            }
        }
        if self.batches.is_empty() {
            self.tree.forget_changes();
        }
    }
}
