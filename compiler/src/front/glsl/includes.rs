//! Answers glslang's `#include`s for one compilation.
//!
//! Invariant: each look-up is asked of [`Sources`] once, so preprocessing and compiling see the same text.

use super::folds::Folds;
use shaderd_model::{FileId, Lookup, Options, Origin, Search, SourceFile, Sources, Toolchain};
use shaderd_native::glslang::{Include, Included, Run};
use std::collections::HashMap;

type Callback<'a> = &'a mut dyn FnMut(Include) -> Included;

pub struct Includes {
    files: Vec<SourceFile>,
    answers: HashMap<Lookup, Result<Option<SourceFile>, String>>,
    /// The files being read, outermost first.
    open: Vec<FileId>,
    /// `None` where glslang must read the files as they are.
    folds: Option<Folds>,
    toolchain: Toolchain,
    has_real_names: bool,
    max_depth: usize,
}

impl Includes {
    pub fn new(main: SourceFile, options: &Options, max_depth: usize) -> Self {
        Self {
            files: vec![main],
            answers: HashMap::new(),
            open: Vec::new(),
            folds: (!options.output_names_files()).then(Folds::default),
            toolchain: options.glsl.toolchain,
            has_real_names: options.output_names_files(),
            max_depth,
        }
    }

    pub fn any_directive(&self) -> bool {
        !self.answers.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| &*file.text)
    }

    /// What glslang means by a name in its messages.
    pub fn origin(&self, name: &str) -> Origin {
        match self.id_of(name) {
            Some(id) => Origin::File(id),
            // glslang numbers the preamble, which holds the defines, as string -1.
            None if name == "-1" => Origin::Named("<command line>".to_owned()),
            None => Origin::Named(name.to_owned()),
        }
    }

    fn id_of(&self, name: &str) -> Option<FileId> {
        self.files.iter().find(|file| file.name == name).map(|file| file.id)
    }

    /// Lends `pass` the include callback. Unless its run `stands`, it is made again with nothing folded.
    pub fn serve(
        &mut self,
        sources: &mut dyn Sources,
        pass: impl Fn(Callback) -> Run,
        stands: impl Fn(&Run) -> bool,
    ) -> Run {
        let run = self.serve_once(sources, &pass);
        let may_differ = !stands(&run) && self.folds.take().is_some_and(|folds| !folds.is_empty());
        if may_differ { self.serve_once(sources, &pass) } else { run }
    }

    pub fn serve_once(&mut self, sources: &mut dyn Sources, run: impl Fn(Callback) -> Run) -> Run {
        let mut too_deep = false;
        let mut refusal = None;
        run(&mut |include| {
            // glslang asks again with angle brackets after a refusal, and shows only that answer.
            if let Some(reason) = refusal.take() {
                return Err(reason);
            }
            if let Some(stretch) = self.folds.as_ref().and_then(|folds| folds.unfold(include.name)) {
                return stretch;
            }
            if too_deep {
                // glslang carries on after errors, which in a cycle with two branches would take for ever.
                return Ok((include.includer.to_owned(), "".into()));
            }
            too_deep = include.depth > self.max_depth;
            let result = if too_deep { Err(self.depth_error()) } else { self.resolve(&include, sources) };
            refusal = result.as_ref().err().filter(|_| include.quoted).cloned();
            let file = result?;
            let text = self.folds.as_mut().map_or(file.text.clone(), |folds| folds.fold(&file));
            Ok((file.name, text))
        })
    }

    fn depth_error(&self) -> String {
        format!(
            "Includes nest more than {} deep (SHADERD_MAX_INCLUDE_DEPTH). If files include each other, add include guards.",
            self.max_depth
        )
    }

    fn resolve(&mut self, include: &Include, sources: &mut dyn Sources) -> Result<SourceFile, String> {
        let from = self.id_of(include.includer).unwrap_or(FileId::MAIN);
        self.open.truncate(include.depth.saturating_sub(1));
        self.open.push(from);
        let (lookups, missing) = match self.toolchain {
            Toolchain::Glslc => {
                let search = if include.quoted { Search::Quoted } else { Search::Angled };
                (vec![Lookup { from, name: include.name.to_owned(), search }], "Cannot find or open include file.")
            }
            Toolchain::Glslang => (self.glslang_lookups(include, from), "Could not process include directive"),
        };
        let found = lookups.into_iter().find_map(|lookup| self.find(lookup, sources).transpose());
        found.unwrap_or_else(|| Err(missing.to_owned()))
    }

    /// A quoted name is sought beside every open file, innermost first, before the include folders.
    fn glslang_lookups(&self, include: &Include, from: FileId) -> Vec<Lookup> {
        let name = include.name.replace('\\', "/");
        let beside = |&from: &FileId| {
            // Debug information spells the working folder as `./`.
            let is_bare = |file: &SourceFile| file.id == from && !file.name.contains('/');
            let needs_dot = self.has_real_names && !name.starts_with('/') && self.files.iter().any(is_bare);
            Lookup { from, name: if needs_dot { format!("./{name}") } else { name.clone() }, search: Search::Beside }
        };
        let local = self.open.iter().rev().filter(|_| include.quoted).map(beside);
        local.chain([Lookup { from, name: name.clone(), search: Search::Angled }]).collect()
    }

    fn find(&mut self, lookup: Lookup, sources: &mut dyn Sources) -> Result<Option<SourceFile>, String> {
        let answer = self.answers.entry(lookup).or_insert_with_key(|lookup| sources.find(lookup.clone())).clone();
        if let Ok(Some(file)) = &answer
            && self.files.iter().all(|known| known.id != file.id)
        {
            self.files.push(file.clone());
        }
        answer
    }
}
