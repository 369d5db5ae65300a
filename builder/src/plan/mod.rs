//! From a folder, its `shaderd.toml` and the flags to a list of jobs.

mod embed;
mod folder;
mod pipeline;
mod single;
mod unit;
mod walk;

pub use folder::{Delivery, Plan, collision};
pub use pipeline::Pipeline;
pub use single::{single_unit, variant_units};
pub use unit::{Unit, shader_name};
pub use walk::IGNORE_FILES;
