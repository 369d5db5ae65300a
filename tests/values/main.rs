//! Builds compute shaders with the real programs, runs what comes out, and checks the values that it computes.

mod cases;
mod generated;
mod harness;
#[allow(dead_code, unused_imports, reason = "shared with the other test programs")]
#[path = "../e2e/support/mod.rs"]
mod support;
