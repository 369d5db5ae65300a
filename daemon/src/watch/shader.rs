//! One watched shader, and the events that take the subscriber from its last result to its next.

use serde_json::value::RawValue;
use shaderd_config::{OutputFile, Unit};
use shaderd_protocol::model::Emit;
use shaderd_protocol::watch::{self, Built, Event, Failed, Removed};
use shaderd_protocol::{Change, Hash, JobResult, Message};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub type ShaderId = u64;

pub struct Shader {
    pub unit: Unit,
    /// When the job now in flight was sent, which tells it from those that it superseded.
    pub run: u64,
    pub cancelled: Arc<AtomicBool>,
    /// What the subscriber was last told, by output name.
    outputs: BTreeMap<PathBuf, Told>,
    diagnostics: Vec<Message>,
    is_failing: bool,
}

pub struct Told {
    hash: Hash,
    interface: Hash,
}

impl Shader {
    pub fn new(unit: Unit) -> Self {
        let (cancelled, outputs, diagnostics) = Default::default();
        Self { unit, run: 0, cancelled, outputs, diagnostics, is_failing: false }
    }

    /// Drops the job in flight, if there is one.
    pub fn supersede(&mut self) {
        self.run = 0;
        std::mem::take(&mut self.cancelled).store(true, Ordering::Relaxed);
    }

    /// Whether the subscriber has anything to lose if the source is passed over.
    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Whether the subscriber knows all that `result` says.
    pub fn is_current(&self, result: &JobResult) -> bool {
        let written = self.unit.files(result);
        let is_known = |file: &OutputFile| self.outputs.get(&file.name).is_some_and(|told| told.hash == file.hash);
        result.diagnostics == self.diagnostics
            && written.iter().all(is_known)
            && (result.has_errors() || written.len() == self.outputs.len())
    }

    /// In a snapshot every output is new, since the subscriber may have missed any change.
    pub fn update(&mut self, result: &JobResult, is_snapshot: bool, events: &mut Vec<Event>) {
        let (source, variant) = (&self.unit.source, &self.unit.variant);
        let has_errors = result.has_errors();
        let reflection =
            result.bytes(Emit::Reflection).and_then(|json| serde_json::from_slice::<Box<RawValue>>(json).ok());
        let mut outputs = BTreeMap::new();
        for file in self.unit.files(result) {
            let change = match self.outputs.get(&file.name).filter(|_| !is_snapshot) {
                None => Change::New,
                Some(told) if told.hash == file.hash => Change::None,
                Some(told) if told.interface == file.interface => Change::Code,
                Some(_) => Change::Interface,
            };
            let event = file.event(&self.unit, change);
            let bytes = file.bytes.unwrap_or_default().into_owned();
            events.push(Event::Built(Built { reflection: reflection.clone(), bytes, ..event }));
            outputs.insert(file.name, Told { hash: file.hash, interface: file.interface });
        }

        if has_errors {
            // The last good outputs stay.
            self.outputs.extend(outputs);
            events.push(Event::Failed(Failed {
                source: source.into(),
                variant: variant.clone(),
                diagnostics: result.diagnostics.clone(),
            }));
        } else {
            self.retire(outputs, events);
        }

        (self.is_failing, self.diagnostics) = (has_errors, result.diagnostics.clone());
    }

    /// Takes back the shader's errors, and every output but `kept`.
    pub fn retire(&mut self, kept: BTreeMap<PathBuf, Told>, events: &mut Vec<Event>) {
        let (source, variant) = (&self.unit.source, &self.unit.variant);
        let gone = self.outputs.keys().filter(|name| !kept.contains_key(*name));
        events.extend(gone.map(|name| {
            Event::Removed(Removed { source: source.into(), variant: variant.clone(), output: name.into() })
        }));
        self.outputs = kept;
        if self.is_failing {
            events.push(Event::Recovered(watch::Shader { source: source.into(), variant: variant.clone() }));
        }
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        self.supersede();
    }
}
