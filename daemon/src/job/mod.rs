//! One job, from its inputs through the three keys to its result.

mod attempt;
mod flights;
mod history;
mod inputs;
mod messages;
mod records;
mod scope;
pub mod sharing;
mod task;

pub use attempt::Attempt;
pub use flights::Flights;
pub use scope::{Priority, Scope};
pub use task::{Task, Ticket};
