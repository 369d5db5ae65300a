//! Long-lived worker processes, and the queues that feed them. A compiler's crash ends one worker.

mod scheduler;
pub mod wire;
mod worker;

pub use scheduler::{Delivery, Pool, Priority, Work};
pub use worker::{Fault, Worker};
