//! Source text and a [`Host`] in, validated artifacts and diagnostics out.
//!
//! This crate touches no disk and starts no program: the host does both, and so knows every input.

mod artifacts;
mod backend;
mod ffi;
mod flip;
mod front;
mod host;
mod lines;
mod pipeline;
mod tools;

pub use artifacts::{Artifact, Artifacts, Compilation, Outcome};
pub use ffi::spirv_tools::Library;
pub use front::{Dialect, FrontEnd, decode, front_end};
pub use host::{Checkpoint, Host, Release, Runner, Tool};
pub use pipeline::{Request, compile};

/// Whether the C++ was built without the debugging check that slows the optimiser.
pub const FAST_CXX_FLAGS: bool = matches!(env!("FAST_CXX_FLAGS").as_bytes(), b"1");
