//! shaderd from Rust: [`Shaders::build`] in a Cargo build script, and [`Shaders::watch`] in an engine.
//!
//! Both run the installed `shaderctl` and read its JSON, so a program that was compiled against
//! this crate keeps working when shaderd is upgraded.

mod build_script;
mod shaders;
mod watcher;

#[cfg(feature = "programs")]
pub mod ctl;
#[cfg(feature = "programs")]
mod depfile;
#[cfg(feature = "programs")]
pub mod dropin;
#[cfg(feature = "programs")]
mod files;
#[cfg(feature = "programs")]
mod socket;

pub use build_script::BuildError;
pub use shaderd_protocol::model::{Emit, Severity};
pub use shaderd_protocol::watch::{Batch, Built, Event, Failed, Notice, Removed, Shader, Summary};
pub use shaderd_protocol::{Change, Message};
pub use shaders::Shaders;
pub use watcher::Watcher;
