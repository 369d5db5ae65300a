//! The one builder behind `build`, `watch`, `warm`, `project add` and socket subscribers.
//!
//! A [`Plan`] lists the jobs, a [`Builder`] turns their results into events, and [`Outputs`] turns
//! events into files. It links no compiler and no store: whoever runs it brings a [`Daemon`].

mod build;
mod builder;
pub mod change;
mod daemon;
mod error;
mod folder;
mod manifest;
mod output;
mod pipelines;
mod plan;

pub use build::{Finished, build};
pub use builder::Builder;
pub use daemon::{Daemon, Stages};
pub use error::{Error, Result};
pub use manifest::MANIFEST_NAME;
pub use output::Outputs;
pub use plan::{Delivery, IGNORE_FILES, Naming, PassedOver, Plan, Unit, shader_name, single_unit, variant_units};
