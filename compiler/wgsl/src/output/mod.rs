//! WGSL from WGSL: the linked text, changed only where an option asks for it.
//!
//! Invariant: nothing here prints naga's IR, which has lost what host code relies on.

mod flip;
mod layout;
mod options;
mod stand_ins;

pub use layout::without_comments;
pub use stand_ins::resolve_or_stand_in;

use crate::{
    Linked,
    declarations::{declarations, extent},
    frontend, lexer,
    text::{Edit, Text},
    wesl::Names,
};
use naga::{Module, ResourceBinding, valid::ModuleInfo};
use shaderd_model::{DebugInfo, Diagnostic, Options};
use std::collections::HashMap;

/// One WGSL file that needs no other.
#[derive(Debug)]
pub struct Standalone {
    /// Still with the linker's names.
    linked: Text,
    names_in_module: Names,
    names_in_text: Names,
    keeps_comments: bool,
    /// What the text declares. Its overrides are still open.
    pub module: Module,
    pub info: ModuleInfo,
}

impl Linked {
    /// `module` is the IR of the linked text, with `names` restored.
    pub(crate) fn standalone(
        &self,
        module: &Module,
        info: &ModuleInfo,
        names: &Names,
        options: &Options,
    ) -> Result<Standalone, Vec<Diagnostic>> {
        let edits = options::edits(self.text.as_str(), module, names, options);
        let edits = edits.map_err(|problem| self.diagnostics(problem, &self.text))?;
        let (linked, (module, info)) = if edits.is_empty() {
            (self.text.clone(), (module.clone(), info.clone()))
        } else {
            let edited = self.text.edited(edits);
            let analysis = self.check_again(&edited, names)?;
            (edited, analysis)
        };
        let names_in_text =
            names.in_one_scope(linked.as_str()).map_err(|problem| self.diagnostics(problem, &linked))?;
        let keeps_comments = options.debug != DebugInfo::None;
        Ok(Standalone { linked, names_in_module: names.clone(), names_in_text, keeps_comments, module, info })
    }

    /// An override that became a constant can make an error of any expression that uses it.
    fn check_again(&self, edited: &Text, names: &Names) -> Result<(Module, ModuleInfo), Vec<Diagnostic>> {
        let mut repaired = edited.clone();
        let mut analysis = frontend::analyze(&mut repaired).map_err(|problem| self.diagnostics(problem, &repaired))?;
        let violations = self.violations(edited, &repaired, &analysis);
        names.restore_in_module(&mut analysis.module);
        if violations.is_empty() { Ok((analysis.module, analysis.info)) } else { Err(violations) }
    }
}

impl Standalone {
    /// The names of the variables of this type, which `module` has as plain textures.
    pub fn external_textures(&self) -> impl Iterator<Item = &str> {
        let is_external = |ty: &naga::Type| ty.name.as_ref().is_some_and(|name| name.starts_with("texture_external_"));
        let variables = self.module.global_variables.iter().map(|(_, variable)| variable);
        variables.filter(move |it| is_external(&self.module.types[it.ty])).filter_map(|it| it.name.as_deref())
    }

    /// The text, with the variables in `moved` at their new bindings.
    pub fn text(&self, moved: &HashMap<&str, ResourceBinding>) -> String {
        let tokens: Vec<_> = lexer::tokens(self.linked.as_str()).collect();
        let mut edits = Vec::new();
        for declaration in declarations(&tokens).filter(|declaration| declaration.keyword() == "var") {
            let Some(to) = moved.get(self.names_in_module.restored(declaration.name())) else { continue };
            for (name, number) in [("group", to.group), ("binding", to.binding)] {
                let old = declaration.attribute(name);
                edits.extend(old.map(|old| Edit::replace(extent(old.0), format!("@{name}({number})"))));
            }
        }
        for token in &tokens {
            let name = self.names_in_text.restored(token.text);
            edits.extend((name != token.text).then(|| Edit::replace(token.range(), name)));
        }
        let text = self.linked.edited(edits);
        match self.keeps_comments {
            // WGSL allows no NUL, even in a comment.
            true => text.as_str().replace("\r\n", "\n").replace('\0', " "),
            false => without_comments(text.as_str()),
        }
    }
}
