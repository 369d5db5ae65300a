//! glslc's command line. The refusals keep glslc's wording.

use super::{Call, Dependencies, Input, Stop, values};
use crate::arguments::{Refusal, after, mistake, reason, spirv_version, stem_and_extension};
use crate::{Format, is_standard_stream};
use shaderd_protocol::model::{
    BindingBase, DebugInfo, Emit, GLSLANG_VERSION, GlslOptions, Language, Optimize, Options, ResourceClass,
    SPIRV_TOOLS_VERSION, Stage, TargetEnv,
};
use shaderd_protocol::{Job, Recipe, Warnings};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

const MAX_LIMIT_FILE_BYTES: u64 = 1 << 20;
const LACKED_FLAGS: [&str; 6] = [
    "-fhlsl-16bit-types",
    "-fhlsl-functionality1",
    "-fhlsl-iomap",
    "-fhlsl_functionality1",
    "-fresource-set-binding",
    "-mfmt=wgsl",
];

pub fn parse(arguments: &[OsString], folder: Option<&Path>, validate: bool) -> Result<crate::Call, Refusal> {
    let mut parser = Parser {
        rest: arguments.iter(),
        call: Call::default(),
        options: Options { target_env: Some(TargetEnv::Vulkan1_0), validate, ..Options::default() },
        recipe: Recipe { folder: folder.map(Into::into), ..Recipe::default() },
        scoped: Scoped::default(),
        files: Vec::new(),
    };
    while let Some(argument) = parser.rest.next() {
        let print = |text| Ok(crate::Call::Print(text, ExitCode::SUCCESS));
        match argument.to_str() {
            Some("--help" | "-h") => return print(include_str!("help.txt").to_owned()),
            Some("--version") => return print(version()),
            Some("--show-limits") => return print(values::default_limits()),
            _ if argument.len() > 1 && argument.as_encoded_bytes()[0] == b'-' => parser.flag(argument)?,
            _ => parser.file(argument.as_ref())?,
        }
    }
    parser.check()?;
    Ok(crate::Call::Glslc(parser.finish().into()))
}

fn version() -> String {
    format!(
        "shaderd-glslc {}\nspirv-tools v{SPIRV_TOOLS_VERSION}\nglslang {GLSLANG_VERSION}\n\nTarget: SPIR-V 1.0\n",
        env!("CARGO_PKG_VERSION")
    )
}

struct Parser<'a> {
    rest: std::slice::Iter<'a, OsString>,
    call: Call,
    options: Options,
    recipe: Recipe,
    scoped: Scoped,
    files: Vec<(&'a Path, Scoped)>,
}

/// Flags that affect only the files after them.
#[derive(Clone, Default)]
struct Scoped {
    stage: Option<Stage>,
    entry: Option<String>,
    is_hlsl: Option<bool>,
}

impl<'a> Parser<'a> {
    fn file(&mut self, path: &'a Path) -> Result<(), Refusal> {
        if is_standard_stream(path) && self.files.iter().any(|(earlier, _)| is_standard_stream(earlier)) {
            return mistake("specifying standard input \"-\" as input more than once is not allowed.");
        }
        if self.scoped.is_hlsl.unwrap_or(stem_and_extension(path.as_ref()).1 == "hlsl") {
            return Err(Refusal::Unsupported(format!("HLSL ('{}')", path.display())));
        }
        self.files.push((path, self.scoped.clone()));
        Ok(())
    }

    fn flag(&mut self, argument: &'a OsStr) -> Result<(), Refusal> {
        let flag = &*argument.to_string_lossy();
        let (call, options) = (&mut self.call, &mut self.options);
        match flag {
            "-c" => call.stop = call.stop.max(Stop::Compiled),
            "-S" => call.stop = call.stop.max(Stop::Assembly),
            "-E" => call.stop = Stop::Preprocessed,
            "-w" => self.recipe.warnings = Warnings::Hidden,
            "-Werror" => self.recipe.warnings = self.recipe.warnings.max(Warnings::AsErrors),
            "-g" => options.debug = DebugInfo::Lines,
            "-O" => options.optimize = Optimize::Performance,
            "-Os" => options.optimize = Optimize::Size,
            "-O0" => options.optimize = Optimize::None,
            "-fauto-bind-uniforms" => options.glsl.auto_bind = true,
            "-fauto-map-locations" => options.glsl.auto_locations = true,
            "-fauto-combined-image-sampler" => options.glsl.auto_combine_samplers = true,
            "-fhlsl-offsets" => options.glsl.hlsl_offsets = true,
            "-finvert-y" => options.glsl.invert_y = true,
            "-fnan-clamp" => options.glsl.nan_clamp = true,
            "-fpreserve-bindings" => options.glsl.preserve_bindings = true,
            "-M" | "-MM" => {
                (call.stop, self.recipe.warnings) = (Stop::Preprocessed, Warnings::Hidden);
                self.want_dependencies(Dependencies::InPlaceOfOutput)?;
            }
            "-MD" => self.want_dependencies(Dependencies::BesideOutput)?,
            "-MF" => {
                self.call.dependency_file = Some(self.next("missing dependency info filename after '-MF'")?.into())
            }
            "-MT" => {
                self.call.dependency_target = Some(self.next("missing dependency info target after '-MT'")?.into())
            }
            _ if LACKED_FLAGS.contains(&flag) => return Err(Refusal::Unsupported(format!("'{flag}'"))),
            _ if let Some(class) = values::binding_class(flag) => self.binding_base(flag, class)?,
            _ if flag.starts_with("-o") => {
                let path = self.value("-o", argument)?;
                self.call.output = (!path.is_empty()).then(|| path.into());
            }
            _ if flag.starts_with("-I") => {
                let folder = self.value("-I", argument)?;
                self.recipe.include_dirs.push(folder.into());
            }
            _ if flag.starts_with("-x") => match &*self.value("-x", argument)?.to_string_lossy() {
                language @ ("glsl" | "hlsl") => self.scoped.is_hlsl = Some(language == "hlsl"),
                other => return Err(Refusal::Lacking(format!("language not recognized: '{other}'"))),
            },
            _ if flag.starts_with("-flimit-file") => self.limit_file(after("-flimit-file", argument))?,
            _ if let Some(definition) = flag.strip_prefix("-D") => self.define(definition)?,
            _ if let Some(level) = flag.strip_prefix("-O") => return Err(invalid_value(level, flag)),
            _ => self.assignment(flag)?,
        }
        Ok(())
    }

