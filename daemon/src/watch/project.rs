//! The loop of one watch: file events in, jobs out, batches published.

use super::batch::{Batch, Cause};
use super::dependents::Dependents;
use super::folders::Folders;
use super::layout::{Layout, folders_above};
use super::links::Resolver;
use super::saves::Save;
use super::shader::{Shader, ShaderId};
use super::{Signal, Sink};
use crate::engine::Engine;
use crate::job::{Attempt, Priority, Scope, Ticket};
use crossbeam::channel::{Receiver, Sender};
use notify::event::{EventKind, ModifyKind, RenameMode};
use shaderd_protocol::model::{Emit, Language, NO_ENTRY_POINT};
use shaderd_protocol::os::View;
use shaderd_protocol::watch::{Event, Notice, Subscription, Summary};
use shaderd_protocol::{JobResult, Message, Outcome, RequestSettings};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Jobs sent between two looks at the file events.
const JOBS_PER_TURN: usize = 32;
const MAX_IN_FLIGHT: usize = 256;
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_secs(5);

pub struct Project {
    engine: &'static Engine,
    view: Arc<View>,
    settings: RequestSettings,
    sink: Box<dyn Sink>,
    to_self: Sender<Signal>,
    layout: Layout,
    folders: Folders,
    resolver: Resolver,
    dependents: Dependents,
    shaders: HashMap<ShaderId, Shader>,
    ids: BTreeMap<(PathBuf, String), ShaderId>,
    next_id: ShaderId,
    save: Option<Save>,
    /// Oldest first. A shader is in at most one.
    batches: Vec<Batch>,
    /// When paths changed, or were first watched, while batches were open. A job may have read one
    /// before anyone knew that it would.
    changed: HashMap<PathBuf, u64>,
    /// Orders those changes and the jobs' runs.
    clock: u64,
    published: u64,
    next_poll: Option<Instant>,
}

impl Project {
    pub fn new(
        engine: &'static Engine,
        view: Arc<View>,
        subscription: Subscription,
        sink: Box<dyn Sink>,
        to_self: Sender<Signal>,
    ) -> Self {
        let (resolver, dependents, shaders, ids, batches) = Default::default();
        let (limits, search_path) = (subscription.limits, subscription.search_path.clone());
        Self {
            engine,
            view,
            settings: RequestSettings {
                limits,
                search_path,
                tools: subscription.tools.clone(),
                ..RequestSettings::default()
            },
            sink,
            layout: Layout::new(subscription),
            folders: Folders::new(to_self.clone()),
            to_self,
            resolver,
            dependents,
            shaders,
            ids,
            next_id: 0,
            save: None,
            batches,
            changed: HashMap::new(),
            clock: 0,
            published: 0,
            next_poll: None,
        }
    }

