//! Runs an output of any target. Each driver is opened when it is first needed.

use super::Target;
use crate::support::{Background, Running};
use serde_json::{Value, json};
use shaderd_generator::Buffers;
use shaderd_gpu::{Api, Binding, Gpu, OpenGl, Shader, check_msl, compile_hlsl, read_spirv};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

/// What bindings 0 and 3 hold after a run.
pub type Written = [Vec<u32>; 2];

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Default)]
pub struct Judges {
    vulkan: Option<Gpu>,
    /// One serves both GLSL and ESSL, since a thread can hold only one context.
    opengl: Option<(Target, OpenGl)>,
    tint: Option<Background>,
}

impl Judges {
    /// MSL writes no words, and so none that differ.
    pub fn run(&mut self, target: Target, file: &Path) -> Outcome<Written> {
        let Buffers { results, integers, floats } = &Buffers::default();
        let bindings =
            [Binding::Storage(results), Binding::Storage(integers), Binding::Uniform(floats), Binding::Storage(floats)];
        let text = || std::fs::read_to_string(file);
        let buffers = match target {
            Target::Spirv => self.vulkan(&read_spirv(file)?, &bindings)?,
            Target::Hlsl => self.vulkan(&compile_hlsl(file)?, &bindings)?,
            Target::Glsl | Target::Essl => self.opengl(target).compute(&text()?, 1, &bindings)?,
            Target::Msl => return Ok(check_msl(file).map(|()| Written::default())?),
            Target::Wgsl => self.tint(&text()?, &bindings)?,
        };
        Ok([buffers[0].clone(), buffers[buffers.len() - 1].clone()])
    }

    fn vulkan(&mut self, spirv: &[u32], bindings: &[Binding]) -> Outcome<Vec<Vec<u32>>> {
        let gpu = self.vulkan.get_or_insert_with(|| Gpu::open().unwrap());
        Ok(gpu.compute(Shader { spirv, entry: "main" }, 1, bindings)?)
    }

    fn opengl(&mut self, target: Target) -> &mut OpenGl {
        self.opengl.take_if(|(open, _)| *open != target);
        let api = if target == Target::Essl { Api::Embedded } else { Api::Desktop };
        &mut self.opengl.get_or_insert_with(|| (target, OpenGl::open(api).unwrap())).1
    }

    fn tint(&mut self, wgsl: &str, bindings: &[Binding]) -> Outcome<Vec<Vec<u32>>> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/tint.js");
        // Dawn's warnings would fill a pipe that nobody reads.
        let quietly = ["-c", "exec node \"$0\" run 2>/dev/null", script];
        let tint = self.tint.get_or_insert_with(|| Command::new("sh").args(quietly).stdin(Stdio::piped()).started());
        // WebGPU wants each buffer bound with the access that the shader declares.
        let is_written = |number| {
            wgsl.split(';').any(|item| item.contains(&format!("@binding({number})")) && item.contains("read_write"))
        };
        let buffers = bindings.iter().enumerate().map(|(number, binding)| match binding {
            Binding::Storage(words) => json!({ "words": words, "readOnly": !is_written(number) }),
            Binding::Uniform(words) => json!({ "words": words, "uniform": true }),
            _ => unreachable!("programs get only buffers"),
        });
        let job = json!({ "wgsl": wgsl, "entry": "main", "buffers": buffers.collect::<Value>() });
        tint.child().stdin.as_mut().unwrap().write_all(format!("{job}\n").as_bytes())?;
        let mut line = String::new();
        BufReader::new(tint.child().stdout.as_mut().unwrap()).read_line(&mut line)?;
        if line.is_empty() {
            self.tint = None;
            return Err(format!("Tint ended with no answer; try `node {script} run`").into());
        }
        let mut answer: Value = serde_json::from_str(&line)?;
        match answer["error"].as_str() {
            Some(error) => Err(error.into()),
            None => Ok(serde_json::from_value(answer["buffers"].take())?),
        }
    }
}
