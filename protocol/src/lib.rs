//! The messages on the socket.
//!
//! A connection speaks one of two encodings, told apart by its first byte. Our own programs send
//! [`GREETING`] and then framed [`Request`]s. Any program may instead send one line of JSON, a
//! [`watch::Subscription`], and read lines of JSON from then on.

pub mod frame;
mod job;
mod messages;
mod path;
mod settings;
mod spec;
pub mod watch;

pub use blake3::Hash;
pub use job::{Job, JobResult, Message, Outcome, Output, Recipe, Tier, Warnings, step_from};
pub use messages::*;
pub use path::WirePath;
pub use serde_bytes::ByteBuf;
pub use settings::{Limits, Pin, RemoteSettings, RequestSettings, ToolSettings};
pub use shaderd_model::{self as model, Change, Diff};
pub use spec::{BuildSpec, Flags, debug_level};

/// Raised with any change to the framed messages. It is part of the socket's name.
pub const VERSION: u8 = 2;

pub const GREETING: [u8; 8] = [b's', b'h', b'a', b'd', b'e', b'r', b'd', VERSION];
