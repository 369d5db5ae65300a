//! Tests of the drop-in compilers and the build-system integrations, as builds run them.

mod builds;
mod calls;
mod depfiles;
mod freshness;
mod glslang;
mod glslc;
mod hand_over;
mod integrations;
mod messages;
mod outputs;
mod peers;
mod recorded_builds;
mod recording;
mod same_options;
#[allow(dead_code, unused_imports, reason = "shared with the other test program")]
#[path = "../e2e/support/mod.rs"]
mod support;
