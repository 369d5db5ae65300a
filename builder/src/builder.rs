//! Turns results into the events that take a listener from what it was last told to what holds now.

use crate::change;
use crate::daemon::Stages;
use crate::pipelines;
use crate::plan::{Delivery, Plan, Unit, collision};
use serde_json::value::RawValue;
use shaderd_protocol::model::Emit;
use shaderd_protocol::watch::{Batch, Built, Event, Shader};
use shaderd_protocol::{Hash, Job, JobResult, Message};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::sync::Arc;

/// Units go by their place in the plan. Paths in events are relative to its folder and its output folder.
pub struct Builder {
    pub plan: Arc<Plan>,
    pub delivery: Delivery,
    told: Vec<Told>,
    /// The unit that writes each output. Entry points join a file's name too late for the plan to compare them.
    writers: HashMap<OsString, usize>,
    /// Units that fail because another writes this output.
    blocked: BTreeMap<usize, OsString>,
    /// For each pipeline, the reflections that it was last checked with, and what came of that.
    checked: HashMap<usize, (Vec<Option<Hash>>, Vec<Event>)>,
    project_error: Option<Message>,
    /// Shaders with errors of their own.
    broken: BTreeSet<Shader>,
    /// Those, and the ones that do not fit their pipeline, as of the last batch.
    failing: BTreeSet<Shader>,
    notices: BTreeSet<String>,
}

/// What the listener knows of one unit.
#[derive(Default)]
struct Told {
    outputs: Vec<ToldOutput>,
    diagnostics: Vec<Message>,
    reflection_hash: Option<Hash>,
    /// Kept only for a pipeline's check.
    reflection: Option<Box<RawValue>>,
}

struct ToldOutput {
    name: OsString,
    hash: String,
    interface: String,
}

impl ToldOutput {
    fn of(built: &Built) -> Self {
        Self { name: built.output.0.clone().into(), hash: built.hash.clone(), interface: built.interface.clone() }
    }
}

impl Told {
    fn output(&self, built: &Built) -> Option<&ToldOutput> {
        self.outputs.iter().find(|told| told.name == built.output.as_os_str())
    }
}

impl Builder {
    pub fn new(delivery: Delivery) -> Self {
        let (plan, told, writers, blocked, checked, broken, failing, notices) = Default::default();
        Self { plan, delivery, told, writers, blocked, checked, project_error: None, broken, failing, notices }
    }

    /// Takes on a new plan, and gives each unit's place in the one before.
    pub fn adopt(&mut self, plan: Arc<Plan>, events: &mut Vec<Event>) -> Vec<Option<usize>> {
        events.extend(self.project_error.take().map(|_| Event::Recovered(self.plan.origin())));
        let before = std::mem::replace(&mut self.plan, plan);
        let mut gone: HashMap<_, _> = before.units.iter().map(Unit::shader).zip(0..).collect();
        let (mut told, mut blocked) = (std::mem::take(&mut self.told), std::mem::take(&mut self.blocked));
        self.writers.clear();
        self.checked.clear();
        let mut places = Vec::new();
        for (place, unit) in self.plan.units.iter().enumerate() {
            let earlier = if gone.is_empty() { None } else { gone.remove(&unit.shader()) };
            let kept: Told = earlier.map(|earlier: usize| std::mem::take(&mut told[earlier])).unwrap_or_default();
            self.writers.extend(kept.outputs.iter().map(|output| (output.name.clone(), place)));
            self.blocked.extend(earlier.and_then(|earlier| blocked.remove(&earlier)).map(|name| (place, name)));
            self.told.push(kept);
            places.push(earlier);
        }
        for (shader, place) in BTreeMap::from_iter(gone) {
            self.broken.remove(&shader);
            events.extend(told[place].outputs.drain(..).map(|output| Event::removed(shader.clone(), output.name)));
        }
        places
    }

    /// For a project that cannot be planned. The last plan stays.
    pub fn reject(&mut self, error: Message, is_snapshot: bool, events: &mut Vec<Event>) {
        if is_snapshot || self.project_error.as_ref() != Some(&error) {
            events.extend(Event::failures(&self.plan.origin(), std::slice::from_ref(&error)));
        }
        self.project_error = Some(error);
    }

    /// The job for a unit that may have run before.
    pub fn job(&self, place: usize) -> Job {
        let mut job = self.plan.job(place, self.delivery);
        // A shader that has lost its entry point is more often half written than a library.
        job.skip_libraries &= !job.language.has_libraries() || self.told[place].outputs.is_empty();
        job
    }

    /// Whether the listener knows all that `result` says.
    pub fn is_current(&self, place: usize, result: &JobResult) -> bool {
        let (told, files) = (&self.told[place], self.plan.units[place].built(result));
        result.diagnostics == told.diagnostics
            && result.output(Emit::Reflection).map(|output| output.hash) == told.reflection_hash
            && files.iter().all(|built| told.output(built).is_some_and(|output| output.hash == built.hash))
            && (result.has_errors() || files.len() == told.outputs.len())
    }

