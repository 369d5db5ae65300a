//! The requests that are not jobs.

use super::Start;
use super::session::{Session, out_of_order};
use crate::job::Attempt;
use crate::pool::Work;
use crate::tools;
use shaderd_compiler::Tool;
use shaderd_protocol::{
    ByteBuf, Explanation, Job, Message, ProjectRequest, RemoteStatus, Reply, Request, Status, WirePath,
};
use std::io;
use std::time::Duration;

/// Each request has a short time-out of its own, so this only ends an upload that crawls.
const UPLOAD_DEADLINE: Duration = Duration::from_secs(1800);

impl Session<'_, '_> {
    pub fn answer(&mut self, request: Request) -> io::Result<Reply> {
        let engine = self.server.engine;
        Ok(match request {
            Request::Explain(jobs) => {
                Reply::Explained(jobs.into_iter().map(|job| self.explain(job)).collect::<io::Result<_>>()?)
            }
            Request::Diff(a, b) => {
                let (reply, result) = crossbeam::channel::bounded(1);
                engine
                    .scheduler
                    .submit(engine, Work::Diff { modules: [a, b], limits: self.scope()?.settings.limits, reply });
                result.recv().map_err(io::Error::other)?.map_or_else(Reply::Refused, Reply::Diff)
            }
            Request::CheckPipeline(stages) => Reply::Mismatches(check_pipeline(&stages)),
            Request::Status => Reply::Status(Box::new(self.status()?)),
            // Through the scheduler's lock, so that a daemon that is stuck gives no answer.
            Request::Ping => {
                engine.scheduler.active_jobs();
                Reply::Ok
            }
            Request::HandedOver => {
                engine.tally.update(|counters| counters.handed_over += 1);
                Reply::Ok
            }
            Request::Cache(request) => self.upkeep(request),
            Request::FinishUploads => match &self.scope()?.remote {
                Some(remote) if let Err(error) = remote.flush(UPLOAD_DEADLINE) => Reply::Refused(format!(
                    "the results are cached here, but could not be stored in {}: {error}",
                    remote.status().url
                )),
                _ => {
                    if let Err(error) = engine.store.flush() {
                        self.link.send(&Reply::Notice(engine.store.health().unwrap_or_else(|| error.to_string())))?;
                    }
                    Reply::Ok
                }
            },
            Request::Projects(request) => {
                self.projects(request).unwrap_or_else(|error| Reply::Refused(error.to_string()))
            }
            Request::Begin(_) | Request::Compile(_) | Request::Stop | Request::Chunk(_) => return Err(out_of_order()),
        })
    }

    fn explain(&self, job: Job) -> io::Result<Explanation> {
        let (source, variant) = (job.source.clone(), job.variant.clone());
        let explanation = match Attempt::begin(self.scope()?, job) {
            Ok(attempt) => attempt.explain(self.server.engine),
            Err(mut ended) => {
                Explanation { outdated: ended.diagnostics.pop().map(|error| error.message), ..Explanation::default() }
            }
        };
        Ok(Explanation { source, variant, ..explanation })
    }

    fn projects(&self, request: ProjectRequest) -> io::Result<Reply> {
        let projects = &self.server.projects;
        match request {
            ProjectRequest::Add(project) => projects.add(*project)?,
            ProjectRequest::Remove(folder) => projects.remove(&folder)?,
            ProjectRequest::List => {}
        }
        Ok(Reply::Projects(projects.list()?))
    }

    fn status(&self) -> io::Result<Status> {
        let (server, engine) = (self.server, self.server.engine);
        let counters = engine.counters();
        // The caller's own store, or else the one that was last used.
        let remote = self
            .scope()?
            .remote
            .as_ref()
            .map(|remote| remote.status())
            .or_else(|| engine.sharing.remotes.statuses().pop());
        let hits = counters.hits_inputs + counters.hits_tokens + counters.hits_unoptimized;
        Ok(Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            compiler: engine.identity.to_owned(),
            fast_cxx_flags: shaderd_compiler::FAST_CXX_FLAGS,
            optimizer: tools::describe(self.scope()?.tool(&engine.tools, Tool::Optimizer)),
            socket: (server.start != Start::OneOff).then(|| server.paths.socket().into()),
            uptime_seconds: server.started.elapsed().as_secs(),
            workers: engine.scheduler.limit(),
            worker_pids: engine.scheduler.worker_pids(),
            active_jobs: engine.scheduler.active_jobs(),
            projects: server.projects.count(),
            cache_dir: (&server.paths.cache_dir).into(),
            cache_bytes: engine.store.disk_bytes(),
            cache_limit_bytes: engine.cache_cap(),
            cache_problem: engine.store.health(),
            remote: remote.map(|remote| RemoteStatus {
                url: remote.url,
                writable: remote.write,
                state: remote.state.to_string(),
            }),
            seconds_saved: hits as f64 * engine.tally.mean_compile_time().as_secs_f64(),
            counters,
        })
    }
}

fn check_pipeline(stages: &[(WirePath, ByteBuf)]) -> Vec<Message> {
    let parse =
        |(source, json): &(WirePath, ByteBuf)| Some((source.display().to_string(), serde_json::from_slice(json).ok()?));
    let parsed: Vec<(String, shaderd_reflect::Reflection)> = stages.iter().filter_map(parse).collect();
    let named: Vec<_> = parsed.iter().map(|(name, reflection)| (name.as_str(), reflection)).collect();
    let mismatches = shaderd_reflect::check_pipeline(&named).into_iter();
    mismatches.map(|mismatch| Message::error(named[mismatch.stage].0, mismatch.message)).collect()
}
