//! For any 16-bit number, naga asks for the device features that put such numbers in buffers.
//! Only those that the module's buffers need are kept.

use naga::{AddressSpace, Module, TypeInner};
use rspirv::spirv::{Capability, Op};

/// Works on the words, since this is too common to pay for an editor.
pub fn apply(module: &Module, words: &mut Vec<u32>) {
    let mut holds_halves = Vec::new();
    for (_, ty) in module.types.iter() {
        holds_halves.push(match &ty.inner {
            TypeInner::Array { base, .. } | TypeInner::BindingArray { base, .. } => holds_halves[base.index()],
            TypeInner::Struct { members, .. } => members.iter().any(|member| holds_halves[member.ty.index()]),
            other => other.scalar_width() == Some(2),
        });
    }
    let spaces = module.global_variables.iter().filter(|(_, it)| holds_halves[it.ty.index()]).map(|(_, it)| it.space);
    let mut needless = vec![Capability::StorageBuffer16BitAccess, Capability::UniformAndStorageBuffer16BitAccess];
    for space in spaces {
        match space {
            AddressSpace::Uniform => needless.clear(),
            AddressSpace::Storage { .. } => needless.retain(|&it| it != Capability::StorageBuffer16BitAccess),
            _ => {}
        }
    }
    // The capabilities follow the header, two words each.
    let count = shaderd_spirv::instructions(words).take_while(|instruction| instruction.is(Op::Capability)).count();
    for at in (0..count).rev().map(|nth| HEADER_WORDS + 2 * nth) {
        if needless.iter().any(|&capability| capability as u32 == words[at + 1]) {
            words.drain(at..at + 2);
        }
    }
}

const HEADER_WORDS: usize = 5;
