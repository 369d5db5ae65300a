//! The shaders that one save affects. They are reported together, once all are done.

use super::shader::{Shader, ShaderId};
use shaderd_protocol::watch::{Event, Summary};
use shaderd_protocol::{JobResult, Outcome, Tier};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

/// A batch of up to this many shaders goes ahead of bulk work.
const MAX_SMALL: usize = 64;

/// Why a shader is looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Something may have been missed. It is reported only if it differs.
    Doubt,
    Save,
}

pub struct Member {
    pub cause: Cause,
    /// By any of its runs in this batch.
    pub was_compiled: bool,
    pub result: Option<JobResult>,
}

pub struct Batch {
    pub members: BTreeMap<ShaderId, Member>,
    pub unsent: BTreeSet<ShaderId>,
    unfinished: usize,
    /// Those that come before the members' own.
    pub events: Vec<Event>,
    pub is_snapshot: bool,
    pub started: Instant,
}

impl Batch {
    pub fn new(started: Instant) -> Self {
        let (members, unsent, events) = Default::default();
        Self { members, unsent, unfinished: 0, events, is_snapshot: false, started }
    }

    pub fn is_small(&self) -> bool {
        self.members.len() <= MAX_SMALL
    }

    pub fn is_done(&self) -> bool {
        self.unfinished == 0
    }

    pub fn in_flight(&self) -> usize {
        self.unfinished - self.unsent.len()
    }

    /// Has the shader run, or run again.
    pub fn enlist(&mut self, shader: ShaderId, cause: Cause, was_compiled: bool) {
        let earlier = self.withdraw(shader);
        let cause = earlier.as_ref().map_or(cause, |earlier| earlier.cause.max(cause));
        let was_compiled = was_compiled || earlier.is_some_and(|earlier| earlier.was_compiled);
        self.members.insert(shader, Member { cause, was_compiled, result: None });
        self.unsent.insert(shader);
        self.unfinished += 1;
    }

    pub fn withdraw(&mut self, shader: ShaderId) -> Option<Member> {
        let member = self.members.remove(&shader)?;
        self.unsent.remove(&shader);
        self.unfinished -= usize::from(member.result.is_none());
        Some(member)
    }

    pub fn finish(&mut self, shader: ShaderId, result: JobResult) {
        let member = self.members.get_mut(&shader).expect("a member");
        member.was_compiled |= matches!(result.outcome, Outcome::Compiled | Outcome::Hit(Tier::Unoptimized));
        member.result = Some(result);
        self.unfinished -= 1;
    }

    /// Takes in an earlier batch, so that the two are reported as one.
    pub fn absorb(&mut self, mut earlier: Self) {
        for (&shader, member) in &mut self.members {
            if let Some(before) = earlier.withdraw(shader) {
                member.cause = member.cause.max(before.cause);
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

    /// `None` if it has nothing to tell.
    pub fn report(self, shaders: &mut HashMap<ShaderId, Shader>) -> Option<(Vec<Event>, Summary)> {
        let milliseconds = self.started.elapsed().as_secs_f64() * 1e3;
        let (mut events, mut summary) =
            (self.events, Summary { snapshot: self.is_snapshot, milliseconds, ..Summary::default() });
        summary.failed = events.iter().filter(|event| matches!(event, Event::Failed(_))).count();
        for (id, member) in self.members {
            let (shader, mut result) =
                (shaders.get_mut(&id).expect("a known shader"), member.result.expect("a finished batch"));
            if self.is_snapshot || member.cause == Cause::Save || !shader.is_current(&result) {
                if member.was_compiled && matches!(result.outcome, Outcome::Hit(_)) {
                    result.outcome = Outcome::Compiled;
                }
                summary.count(&result);
                shader.update(&result, self.is_snapshot, &mut events);
            }
        }
        (self.is_snapshot || !events.is_empty()).then_some((events, summary))
    }
}
