use serde_json::Value;
use shaderd_cross::{Input, Translation, Unsupported, translate};
use shaderd_model::{Emit, FileId, Lookup, Options, SourceFile, Sources, Stage, TargetEnv};
use shaderd_native::glslang::{Settings, Shader};
use std::{
    io::Write,
    process::{Command, Stdio},
};

/// A shader's text. GLSL goes without its `#version 460`.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Glsl(Stage, &'a str),
    /// As glslang writes it for Vulkan 1.3.
    NewGlsl(Stage, &'a str),
    Wgsl(&'a str),
}

impl Source<'_> {
    pub fn spirv(self) -> Vec<u32> {
        let (stage, text, target) = match self {
            Self::Glsl(stage, text) => (stage, text, TargetEnv::Vulkan1_2),
            Self::NewGlsl(stage, text) => (stage, text, TargetEnv::Vulkan1_3),
            Self::Wgsl(text) => return compile_wgsl(text, &Options::default()).spirv,
        };
        compile_glsl(&format!("#version 460\n{text}"), stage, target)
    }

    /// Settings are `flag=value`. No SPIRV-Tools passes run, so combined samplers stay combined.
    pub fn try_to(self, target: Emit, settings: &[&str]) -> Result<Translation, Unsupported> {
        let mut options = Options::default();
        for setting in settings {
            let (name, value) = setting.split_once('=').unwrap();
            options.translation.set(name, value).unwrap();
        }
        options.emit = vec![target];
        let words = match self {
            Self::Wgsl(text) if target == Emit::Wgsl => {
                return shaderd_cross::place_wgsl(&compile_wgsl(text, &options).standalone.unwrap().unwrap(), &options);
            }
            Self::Wgsl(text) => compile_wgsl(text, &options).spirv,
            _ => self.spirv(),
        };
        translate(&Input { words: &words, run_passes: &|words, _| Ok(words.to_vec()) }, target, &options)
    }

    pub fn to(self, target: Emit, settings: &[&str]) -> Translation {
        self.try_to(target, settings).unwrap_or_else(|refusal| panic!("{refusal}\n{self:?}"))
    }

    pub fn text(self, target: Emit, settings: &[&str]) -> String {
        self.to(target, settings).files.remove(0).1
    }

    pub fn to_wgsl_with_spirv_opt(self) -> Translation {
        translate(&Input { words: &self.spirv(), run_passes: &spirv_opt }, Emit::Wgsl, &Options::default()).unwrap()
    }
}

pub fn compile_glsl(text: &str, stage: Stage, target: TargetEnv) -> Vec<u32> {
    let settings = Settings::new(stage, Some((target, target.spirv_version())));
    let run = Shader::new(text, settings).compile(&mut |_| Err(String::new()));
    assert!(run.succeeded, "{}\n{text}", run.log);
    run.output.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
}

fn compile_wgsl(text: &str, options: &Options) -> shaderd_wgsl::Compiled {
    struct NoImports;
    impl Sources for NoImports {
        fn find(&mut self, _: Lookup) -> Result<Option<SourceFile>, String> {
            Ok(None)
        }
    }
    let file = SourceFile { id: FileId::MAIN, name: "a.wgsl".into(), text: text.into() };
    shaderd_wgsl::link(&file, options, &mut NoImports).unwrap().compile(options).unwrap()
}

fn spirv_opt(words: &[u32], flags: &[&str]) -> Result<Vec<u32>, String> {
    let mut command = Command::new("spirv-opt");
    command.args(flags).args(["--skip-validation", "-", "-o", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("spirv-opt is on the path");
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    child.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "spirv-opt {flags:?} failed");
    Ok(output.stdout.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// What the mapping says of the first entry point's resource with this name.
pub fn resource<'a>(translation: &'a Translation, name: &str) -> &'a Value {
    let resources = translation.mapping["entry_points"][0]["resources"].as_array().unwrap();
    resources.iter().find(|resource| resource["name"] == name).unwrap_or_else(|| panic!("no {name} in {resources:?}"))
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &[&str]) {
    for piece in expected {
        assert!(text.contains(piece), "no `{piece}` in:\n{text}");
    }
}
