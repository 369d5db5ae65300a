//! WGSL and WESL to SPIR-V, through naga.

mod backend;
mod lexer;
mod overrides;
mod problem;
mod repair;
mod text;

use problem::Problem;
use shaderd_model::{Diagnostic, Options, SourceFile, Sources};
use text::Text;

/// One shader as plain WGSL: its imports brought in and its conditions decided.
#[derive(Debug)]
pub struct Linked {
    text: Text,
    files: Vec<SourceFile>,
}

#[derive(Debug)]
pub struct Compiled {
    pub spirv: Vec<u32>,
    pub warnings: Vec<Diagnostic>,
    /// What the SPIR-V was written from, with overrides resolved and the entry point chosen.
    pub module: naga::Module,
    pub info: naga::valid::ModuleInfo,
}

pub fn link(main: &SourceFile, _options: &Options, _sources: &mut dyn Sources) -> Result<Linked, Vec<Diagnostic>> {
    Ok(Linked { text: Text::of(main).edited(vec![]), files: vec![main.clone()] })
}

/// Whether the text declares an entry point, in whatever condition. Comments do not count.
pub fn mentions_entry_point(text: &str) -> bool {
    const STAGES: [&str; 9] =
        ["vertex", "fragment", "compute", "task", "mesh", "ray_generation", "any_hit", "closest_hit", "miss"];
    let mut previous = "";
    lexer::tokens(text).any(|token| std::mem::replace(&mut previous, token.text) == "@" && STAGES.contains(&token.text))
}

impl Linked {
    /// The source without comments or layout. With the same options and no debug information,
    /// equal tokens give equal output.
    pub fn tokens(&self) -> impl AsRef<[u8]> + use<> {
        lexer::without_layout(self.text.as_str())
    }

    pub fn has_entry_point(&self) -> bool {
        mentions_entry_point(self.text.as_str())
    }

    pub fn compile(&self, options: &Options) -> Result<Compiled, Vec<Diagnostic>> {
        let run = || {
            let module = naga::front::wgsl::parse_str(self.text.as_str())?;
            let info =
                naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all())
                    .validate(&module)
                    .map_err(|error| Problem::from(std::borrow::Borrow::<naga::WithSpan<_>>::borrow(&error)))?;
            let (module, info) = overrides::resolve(module, info, options)?;
            let spirv = repair::spirv::apply(backend::write(&module, &info, self.text.as_str(), options)?)?;
            Ok(Compiled { spirv, warnings: Vec::new(), module, info })
        };
        std::panic::catch_unwind(run)
            .unwrap_or_else(|_| Err(Problem::our_limit("naga failed on this shader")))
            .map_err(|problem| problem.into_diagnostics(&self.text, &self.files))
    }
}
