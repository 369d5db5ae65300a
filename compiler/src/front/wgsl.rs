//! WGSL and WESL, which `compiler/wgsl` compiles.

use super::{FrontEnd, decode};
use crate::backend::{self, Module};
use crate::lines::WithLines;
use crate::pipeline::{Run, Stop};
use crate::{Artifact, Artifacts, Checkpoint};
use shaderd_model::{Diagnostic, Emit, Lookup, Options, Refusal, Search, SourceFile, Sources};
use shaderd_reflect::Reflection;
use shaderd_wgsl::{Standalone, includes_files, mentions_entry_point};

pub struct Wgsl;

impl FrontEnd for Wgsl {
    fn is_standalone(&self, source: &[u8], options: &Options) -> bool {
        let text = decode(source);
        mentions_entry_point(&text) || includes_files(&text) || !options.prelude.is_empty()
    }

    fn compile(&self, run: &mut Run) -> Result<Artifacts, Stop> {
        let options = run.options;
        let main = run.main_file();
        let mut sources = Noted { sources: run.host, files: vec![main.clone()], lacks_include: false };
        let linked = match shaderd_wgsl::link(&main, options, &mut sources) {
            // A library's errors are for the shaders that use it, which may define what it lacks.
            Err(_) if run.request.skip_libraries && sources.is_library() => return Err(Stop::NoEntryPoint),
            linked => linked?,
        };
        if !linked.has_entry_point() && run.request.skip_libraries {
            return Err(Stop::NoEntryPoint);
        }
        if !options.output_names_files() {
            run.checkpoint(Checkpoint::Tokens, "wgsl", linked.tokens(options).as_ref())?;
        }
        let compiled = linked.compile(options)?;
        run.diagnostics = compiled.warnings;
        let module = Module::new(compiled.spirv, options.target(None).0, options);
        let compile = |options: &Options, sources: &mut dyn Sources| {
            Some(shaderd_wgsl::link(&main, options, sources).ok()?.compile(options).ok()?.spirv)
        };
        let with_lines = Some(WithLines { main: &main, compile: &compile });
        if !options.emit.contains(&Emit::Wgsl) {
            return run.finish(module, with_lines);
        }

        // The SPIR-V does not determine the WGSL, so there is no third key.
        let has_stand_ins = compiled.unset.is_some();
        let mut from_spirv = options.clone();
        from_spirv.emit.retain(|&kind| kind != Emit::Wgsl && !has_stand_ins);
        let mut artifacts = backend::finish(module, with_lines, &from_spirv, run.host)?;
        if let Some(errors) = compiled.unset {
            artifacts.files.retain(|file| file.kind == Emit::Reflection);
            run.diagnostics.extend(errors.into_iter().filter(|_| options.emit != [Emit::Wgsl]));
        }
        match compiled.standalone {
            Some(Ok(standalone)) => add_wgsl(&mut artifacts, &standalone, has_stand_ins, options),
            Some(Err(errors)) => {
                artifacts
                    .refusals
                    .extend(errors.into_iter().map(|diagnostic| Refusal { target: Emit::Wgsl, diagnostic }));
            }
            None => {}
        }
        Ok(artifacts)
    }
}

/// Notes the files that are read.
struct Noted<'a> {
    sources: &'a mut dyn Sources,
    files: Vec<SourceFile>,
    /// Whether the last look-up was for an include, in vain. That file may be the one with the entry point.
    lacks_include: bool,
}

impl Noted<'_> {
    fn is_library(&self) -> bool {
        !self.lacks_include && !self.files.iter().any(|file| mentions_entry_point(&file.text))
    }
}

impl Sources for Noted<'_> {
    fn find(&mut self, lookup: Lookup) -> Result<Option<SourceFile>, String> {
        self.lacks_include = matches!(lookup.search, Search::Quoted | Search::Project);
        let found = self.sources.find(lookup)?;
        self.lacks_include &= found.is_none();
        self.files.extend(found.clone());
        Ok(found)
    }
}

fn add_wgsl(artifacts: &mut Artifacts, standalone: &Standalone, has_stand_ins: bool, options: &Options) {
    let json = artifacts.files.pop().expect("the reflection is the last file");
    let mut reflection: Reflection = serde_json::from_slice(&json.bytes).expect("reflection reads back");
    if has_stand_ins {
        forget_open_sizes(&mut reflection, standalone);
    }
    match shaderd_cross::place_wgsl(standalone, options) {
        Ok(translation) => backend::add_translation(artifacts, &mut reflection, Emit::Wgsl, translation),
        Err(refusal) => {
            artifacts.refusals.push(Refusal { target: Emit::Wgsl, diagnostic: Diagnostic::error(refusal.to_string()) })
        }
    }
    let bytes = serde_json::to_vec(&reflection).expect("reflection serialises");
    artifacts.files.push(Artifact { bytes, ..json });
}

/// A workgroup size that comes from a stand-in is not known.
fn forget_open_sizes(reflection: &mut Reflection, standalone: &Standalone) {
    for entry in &mut reflection.entry_points {
        let declared = standalone.module.entry_points.iter().find(|declared| declared.name == entry.name);
        let sources = declared.and_then(|declared| declared.workgroup_size_overrides).unwrap_or_default();
        for (size, source) in entry.workgroup_size.iter_mut().flatten().zip(sources) {
            *size = size.filter(|_| source.is_none());
        }
    }
}
