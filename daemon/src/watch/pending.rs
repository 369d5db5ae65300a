//! The units that one save affects. They are reported together, once all are done.

use super::dependents::UnitId;
use shaderd_builder::Builder;
use shaderd_protocol::watch::{Batch, Event, Summary};
use shaderd_protocol::{JobResult, Outcome, Tier};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// A batch of up to this many units goes ahead of bulk work.
const MAX_SMALL: usize = 64;
const MAX_IN_FLIGHT: usize = 256;

/// Why a unit is looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// Something may have been missed. It is reported only if it differs.
    Rescan,
    Save,
}

pub struct Member {
    pub reason: Reason,
    /// By any of its runs in this batch.
    pub was_compiled: bool,
    pub result: Option<JobResult>,
}

pub struct Pending {
    pub members: BTreeMap<UnitId, Member>,
    pub unsent: BTreeSet<UnitId>,
    unfinished: usize,
    /// Those that come before the members' own.
    pub events: Vec<Event>,
    pub is_snapshot: bool,
    /// Their outputs may be ones that an earlier batch removes.
    pub has_new_units: bool,
    pub started: Instant,
}

impl Pending {
    pub fn new(started: Instant) -> Self {
        let (members, unsent, events) = Default::default();
        Self { members, unsent, unfinished: 0, events, is_snapshot: false, has_new_units: false, started }
    }

    pub fn is_small(&self) -> bool {
        self.members.len() <= MAX_SMALL
    }

    pub fn is_done(&self) -> bool {
        self.unfinished == 0
    }

    pub fn can_send(&self) -> bool {
        !self.unsent.is_empty() && self.unfinished - self.unsent.len() < MAX_IN_FLIGHT
    }

    /// Has the unit run, or run again.
    pub fn enlist(&mut self, unit: UnitId, reason: Reason, was_compiled: bool) {
        let earlier = self.withdraw(unit);
        let reason = earlier.as_ref().map_or(reason, |earlier| earlier.reason.max(reason));
        let was_compiled = was_compiled || earlier.is_some_and(|earlier| earlier.was_compiled);
        self.members.insert(unit, Member { reason, was_compiled, result: None });
        self.unsent.insert(unit);
        self.unfinished += 1;
    }

    pub fn withdraw(&mut self, unit: UnitId) -> Option<Member> {
        let member = self.members.remove(&unit)?;
        self.unsent.remove(&unit);
        self.unfinished -= usize::from(member.result.is_none());
        Some(member)
    }

    pub fn finish(&mut self, unit: UnitId, result: JobResult) {
        let member = self.members.get_mut(&unit).expect("a member");
        member.was_compiled |= matches!(result.outcome, Outcome::Compiled | Outcome::Hit(Tier::Unoptimized));
        member.result = Some(result);
        self.unfinished -= 1;
    }

    /// Saves that share a unit are reported as one, so that a pipeline's stages never part. But a
    /// save does not wait for bulk work. Events about removals and errors keep their order.
    pub fn enqueue(mut self, open: &mut Vec<Self>) {
        let joins = |earlier: &mut Self| {
            let overlaps = || self.members.keys().any(|id| earlier.members.contains_key(id));
            earlier.is_snapshot
                || self.is_snapshot
                || (!earlier.events.is_empty() && (earlier.is_small() || self.has_new_units || !self.events.is_empty()))
                || (earlier.is_small() && overlaps())
        };
        let joined: Vec<_> = open.extract_if(.., joins).collect();
        for earlier in &mut *open {
            let moved: Vec<_> = self.members.keys().filter_map(|&id| Some((id, earlier.withdraw(id)?))).collect();
            moved.into_iter().for_each(|(id, member)| self.enlist(id, member.reason, member.was_compiled));
        }
        joined.into_iter().rev().for_each(|earlier| self.absorb(earlier));
        open.push(self);
    }

    /// Takes in an earlier batch, so that the two are reported as one.
    fn absorb(&mut self, mut earlier: Self) {
        for (&unit, member) in &mut self.members {
            if let Some(before) = earlier.withdraw(unit) {
                member.reason = member.reason.max(before.reason);
                member.was_compiled |= before.was_compiled;
            }
        }
        self.members.append(&mut earlier.members);
        self.unsent.append(&mut earlier.unsent);
        self.events.splice(..0, earlier.events);
        self.unfinished += earlier.unfinished;
        self.is_snapshot |= earlier.is_snapshot;
        self.started = earlier.started;
    }

    /// Has `builder` tell what the results mean. `place` gives each unit's in its plan.
    pub fn report(self, builder: &mut Builder, place: impl Fn(UnitId) -> usize) -> Batch {
        let failed = self.events.iter().filter_map(Event::failing).count();
        let summary = Summary { snapshot: self.is_snapshot, failed, ..Summary::default() };
        let mut batch = Batch { events: self.events, summary };
        for (id, member) in self.members {
            let mut result = member.result.expect("a finished batch");
            if self.is_snapshot || member.reason == Reason::Save || !builder.is_current(place(id), &result) {
                if member.was_compiled && matches!(result.outcome, Outcome::Hit(_)) {
                    result.outcome = Outcome::Compiled;
                }
                builder.report(place(id), &mut result, &mut batch);
            }
        }
        batch
    }
}
