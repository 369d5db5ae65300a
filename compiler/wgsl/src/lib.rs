//! WGSL and WESL to SPIR-V, through naga.
//!
//! [`link`] makes one plain text of a shader and its imports, which is enough for a cache key.
//! [`Linked::compile`] does the rest. Neither reads the disk, prints or panics.

mod backend;
pub mod conformance;
mod debug_info;
mod declarations;
mod directives;
mod frontend;
mod heading;
mod lexer;
mod output;
mod overrides;
mod problem;
mod repair;
mod scopes;
mod syntax;
mod text;
mod validation;
mod wesl;

pub use directives::includes_files;
pub use output::Standalone;
pub use repair::{ir::walk, spirv::explicit_layout::confine_layouts_to_buffers};
pub use validation::describe;

use declarations::STAGES;
use frontend::Analysis;
use problem::Problem;
use shaderd_model::{Cause, DebugInfo, Diagnostic, Emit, Options, Severity, SourceFile, Sources};
use shaderd_spirv::Editor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use text::Text;

/// One shader as plain WGSL: its imports brought in and its conditions decided.
#[derive(Debug)]
pub struct Linked {
    text: Text,
    /// The shader first.
    files: Vec<SourceFile>,
    has_linker_names: bool,
}

#[derive(Debug)]
pub struct Compiled {
    /// Not yet validated.
    pub spirv: Vec<u32>,
    pub warnings: Vec<Diagnostic>,
    /// The WGSL output or its errors, where the options ask for it.
    pub standalone: Option<Result<Standalone, Vec<Diagnostic>>>,
    /// The error for overrides that need values, which only WGSL can do without. The SPIR-V then has
    /// stand-ins for them, and is good for reflection alone.
    pub unset: Option<Vec<Diagnostic>>,
    /// What the SPIR-V was written from, with overrides resolved and the entry point chosen.
    pub module: naga::Module,
}

/// Carries out `#` directives, and then resolves `import` and `@if`. Plain WGSL is only scanned.
pub fn link(main: &SourceFile, options: &Options, sources: &mut dyn Sources) -> Result<Linked, Vec<Diagnostic>> {
    let mut files = vec![main.clone()];
    let text = directives::preprocess(Text::of(main), &options.prelude, options, sources, &mut files)?;
    let plain = Linked { text, files, has_linker_names: false };
    if !wesl::is_used_in(plain.text.as_str()) {
        return Ok(plain);
    }
    without_panic("the WESL linker", || wesl::link(&plain, options, sources))
        .unwrap_or_else(|problem| Err(problem.into_diagnostics(&plain.text, &plain.files)))
}

/// Whether the text declares an entry point, under whatever condition. Comments do not count.
/// A misspelled attempt does, so that it gets an error and is not taken for a library.
pub fn mentions_entry_point(text: &str) -> bool {
    let is_near =
        |name: &str| STAGES[..3].iter().any(|stage| strsim::damerau_levenshtein(&name.to_lowercase(), stage) <= 2);
    let is_sign = |name: &str| STAGES.contains(&name) || ["workgroup_size", "stage"].contains(&name) || is_near(name);
    let mut previous = ["", ""];
    lexer::tokens(text).any(|token| {
        let before = previous;
        previous = [before[1], token.text];
        match before {
            // Only an entry point's parameters and result have these.
            ["(" | ">", "@"] if matches!(token.text, "builtin" | "location") => true,
            [_, "@"] => is_sign(token.text),
            [_, stage] if token.text == "fn" => STAGES.contains(&stage),
            _ => before == ["[", "["] && token.text == "stage",
        }
    })
}

impl Linked {
    /// The source without comments, and without layout unless it is itself an output. With the same
    /// options and no debug information, equal tokens give equal output.
    pub fn tokens(&self, options: &Options) -> impl AsRef<[u8]> + use<> {
        let reduce = if options.emit.contains(&Emit::Wgsl) { output::without_comments } else { lexer::without_layout };
        let mut tokens = reduce(self.text.as_str()).into_bytes();
        tokens.push(self.has_linker_names.into());
        tokens
    }

