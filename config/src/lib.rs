//! What users write down (`shaderd.toml`, their own settings), and the jobs and paths that follow from it.

mod document;
mod embed;
mod layer;
mod naming;
mod paths;
mod plan;
mod project;
mod settings;
mod variants;
mod walk;

pub use document::Error;
pub use embed::c_header;
pub use layer::join;
pub use naming::{MANIFEST_NAME, language_of};
pub use paths::DaemonPaths;
pub use plan::{Pipeline, Plan, PlanOptions, Unit};
pub use project::{DEFAULT_OUTPUT, PROJECT_FILE, STARTER_PROJECT};
pub use settings::Settings;
pub use walk::IGNORE_FILES;