    /// In a snapshot every output is new, since the listener may have missed any change.
    pub fn report(&mut self, place: usize, result: &mut JobResult, batch: &mut Batch) {
        let mut files = self.claim_outputs(place, result);
        let (unit, told) = (&self.plan.units[place], &mut self.told[place]);
        let reflection = result.bytes(Emit::Reflection).and_then(|json| serde_json::from_slice(json).ok());
        told.reflection_hash = result.output(Emit::Reflection).map(|output| output.hash);
        for built in &mut files {
            if let Some(before) = told.output(built).filter(|_| !batch.summary.snapshot) {
                built.change = change::since(&before.hash, &before.interface, built);
            }
            built.reflection.clone_from(&reflection);
            built.reflection_key = told.reflection_hash.map(|hash| hash.to_hex().as_str().into()).unwrap_or_default();
        }
        (told.diagnostics, told.reflection) = (result.diagnostics.clone(), reflection.filter(|_| unit.is_in_pipeline));

        // Only a watch compares with them later.
        let made = files.iter().filter(|_| self.delivery == Delivery::All).map(ToldOutput::of).collect();
        let mut unmade = std::mem::replace(&mut told.outputs, made);
        unmade.retain(|before| told.outputs.iter().all(|output| output.name != before.name));
        batch.events.extend(files.into_iter().map(Event::Built));
        if result.has_errors() {
            // The last good outputs stay.
            told.outputs.append(&mut unmade);
            self.broken.insert(unit.shader());
            batch.events.extend(Event::failures(&unit.shader(), &result.diagnostics));
        } else if !self.broken.is_empty() {
            self.broken.remove(&unit.shader());
        }
        for output in unmade {
            self.writers.remove(&output.name);
            batch.events.push(Event::removed(unit.shader(), output.name));
        }
        batch.summary.count(result);
    }

    /// The unit's files, but for any that another unit writes, which become errors in `result`.
    fn claim_outputs(&mut self, place: usize, result: &mut JobResult) -> Vec<Built> {
        let Plan { units, folder, .. } = &*self.plan;
        if self.delivery == Delivery::Nothing {
            // Such a listener still hears of warnings.
            return if result.diagnostics.is_empty() { Vec::new() } else { units[place].built(result) };
        }
        self.blocked.remove(&place);
        let mut files = units[place].built(result);
        files.retain(|Built { output, target, .. }| {
            // Only translations are named after entry points, so within one plan no other file is contested.
            if self.delivery == Delivery::Missing && !target.is_translation() {
                return true;
            }
            let writer = *self.writers.entry(output.0.clone().into()).or_insert(place);
            if writer != place {
                result.diagnostics.push(*collision(folder, &units[writer], &units[place], output).0);
                self.blocked.insert(place, output.0.clone().into());
            }
            writer == place
        });
        files
    }

    /// Ends a batch: checks the pipelines that changed, and says what has recovered.
    pub fn conclude<E>(
        &mut self,
        batch: &mut Batch,
        mut mismatches: impl FnMut(Stages) -> Result<Vec<Message>, E>,
    ) -> Result<(), E> {
        if batch.summary.snapshot {
            batch.summary.passed_over += self.plan.passed_over.len();
            self.checked.clear();
            self.notices.clear();
        }
        // There is none until a plan has succeeded.
        batch.summary.out = Some(&self.plan.output_dir).filter(|out| !out.as_os_str().is_empty()).map(Into::into);
        let new_notices = self.plan.notices.iter().filter(|&notice| self.notices.insert(notice.clone()));
        batch.events.extend(new_notices.map(Event::notice));

        let mut failing = self.broken.clone();
        for (index, pipeline) in self.plan.pipelines.iter().enumerate() {
            let hashes: Vec<_> =
                pipeline.shaders.iter().flatten().map(|&place| self.told[place].reflection_hash).collect();
            if self.checked.get(&index).is_none_or(|(checked, _)| *checked != hashes) {
                let reflection = |place: usize| self.told[place].reflection.as_deref();
                let events = pipelines::check(&self.plan, pipeline, reflection, &mut mismatches)?;
                batch.summary.failed += events.iter().filter_map(Event::failing).count();
                batch.events.extend(events.iter().cloned());
                self.checked.insert(index, (hashes, events));
            }
            failing.extend(self.checked[&index].1.iter().filter_map(Event::failing));
        }
        batch.events.extend(self.failing.difference(&failing).cloned().map(Event::Recovered));
        self.failing = failing;
        Ok(())
    }

    /// The units that could now write the output for which they failed.
    pub fn take_unblocked(&mut self) -> Vec<usize> {
        self.blocked.extract_if(.., |_, name| !self.writers.contains_key(name)).map(|(place, _)| place).collect()
    }

    pub(crate) fn has_collision(&self) -> bool {
        !self.blocked.is_empty()
    }

    /// For each of these reflections, a unit that has it.
    pub(crate) fn units_reflecting(&self, mut keys: BTreeSet<String>) -> Vec<usize> {
        let mut is_wanted = |hash: Hash| keys.remove(hash.to_hex().as_str());
        (0..self.told.len()).filter(|&place| self.told[place].reflection_hash.is_some_and(&mut is_wanted)).collect()
    }
}
