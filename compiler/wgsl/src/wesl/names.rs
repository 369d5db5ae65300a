//! The names of linked declarations.
//!
//! While naga reads them, each carries its file's number, so that two modules may declare the same
//! name. Afterwards the number goes: hosts look bindings and overrides up by the names that were written.

use naga::Module;
use shaderd_model::FileId;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Allowed in names, and in nobody's habits.
const MARK: char = '·';

pub fn mangle(name: &str, file: FileId) -> String {
    format!("{name}{MARK}{}", file.0)
}

pub fn unmangle(name: &str) -> Option<(&str, FileId)> {
    let (written, number) = name.rsplit_once(MARK)?;
    Some((written, FileId(number.parse().ok()?)))
}

pub fn restore_in_message(message: &str) -> String {
    let mut pieces = message.split(MARK);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |restored, piece| restored + piece.trim_start_matches(|next: char| next.is_ascii_digit()))
}

/// Where modules share a name, the shader's own or else the first one read keeps it. The others get `_2`, `_3`, ….
pub fn restore_in_module(module: &mut Module) {
    let mut types: Vec<_> = module.types.iter().map(|(handle, ty)| (handle, ty.clone())).collect();
    let entry_points =
        module.entry_points.iter_mut().flat_map(|entry| entry.function.name.iter_mut().chain([&mut entry.name]));
    let names: Vec<&mut String> = (types.iter_mut().map(|(_, ty)| &mut ty.name))
        .chain(module.constants.iter_mut().map(|(_, constant)| &mut constant.name))
        .chain(module.overrides.iter_mut().map(|(_, declared)| &mut declared.name))
        .chain(module.global_variables.iter_mut().map(|(_, global)| &mut global.name))
        .chain(module.functions.iter_mut().map(|(_, function)| &mut function.name))
        .flatten()
        .chain(entry_points)
        .collect();

    let mangled: BTreeSet<_> = names.iter().filter_map(|name| unmangle(name)).collect();
    let mut taken: HashSet<_> = mangled.iter().map(|(written, _)| written.to_string()).collect();
    let (mut restored, mut previous) = (HashMap::new(), "");
    for (written, file) in mangled {
        let name = match std::mem::replace(&mut previous, written) == written {
            true => (2..).map(|count| format!("{written}_{count}")).find(|name| taken.insert(name.clone())),
            false => Some(written.to_owned()),
        };
        restored.extend(name.map(|name| (mangle(written, file), name)));
    }
    for name in names {
        if let Some(written) = restored.get(name) {
            name.clone_from(written);
        }
    }
    for (handle, ty) in types {
        if module.types.get(&ty).is_none() {
            module.types.replace(handle, ty);
        }
    }
}
