//! A job whose source has been read, and its results from the store.

use super::diagnostics;
use super::inputs::Inputs;
use super::records::{self, Product, Record};
use super::scope::{Content, Scope};
use shaderd_cache::Key;
use shaderd_compiler::{Dialect, front_end};
use shaderd_protocol::model::{Diagnostic, Emit, FileId, Refusal, Severity};
use shaderd_protocol::{Hash, Job, JobResult, Message, Outcome, Output, Tier, Warnings, WirePath};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Attempt {
    pub job: Job,
    pub scope: Arc<Scope>,
    pub inputs: Inputs,
    /// The first key.
    pub key: Key,
}

pub enum LookUp {
    /// A hit, or a job that needs no worker for another reason.
    Done(JobResult),
    Miss(Box<Attempt>),
}

/// `prepare` has workers build the tables that a later edit will need, even after a hit.
pub fn look_up(scope: &Arc<Scope>, job: Job, prepare: bool) -> LookUp {
    let result = match Attempt::begin(scope.clone(), job) {
        Ok(mut attempt) => {
            if prepare && let Some(dialect) = attempt.dialect() {
                scope.engine.pool.expect(dialect);
            }
            match attempt.find_cached() {
                Some(hit) => hit,
                None if attempt.is_passed_over() => attempt.result(Outcome::PassedOver, &[]),
                None => return LookUp::Miss(Box::new(attempt)),
            }
        }
        Err(failed) => *failed,
    };
    scope.engine.tally.count(&result);
    LookUp::Done(result)
}

impl Attempt {
    /// `Err` is the result of a job whose source cannot be read.
    pub fn begin(scope: Arc<Scope>, mut job: Job) -> Result<Self, Box<JobResult>> {
        let reading = match job.content.take() {
            Some(bytes) => scope.check_size(bytes.len() as u64).map(|()| Some(Content::new(bytes.into_vec()))),
            None => scope.read_source(&job.recipe.locate(&job.source)),
        };
        let content = reading.and_then(|content| content.ok_or_else(|| "There is no such file.".to_owned()));
        let content = content.map_err(|reason| JobResult::failed(&job.recipe.locate(&job.source).into(), reason))?;
        let inputs = Inputs::new(&job, content, scope.clone());
        let key = records::inputs_key(&job, &inputs.main().content.hash, inputs.real_name(FileId::MAIN));
        Ok(Self { job, scope, inputs, key })
    }

    /// Whether this is a header or library that the job leaves alone. It scans the source, so ask only after a miss.
    pub fn is_passed_over(&self) -> bool {
        let Job { skip_libraries, language, recipe, .. } = &self.job;
        *skip_libraries && !front_end(*language).is_standalone(&self.inputs.main().content.bytes, &recipe.options)
    }

    pub fn source_bytes(&self) -> usize {
        self.inputs.main().content.bytes.len()
    }

    /// The GLSL dialect that a worker needs ready for this job.
    pub fn dialect(&self) -> Option<Dialect> {
        front_end(self.job.language).dialect(&self.inputs.main().content.bytes, &self.job.recipe.options)
    }

    /// The entry under the first key whose look-ups still hold, with the outputs that the job wants.
    pub fn find_record(&mut self) -> Option<(Record, Vec<Output>)> {
        let found = records::list::<Record>(&self.scope.engine.store, &self.key).find_map(|record| {
            let outputs = self.matches(&record).then(|| self.load(&record.product))??;
            Some((record, outputs))
        });
        if found.is_none() {
            self.inputs.reset();
        }
        found
    }

    /// Whether the record is of this job's inputs and tools. If so, its look-ups are now this job's.
    pub fn matches(&mut self, record: &Record) -> bool {
        self.inputs.replay(&record.observations) && self.has_tools_of(&record.product)
    }

    fn has_tools_of(&self, product: &Product) -> bool {
        product.tools.iter().all(|(&tool, &identity)| {
            let choice = self.scope.tool(tool).as_ref();
            choice.is_ok_and(|found| found.as_ref().map(|found| found.identity) == identity)
        })
    }

