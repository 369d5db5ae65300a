//! Gives the `wesl` crate its modules, and remembers which file each one is.

use super::{
    blocks, defines,
    folder::{Failure, Folder},
    literals, names,
    packages::{Found, Packages},
};
use crate::{
    Linked, directives,
    text::{Place, Text},
};
use shaderd_model::{Diagnostic, FileId, Options, SourceFile, Sources};
use std::{borrow::Cow, cell::RefCell};
use wesl::{
    ModulePath, ResolveError,
    syntax::{ConstAssert, Expression, GlobalDeclaration, PathOrigin, Span, Spanned, TranslationUnit, TypeExpression},
};
use wgsl_parse::SyntaxNode;

/// The shader's place in its package is unknown, since no key may depend on a path. So its module
/// path has this many nameless folders, and those that `super::` takes off become `..`.
const FOLDERS_ABOVE: usize = 32;
const NAMELESS: &str = "^";

/// How long a chain of packages may be. Packages that import each other make endless ones.
const MOST_PACKAGES: usize = 32;

pub struct Module {
    /// Where it starts, which tells it from the others. `constants` is in no file.
    start: Option<Place>,
    /// With its directives carried out and its blocks decided. Spans are into this.
    pub text: Text,
    /// `super::` and `package::` can reach one file under several.
    pub paths: Vec<ModulePath>,
    /// Before any condition was decided. Only its spans are of use: the linker renames through shared pointers.
    pub syntax: TranslationUnit,
}

pub struct Resolver<'a> {
    main: &'a Linked,
    options: &'a Options,
    files: RefCell<Vec<SourceFile>>,
    packages: RefCell<Packages<'a>>,
    /// In the order read, which starts with the shader.
    modules: RefCell<Vec<Module>>,
    /// An error that has its place already, which the `wesl` crate's type could not carry.
    failure: RefCell<Option<Vec<Diagnostic>>>,
}

pub fn main_path() -> ModulePath {
    let mut components = vec![NAMELESS.to_owned(); FOLDERS_ABOVE];
    components.push("self".into());
    ModulePath::new(PathOrigin::Absolute, components)
}

/// The path as an import in the shader would spell it.
pub fn spell(path: &ModulePath) -> String {
    let (above, named) = split_relative(path).unwrap_or((0, &path.components));
    let start = match &path.origin {
        PathOrigin::Package(chain) => vec![chain.rsplit('/').next().unwrap_or(chain)],
        _ if named.len() < path.components.len() => vec!["super"; above + 1],
        _ => vec!["package"],
    };
    start.into_iter().chain(named.iter().map(String::as_str)).collect::<Vec<_>>().join("::")
}

/// How many folders above the shader's a path starts, and the rest of it.
fn split_relative(path: &ModulePath) -> Option<(usize, &[String])> {
    let nameless = path.components.iter().take_while(|component| *component == NAMELESS).count();
    (nameless > 0).then(|| (FOLDERS_ABOVE - nameless, &path.components[nameless..]))
}

impl<'a> Resolver<'a> {
    pub fn new(main: &'a Linked, options: &'a Options, sources: &'a mut dyn Sources) -> Self {
        let (files, packages) = (main.files.clone().into(), Packages::new(sources).into());
        Self { main, options, files, packages, modules: RefCell::default(), failure: RefCell::default() }
    }

    pub fn finish(self) -> Result<(Vec<Module>, Vec<SourceFile>), Vec<Diagnostic>> {
        self.failure.into_inner().map_or(Ok((self.modules.into_inner(), self.files.into_inner())), Err)
    }

    /// `None` is the module `constants`.
    fn find(&self, path: &ModulePath) -> Result<Option<Found>, Failure> {
        let mut packages = self.packages.borrow_mut();
        let found = match (&path.origin, split_relative(path)) {
            _ if *path == main_path() => Ok(self.main.files[0].clone().into()),
            (PathOrigin::Package(chain), _) if defines::is_constants(path) => {
                match packages.known_module_of(chain, &[]) {
                    Err(Failure::Absent(_)) => return Ok(None),
                    found => found,
                }
            }
            (PathOrigin::Package(chain), _) if chain.split('/').count() > MOST_PACKAGES => Err(Failure::Unusable(
                "its declarations and those of another package refer to each other without end".into(),
            )),
            (PathOrigin::Package(chain), _) => packages.module_of(chain, &path.components),
            (_, Some((above, named))) => {
                packages.module_in(&[Folder::beside(FileId::MAIN).join(&"../".repeat(above))], named)
            }
            (_, None) => packages.module_of("", &path.components),
        };
        found.map(Some)
    }

