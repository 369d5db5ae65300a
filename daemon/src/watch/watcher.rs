//! The loop of one watch: file events in, jobs out, batches published.

use super::dependents::Dependents;
use super::folders::Folders;
use super::layout::{Layout, folders_above};
use super::links::Resolver;
use super::pending::{Cause, Pending, UnitId};
use super::saves::Save;
use crate::engine::{self, Engine, LookUp, Purpose, Scope, Ticket};
use crossbeam::channel::{Receiver, Sender};
use notify::event::{EventKind, ModifyKind, RenameMode};
use shaderd_builder::{Builder, Delivery, Plan};
use shaderd_platform::View;
use shaderd_protocol::model::NO_ENTRY_POINT;
use shaderd_protocol::watch::{Batch, Event};
use shaderd_protocol::{BuildSpec, Job, JobResult, Message, Outcome};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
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
    layout: Layout,
    folders: Folders,
    resolver: Resolver,
    dependents: Dependents,
    /// Those of the builder's plan, in its order, and the way back.
    ids: Vec<UnitId>,
    places: HashMap<UnitId, usize>,
    runs: HashMap<UnitId, Run>,
    save: Option<Save>,
    /// Oldest first. A unit is in at most one.
    batches: Vec<Pending>,
    /// When paths changed, or were first watched, while batches were open. A job may have read one
    /// before anyone knew that it would.
    changed: HashMap<PathBuf, u64>,
    /// Orders those changes and the jobs' runs, and numbers new units.
    clock: u64,
    published: u64,
    next_poll: Option<Instant>,
}

impl Watcher {
    pub fn new(
        engine: &'static Engine,
        view: Arc<View>,
        spec: BuildSpec,
        delivery: Delivery,
        to_self: Sender<Signal>,
    ) -> Self {
        let (layout, resolver, dependents, ids, places, runs, batches, changed) = Default::default();
        let on_event = to_self.clone();
        Self {
            engine,
            view,
            spec,
            builder: Builder::new(delivery),
            folders: Folders::new(move |event| drop(on_event.send(Signal::Files(event)))),
            to_self,
            layout,
            resolver,
            dependents,
            ids,
            places,
            runs,
            save: None,
            batches,
            changed,
            clock: 0,
            published: 0,
            next_poll: None,
        }
    }

    pub fn run(mut self, signals: &Receiver<Signal>, mut listener: impl FnMut(Batch)) {
        self.rescan(true);
        loop {
            self.send_jobs();
            self.publish(&mut listener);
            let has_more_to_send = self.batches.iter().any(Pending::can_send);
            let deadline =
                [has_more_to_send.then(Instant::now), self.save.as_ref().map(Save::ends_at), self.poll_time()];
            let first = match deadline.into_iter().flatten().min() {
                Some(deadline) => signals.recv_deadline(deadline).ok(),
                None => signals.recv().ok(),
            };
            let mut lost_events = false;
            for signal in first.into_iter().chain(signals.try_iter().take(4096)) {
                match signal {
                    Signal::Files(Ok(event)) if !event.need_rescan() => self.note(event),
                    Signal::Files(_) => lost_events = true,
                    Signal::Done { unit, run, result } => self.finish(unit, run, *result),
                    Signal::Snapshot => self.rescan(true),
                    Signal::Stop => return,
                }
            }
            if lost_events || self.poll_time().is_some_and(|time| time <= Instant::now()) {
                self.rescan(false);
            }
            if let Some(save) = self.save.take_if(|save| save.ends_at() <= Instant::now()) {
                self.rebuild(save);
            }
        }
    }

    fn poll_time(&self) -> Option<Instant> {
        self.next_poll.filter(|_| self.batches.is_empty())
    }

    fn note(&mut self, event: notify::Event) {
        // Each half of a rename has come by itself already.
        if event.kind == EventKind::Modify(ModifyKind::Name(RenameMode::Both)) {
            return;
        }
        for path in event.paths {
            self.mark_changed(path.clone());
            let matters = self.dependents.under(&path).next().is_some()
                || self.folders.under(&path).next().is_some()
                || self.layout.has_changed_at(&path);
            if matters {
                self.save.get_or_insert_with(Save::new).note(path, event.kind);
            }
        }
    }

    fn rebuild(&mut self, save: Save) {
        self.resolver.clear();
        let mut batch = Pending::new(save.first_event);
        let mut must_plan = false;
        for path in &save.paths {
            self.dependents.under(path).for_each(|unit| batch.enlist(unit, Cause::Save, false));
            must_plan = must_plan || self.folders.under(path).next().is_some() || self.layout.has_changed_at(path);
            self.folders.forget_under(path);
        }
        if must_plan {
            self.plan(&mut batch);
        }
        self.open(batch);
    }

    /// Looks at everything again, trusting no watch.
    fn rescan(&mut self, is_snapshot: bool) {
        self.resolver.clear();
        self.folders.forget_under(Path::new("/"));
        let mut batch = Pending::new(Instant::now());
        batch.is_snapshot = is_snapshot;
        self.plan(&mut batch);
        self.ids.iter().for_each(|&unit| batch.enlist(unit, Cause::Rescan, false));
        self.open(batch);
    }

