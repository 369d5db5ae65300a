//! What users write down (`shaderd.toml`, their own settings), and the jobs and paths that follow from it.

mod document;
mod embed;
mod layer;
mod naming;
mod pairing;
mod paths;
mod pipelines;
mod plan;
mod project;
mod settings;
mod unit;
mod variants;
mod walk;

pub use document::Error;
pub use layer::join;
pub use naming::{MANIFEST_NAME, language_of};
pub use pairing::Pairing;
pub use paths::DaemonPaths;
pub use pipelines::Pipeline;
pub use plan::{Plan, PlanOptions, check_inside};
pub use project::{DEFAULT_OUTPUT, PROJECT_FILE, STARTER_PROJECT};
pub use settings::Settings;
pub use unit::{OutputFile, Unit};
pub use walk::IGNORE_FILES;