    /// Uploads in the background what the shared store lacks.
    pub fn share(&self, record: &Record) {
        let may_write = self.scope.settings.remote.as_ref().is_some_and(|remote| remote.write);
        if let Some(remote) = self.scope.remote.as_ref().filter(|_| may_write) {
            remote.upload(self.key, &records::encode(record), &record.blobs(), &record.checkpoints);
        }
    }

    pub fn find_cached(&mut self) -> Option<JobResult> {
        let (record, outputs) = self.find_record()?;
        self.share(&record);
        Some(self.success(Outcome::Hit(Tier::Inputs), &record.product, outputs, &record.diagnostics))
    }

    /// Every key that a hit on this job rests on, or that a later edit could use.
    pub fn stored_keys(&mut self) -> Option<Vec<Key>> {
        match self.find_record() {
            Some((record, _)) => Some([vec![self.key], record.blobs(), record.checkpoints].concat()),
            None => self.is_passed_over().then(Vec::new),
        }
    }

    /// `None` when the product was made with other tools, or an output that the job wants is gone.
    pub fn load(&self, product: &Product) -> Option<Vec<Output>> {
        if !self.has_tools_of(product) {
            return None;
        }
        self.outputs(product, |index, wanted| {
            let blob = &product.files[index].blob;
            if wanted {
                self.scope.engine.store.get_blob(blob).map(Some)
            } else {
                self.scope.engine.store.touch(blob).then_some(None)
            }
        })
    }

    /// `fetch` is told each file's place and whether its bytes are wanted, and gives `None` for one that is gone.
    pub fn outputs(
        &self,
        product: &Product,
        mut fetch: impl FnMut(usize, bool) -> Option<Option<Vec<u8>>>,
    ) -> Option<Vec<Output>> {
        let mut sent_any = false;
        let outputs = product.files.iter().enumerate().map(|(index, file)| {
            let hash = Hash::from_bytes(*file.blob.as_bytes());
            // The reflection is the last file.
            let follows = file.kind == Emit::Reflection && self.job.reflect_changes && sent_any;
            let wanted = follows
                || (self.job.want.contains(&file.kind)
                    && (file.entry.is_some() || !self.job.have.contains(&(file.kind, hash))));
            sent_any |= wanted;
            let (entry, bytes) = (file.entry.clone(), fetch(index, wanted)?.map(Into::into));
            Some(Output { kind: file.kind, entry, hash, interface: file.interface.into(), bytes })
        });
        outputs.collect()
    }

    pub fn success(
        &self,
        outcome: Outcome,
        product: &Product,
        outputs: Vec<Output>,
        diagnostics: &[Diagnostic],
    ) -> JobResult {
        if let Some(error) = diagnostics::private_file_in_output(&self.inputs) {
            return self.result(Outcome::Failed, &[error]);
        }
        let mut result = self.result(outcome, diagnostics);
        if result.outcome == Outcome::Failed {
            return result;
        }
        for Refusal { target, diagnostic } in &product.refusals {
            let messages = diagnostics::resolve(std::slice::from_ref(diagnostic), &self.inputs);
            result.diagnostics.extend(messages.into_iter().map(|message| Message { target: Some(*target), ..message }));
        }
        JobResult { outputs, caveats: product.caveats, ..result }
    }

    pub fn result(&self, outcome: Outcome, diagnostics: &[Diagnostic]) -> JobResult {
        let mut result = JobResult::without_outputs(outcome, diagnostics::resolve(diagnostics, &self.inputs));
        let is_warning = |message: &Message| message.severity == Severity::Warning;
        match self.job.recipe.warnings {
            Warnings::Shown => {}
            Warnings::Hidden => result.diagnostics.retain(|message| !is_warning(message)),
            Warnings::AsErrors => {
                for warning in result.diagnostics.iter_mut().filter(|message| is_warning(message)) {
                    (warning.severity, result.outcome) = (Severity::Error, Outcome::Failed);
                }
            }
        }
        if self.job.list_inputs {
            let locate = |path: &PathBuf| WirePath::from(self.job.recipe.locate(path));
            result.inputs = self.inputs.files.iter().map(|file| locate(&file.path)).collect();
            result.inputs.extend(self.inputs.aliases.iter().map(locate));
            result.absent = self.inputs.absent.iter().map(locate).collect();
        }
        result
    }
}
