//! Source text and a [`Host`] in, validated artifacts and diagnostics out.
//!
//! This crate touches no disk and starts no program: the host does both, and so knows every input.

mod artifacts;
mod backend;
mod flip;
mod front;
mod host;
mod lines;
mod pipeline;
mod tools;

pub use artifacts::{Artifact, Artifacts, Compilation, Outcome};
pub use front::text::{name_as_bytes, name_as_text};
pub use front::{Dialect, FrontEnd, decode, front_end};
pub use host::{Checkpoint, Host, Release, Runner, Tool};
pub use pipeline::{Request, compile};
pub use shaderd_native::spirv_tools::Library;