    pub fn has_entry_point(&self) -> bool {
        mentions_entry_point(self.text.as_str())
    }

    pub fn compile(&self, options: &Options) -> Result<Compiled, Vec<Diagnostic>> {
        let mut text = self.text.clone();
        let outcome = without_panic("naga", || self.run_stages(&mut text, options)).flatten();
        outcome.map_err(|problem| self.diagnostics(problem, &text))
    }

    fn diagnostics(&self, problem: Problem, text: &Text) -> Vec<Diagnostic> {
        let mut diagnostics = problem.into_diagnostics(text, &self.files);
        for Diagnostic { message, help, .. } in diagnostics.iter_mut().filter(|_| self.has_linker_names) {
            help.iter_mut().chain([message]).for_each(|words| *words = wesl::restore_in_message(words));
        }
        diagnostics
    }

    /// An error for all that the specification forbids in `written`, which naga read as `repaired`.
    fn violations(&self, written: &Text, repaired: &Text, analysis: &Analysis) -> Vec<Diagnostic> {
        let Some(in_text) = conformance::check_text(written.as_str(), &analysis.module) else { return Vec::new() };
        let in_module = analysis.violations.iter().map(|problem| (problem.clone(), repaired));
        let all = in_text.into_iter().map(|problem| (problem, written)).chain(in_module);
        all.flat_map(|(problem, text)| self.diagnostics(problem, text)).collect()
    }

    fn run_stages(&self, text: &mut Text, options: &Options) -> Result<Compiled, Problem> {
        let analysis = frontend::analyze(text)?;
        let violations = self.violations(&self.text, text, &analysis);
        let Analysis { mut module, info, .. } = analysis;
        if module.entry_points.is_empty() {
            let problem = match self.files[0].text.trim().is_empty() {
                true => Problem::new("the file is empty, and so has no entry point"),
                false => Problem { cause: Cause::NoEntryPoint, ..Problem::new("this shader has no entry point") },
            };
            return Err(problem.with_help(
                "mark a function `@vertex`, `@fragment` or `@compute`, or import this file from one that has",
            ));
        }
        let names = if self.has_linker_names { wesl::Names::of(self.text.as_str()) } else { wesl::Names::default() };
        names.restore_in_module(&mut module);
        let (warnings, standalone) = match options.emit.contains(&Emit::Wgsl) {
            false => (violations.into_iter().map(as_warning).collect(), None),
            true if violations.is_empty() => (Vec::new(), Some(self.standalone(&module, &info, &names, options))),
            true => (Vec::new(), Some(Err(violations))),
        };
        let ((mut module, info), unset) = output::resolve_or_stand_in(module, info, text.as_str(), options)?;
        let unset = unset.map(|problem| self.diagnostics(problem, text));
        let info = repair::ir::apply_to_valid(&mut module, info, text.as_str())?;
        let mut spirv = backend::write(&module, &info, text.as_str(), options)?;

        repair::spirv::half_storage::apply(&module, &mut spirv);
        let repairs = repair::spirv::needed(&module, &spirv, options.target(None).1);
        if !repairs.is_empty() || options.debug != DebugInfo::None {
            let mut editor = Editor::open(&spirv).map_err(Problem::our_limit)?;
            repairs.iter().try_for_each(|repair| repair(&mut editor))?;
            if options.debug != DebugInfo::None {
                debug_info::apply(&mut editor, text, &self.files);
            }
            spirv = editor.finish();
        }
        Ok(Compiled { spirv, warnings, standalone, unset, module })
    }
}

fn as_warning(error: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..error }
}

fn without_panic<T>(library: &str, work: impl FnOnce() -> T) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let reason = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
        Problem::our_limit(format!("{library} gave up on this shader ({})", reason.unwrap_or("no reason given")))
    })
}
