//! glslang's command line.

use super::{Call, Delivery, bindings, short_version, version};
use crate::Format;
use crate::arguments::{Refusal, after, mistake, spirv_version, stem_and_extension};
use shaderd_protocol::model::{
    DebugInfo, GlslVersion, Language, Optimize, Options, PreambleLine, Stage, TargetEnv, Toolchain,
};
use shaderd_protocol::{Job, Recipe, Warnings};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

pub fn parse(arguments: &[OsString], folder: Option<&Path>, validate: bool) -> Result<crate::Call, Refusal> {
    let mut parser = Parser { rest: arguments.iter(), ..Parser::default() };
    parser.recipe.folder = folder.map(Into::into);
    parser.options.validate = validate;
    parser.options.glsl.toolchain = Toolchain::Glslang;
    while let Some(argument) = parser.rest.next() {
        let flag = &*argument.to_string_lossy();
        match flag.strip_prefix("--").map(str::to_ascii_lowercase) {
            Some(name) => parser.long_flag(flag, &name)?,
            None if flag.starts_with('-') => parser.short_flag(flag, argument)?,
            None => parser.files.push(argument.as_ref()),
        }
    }
    parser.finish()
}

#[derive(Default)]
struct Parser<'a> {
    rest: std::slice::Iter<'a, OsString>,
    files: Vec<&'a Path>,
    output: Option<PathBuf>,
    delivery: Delivery,
    options: Options,
    recipe: Recipe,
    never_optimizes: bool,
    wants_help: bool,
    version: Option<String>,
}

impl<'a> Parser<'a> {
    fn short_flag(&mut self, flag: &str, argument: &OsStr) -> Result<(), Refusal> {
        let options = &mut self.options;
        match flag {
            "-V" | "-V100" => self.choose_api(TargetEnv::Vulkan1_0)?,
            "-G" | "-G100" => self.choose_api(TargetEnv::OpenGl)?,
            "-S" => {
                let name = self.next_text(flag)?;
                let stage = Stage::from_extension(&name).ok_or_else(|| lacking(format_args!("the stage '{name}'")))?;
                self.options.stage = Some(stage);
            }
            "-e" => self.options.glsl.module_entry = Some(self.next_text(flag)?),
            "-o" => self.output = Some(self.next(flag)?.into()),
            "-g" => (options.debug, options.glsl.strip_debug) = (DebugInfo::Lines, false),
            "-gV" => (options.debug, options.glsl.strip_debug) = (DebugInfo::NonSemantic, false),
            "-gVS" => (options.debug, options.glsl.strip_debug) = (DebugInfo::NonSemanticWithSource, false),
            "-g0" => (options.debug, options.glsl.strip_debug) = (DebugInfo::None, true),
            "-O" if options.optimize != Optimize::Size => options.optimize = Optimize::Performance,
            "-Os" if options.optimize != Optimize::Performance => options.optimize = Optimize::Size,
            "-O" | "-Os" => return Err(lacking("-O together with -Os")),
            "-Od" => self.never_optimizes = true,
            "-C" => options.glsl.cascading_errors = true,
            "-x" if self.delivery.format == Format::Binary => self.delivery.format = Format::Hex { variable: None },
            "-x" => {}
            "-w" => self.recipe.warnings = Warnings::Hidden,
            "-s" => self.delivery.hides_messages = true,
            // Making SPIR-V always links, and glslang links on one thread whatever it is told.
            "-l" | "-t" => {}
            "-h" => self.wants_help = true,
            "-v" => _ = self.version.get_or_insert_with(version),
            "-dumpversion" | "-dumpfullversion" => self.version = Some(short_version()),
            "-D" => return Err(lacking("HLSL (-D)")),
            "-I" | "-U" | "-P" | "-u" => return mistake(format!("{flag}: its value must immediately follow it")),
            _ if flag.starts_with("-I") => self.recipe.include_dirs.push(after("-I", argument).into()),
            _ if let Some(definition) = flag.strip_prefix("-D") => self.add_line(PreambleLine::Define, definition),
            _ if let Some(name) = flag.strip_prefix("-U") => self.add_line(PreambleLine::Undefine, name),
            _ if let Some(text) = flag.strip_prefix("-P") => self.add_line(PreambleLine::Text, text),
            _ if let Some((name, location)) = flag.strip_prefix("-u").and_then(|value| value.split_once(':')) => {
                options.glsl.uniform_locations.insert(name.to_owned(), number(flag, location)?);
            }
            _ => return Err(lacking(format_args!("'{flag}'"))),
        }
        Ok(())
    }

