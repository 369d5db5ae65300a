//! The messages between the daemon and a worker, which is always the same program.

use crate::tools::Choice;
use serde::{Deserialize, Serialize};
use shaderd_compiler::{Checkpoint, Compilation, Dialect, Request, Tool};
use shaderd_protocol::model::{Emit, FileId, Lookup};
use shaderd_protocol::{ByteBuf, Diff};

#[derive(Serialize, Deserialize)]
pub enum Order {
    Compile(Box<Request>),
    Diff(ByteBuf, ByteBuf),
    Prepare(Dialect),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    // These end an order.
    Compiled(Compilation),
    Diffed(Result<Diff, String>),
    Prepared,
    // These await an answer.
    Find(Lookup),
    Reached(Checkpoint, [u8; 32]),
    NeedsTool(Tool),
    Making(Emit),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// With its name and its bytes.
    File(Result<Option<(FileId, String, ByteBuf)>, String>),
    Stop(bool),
    Tool(Choice),
}