    /// A flag of the form `name=value`.
    fn assignment(&mut self, flag: &str) -> Result<(), Refusal> {
        let Some((name, value)) = flag.split_once('=') else { return Err(unknown(flag)) };
        let (options, invalid) = (&mut self.options, || invalid_value(value, flag));
        match name {
            "-fshader-stage" => {
                let unrecognized = || Refusal::Lacking(format!("stage not recognized: '{value}'"));
                self.scoped.stage = Some(values::stage(value).ok_or_else(unrecognized)?);
            }
            "-fentry-point" => self.scoped.entry = (value != "main").then(|| value.to_owned()),
            "-fmax-id-bound" => options.glsl.max_id_bound = Some(values::unsigned(value).ok_or_else(invalid)?),
            "-flimit" => values::set_limits(value, &mut options.glsl.limits)
                .map_err(|error| Refusal::Lacking(format!("-flimit error: {error}")))?,
            "-std" => options.glsl.forced_version = Some(value.parse().map_err(|_| invalid())?),
            "--target-env" if value == "opengl_compat" => return mistake("opengl_compat is no longer supported"),
            "--target-env" => options.target_env = Some(values::target_env(value).ok_or_else(invalid)?),
            "--target-spv" => {
                options.spirv_version = Some(value.strip_prefix("spv").and_then(spirv_version).ok_or_else(invalid)?)
            }
            "-mfmt" => {
                self.call.format = Some(match value {
                    "bin" => Format::Binary,
                    "num" => Format::Numbers,
                    "c" => Format::CInitializer,
                    _ => return Err(invalid()),
                })
            }
            _ => return Err(unknown(flag)),
        }
        Ok(())
    }