    pub fn run(mut self, signals: &Receiver<Signal>) {
        self.rescan(true);
        loop {
            let has_more_to_send = self.send_jobs();
            self.publish();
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
                    Signal::Done { shader, run, result } => self.finish(shader, run, *result),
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
        let mut batch = Batch::new(save.first_event);
        let mut must_plan = false;
        for path in &save.paths {
            self.dependents.under(path).for_each(|shader| batch.enlist(shader, Cause::Save, false));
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
        let mut batch = Batch::new(Instant::now());
        batch.is_snapshot = is_snapshot;
        self.plan(&mut batch);
        self.shaders.keys().for_each(|&shader| batch.enlist(shader, Cause::Doubt, false));
        self.open(batch);
    }

    fn plan(&mut self, batch: &mut Batch) {
        let output_dir = self.layout.output_dir.clone();
        let units = self.layout.plan(&mut self.folders, &mut self.resolver, batch.is_snapshot, &mut batch.events);
        batch.is_snapshot |= output_dir != self.layout.output_dir;
        if let Some(units) = units {
            let mut gone = std::mem::take(&mut self.ids);
            for unit in units {
                let name = (unit.source.clone(), unit.variant.clone());
                let id = gone.remove(&name).unwrap_or_else(|| {
                    self.next_id += 1;
                    self.next_id
                });
                self.ids.insert(name, id);
                if batch.is_snapshot || self.shaders.get(&id).is_none_or(|shader| shader.unit != unit) {
                    batch.enlist(id, Cause::Save, false);
                    let shader = self.shaders.entry(id).or_insert_with(|| Shader::new(unit.clone()));
                    shader.unit = unit;
                }
            }
            for id in gone.into_values() {
                self.batches.iter_mut().chain([&mut *batch]).for_each(|batch| drop(batch.withdraw(id)));
                self.dependents.remove(id);
                self.shaders.remove(&id).expect("a known shader").retire(BTreeMap::new(), &mut batch.events);
            }
        }
        let needed: HashSet<_> =
            self.layout.needed_folders().chain(self.dependents.entries().flat_map(folders_above)).collect();
        self.folders.keep_only(&needed);
    }

    fn open(&mut self, mut batch: Batch) {
        batch.members.keys().for_each(|id| self.shaders.get_mut(id).expect("a known shader").supersede());
        // Saves that share a shader are reported as one, so that a pipeline's stages never part. But a
        // save does not wait for bulk work. Events about removals and errors keep their order.
        let joins = |earlier: &mut Batch| {
            let overlaps = || batch.members.keys().any(|id| earlier.members.contains_key(id));
            earlier.is_snapshot
                || batch.is_snapshot
                || (!earlier.events.is_empty() && (earlier.is_small() || !batch.events.is_empty()))
                || (earlier.is_small() && overlaps())
        };
        let joined: Vec<_> = self.batches.extract_if(.., joins).collect();
        for earlier in &mut self.batches {
            let moved: Vec<_> = batch.members.keys().filter_map(|&id| Some((id, earlier.withdraw(id)?))).collect();
            moved.into_iter().for_each(|(id, member)| batch.enlist(id, member.cause, member.was_compiled));
        }
        joined.into_iter().rev().for_each(|earlier| batch.absorb(earlier));
        self.batches.push(batch);
    }

    /// True if there are more that could go at once.
    fn send_jobs(&mut self) -> bool {
        let can_send = |batch: &Batch| !batch.unsent.is_empty() && batch.in_flight() < MAX_IN_FLIGHT;
        let Some(batch) = self.batches.iter_mut().rev().find(|batch| can_send(batch)) else { return false };
        let priority = if batch.is_small() { Priority::Urgent } else { Priority::Bulk };
        let scope = Scope::new(
            self.engine,
            self.view.clone(),
            self.layout.working_dir.clone(),
            self.settings.clone(),
            priority,
        );
        let ids: Vec<_> = std::iter::from_fn(|| batch.unsent.pop_first()).take(JOBS_PER_TURN).collect();
        self.clock += 1;
        let run = self.clock;
        for id in ids {
            let shader = self.shaders.get_mut(&id).expect("a known shader");
            shader.run = run;
            let mut job = shader.unit.job(&self.layout.folder);
            job.list_inputs = true;
            // WGSL that has lost its entry point is more often half written than a library.
            job.skip_libraries = job.language != Language::Wgsl || !shader.has_outputs();
            job.want.push(Emit::Reflection);
            job.want.retain(|_| self.sink.wants_outputs());
            let attempt = match shader.unit.source.to_str().is_none() && self.sink.wants_outputs() {
                true => {
                    let error = Message::error(
                        job.source.0,
                        "a watch's events cannot name this file, whose path is not UTF-8; rename it",
                    );
                    Err(Box::new(JobResult::without_outputs(Outcome::Failed, vec![error])))
                }
                false => Attempt::begin(scope.clone(), job),
            };
            if let Some(dialect) = attempt.iter().find_map(Attempt::dialect).filter(|_| self.sink.wants_outputs()) {
                self.engine.scheduler.expect(self.engine, dialect);
            }
            match self.engine.look_up(attempt) {
                Ok(result) => self.finish(id, run, result),
                Err(miss) => {
                    let to_self = self.to_self.clone();
                    let deliver =
                        move |result| drop(to_self.send(Signal::Done { shader: id, run, result: Box::new(result) }));
                    self.engine
                        .compile(*miss, Ticket { cancelled: shader.cancelled.clone(), deliver: Box::new(deliver) });
                }
            }
        }
        self.batches.iter().any(can_send)
    }

    fn finish(&mut self, id: ShaderId, run: u64, mut result: JobResult) {
        if self.shaders.get(&id).is_none_or(|shader| shader.run != run) {
            return;
        }
        if matches!(&result.diagnostics[..], [only] if only.message == NO_ENTRY_POINT) {
            (result.outcome, result.diagnostics) = (Outcome::PassedOver, Vec::new());
        }
        let paths = std::mem::take(&mut result.inputs).into_iter().chain(std::mem::take(&mut result.absent));
        let entries: BTreeSet<_> =
            paths.flat_map(|path| self.resolver.entries(&self.layout.working_dir.join(&*path))).collect();
        let folders: BTreeSet<_> = entries.iter().flat_map(|entry| folders_above(entry)).collect();
        let newly_watched: Vec<_> =
            folders.into_iter().filter(|folder| self.folders.watch(folder)).map(Path::to_owned).collect();
        newly_watched.into_iter().for_each(|folder| self.mark_changed(folder));
        let changed_since_run = |path: &Path| self.changed.get(path).is_some_and(|&time| time > run);
        let is_doubtful = entries.iter().flat_map(|entry| entry.ancestors()).any(changed_since_run);
        self.dependents.set(id, entries.into_iter().collect());

        let batch = self
            .batches
            .iter_mut()
            .find(|batch| batch.members.contains_key(&id))
            .expect("a running shader has a batch");
        batch.finish(id, result);
        if is_doubtful {
            batch.enlist(id, Cause::Doubt, false);
        }
    }

    fn mark_changed(&mut self, path: PathBuf) {
        self.resolver.clear();
        if !self.batches.is_empty() {
            self.clock += 1;
            self.changed.insert(path, self.clock);
        }
    }

    fn publish(&mut self) {
        while let Some(done) = self.batches.iter().position(Batch::is_done) {
            let mut batch = self.batches.remove(done);
            let elapsed = batch.started.elapsed();
            if self.folders.must_poll() {
                let message = "the system has no more file watches (fs.inotify.max_user_watches or max_user_instances), so changes are polled for";
                batch
                    .events
                    .extend(self.next_poll.is_none().then(|| Event::Notice(Notice { message: message.to_owned() })));
                self.next_poll = Some(Instant::now() + POLL_INTERVAL.max(elapsed * 4).min(LONGEST_POLL_INTERVAL));
            }
            if batch.is_snapshot && self.published > 0 {
                batch.events.insert(0, Event::Resync);
            }
            if let Some((mut events, summary)) = batch.report(&mut self.shaders) {
                let (batch, out) = (Some(self.published), Some((&self.layout.output_dir).into()));
                events.push(Event::Summary(Summary { batch, out, ..summary }));
                self.published += 1;
                self.sink.publish(events);
            }
        }
        if self.batches.is_empty() {
            self.changed.clear();
            self.resolver.clear();
        }
    }
}
