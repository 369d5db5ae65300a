//! The one path that every job takes, whoever asked for it: from its inputs through the three keys to its result.

mod attempt;
mod counters;
mod diagnostics;
mod flights;
mod history;
mod inputs;
mod inspect;
mod records;
mod scope;
mod sharing;
mod state;
mod task;

pub use attempt::{Attempt, LookUp, look_up};
pub use inspect::{check_pipeline, diff};
pub use scope::{Purpose, Scope};
pub use sharing::compile;
pub use state::Engine;
pub use task::Ticket;
