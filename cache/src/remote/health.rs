//! How a shared store has behaved lately: when to leave it alone, how long to wait for it, and what to tell the user.

use std::time::{Duration, Instant};

use super::{RemoteError, RemoteState};

const FIRST_BACK_OFF: Duration = Duration::from_secs(2);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
/// How long an object that was absent or damaged is not asked for again, and does not count as uploaded.
pub const LOST_FOR: Duration = Duration::from_secs(600);
/// A lasting outage is mentioned again after this long.
const NOTICE_INTERVAL: Duration = Duration::from_secs(3600);
/// The wait for a first answer. The workers take about as long to get ready, so it costs next to nothing.
const FIRST_WAIT: Duration = Duration::from_millis(80);
/// The wait for a store that is near and has just answered.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// A store whose quickest answer took longer is not waited for, since a hit takes several answers.
const NEAR: Duration = Duration::from_millis(100);
/// A store that answered this recently is taken to be alive.
const ALIVE_FOR: Duration = Duration::from_secs(10);

/// Kept apart because a store that refuses writes is still worth reading.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

struct Outage {
    error: RemoteError,
    back_off: Duration,
    until: Instant,
}

#[derive(Default)]
pub struct Health {
    outages: [Option<Outage>; 2],
    reads_under_way: usize,
    /// Since when reads have been under way with none finishing.
    silent_since: Option<Instant>,
    last_answer: Option<Instant>,
    quickest_answer: Option<Duration>,
    /// Whether it has asked to be tried again, and not answered since.
    pub is_busy: bool,
    /// The last download that could not be used.
    unusable: Option<(Instant, RemoteError)>,
    notice: Option<RemoteState>,
    noticed_at: Option<Instant>,
}

impl Health {
    /// The error that keeps requests from being made for now.
    pub fn backing_off(&self, access: Access) -> Option<RemoteError> {
        let outage = self.outages[access as usize].as_ref().filter(|outage| Instant::now() < outage.until);
        outage.map(|outage| outage.error.clone())
    }

    pub fn end_back_off(&mut self) {
        self.outages.iter_mut().flatten().for_each(|outage| outage.until = Instant::now());
    }

    pub fn began(&mut self, access: Access) {
        if let Access::Read = access {
            self.reads_under_way += 1;
            self.silent_since.get_or_insert_with(Instant::now);
        }
    }

    pub fn ended(&mut self, access: Access, took: Duration, error: Option<&RemoteError>) {
        if let Access::Read = access {
            self.reads_under_way -= 1;
            self.silent_since = (self.reads_under_way > 0).then(Instant::now);
        }
        match error {
            Some(error) => self.failed(access, error),
            None => {
                (self.last_answer, self.is_busy) = (Some(Instant::now()), false);
                self.quickest_answer = Some(self.quickest_answer.map_or(took, |quickest| quickest.min(took)));
                // A request that was already under way says nothing about a newer failure.
                if self.backing_off(access).is_none() {
                    self.outages[access as usize] = None;
                }
            }
        }
    }

    fn failed(&mut self, access: Access, error: &RemoteError) {
        if self.backing_off(access).is_some() {
            return;
        }
        let outage = &mut self.outages[access as usize];
        let back_off = outage.as_ref().map_or(FIRST_BACK_OFF, |last| (last.back_off * 2).min(LONGEST_BACK_OFF));
        *outage = Some(Outage { error: error.clone(), back_off, until: Instant::now() + back_off });
        self.raise_notice();
    }

    pub fn sent_unusable(&mut self, error: RemoteError) {
        self.unusable = Some((Instant::now(), error));
        self.raise_notice();
    }

    fn raise_notice(&mut self) {
        if self.noticed_at.is_none_or(|then| then.elapsed() > NOTICE_INTERVAL) {
            self.noticed_at = Some(Instant::now());
            self.notice = Some(self.state());
        }
    }

    pub fn take_notice(&mut self) -> Option<RemoteState> {
        self.notice.take()
    }

    pub fn state(&self) -> RemoteState {
        match (&self.outages, &self.unusable) {
            ([Some(outage), _], _) => RemoteState::CannotRead(outage.error.clone()),
            ([_, Some(outage)], _) => RemoteState::CannotWrite(outage.error.clone()),
            (_, Some((then, error))) if then.elapsed() < LOST_FOR => RemoteState::CannotRead(error.clone()),
            _ if self.last_answer.is_some() => RemoteState::Working,
            _ => RemoteState::Untried,
        }
    }

    pub fn patience(&self) -> Duration {
        let allowed =
            if self.outages[Access::Read as usize].is_some() || self.is_busy || self.quickest_answer > Some(NEAR) {
                Duration::ZERO
            } else if self.last_answer.is_some_and(|then| then.elapsed() < ALIVE_FOR) {
                LONGEST_WAIT
            } else {
                FIRST_WAIT
            };
        allowed.saturating_sub(self.silent_since.map_or(Duration::ZERO, |then| then.elapsed()))
    }
}
