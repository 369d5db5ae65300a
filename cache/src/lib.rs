//! A size-capped store of bytes by key. It knows nothing of shaders.
//!
//! Invariant: trouble costs only time. Whatever happens to the disk, a read gives what was stored or a miss.

mod bundle;
mod entry;
mod key;
mod store;

pub use bundle::{BundleError, Exported, Imported};
pub use key::{Key, KeyBuilder};
pub use store::{DEFAULT_ENTRY_LIMIT, Freed, Store, Verified};
