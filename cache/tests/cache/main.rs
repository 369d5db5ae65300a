//! The crate's tests, in one binary so that it is linked once.

mod bundles;
mod cloud;
mod eviction;
mod faults;
mod machine;
mod remote;
mod servers;
mod store;
mod support;
