//! Long-lived worker processes, and the queues that feed them. A compiler's crash ends one worker.

mod process;
mod scheduler;
mod slot;
pub mod wire;
pub mod worker;

pub use process::{Fault, Lease};
pub use scheduler::Scheduler;
pub use slot::Work;
