//! A size-capped store of bytes by key, with bundles and shared stores to fill it from. It knows nothing of shaders.
//!
//! Invariant: trouble costs only time. Whatever happens to the disk or the network, a read gives what was stored or a miss.

mod bundle;
mod entry;
mod key;
mod remote;
mod store;

pub use bundle::{BundleError, Imported};
pub use key::{Key, KeyBuilder};
pub use remote::{Remote, RemoteError, RemoteSettings, RemoteState, RemoteStatus, Remotes, Traffic};
pub use store::{Store, Verified};
