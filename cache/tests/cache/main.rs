//! The crate's tests, in one binary so that it is linked once.

mod bundles;
mod eviction;
mod faults;
mod store;
mod support;
