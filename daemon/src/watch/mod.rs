//! Watches one folder, rebuilds what a save affects, and reports each save as a batch of events.
//!
//! One thread owns all the state. File events only say where to look: every result comes from
//! the files' bytes, through the same path as any other job.

mod batch;
mod dependents;
mod folders;
mod layout;
mod links;
mod project;
mod saves;
mod shader;

use crate::engine::Engine;
use crossbeam::channel::{Sender, unbounded};
use shaderd_protocol::JobResult;
use shaderd_protocol::os::View;
use shaderd_protocol::watch::{Event, Subscription};
use std::sync::Arc;

/// Takes a watch's batches. It must not block.
pub trait Sink: Send {
    fn wants_outputs(&self) -> bool;
    fn publish(&mut self, batch: Vec<Event>);
}

enum Signal {
    Files(notify::Result<notify::Event>),
    Done { shader: shader::ShaderId, run: u64, result: Box<JobResult> },
    Snapshot,
    Stop,
}

/// The watch ends when this is dropped.
pub struct Watch(Sender<Signal>);

impl Watch {
    pub fn start(
        engine: &'static Engine,
        view: Arc<View>,
        subscription: Subscription,
        sink: Box<dyn Sink>,
    ) -> std::io::Result<Self> {
        let (sender, signals) = unbounded();
        let to_self = sender.clone();
        let run = move || project::Project::new(engine, view, subscription, sink, to_self).run(&signals);
        std::thread::Builder::new().name("watch".to_owned()).spawn(run)?;
        Ok(Self(sender))
    }

    /// Gives a function that asks for a resynchronisation and a new snapshot.
    pub fn snapshot_requester(&self) -> impl Fn() + use<> {
        let sender = self.0.clone();
        move || drop(sender.send(Signal::Snapshot))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.send(Signal::Stop);
    }
}
