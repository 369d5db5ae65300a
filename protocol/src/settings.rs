use crate::WirePath;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The caller's settings. Each request carries them, so that the daemon's own environment affects no result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RequestSettings {
    pub limits: Limits,
    /// The caller's `PATH`, in which to find newer SPIRV-Tools.
    pub search_path: WirePath,
    /// Where Cargo keeps the crates that it downloads, which WESL may import from.
    pub cargo_home: Option<WirePath>,
    pub tools: ToolSettings,
    /// `SHADERD_BASE_DIR`, as it is spelled and without its links.
    pub base_dirs: Vec<WirePath>,
    pub remote: Option<RemoteSettings>,
    /// `validate = false` in the settings file, which a project outranks.
    pub skips_validation: bool,
    /// These two belong to the daemon as a whole: the last request that names one sets it.
    pub workers: Option<usize>,
    pub cache_bytes: Option<u64>,
}

/// Where else to find SPIRV-Tools, and which to take.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ToolSettings {
    /// Folders of programs that need not be on `PATH`: the client's own, and the Vulkan SDK's.
    pub installations: Vec<WirePath>,
    pub pin: Option<Pin>,
}

/// The one SPIRV-Tools to use, in place of the newest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pin {
    Bundled,
    Release(String),
    Path(WirePath),
}

impl std::fmt::Display for Pin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bundled => f.write_str("bundled"),
            Self::Release(release) => f.write_str(release),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub source_bytes: u64,
    pub include_depth: usize,
    pub variants: u64,
    pub job_seconds: f64,
    pub job_memory_bytes: u64,
    pub message_bytes: u64,
    pub entry_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_bytes: 16 << 20,
            include_depth: 200,
            variants: 100_000,
            job_seconds: 120.0,
            job_memory_bytes: 4 << 30,
            message_bytes: 256 << 20,
            entry_bytes: 64 << 20,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RemoteSettings {
    pub url: String,
    pub write: bool,
    pub credentials: BTreeMap<String, String>,
    pub instance_metadata: bool,
}

/// Shows nothing, since both the URL and the credentials can hold secrets.
impl std::fmt::Debug for RemoteSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RemoteSettings").finish_non_exhaustive()
    }
}
