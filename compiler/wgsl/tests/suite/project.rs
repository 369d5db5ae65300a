//! Files in memory, which the crate finds as it would on a disk.

use crate::spirv;
use shaderd_model::{Diagnostic, FileId, Lookup, Options, Origin, Search, SourceFile, Sources};
use shaderd_wgsl::{Compiled, Linked};

pub struct Project {
    /// The first is the shader. A file's id is its index.
    files: Vec<(String, String)>,
    pub options: Options,
    /// Every path tried, found or not.
    pub tried: Vec<String>,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        Self { files, options: Options::default(), tried: Vec::new() }
    }

    pub fn of(shader: &str) -> Self {
        Self::new(&[("main.wgsl", shader)])
    }

    pub fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    pub fn defining(self, name: &str, value: &str) -> Self {
        self.with(|options| drop(options.defines.insert(name.into(), value.into())))
    }

    pub fn link(&mut self) -> Result<Linked, Vec<Diagnostic>> {
        shaderd_wgsl::link(&self.file(0), &self.options.clone(), self)
    }

    pub fn tokens(&mut self) -> Vec<u8> {
        self.link().unwrap().tokens(&self.options).as_ref().to_vec()
    }

    /// Fails the test unless the result is valid SPIR-V.
    #[track_caller]
    pub fn compile(&mut self) -> Compiled {
        let compiled = self.link().unwrap().compile(&self.options).unwrap();
        spirv::validate(&compiled.spirv, self.options.target(None).0).unwrap();
        compiled
    }

    /// The first error, as `file:line: message (help)`.
    #[track_caller]
    pub fn error(&mut self) -> String {
        let outcome = self.link().and_then(|linked| linked.compile(&self.options).map(drop));
        let error = outcome.expect_err("the shader compiled").remove(0);
        let Origin::File(file) = error.origin else { panic!("{error:?} is in no file") };
        let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {} ({})", self.files[file.index()].0, error.message, error.help.unwrap_or_default())
    }

    fn file(&self, index: usize) -> SourceFile {
        let (path, text) = &self.files[index];
        SourceFile { id: FileId(index as u32), name: path.clone(), text: text.as_str().into() }
    }
}

impl Sources for Project {
    fn find(&mut self, lookup: Lookup) -> Result<Option<SourceFile>, String> {
        let mut beside: Vec<_> = self.files[lookup.from.index()].0.split('/').collect();
        beside.pop();
        let folders = match &lookup.search {
            Search::Upward => (0..=beside.len()).rev().map(|depth| beside[..depth].to_vec()).collect(),
            Search::Package(name) if name == "package" => vec![vec![]],
            Search::Package(name) => vec![vec!["packages", name]],
            Search::Project => vec![vec![]],
            Search::CargoRegistry => vec![vec!["registry"]],
            _ => vec![beside],
        };
        for mut path in folders {
            for step in lookup.name.split('/') {
                if step == ".." {
                    path.pop();
                } else {
                    path.push(step);
                }
            }
            let path = path.join("/");
            let found = self.files.iter().position(|file| file.0 == path);
            self.tried.push(path);
            if let Some(index) = found {
                return Ok(Some(self.file(index)));
            }
        }
        Ok(None)
    }
}

#[track_caller]
pub fn assert_error(error: &str, place: &str, words: &str) {
    assert!(
        error.starts_with(&format!("{place}: ")) && error.contains(words),
        "expected {place} and `{words}`, got {error}"
    );
}
