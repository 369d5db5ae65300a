//! Turns results into the events that take a listener from what it was last told to what holds now.

use crate::change;
use crate::daemon::Stages;
use crate::pipelines;
use crate::plan::{Delivery, Plan, collision};
use serde_json::value::RawValue;
use shaderd_config::PROJECT_FILE;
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
        events.extend(self.project_error.take().map(|_| Event::Recovered(Shader::new(PROJECT_FILE, ""))));
        let before = std::mem::replace(&mut self.plan, plan);
        let places: HashMap<_, _> =
            before.units.iter().enumerate().map(|(place, unit)| ((&unit.source, &unit.variant.name), place)).collect();
        let earlier: Vec<_> =
            self.plan.units.iter().map(|unit| places.get(&(&unit.source, &unit.variant.name)).copied()).collect();
        let mut told = std::mem::take(&mut self.told);
        let mut blocked = std::mem::take(&mut self.blocked);
        self.writers.clear();
        self.checked.clear();
        for (place, &earlier) in earlier.iter().enumerate() {
            let kept = earlier.map(|earlier| std::mem::take(&mut told[earlier])).unwrap_or_default();
            self.writers.extend(kept.outputs.iter().map(|output| (output.name.clone(), place)));
            self.blocked.extend(earlier.and_then(|earlier| blocked.remove(&earlier)).map(|name| (place, name)));
            self.told.push(kept);
        }
        let kept: BTreeSet<_> = earlier.iter().flatten().collect();
        for (_, (unit, told)) in before.units.iter().zip(told).enumerate().filter(|(place, _)| !kept.contains(place)) {
            self.broken.remove(&unit.shader());
            events.extend(told.outputs.into_iter().map(|output| Event::removed(unit.shader(), output.name)));
        }
        earlier
    }

    /// For a project that cannot be planned. The last plan stays.
    pub fn reject(&mut self, error: Message, is_snapshot: bool, events: &mut Vec<Event>) {
        if is_snapshot || self.project_error.as_ref() != Some(&error) {
            events.extend(Event::failures(&Shader::new(PROJECT_FILE, ""), std::slice::from_ref(&error)));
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
        let (unit, told) = (&self.plan.units[place], &mut self.told[place]);
        let reflection: Option<Box<RawValue>> =
            result.bytes(Emit::Reflection).and_then(|json| serde_json::from_slice(json).ok());
        told.reflection_hash = result.output(Emit::Reflection).map(|output| output.hash);
        self.blocked.remove(&place);

        // A listener that gets no outputs still hears of their warnings.
        let is_heard = self.delivery != Delivery::Nothing || !result.diagnostics.is_empty();
        let mut outputs = Vec::new();
        for mut built in if is_heard { unit.built(result) } else { Vec::new() } {
            if self.delivery != Delivery::Nothing {
                let name = built.output.as_os_str().to_owned();
                let writer = *self.writers.entry(name.clone()).or_insert(place);
                if writer != place {
                    result
                        .diagnostics
                        .push(*collision(&self.plan.folder, &self.plan.units[writer], unit, &built.output).0);
                    self.blocked.insert(place, name);
                    continue;
                }
                outputs.push(ToldOutput { name, hash: built.hash.clone(), interface: built.interface.clone() });
            }
            if let Some(before) = told.output(&built).filter(|_| !batch.summary.snapshot) {
                built.change = change::since(&before.hash, &before.interface, &built);
            }
            built.reflection.clone_from(&reflection);
            built.reflection_key = told.reflection_hash.map(|hash| hash.to_hex().as_str().into()).unwrap_or_default();
            batch.events.push(Event::Built(built));
        }

        let mut unmade = std::mem::replace(&mut told.outputs, outputs);
        unmade.retain(|before| told.outputs.iter().all(|output| output.name != before.name));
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
        (told.diagnostics, told.reflection) = (result.diagnostics.clone(), reflection.filter(|_| unit.is_in_pipeline));
    }

    /// Ends a batch: checks the pipelines that changed, and says what has recovered.
    pub fn conclude<E>(
        &mut self,
        batch: &mut Batch,
        mut mismatches: impl FnMut(Stages) -> Result<Vec<Message>, E>,
    ) -> Result<(), E> {
        if batch.summary.snapshot {
            batch.summary.passed_over += self.plan.ignored;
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
        let is_wanted = |told: &Told| told.reflection_hash.is_some_and(|hash| keys.remove(hash.to_hex().as_str()));
        self.told
            .iter()
            .map(is_wanted)
            .enumerate()
            .filter_map(|(place, is_wanted)| is_wanted.then_some(place))
            .collect()
    }
}
