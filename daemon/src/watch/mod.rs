//! Watches one folder, and has a builder rebuild what each save affects.
//!
//! One thread owns all the state. File events only say where to look: every result comes from
//! the files' bytes, through the same path as any other job.

mod dependents;
mod folders;
mod layout;
mod links;
mod pending;
mod saves;
mod tree;
mod watcher;

use crate::engine::Engine;
use crossbeam::channel::{Sender, unbounded};
use shaderd_builder::{Builder, Delivery};
use shaderd_platform::View;
use shaderd_protocol::BuildSpec;
use shaderd_protocol::watch::Batch;
use std::sync::Arc;
use watcher::{Signal, Watcher};

/// The watch ends when this is dropped.
pub struct Watch(Sender<Signal>);

impl Watch {
    /// `listener` must not block.
    pub fn start(
        engine: &'static Engine,
        view: Arc<View>,
        spec: BuildSpec,
        delivery: Delivery,
        listener: impl FnMut(Batch) + Send + 'static,
    ) -> std::io::Result<Self> {
        let (sender, signals) = unbounded();
        let watcher = Watcher::new(engine, view, spec, Builder::new(delivery), sender.clone());
        std::thread::Builder::new().name("watch".to_owned()).spawn(move || watcher.run(&signals, listener))?;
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
