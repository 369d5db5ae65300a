//! Tests of the public interface, on modules assembled from text.

mod bad_input;
mod diff;
mod pipeline;
mod properties;
mod reflection;
mod support;
