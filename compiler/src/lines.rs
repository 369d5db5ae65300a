//! Gives a refused translation its place in the source. Only then is the shader compiled with `OpLine`s.

use crate::Host;
use shaderd_cross::{Culprit, Input, Line, RunPasses, Unsupported, locate};
use shaderd_model::{DebugInfo, Diagnostic, FileId, Lookup, Options, Origin, Refusal, SourceFile, Sources};

type Compile<'a> = &'a dyn Fn(&Options, &mut dyn Sources) -> Option<Vec<u32>>;

/// How a front end compiles the same shader again, with other options.
#[derive(Clone, Copy)]
pub struct WithLines<'a> {
    pub main: &'a SourceFile,
    pub compile: Compile<'a>,
}

struct Lined {
    words: Vec<u32>,
    files: Vec<(String, FileId)>,
}

pub fn explain(
    refused: Vec<Unsupported>,
    with_lines: Option<WithLines>,
    run_passes: RunPasses,
    options: &Options,
    host: &mut dyn Host,
) -> Vec<Refusal> {
    let has_place = |refusal: &Unsupported| refusal.culprit != Culprit::WholeShader;
    let lined = with_lines.filter(|_| refused.iter().any(has_place)).and_then(|front| front.run(options, host));
    let place = |refusal: Unsupported| {
        let mut diagnostic = Diagnostic::error(refusal.to_string());
        // Asking the host again makes a crash from here on count against this target.
        if let Some(lined) = lined.as_ref().filter(|_| has_place(&refusal) && host.may_make(refusal.target))
            && let Some(Line { file, number }) = locate(&Input { words: &lined.words, run_passes }, &refusal, options)
        {
            let id = lined.files.iter().find(|(name, _)| *name == file);
            diagnostic.origin = id.map_or(Origin::Named(file), |&(_, id)| Origin::File(id));
            diagnostic.line = Some(number);
        }
        Refusal { target: refusal.target, diagnostic }
    };
    refused.into_iter().map(place).collect()
}

impl WithLines<'_> {
    fn run(self, options: &Options, host: &mut dyn Host) -> Option<Lined> {
        let mut sources = Noting { host, files: vec![(self.main.name.clone(), self.main.id)] };
        let words = (self.compile)(&Options { debug: DebugInfo::Lines, ..options.clone() }, &mut sources)?;
        Some(Lined { words, files: sources.files })
    }
}

/// Notes the name of each file that is found.
struct Noting<'a> {
    host: &'a mut dyn Host,
    files: Vec<(String, FileId)>,
}

impl Sources for Noting<'_> {
    fn find(&mut self, lookup: Lookup) -> Result<Option<SourceFile>, String> {
        let found = self.host.find(lookup)?;
        self.files.extend(found.as_ref().map(|file| (file.name.clone(), file.id)));
        Ok(found)
    }
}
