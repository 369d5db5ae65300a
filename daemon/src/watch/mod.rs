//! Watches one folder, and has a builder rebuild what each save affects.
//!
//! One thread owns all the state. File events only say where to look: every result comes from
//! the files' bytes, through the same path as any other job.

mod dependents;
mod folders;
mod handle;
mod layout;
mod links;
mod pending;
mod saves;
mod watcher;

pub use handle::Watch;
