//! Gathers the file events of one save, and says when it is over.

use notify::EventKind;
use notify::event::{CreateKind, ModifyKind, RenameMode};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// After a file is closed or renamed into place, the time in which more files of the same save may follow.
const QUIET: Duration = Duration::from_millis(2);
/// The wait for a file that is still open, or that an editor has moved aside and will write again.
const UNFINISHED: Duration = Duration::from_millis(50);
/// A stream of events with no pause is cut into saves of this length.
const LONGEST: Duration = Duration::from_millis(250);

pub struct Save {
    pub paths: BTreeSet<PathBuf>,
    pub first_event: Instant,
    last_event: Instant,
    unfinished: BTreeSet<PathBuf>,
}

impl Save {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { paths: BTreeSet::new(), first_event: now, last_event: now, unfinished: BTreeSet::new() }
    }

    pub fn note(&mut self, path: PathBuf, kind: EventKind) {
        self.last_event = Instant::now();
        match kind {
            EventKind::Create(CreateKind::File)
            | EventKind::Remove(_)
            | EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Name(RenameMode::From)) => {
                _ = self.unfinished.insert(path.clone())
            }
            EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => {
                _ = self.unfinished.remove(&path)
            }
            _ => {}
        }
        self.paths.insert(path);
    }

    pub fn ends_at(&self) -> Instant {
        (self.last_event + if self.unfinished.is_empty() { QUIET } else { UNFINISHED }).min(self.first_event + LONGEST)
    }
}
