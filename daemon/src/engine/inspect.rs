//! Questions about finished modules.

use super::scope::Scope;
use crate::pool::wire::{Order, Report};
use crate::pool::{Delivery, Work, Worker};
use crossbeam::channel::{Sender, bounded};
use shaderd_protocol::{ByteBuf, Diff, Limits, Message, WirePath};

struct Comparison(Order, Limits, Sender<Result<Diff, String>>);

impl Work for Comparison {
    fn run(self: Box<Self>, worker: &mut Worker) -> Option<Delivery> {
        let diff = match worker.ask(&self.0, self.1) {
            Ok(Report::Diffed(diff)) => diff,
            Ok(_) => unreachable!("a report for another order"),
            Err(fault) => Err(fault.to_string()),
        };
        Some(Box::new(move || drop(self.2.send(diff))))
    }
}

pub fn diff(scope: &Scope, a: ByteBuf, b: ByteBuf) -> Result<Diff, String> {
    let (reply, result) = bounded(1);
    scope.engine.pool.submit(Box::new(Comparison(Order::Diff(a, b), scope.settings.limits, reply)));
    result.recv().map_err(|error| error.to_string())?
}

pub fn check_pipeline(stages: &[(WirePath, ByteBuf)]) -> Vec<Message> {
    let parse =
        |(source, json): &(WirePath, ByteBuf)| Some((source.display().to_string(), serde_json::from_slice(json).ok()?));
    let parsed: Vec<(String, shaderd_reflect::Reflection)> = stages.iter().filter_map(parse).collect();
    let named: Vec<_> = parsed.iter().map(|(name, reflection)| (name.as_str(), reflection)).collect();
    let mismatches = shaderd_reflect::check_pipeline(&named).into_iter();
    mismatches.map(|mismatch| Message::error(named[mismatch.stage].0, mismatch.message)).collect()
}
