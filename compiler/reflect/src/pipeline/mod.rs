//! Checks that the shaders of one pipeline fit together.
//!
//! Nothing says which entry points of a module the pipeline uses. Where there is a choice, a
//! mismatch is reported only if no choice fits.

mod bindings;
mod buffers;
mod locations;

use crate::{EntryPoint, Reflection};
use shaderd_model::Stage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The index of the file to blame.
    pub stage: usize,
    /// Names both files.
    pub message: String,
}

/// The entry points that one file offers for one stage.
struct Shader<'a> {
    file: usize,
    file_name: &'a str,
    reflection: &'a Reflection,
    stage: Stage,
    /// Indices into the reflection's entry points.
    entries: Vec<usize>,
}

impl<'a> Shader<'a> {
    fn entry_points(&self) -> impl Iterator<Item = &'a EntryPoint> {
        self.entries.iter().map(|&index| &self.reflection.entry_points[index])
    }
}

/// Takes each file's name and reflection, in any order.
pub fn check_pipeline(stages: &[(&str, &Reflection)]) -> Vec<Mismatch> {
    let shaders = shaders(stages);
    let mut mismatches = Vec::new();
    for consumer in &shaders {
        mismatches.extend(locations::check(&producers(&shaders, consumer.stage), consumer));
    }
    mismatches.extend(bindings::check(&shaders));
    mismatches
}

/// In the order in which they run.
fn shaders<'a>(files: &[(&'a str, &'a Reflection)]) -> Vec<Shader<'a>> {
    let mut shaders = Vec::new();
    for stage in Stage::all() {
        let mut offers = Vec::new();
        for (file, &(file_name, reflection)) in files.iter().enumerate() {
            let all = &reflection.entry_points;
            let entries: Vec<_> = (0..all.len()).filter(|&index| all[index].stage == Some(stage)).collect();
            if !entries.is_empty() {
                offers.push(Shader { file, file_name, reflection, stage, entries });
            }
        }
        // A file with only this stage was listed for it, so other files were listed for their other stages.
        // Likewise a compute entry point beside others is no part of their pipeline.
        let is_dedicated = |shader: &Shader| shader.entries.len() == shader.reflection.entry_points.len();
        if stage == Stage::Compute || offers.iter().any(is_dedicated) {
            offers.retain(is_dedicated);
        }
        shaders.append(&mut offers);
    }
    shaders.sort_by_key(|shader| shader.stage == Stage::Fragment);
    shaders
}

/// The shaders whose outputs may be the inputs of `stage`.
fn producers<'a>(shaders: &'a [Shader<'a>], stage: Stage) -> Vec<&'a Shader<'a>> {
    const VERTEX_CHAIN: [Stage; 5] =
        [Stage::Vertex, Stage::TessControl, Stage::TessEvaluation, Stage::Geometry, Stage::Fragment];
    let earlier = &VERTEX_CHAIN[..VERTEX_CHAIN.iter().position(|&other| other == stage).unwrap_or(0)];
    let nearest = earlier.iter().copied().rfind(|&earlier| shaders.iter().any(|shader| shader.stage == earlier));
    let feeds = |producer| Some(producer) == nearest || (producer == Stage::Mesh && stage == Stage::Fragment);
    shaders.iter().filter(|shader| feeds(shader.stage)).collect()
}

/// The name in backquotes and a space, or nothing for a variable without one.
fn quoted(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!("`{name}` ") }
}
