//! From a folder, its `shaderd.toml` and the flags, or from a recording, to a list of jobs.

mod embed;
mod folder;
mod naming;
mod pipeline;
mod recording;
mod single;
mod unit;
mod walk;

pub use folder::{Delivery, PassedOver, Plan, collision};
pub use naming::Naming;
pub use pipeline::Pipeline;
pub use single::{single_unit, variant_units};
pub use unit::{Unit, shader_name};
pub use walk::IGNORE_FILES;
