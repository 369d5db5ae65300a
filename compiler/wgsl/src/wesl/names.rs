//! The names of linked declarations.
//!
//! While naga reads them, each carries its module's number, so that two modules may declare the same
//! name. Afterwards the number goes: hosts look bindings and overrides up by the names that were written.

use crate::{
    declarations::declarations,
    lexer::{self, Token},
    problem::Problem,
    scopes,
};
use naga::Module;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Allowed in names, and in nobody's habits.
const MARK: char = '·';

pub fn mangle(name: &str, module: usize) -> String {
    format!("{name}{MARK}{module}")
}

pub fn unmangle(name: &str) -> Option<(&str, usize)> {
    let (written, number) = name.rsplit_once(MARK)?;
    Some((written, number.parse().ok()?))
}

pub fn restore_in_message(message: &str) -> String {
    let mut pieces = message.split(MARK);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |restored, piece| restored + piece.trim_start_matches(|next: char| next.is_ascii_digit()))
}

/// The name that each linked declaration gets back.
#[derive(Clone, Debug, Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    /// Where modules share a name, the shader's own or else the first one read keeps it. The others get `_2`, `_3`, ….
    pub fn of(linked: &str) -> Self {
        let mangled: BTreeSet<_> = lexer::tokens(linked).filter_map(|token| unmangle(token.text)).collect();
        let mut taken: HashSet<_> = mangled.iter().map(|(written, _)| written.to_string()).collect();
        let mut previous = "";
        let restore = |(written, module)| match std::mem::replace(&mut previous, written) == written {
            true => (mangle(written, module), numbered(written, &mut taken)),
            false => (mangle(written, module), written.to_owned()),
        };
        Self(mangled.into_iter().map(restore).collect())
    }

    pub fn restored<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }

    /// The names for one WGSL text, in which a name could hide a built-in or be hidden by a local.
    /// Those get a number too, unless host code needs them as they are.
    pub fn in_one_scope(&self, linked: &str) -> Result<Self, Problem> {
        if self.0.is_empty() {
            return Ok(Self::default());
        }
        let tokens = &lexer::tokens(linked).collect::<Vec<_>>();
        let (clashes, mut names) = (self.clashes(tokens), self.clone());
        let mut taken: HashSet<_> = tokens.iter().map(|token| self.restored(token.text).to_owned()).collect();
        for declaration in declarations(tokens).filter(|declaration| self.0.contains_key(declaration.name())) {
            let name = self.restored(declaration.name());
            let Some(clash) = clashes.get(name) else { continue };
            if declaration.keyword() == "override" || declaration.is_entry_point() {
                let message = format!("in one WGSL file, `{name}` would mean something else here");
                let mut problem = Problem::new(message).at(clash.range().into());
                problem.notes.push((declaration.body[1].range().into(), format!("host code needs this `{name}`")));
                return Err(problem.with_help("give the entry point or override a name of its own"));
            }
            names.0.insert(declaration.name().to_owned(), numbered(name, &mut taken));
        }
        Ok(names)
    }

    /// By restored name, a use that the name would spoil: that of a built-in, or its own beside a local of that name.
    fn clashes<'a>(&'a self, tokens: &'a [Token<'a>]) -> HashMap<&'a str, Token<'a>> {
        let mut clashes = HashMap::new();
        for declaration in declarations(tokens).filter(|declaration| !declaration.is_directive()) {
            scopes::visit_uses(declaration.tokens, |token, locals| {
                let (name, is_linked) = (self.restored(token.text), self.0.contains_key(token.text));
                if is_linked == scopes::find(locals, name).is_some() {
                    clashes.entry(name).or_insert(token);
                }
            });
        }
        clashes
    }

    pub fn restore_in_module(&self, module: &mut Module) {
        if self.0.is_empty() {
            return;
        }
        let mut types: Vec<_> = module.types.iter().map(|(handle, ty)| (handle, ty.clone())).collect();
        let entry_points =
            module.entry_points.iter_mut().flat_map(|entry| entry.function.name.iter_mut().chain([&mut entry.name]));
        let names = (types.iter_mut().map(|(_, ty)| &mut ty.name))
            .chain(module.constants.iter_mut().map(|(_, constant)| &mut constant.name))
            .chain(module.overrides.iter_mut().map(|(_, declared)| &mut declared.name))
            .chain(module.global_variables.iter_mut().map(|(_, global)| &mut global.name))
            .chain(module.functions.iter_mut().map(|(_, function)| &mut function.name))
            .flatten()
            .chain(entry_points);
        for name in names {
            *name = self.restored(name).to_owned();
        }
        for (handle, ty) in types {
            if module.types.get(&ty).is_none() {
                module.types.replace(handle, ty);
            }
        }
    }
}

fn numbered(name: &str, taken: &mut HashSet<String>) -> String {
    (2..).map(|count| format!("{name}_{count}")).find(|name| taken.insert(name.clone())).expect("numbers never end")
}
