//! Tests of the installed programs, as users run them.

mod building;
mod compiling;
mod daemon;
mod diagnostics;
mod faults;
mod freshness;
mod inspecting;
mod keys;
mod large_headers;
mod library;
mod limits;
mod one_builder;
mod one_variant;
mod optimizer;
mod output_folder;
mod packages;
mod pipeline_variants;
mod project_file;
mod refusals;
mod service;
mod sharing;
mod support;
mod users_files;
mod watching;
mod wgsl_layout;
mod wgsl_output;
