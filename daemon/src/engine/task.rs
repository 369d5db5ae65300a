//! A job that missed the first key, in conversation with a worker.

use super::attempt::Attempt;
use super::flights::Flight;
use super::records::{self, Product, Record, UsedTools};
use super::scope::Purpose;
use crate::log;
use crate::pool::wire::{Answer, Order, Report};
use crate::pool::{Delivery, Fault, Priority, Work, Worker};
use shaderd_cache::Key;
use shaderd_compiler::{Checkpoint, Compilation, Dialect, Request};
use shaderd_protocol::model::{Diagnostic, Emit, FileId};
use shaderd_protocol::{JobResult, Outcome, Output, Tier};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// A worker can die for reasons of its own, before a job and again during it.
const RETRIES: u8 = 2;

/// How a queued job's result gets back.
pub struct Ticket {
    /// Set once nobody awaits the result.
    pub cancelled: Arc<AtomicBool>,
    pub deliver: Box<dyn FnOnce(JobResult) + Send>,
}

pub struct Task {
    pub attempt: Attempt,
    pub dialect: Option<Dialect>,
    pub ticket: Ticket,
    /// A job waits once at each checkpoint, so that many that fail alike do not take turns.
    waited_at: Vec<Checkpoint>,
    crashed_targets: Vec<Emit>,
    lost_workers: u8,
}

/// What one run in a worker has met so far.
#[derive(Default)]
struct Progress {
    checkpoints: Vec<(Checkpoint, Key)>,
    flights: Vec<Flight>,
    hit: Option<(Tier, Product, Vec<Output>)>,
    in_flight_elsewhere: Option<Key>,
    tools: UsedTools,
    making: Option<Emit>,
}

impl Task {
    pub fn new(attempt: Attempt, ticket: Ticket) -> Self {
        let (dialect, (waited_at, crashed_targets)) = (attempt.dialect(), Default::default());
        Self { attempt, dialect, ticket, waited_at, crashed_targets, lost_workers: 0 }
    }

    fn converse(&mut self, worker: &mut Worker, progress: &mut Progress) -> Result<Compilation, Fault> {
        let Attempt { job, scope, inputs, .. } = &mut self.attempt;
        inputs.reset();
        let request = Request {
            language: job.language,
            options: job.recipe.options.clone(),
            name: inputs.name(FileId::MAIN),
            source: inputs.main().content.bytes.clone(),
            skip_libraries: job.skip_libraries,
            max_include_depth: scope.settings.limits.include_depth,
        };
        let mut call =
            worker.call(&Order::Compile(Box::new(request)), scope.settings.limits, self.ticket.cancelled.clone())?;
        loop {
            let answer = match call.receive()? {
                Report::Compiled(compilation) => return Ok(compilation),
                Report::Find(lookup) => {
                    let inputs = &mut self.attempt.inputs;
                    let found = inputs.find(&lookup);
                    let file =
                        |id: FileId| (id, inputs.name(id), inputs.files[id.index()].content.bytes.clone().into());
                    Answer::File(found.map(|id| id.map(file)))
                }
                Report::Reached(checkpoint, digest) => {
                    Answer::Stop(self.reach(checkpoint, records::checkpoint_key(&digest), progress))
                }
                Report::NeedsTool(tool) => {
                    let choice = self.attempt.scope.tool(tool).clone();
                    let found = choice.as_ref().ok().and_then(Option::as_ref);
                    progress.tools.insert(tool, found.map(|found| found.identity));
                    if let Some(library) = found.filter(|found| found.is_library) {
                        call.admit_library(library.identity)?;
                    }
                    Answer::Tool(choice)
                }
                Report::Making(target) => {
                    progress.making = Some(target).filter(|target| !self.crashed_targets.contains(target));
                    Answer::Stop(progress.making.is_none())
                }
                Report::Diffed(_) | Report::Prepared => unreachable!("a report for another order"),
            };
            call.send(&answer)?;
        }
    }

    /// Whether the worker can stop.
    fn reach(&mut self, checkpoint: Checkpoint, key: Key, progress: &mut Progress) -> bool {
        // Claimed before the look-up, so that a flight cannot land unseen between the two.
        let engine = self.attempt.scope.engine;
        let flight = engine.flights.claim(key, &engine.pool);
        let tier = if checkpoint == Checkpoint::Tokens { Tier::Tokens } else { Tier::Unoptimized };
        progress.checkpoints.push((checkpoint, key));
        progress.hit = records::list::<Product>(&engine.store, &key)
            .find_map(|product| self.attempt.load(&product).map(|outputs| (tier, product, outputs)));
        if progress.hit.is_none() && flight.is_none() && !self.waited_at.contains(&checkpoint) {
            self.waited_at.push(checkpoint);
            progress.in_flight_elsewhere = Some(key);
        }
        progress.flights.extend(flight);
        progress.hit.is_some() || progress.in_flight_elsewhere.is_some()
    }