    /// `name` is `flag` without its dashes, in lower case.
    fn long_flag(&mut self, flag: &str, name: &str) -> Result<(), Refusal> {
        let glsl = &mut self.options.glsl;
        match name {
            "auto-map-bindings" | "auto-map-binding" | "amb" => glsl.auto_bind = true,
            "auto-map-locations" | "aml" => glsl.auto_locations = true,
            "auto-sampled-textures" => glsl.auto_combine_samplers = true,
            "bindings-per-resource-type" => glsl.bindings_per_class = true,
            "hlsl-offsets" => glsl.hlsl_offsets = true,
            "invert-y" | "iy" => glsl.invert_y = true,
            "nan-clamp" => glsl.nan_clamp = true,
            "spirv-val" => self.options.validate = true,
            "stdin" => self.delivery.reads_stdin = true,
            "quiet" => self.delivery.hides_name = true,
            "suppress-warnings" => self.recipe.warnings = Warnings::Hidden,
            "help" => self.wants_help = true,
            "version" => _ = self.version.get_or_insert_with(version),
            "depfile" => self.delivery.depfile = Some(self.next(flag)?.into()),
            "entry-point" => self.options.glsl.module_entry = Some(self.next_text(flag)?),
            "source-entrypoint" | "sep" => self.options.glsl.source_entry = Some(self.next_text(flag)?),
            "define-macro" | "d" => self.add_next_line(PreambleLine::Define, flag)?,
            "undef-macro" | "u" => self.add_next_line(PreambleLine::Undefine, flag)?,
            "preamble-text" | "p" => self.add_next_line(PreambleLine::Text, flag)?,
            "uniform-base" => self.options.glsl.uniform_base = number(flag, &self.next_text(flag)?)?,
            "resource-set-binding" | "resource-set-bindings" | "rsb" => {
                self.options.glsl.default_set = Some(number(flag, &self.next_text(flag)?)?)
            }
            "variable-name" | "vn" => self.variable(flag)?,
            "client" => match &*self.next_text(flag)? {
                "vulkan100" => self.choose_api(TargetEnv::Vulkan1_0)?,
                "opengl100" => self.choose_api(TargetEnv::OpenGl)?,
                other => return Err(lacking(format_args!("'{flag} {other}'"))),
            },
            "target-env" => self.target(flag)?,
            "glsl-version" => {
                let Ok(version) = self.next_text(flag)?.parse::<GlslVersion>() else {
                    return mistake(format!("{flag}: expects a version such as 460 or 310es"));
                };
                self.options.glsl.version_number = Some(version.number);
            }
            _ if let Some(class) = bindings::class(name) => {
                bindings::shift(class, &mut self.rest, &mut glsl.binding_bases).ok_or_else(|| {
                    Refusal::Mistake(format!("{flag}: expects [stage] base, or [stage] and pairs of base and set"))
                })?
            }
            _ => return Err(lacking(format_args!("'{flag}'"))),
        }
        Ok(())
    }

