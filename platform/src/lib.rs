//! Every call that depends on the operating system. A port gives these same names another body.

mod draft;
pub mod files;
pub mod inherited;
mod paths;
pub mod process;
pub mod socket;
mod view;

pub use draft::Draft;
pub use paths::{DaemonPaths, fallback_cache_dir};
pub use view::View;
