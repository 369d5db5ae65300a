//! The `shaderctl` program.

mod app;
mod arguments;
mod build;
mod cache;
mod compile;
mod diagnostics;
mod explain;
mod flags;
mod inspect;
mod live_view;
mod main;
mod project;
mod report;
mod service;
mod status;
mod watch;

pub use main::main;