    fn read(&self, found: Option<Found>) -> Result<Text, Vec<Diagnostic>> {
        let Some(Found { file, text }) = found else { return Ok(defines::constants(self.options)) };
        let (mut files, mut packages) = (self.files.borrow_mut(), self.packages.borrow_mut());
        let is_main = file.id == FileId::MAIN;
        if files.iter().all(|known| known.id != file.id) {
            files.push(file);
        }
        let text = match is_main {
            true => self.main.text.clone(),
            false => directives::preprocess(text, &[], self.options, packages.sources, &mut files)?,
        };
        blocks::flatten(&text, self.options).map_err(|problem| problem.into_diagnostics(&text, &files))
    }

    fn fail(&self, path: &ModulePath, diagnostics: Vec<Diagnostic>) -> ResolveError {
        self.failure.replace(Some(diagnostics));
        ResolveError::ModuleNotFound(path.clone(), String::new())
    }
}

impl wesl::Resolver for Resolver<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let found = self.find(path).map_err(|failure| match failure {
            Failure::Absent(reason) | Failure::Unusable(reason) => ResolveError::ModuleNotFound(path.clone(), reason),
            Failure::BadManifest(diagnostic) => self.fail(path, vec![diagnostic]),
        })?;
        let start = found.as_ref().map(|found| found.text.origin(0));
        let mut modules = self.modules.borrow_mut();
        let index = modules.iter().position(|module| module.start == start).unwrap_or(modules.len());
        if index == modules.len() {
            let text = self.read(found).map_err(|diagnostics| self.fail(path, diagnostics))?;
            modules.push(Module { start, text, paths: Vec::new(), syntax: TranslationUnit::default() });
        }
        modules[index].paths.push(path.clone());
        Ok(literals::disguise(modules[index].text.as_str()).into())
    }

    fn resolve_module(&self, path: &ModulePath) -> Result<TranslationUnit, ResolveError> {
        let text = self.resolve_source(path)?;
        let mut syntax = wgsl_parse::parse_str(&text)
            .map_err(|error| wesl::Diagnostic::from(error).with_module_path(path.clone(), None))?;
        let mut modules = self.modules.borrow_mut();
        if let Some(index) = modules.iter().position(|module| module.paths.contains(path)) {
            modules[index].syntax = syntax.clone();
            if *path == main_path() {
                keep_everything(&mut syntax);
            }
            tag_declarations(&mut syntax, index);
        }
        Ok(syntax)
    }
}

impl wesl::Mangler for Resolver<'_> {
    fn mangle(&self, path: &ModulePath, item: &str) -> String {
        let modules = self.modules.borrow();
        names::mangle(item, modules.iter().position(|module| module.paths.contains(path)).unwrap_or(0))
    }
}

/// Mentions each of the shader's declarations in an assertion, which the linker follows in order.
/// Its own list of what to keep is a hash set, which would read files in another order on each run.
fn keep_everything(syntax: &mut TranslationUnit) {
    let names: Vec<_> = syntax.global_declarations.iter().filter_map(|declaration| declaration.ident()).collect();
    for name in names {
        let expression = Expression::TypeOrIdentifier(TypeExpression::new(name.to_string().into())).into();
        let assertion = GlobalDeclaration::ConstAssert(ConstAssert { attributes: Vec::new(), expression });
        syntax.global_declarations.push(assertion.into());
    }
}

/// Linking keeps a declaration's span but not its module. So the span is made to hold the module's
/// index and the declaration's, which [`untag`] reads.
fn tag_declarations(syntax: &mut TranslationUnit, module: usize) {
    let declarations = std::mem::take(&mut syntax.global_declarations).into_iter().enumerate();
    let tagged = declarations.map(|(index, node)| Spanned::new(node.into_inner(), Span { start: module, end: index }));
    syntax.global_declarations = tagged.collect();
}

/// The indices of a linked declaration's module, and of its original in that module.
pub fn untag(linked: &Spanned<GlobalDeclaration>) -> (usize, usize) {
    (linked.span().start, linked.span().end)
}