    fn next(&mut self, flag: &str) -> Result<&'a OsStr, Refusal> {
        self.rest.next().map_or_else(|| mistake(format!("{flag}: no value provided")), |value| Ok(value.as_os_str()))
    }

    fn next_text(&mut self, flag: &str) -> Result<String, Refusal> {
        Ok(self.next(flag)?.to_string_lossy().into_owned())
    }

    /// glslang cuts each at its first line break.
    fn add_line(&mut self, kind: fn(String) -> PreambleLine, text: &str) {
        self.options.glsl.preamble.push(kind(text.split('\n').next().unwrap_or_default().to_owned()));
    }

    fn add_next_line(&mut self, kind: fn(String) -> PreambleLine, flag: &str) -> Result<(), Refusal> {
        self.next_text(flag).map(|text| self.add_line(kind, &text))
    }

    /// Leaves alone a version that `--target-env` chose.
    fn choose_api(&mut self, oldest: TargetEnv) -> Result<(), Refusal> {
        let chosen = *self.options.target_env.get_or_insert(oldest);
        if (chosen == TargetEnv::OpenGl) == (oldest == TargetEnv::OpenGl) {
            Ok(())
        } else {
            Err(lacking("Vulkan and OpenGL semantics in one call"))
        }
    }

    fn target(&mut self, flag: &str) -> Result<(), Refusal> {
        let value = self.next_text(flag)?;
        match (value.strip_prefix("spirv").and_then(spirv_version), value.parse()) {
            (Some(version), _) => self.options.spirv_version = Some(version),
            (None, Ok(env)) => self.options.target_env = Some(env),
            (None, Err(_)) => return Err(lacking(format_args!("'{flag} {value}'"))),
        }
        Ok(())
    }

    fn variable(&mut self, flag: &str) -> Result<(), Refusal> {
        let name = self.next_text(flag)?;
        // Anything else would be code in the header, and not a name.
        if !name.chars().all(|c| c.is_alphanumeric() || "_$:".contains(c)) {
            return Err(lacking(format_args!("{flag} {name:?}, which is not a C name")));
        }
        self.delivery.format = Format::Hex { variable: Some(name) };
        Ok(())
    }

    fn finish(self) -> Result<crate::Call, Refusal> {
        let Self { files, output, delivery, mut options, recipe, .. } = self;
        let has_input = delivery.reads_stdin || !files.is_empty();
        match self.version {
            Some(_) if has_input => return Err(lacking("a version and a compile in one call")),
            Some(version) if !self.wants_help => return Ok(crate::Call::Print(version, ExitCode::SUCCESS)),
            // Builds probe for flags with no input, and look for an empty stderr.
            _ if self.wants_help || !has_input => {
                return Ok(crate::Call::Print(include_str!("help.txt").to_owned(), ExitCode::FAILURE));
            }
            _ => {}
        }
        let source = match files[..] {
            _ if delivery.reads_stdin && options.stage.is_none() => {
                return mistake("must provide -S when --stdin is given");
            }
            _ if let Some(file) = files.iter().find(|file| stem_and_extension(file.as_ref()).1 == "conf") => {
                return Err(lacking(format_args!("a file of limits ('{}')", file.display())));
            }
            _ if delivery.reads_stdin => Path::new("stdin"),
            [file] => file,
            _ => return Err(lacking("linking several files")),
        };
        if options.target_env.is_none() {
            return Err(lacking("a call without -V, -G or --target-env"));
        }
        let stage = options.stage.map_or_else(|| stage_by_name(source), Ok)?;
        options.stage = Some(stage);
        if self.never_optimizes {
            options.optimize = Optimize::None;
        }
        let recipe = Recipe { options: Arc::new(options), ..recipe };
        let job = Job::new(source, Language::Glsl(Some(stage)), Arc::new(recipe));
        Ok(crate::Call::Glslang(Box::new(Call {
            job: Job { list_inputs: delivery.depfile.is_some(), ..job },
            output: output.unwrap_or_else(|| format!("{}.spv", stage.extension()).into()),
            delivery,
        })))
    }
}

/// From `sky.frag` or `sky.frag.glsl`.
fn stage_by_name(path: &Path) -> Result<Stage, Refusal> {
    let extension = match stem_and_extension(path.as_ref()) {
        (_, "hlsl") => return Err(lacking(format_args!("HLSL ('{}')", path.display()))),
        (stem, "glsl") => stem_and_extension(stem).1,
        (_, extension) => extension,
    };
    Stage::from_extension(extension)
        .ok_or_else(|| Refusal::Lacking(format!("{}: its name gives no stage; add -S", path.display())))
}

fn number<T: std::str::FromStr>(flag: &str, text: &str) -> Result<T, Refusal> {
    text.parse().map_err(|_| lacking(format_args!("{flag} with '{text}' in place of a number")))
}

fn lacking(what: impl std::fmt::Display) -> Refusal {
    Refusal::Unsupported(what.to_string())
}
