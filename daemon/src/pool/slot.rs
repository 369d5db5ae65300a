//! The daemon's thread for one worker.

use super::process::Lease;
use super::wire::{Order, Report};
use crate::engine::Engine;
use crate::job::{Priority, Task};
use crossbeam::channel::{Receiver, Sender};
use shaderd_compiler::Dialect;
use shaderd_protocol::{ByteBuf, Diff, Limits};
use std::sync::Arc;

pub enum Work {
    Compile(Box<Task>),
    Diff { modules: [ByteBuf; 2], limits: Limits, reply: Sender<Result<Diff, String>> },
    Prepare(Dialect),
}

impl Work {
    pub fn dialect(&self) -> Option<Dialect> {
        match self {
            Self::Compile(task) => task.dialect,
            Self::Diff { .. } => None,
            Self::Prepare(dialect) => Some(*dialect),
        }
    }

    pub fn priority(&self) -> Priority {
        if let Self::Compile(task) = self { task.attempt.scope.priority } else { Priority::Urgent }
    }

    fn run(self, engine: &'static Engine, worker: &mut Lease) -> Option<Box<dyn FnOnce() + Send>> {
        let mut exchange =
            |order, limits| worker.call(&order, limits, Arc::default()).and_then(|mut call| call.receive());
        match self {
            Self::Compile(task) => task.run(engine, worker),
            Self::Prepare(dialect) => {
                // A worker that fails here is started again by its next job.
                let _ = exchange(Order::Prepare(dialect), Limits::default());
                None
            }
            Self::Diff { modules: [a, b], limits, reply } => {
                let diff = exchange(Order::Diff(a, b), limits).map_err(|fault| fault.to_string()).and_then(|report| {
                    if let Report::Diffed(diff) = report { diff } else { unreachable!("a report for another order") }
                });
                Some(Box::new(move || drop(reply.send(diff))))
            }
        }
    }
}

pub fn run(engine: &'static Engine, slot: usize, mut worker: Lease, inbox: Receiver<Work>) {
    let mut next = None;
    while let Some(work) = next.take().or_else(|| inbox.recv().ok()) {
        let delivery = work.run(engine, &mut worker);
        worker.tidy();
        // Before delivering, so that the client's next job finds this warm worker idle.
        next = engine.scheduler.next_for(slot);
        delivery.into_iter().for_each(|deliver| deliver());
    }
}
