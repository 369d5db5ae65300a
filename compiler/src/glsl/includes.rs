//! Answers glslang's `#include`s for one compilation.
//!
//! Invariant: each look-up is asked of [`Sources`] once, so preprocessing and compiling see the same text.

use crate::ffi::glslang::{Include, Included};
use shaderd_model::{FileId, Lookup, Origin, Search, SourceFile, Sources};
use std::collections::HashMap;

pub struct Includes {
    files: Vec<SourceFile>,
    answers: HashMap<Lookup, Result<Option<SourceFile>, String>>,
    max_depth: usize,
}

impl Includes {
    pub fn new(main: SourceFile, max_depth: usize) -> Self {
        Self { files: vec![main], answers: HashMap::new(), max_depth }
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

    /// Lends `run` the include callback for one pass over the source.
    pub fn serve<T>(
        &mut self,
        sources: &mut dyn Sources,
        run: impl FnOnce(&mut dyn FnMut(Include) -> Included) -> T,
    ) -> T {
        let mut too_deep = false;
        let mut refusal = None;
        run(&mut |include| {
            // glslang asks again with angle brackets after a refusal, and shows only that answer.
            if let Some(reason) = refusal.take() {
                return Err(reason);
            }
            if too_deep {
                // glslang carries on after errors, which in a cycle with two branches would take for ever.
                return Ok((include.includer.to_owned(), "".into()));
            }
            too_deep = include.depth > self.max_depth;
            let found = if too_deep { Err(self.depth_error()) } else { self.find(&include, sources) };
            let result = found.and_then(|file| file.ok_or_else(|| "Cannot find or open include file.".to_owned()));
            refusal = result.as_ref().err().filter(|_| include.quoted).cloned();
            result.map(|file| (file.name, file.text))
        })
    }

    fn depth_error(&self) -> String {
        format!(
            "Includes nest more than {} deep (SHADERD_MAX_INCLUDE_DEPTH). If files include each other, add include guards.",
            self.max_depth
        )
    }

    fn find(&mut self, include: &Include, sources: &mut dyn Sources) -> Result<Option<SourceFile>, String> {
        let lookup = Lookup {
            from: self.id_of(include.includer).unwrap_or(FileId::MAIN),
            name: include.name.to_owned(),
            search: if include.quoted { Search::Quoted } else { Search::Angled },
        };
        let answer = self.answers.entry(lookup).or_insert_with_key(|lookup| sources.find(lookup.clone())).clone();
        if let Ok(Some(file)) = &answer
            && self.files.iter().all(|known| known.id != file.id)
        {
            self.files.push(file.clone());
        }
        answer
    }
}