    fn next(&mut self, if_missing: &str) -> Result<&'a OsStr, Refusal> {
        self.rest.next().map_or_else(|| mistake(if_missing), |argument| Ok(argument.as_os_str()))
    }

    /// The rest of `argument`, or else the next one.
    fn value(&mut self, flag: &str, argument: &'a OsStr) -> Result<&'a OsStr, Refusal> {
        match after(flag, argument) {
            joined if joined.is_empty() => {
                let sequel = if flag == "-o" { "" } else { self.sequel() };
                self.next(&format!("argument to '{flag}' is missing (expected 1 value){sequel}"))
            }
            joined => Ok(joined),
        }
    }

    /// glslc reads on after some mistakes, and so may have this to add at the end of the line.
    fn sequel(&self) -> &'static str {
        if self.files.is_empty() && self.rest.len() == 0 { "\nglslc: error: no input files" } else { "" }
    }

    fn want_dependencies(&mut self, kind: Dependencies) -> Result<(), Refusal> {
        match self.call.dependencies.replace(kind) {
            Some(_) => mistake("both -M (or -MM) and -MD are specified. Only one should be used at one time."),
            None => Ok(()),
        }
    }

    fn define(&mut self, definition: &str) -> Result<(), Refusal> {
        let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
        if definition.is_empty() {
            let message = "argument to '-D' is missing";
            // glslc goes on to compile, if it has anything to.
            self.call.remarks += &format!("glslc: error: {message}\n");
            return if self.sequel().is_empty() { Ok(()) } else { mistake(format!("{message}{}", self.sequel())) };
        }
        if name.starts_with("GL_") {
            return mistake(format!("names beginning with 'GL_' cannot be defined: -D{definition}"));
        }
        if name.contains("__") {
            self.call.remarks +=
                &format!("glslc: warning: names containing consecutive underscores are reserved: -D{definition}\n");
        }
        self.options.defines.insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    fn binding_base(&mut self, flag: &str, class: ResourceClass) -> Result<(), Refusal> {
        let mut value = self.next(&format!("Option {flag} requires at least one argument"))?.to_string_lossy();
        let stage = values::stage(&value);
        if stage.is_some() {
            value =
                self.next(&format!("Option {flag} with stage {value} requires an offset argument"))?.to_string_lossy();
        }
        let Some(base) = values::unsigned(&value) else {
            return mistake(format!("invalid offset value {value} for {flag}"));
        };
        self.options.glsl.binding_bases.push(BindingBase { stage, class, set: None, base });
        Ok(())
    }

    fn limit_file(&mut self, joined: &'a OsStr) -> Result<(), Refusal> {
        let path = if joined.is_empty() { self.next("argument to '-flimit-file' is missing")? } else { joined };
        let (file, is_recorded) = (self.recipe.locate(path.as_ref()), self.recipe.folder.is_some());
        // A recording may come with a clone. It must not make us wait on a pipe, or quote a private file.
        if is_recorded && !file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_LIMIT_FILE_BYTES) {
            return mistake(format!("cannot read limits file: {}", path.display()));
        }
        self.call.limit_files.push(file.to_path_buf());
        let bytes = std::fs::read(file).or_else(|error| {
            let (path, reason) = (path.display(), reason(&error));
            mistake(format!("cannot open input file: '{path}': {reason}\nglslc: cannot read limits file: {path}"))
        })?;
        let text = String::from_utf8_lossy(&bytes);
        values::set_limits(text.trim_start_matches('\u{feff}'), &mut self.options.glsl.limits)
            .map_err(|error| if is_recorded { format!("{} holds no limits", path.display()) } else { error })
            .map_err(|error| Refusal::Lacking(format!("-flimit-file error: {error}")))
    }

    /// Refuses flags that do not go together.
    fn check(&self) -> Result<(), Refusal> {
        let call = &self.call;
        let has_several = self.files.len() > 1;
        let shares_output =
            call.output.as_ref().is_some_and(|path| call.stop != Stop::Preprocessed || !is_standard_stream(path));
        let names_dependencies = call.dependency_file.is_some() || call.dependency_target.is_some();
        let conflicts = [
            (self.files.is_empty(), "no input files"),
            (
                has_several && call.stop == Stop::Linked,
                "linking multiple files is not supported yet. Use -c to compile files individually.",
            ),
            (has_several && shares_output, "cannot specify -o when generating multiple output files"),
            (
                names_dependencies && call.dependencies.is_none(),
                "to generate dependencies you must specify either -M (-MM) or -MD",
            ),
            (
                names_dependencies && has_several,
                "to specify dependency info file name or dependency info target, only one input file is allowed.",
            ),
        ];
        if let Some((_, message)) = conflicts.iter().find(|(holds, _)| *holds) {
            return mistake(*message);
        }
        let format = match call.format.as_ref().filter(|_| call.stop >= Stop::Assembly) {
            None => return Ok(()),
            Some(Format::Binary) => "binary",
            Some(Format::Numbers | Format::Hex { .. }) => "list of hex numbers",
            Some(Format::CInitializer) => "C-style initializer list",
        };
        mistake(format!("cannot emit output as a {format} when only preprocessing the source"))
    }

    fn finish(self) -> Call {
        let Self { mut call, mut options, recipe, files, .. } = self;
        let kind = match call.stop {
            Stop::Linked | Stop::Compiled => Emit::Spirv,
            Stop::Assembly => Emit::Assembly,
            Stop::Preprocessed => Emit::Glsl,
        };
        options.emit.extend((kind == Emit::Assembly).then_some(kind));
        options.glsl.preprocess_only = kind == Emit::Glsl;
        for (path, Scoped { stage, entry, .. }) in files {
            let extension = stem_and_extension(path.as_ref()).1;
            let (language, options) = match (extension, stage) {
                // Assembly is already past the steps that would stop early, and is never optimised.
                ("spvasm", None) if kind != Emit::Spirv => continue,
                ("spvasm", None) => (Language::Assembly, Options { optimize: Optimize::None, ..options.clone() }),
                _ => {
                    let glsl = GlslOptions { module_entry: entry, ..options.glsl.clone() };
                    (Language::Glsl(Stage::from_extension(extension)), Options { stage, glsl, ..options.clone() })
                }
            };
            let source = if is_standard_stream(path) { Path::new("<stdin>") } else { path };
            let job = Job::new(source, language, Arc::new(Recipe { options: Arc::new(options), ..recipe.clone() }));
            let job = Job { want: vec![kind], list_inputs: call.dependencies.is_some(), ..job };
            call.inputs.push(Input { path: path.to_owned(), job });
        }
        call
    }
}

/// A newer glslc may know it.
fn unknown(flag: &str) -> Refusal {
    let complaint = if flag.starts_with("--") { "unsupported option" } else { "unknown argument" };
    Refusal::Lacking(format!("{complaint}: '{flag}'"))
}

fn invalid_value(value: &str, flag: &str) -> Refusal {
    Refusal::Lacking(format!("invalid value '{value}' in '{flag}'"))
}
