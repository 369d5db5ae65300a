//! Tests of the installed programs, as users run them.

mod building;
mod compiling;
mod daemon;
mod diagnostics;
mod freshness;
mod inspecting;
mod project_file;
mod support;
