use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// In the order of glslang's `EShLanguage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Task,
    Mesh,
}

/// Each stage with its file extension and its name in `#pragma shader_stage`.
const NAMES: [(Stage, &str, &str); 14] = [
    (Stage::Vertex, "vert", "vertex"),
    (Stage::TessControl, "tesc", "tesscontrol"),
    (Stage::TessEvaluation, "tese", "tesseval"),
    (Stage::Geometry, "geom", "geometry"),
    (Stage::Fragment, "frag", "fragment"),
    (Stage::Compute, "comp", "compute"),
    (Stage::RayGeneration, "rgen", "raygen"),
    (Stage::Intersection, "rint", "intersect"),
    (Stage::AnyHit, "rahit", "anyhit"),
    (Stage::ClosestHit, "rchit", "closest"),
    (Stage::Miss, "rmiss", "miss"),
    (Stage::Callable, "rcall", "callable"),
    (Stage::Task, "task", "task"),
    (Stage::Mesh, "mesh", "mesh"),
];

impl Stage {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|names| names.0)
    }

    pub fn extension(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].2
    }

    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::all().find(|stage| stage.extension() == extension)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|stage| stage.name() == name)
    }

    /// From a SPIR-V `ExecutionModel`.
    pub fn from_execution_model(model: u32) -> Option<Self> {
        const RAY_GENERATION: u32 = 5313;
        let nth = |place: u32| Self::all().nth(place as usize);
        match model {
            // Both runs are in our order.
            0..=5 => nth(model),
            RAY_GENERATION..=5318 => nth(model - RAY_GENERATION + Self::RayGeneration as u32),
            5267 | 5364 => Some(Self::Task),
            5268 | 5365 => Some(Self::Mesh),
            _ => None,
        }
    }

    /// Ray tracing and mesh shading need SPIR-V 1.4.
    pub fn needs_vulkan_1_2(self) -> bool {
        self >= Self::RayGeneration
    }
}

impl FromStr for Stage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::from_extension(text)
            .or_else(|| Self::from_name(text))
            .ok_or_else(|| crate::options::unknown(text, Self::all().map(Self::extension)))
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
