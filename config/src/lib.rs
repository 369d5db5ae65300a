//! Reads what users write down: `shaderd.toml`, and their own settings.

mod document;
mod layer;
mod project;
mod quoting;
mod settings;
mod template;
mod variants;

pub use document::Error;
pub use layer::{Axis, Layer, Stack, join};
pub use project::{DEFAULT_OUTPUT, PROJECT_FILE, Project, STARTER_PROJECT};
pub use quoting::may_quote;
pub use settings::Settings;
pub use template::{Template, short_hash};
pub use variants::Variant;