    fn plan(&mut self, batch: &mut Pending) {
        match self.layout.plan(&self.spec, &mut self.folders, &mut self.resolver) {
            Ok(plan) => self.adopt(plan.into(), batch),
            Err(error) => self.builder.reject(*error.0, batch.is_snapshot, &mut batch.events),
        }
        let needed: HashSet<_> =
            self.layout.needed_folders().chain(self.dependents.entries().flat_map(folders_above)).collect();
        self.folders.keep_only(&needed);
    }

    fn adopt(&mut self, plan: Arc<Plan>, batch: &mut Pending) {
        let (before, ids_before) = (self.builder.plan.clone(), std::mem::take(&mut self.ids));
        batch.is_snapshot |= plan.output_dir != before.output_dir;
        for (unit, earlier) in plan.units.iter().zip(self.builder.adopt(plan.clone(), &mut batch.events)) {
            self.clock += 1;
            let id = earlier.map_or(self.clock, |place| ids_before[place]);
            self.ids.push(id);
            if batch.is_snapshot || earlier.is_none_or(|place| before.units[place] != *unit) {
                batch.enlist(id, Cause::Save, false);
            }
        }
        self.places = self.ids.iter().copied().zip(0..).collect();
        for id in ids_before.into_iter().filter(|id| !self.places.contains_key(id)) {
            self.batches.iter_mut().chain([&mut *batch]).for_each(|batch| drop(batch.withdraw(id)));
            self.dependents.remove(id);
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
        self.clock += 1;
        let (scope, run, is_heard) = (self.scope(purpose), self.clock, self.builder.delivery == Delivery::All);
        for id in ids {
            let job = Job { list_inputs: true, ..self.builder.job(self.places[&id]) };
            let cancelled = Arc::<AtomicBool>::default();
            self.runs.insert(id, Run { sent_at: run, cancelled: cancelled.clone() });
            if is_heard && job.source.to_str().is_none() {
                let reason = "a watch's events cannot name this file, whose path is not UTF-8; rename it";
                self.finish(
                    id,
                    run,
                    JobResult::without_outputs(Outcome::Failed, vec![Message::error(job.source.0, reason)]),
                );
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
        if matches!(&result.diagnostics[..], [only] if only.message == NO_ENTRY_POINT) {
            (result.outcome, result.diagnostics) = (Outcome::PassedOver, Vec::new());
        }
        let paths = std::mem::take(&mut result.inputs).into_iter().chain(std::mem::take(&mut result.absent));
        let entries: BTreeSet<_> =
            paths.flat_map(|path| self.resolver.entries(&self.spec.working_dir.join(&*path))).collect();
        let folders: BTreeSet<_> = entries.iter().flat_map(|entry| folders_above(entry)).collect();
        let newly_watched: Vec<_> =
            folders.into_iter().filter(|folder| self.folders.watch(folder)).map(Path::to_owned).collect();
        newly_watched.into_iter().for_each(|folder| self.mark_changed(folder));
        let changed_since_run = |path: &Path| self.changed.get(path).is_some_and(|&time| time > run);
        let may_be_stale = entries.iter().flat_map(|entry| entry.ancestors()).any(changed_since_run);
        self.dependents.set(id, entries.into_iter().collect());

        let batch =
            self.batches.iter_mut().find(|batch| batch.members.contains_key(&id)).expect("a running unit's batch");
        batch.finish(id, result);
        if may_be_stale {
            batch.enlist(id, Cause::Rescan, false);
        }
    }

    fn mark_changed(&mut self, path: PathBuf) {
        self.resolver.clear();
        if !self.batches.is_empty() {
            self.clock += 1;
            self.changed.insert(path, self.clock);
        }
    }

    fn publish(&mut self, listener: &mut impl FnMut(Batch)) {
        while let Some(done) = self.batches.iter().position(Pending::is_done) {
            let pending = self.batches.remove(done);
            let elapsed = pending.started.elapsed();
            let mut batch = pending.report(&mut self.builder, |id| self.places[&id]);
            self.builder
                .conclude(&mut batch, |stages| Ok(engine::check_pipeline(&stages)))
                .expect("the check cannot fail");
            let remote = self.spec.settings.remote.as_ref().and_then(|_| self.scope(Purpose::Save).remote.clone());
            batch.events.extend(remote.and_then(|remote| remote.take_notice()).map(Event::notice));
            if self.folders.must_poll() {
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
                // There is none until a plan has succeeded.
                batch.summary.out =
                    Some(&self.builder.plan.output_dir).filter(|out| *out != Path::new("")).map(Into::into);
                self.published += 1;
                listener(batch);
            }
            let mut retry = Pending::new(Instant::now());
            self.builder
                .take_unblocked()
                .into_iter()
                .for_each(|place| retry.enlist(self.ids[place], Cause::Save, false));
            if !retry.is_done() {
                self.open(retry);
            }
        }
        if self.batches.is_empty() {
            self.changed.clear();
            self.resolver.clear();
        }
    }
}