    fn conclude(&self, compilation: Compilation, mut progress: Progress, started: Instant) -> JobResult {
        use shaderd_compiler::Outcome as Ended;
        let Compilation { diagnostics, outcome } = compilation;
        let (attempt, engine) = (&self.attempt, self.attempt.scope.engine);
        let (outcome, mut product, outputs) = match (outcome, progress.hit.take()) {
            (Ended::Built(mut artifacts), _) => {
                engine.tally.update(|counters| counters.compile_micros += started.elapsed().as_micros() as u64);
                let product = Product::store(&artifacts, progress.tools.clone(), &engine.store);
                let take = |index: usize, wanted: bool| {
                    Some(wanted.then(|| std::mem::take(&mut artifacts.files[index].bytes)))
                };
                let outputs = attempt.outputs(&product, take).expect("every file is at hand");
                (Outcome::Compiled, product, outputs)
            }
            (Ended::Known, Some((tier, product, outputs))) => (Outcome::Hit(tier), product, outputs),
            (Ended::NoEntryPoint, _) => return attempt.result(Outcome::PassedOver, &[]),
            (Ended::Failed | Ended::Known, _) => {
                attempt.record_rebuild(Outcome::Failed);
                return attempt.result(Outcome::Failed, &diagnostics);
            }
        };
        let result = attempt.success(outcome, &product, outputs, &diagnostics);
        let is_private = super::diagnostics::private_file_in_output(&attempt.inputs).is_some();
        if !self.crashed_targets.is_empty() || !attempt.inputs.repeatable || is_private {
            return result;
        }

        // The second key knows no lines, so it cannot give a warning back.
        progress.checkpoints.retain(|&(checkpoint, _)| checkpoint != Checkpoint::Tokens || diagnostics.is_empty());
        // Nor can either of them give back a refusal's line.
        if product.refusals.iter().any(|refusal| refusal.diagnostic.line.is_some()) {
            progress.checkpoints.clear();
        }
        let checkpoints: Vec<_> = progress.checkpoints.iter().map(|&(_, key)| key).collect();
        let missed = checkpoints.len() - usize::from(outcome != Outcome::Compiled && !checkpoints.is_empty());
        let record = records::encode(&product);
        checkpoints[..missed].iter().for_each(|&key| engine.store.add(key, &record));

        // Assembly can need the user's tools before its checkpoint.
        product.tools.append(&mut progress.tools);
        let record = Record { observations: attempt.inputs.observations.clone(), diagnostics, product, checkpoints };
        engine.store.add(attempt.key, &records::encode(&record));
        attempt.share(&record);
        attempt.record_rebuild(outcome);
        result
    }
}

impl Work for Task {
    fn dialect(&self) -> Option<Dialect> {
        self.dialect
    }

    fn priority(&self) -> Priority {
        if self.attempt.scope.purpose == Purpose::Bulk { Priority::Bulk } else { Priority::Urgent }
    }

    fn run(mut self: Box<Self>, worker: &mut Worker) -> Option<Delivery> {
        let engine = self.attempt.scope.engine;
        let result = loop {
            if self.ticket.cancelled.load(Ordering::Relaxed) {
                return None;
            }
            let (started, mut progress) = (Instant::now(), Progress::default());
            match self.converse(worker, &mut progress) {
                Ok(_) if let Some(key) = progress.in_flight_elsewhere => {
                    drop(progress);
                    engine.flights.wait_for(key, self, &engine.pool);
                    return None;
                }
                Ok(compilation) => break self.conclude(compilation, progress, started),
                Err(Fault::Cancelled) => return None,
                Err(Fault::OtherLibrary) => {}
                Err(Fault::Died(_) | Fault::NoWorker(_)) if self.lost_workers < RETRIES => self.lost_workers += 1,
                Err(fault) if fault.is_own_crash() && progress.making.is_some() => {
                    self.crashed_targets.extend(progress.making)
                }
                Err(fault) => {
                    log::error(format_args!("{}: {fault}", self.attempt.job.source.display()));
                    engine.tally.update(|counters| counters.crashes += 1);
                    let error = Diagnostic::error(fault.to_string()).with_help(fault.help());
                    break self.attempt.result(Outcome::Failed, &[error]);
                }
            }
        };
        engine.tally.count(&result);
        Some(Box::new(move || (self.ticket.deliver)(result)))
    }
}
