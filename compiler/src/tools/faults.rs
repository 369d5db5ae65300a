//! Keeps a module away from the passes that a release of SPIRV-Tools is known to get wrong for it.
//!
//! Each trigger is wider than its fault, since earlier passes inline calls and turn variables into constants.

use crate::Release;
use rspirv::spirv::{Capability, Decoration, GlslStd450Op, LoopControl, Op};
use shaderd_model::Optimize;
use shaderd_spirv::{Instruction, text};
use std::collections::{HashMap, HashSet};

/// The passes that evaluate constant expressions.
pub const FOLDING: &[&str] = &[PROPAGATE, SIMPLIFY];
const PROPAGATE: &str = "--ccp";
const SIMPLIFY: &str = "--simplify-instructions";

/// What `-O` and `-Os` stand for, in every release since the bundled one.
const FOR_SPEED: &str = "--wrap-opkill --eliminate-dead-branches --merge-return --inline-entry-points-exhaustive
    --eliminate-dead-functions --eliminate-dead-code-aggressive --private-to-local --eliminate-local-single-block
    --eliminate-local-single-store --eliminate-dead-code-aggressive --scalar-replacement --convert-local-access-chains
    --eliminate-local-single-block --eliminate-local-single-store --eliminate-dead-code-aggressive
    --eliminate-local-multi-store --eliminate-dead-code-aggressive --ccp --eliminate-dead-code-aggressive --loop-unroll
    --eliminate-dead-branches --redundancy-elimination --combine-access-chains --simplify-instructions
    --scalar-replacement --convert-local-access-chains --eliminate-local-single-block --eliminate-local-single-store
    --eliminate-dead-code-aggressive --ssa-rewrite --eliminate-dead-code-aggressive --vector-dce
    --eliminate-dead-inserts --eliminate-dead-branches --simplify-instructions --if-conversion --copy-propagate-arrays
    --reduce-load-size --eliminate-dead-code-aggressive --merge-blocks --redundancy-elimination
    --eliminate-dead-branches --merge-blocks --simplify-instructions";
const FOR_SIZE: &str = "--wrap-opkill --eliminate-dead-branches --merge-return --inline-entry-points-exhaustive
    --eliminate-dead-functions --private-to-local --scalar-replacement --eliminate-local-multi-store --ccp
    --loop-unroll --eliminate-dead-branches --simplify-instructions --scalar-replacement --eliminate-local-single-store
    --if-conversion --simplify-instructions --eliminate-dead-code-aggressive --eliminate-dead-branches --merge-blocks
    --convert-local-access-chains --eliminate-local-single-block --eliminate-dead-code-aggressive
    --copy-propagate-arrays --vector-dce --eliminate-dead-inserts --eliminate-dead-members
    --eliminate-local-single-store --merge-blocks --eliminate-local-multi-store --redundancy-elimination
    --simplify-instructions --eliminate-dead-code-aggressive --cfg-cleanup";

struct Fault {
    /// The first release without it.
    fixed_in: Release,
    triggers: fn(&Facts) -> bool,
    passes: &'static [&'static str],
}

const NOT_YET: Release = Release(u16::MAX, 0);

const FAULTS: [Fault; 8] = [
    // A built-in that it fails to fold counts as never reached, so `r = 9; if (c) r = min(a, b);` gives 9.
    Fault { fixed_in: Release(2026, 2), triggers: |facts| facts.has_unfoldable_builtin, passes: &[PROPAGATE] },
    // The lanes of a constant are not packed, or are packed with their sign bits.
    Fault { fixed_in: Release(2025, 5), triggers: |facts| facts.packs_lanes, passes: &[SIMPLIFY] },
    // Halves are mixed as if they were doubles.
    Fault { fixed_in: Release(2025, 4), triggers: |facts| facts.mixes_halves, passes: FOLDING },
    // The copies of a loop's body lose NonUniform and NoContraction, and RelaxedPrecision moves to other values.
    Fault {
        fixed_in: Release(2026, 3),
        triggers: |facts| facts.unrolls && facts.decorates_code,
        passes: &["--loop-unroll"],
    },
    // A function's debug definition leaves its first block.
    Fault { fixed_in: Release(2025, 4), triggers: |facts| facts.has_debug_instructions, passes: &["--merge-return"] },
    // The type of a build identifier's constant is removed, and later versions of the instructions are not known.
    Fault {
        fixed_in: Release(2026, 2),
        triggers: |facts| facts.has_newer_debug_instructions,
        passes: &["--eliminate-dead-code-aggressive", "--vector-dce", "--inline-entry-points-exhaustive"],
    },
    // A variable loses an initialiser that repeats one value.
    Fault { fixed_in: NOT_YET, triggers: |facts| facts.has_replicated_initializer, passes: &["--scalar-replacement"] },
    // A write to part of a value counts as dead if the value only goes into an array. GLSL keeps glslc's bytes.
    Fault {
        fixed_in: NOT_YET,
        triggers: |facts| facts.is_from_naga && facts.has_array_of_composites,
        passes: &["--eliminate-dead-inserts"],
    },
];

/// The passes that `release` could get wrong for this module.
pub fn unsafe_passes(release: Release, words: &[u32]) -> Vec<&'static str> {
    let facts = Facts::of(words);
    let faults = FAULTS.iter().filter(|fault| release < fault.fixed_in && (fault.triggers)(&facts));
    faults.flat_map(|fault| fault.passes).copied().collect()
}

/// The flags for a level. With nothing left out it is the optimiser's own recipe, whatever that has become.
pub fn recipe(level: Optimize, left_out: &[&str]) -> Vec<&'static str> {
    let (whole, passes) = match level {
        Optimize::None => return Vec::new(),
        Optimize::Performance => ("-O", FOR_SPEED),
        Optimize::Size => ("-Os", FOR_SIZE),
    };
    match left_out {
        [] => vec![whole],
        _ => passes.split_whitespace().filter(|pass| !left_out.contains(pass)).collect(),
    }
}

#[derive(Default)]
struct Facts {
    has_unfoldable_builtin: bool,
    packs_lanes: bool,
    mixes_halves: bool,
    unrolls: bool,
    decorates_code: bool,
    has_debug_instructions: bool,
    has_newer_debug_instructions: bool,
    has_replicated_initializer: bool,
    has_array_of_composites: bool,
    is_from_naga: bool,
}

/// Of a number or vector type, or of a value of one.
#[derive(Clone, Copy)]
struct Shape {
    bits: u32,
    is_vector: bool,
}

#[derive(Default)]
struct Scan {
    facts: Facts,
    shapes: HashMap<u32, Shape>,
    decorated: HashSet<u32>,
    replicated: HashSet<u32>,
    builtin_set: Option<u32>,
    debug_set: Option<u32>,
    /// Float controls, NoContraction or a kernel, any of which can make it decline to fold.
    restricts_folding: bool,
    is_in_code: bool,
}

impl Facts {
    fn of(words: &[u32]) -> Self {
        let mut scan = Scan::default();
        for instruction in shaderd_spirv::instructions(words) {
            scan.note_declaration(instruction);
            scan.note_use(instruction);
        }
        Self { is_from_naga: shaderd_spirv::is_from_naga(words), ..scan.facts }
    }
}

impl Scan {
    fn note_declaration(&mut self, instruction: Instruction) {
        let float_controls = Capability::DenormPreserve as u32..=Capability::RoundingModeRTZ as u32;
        match (instruction.op(), instruction.operands) {
            (Some(Op::Capability), &[capability]) => {
                self.restricts_folding |=
                    float_controls.contains(&capability) || capability == Capability::Kernel as u32
            }
            (Some(Op::ExtInstImport), &[id, ref name @ ..]) => match &*text(name) {
                "GLSL.std.450" => self.builtin_set = Some(id),
                name if name.contains(".DebugInfo.") => {
                    (self.debug_set, self.facts.has_debug_instructions) = (Some(id), true);
                    self.facts.has_newer_debug_instructions |= !name.ends_with(".100");
                }
                _ => {}
            },
            (Some(Op::Decorate | Op::DecorateId | Op::DecorateString), &[id, decoration, ..]) => {
                self.decorated.insert(id);
                self.restricts_folding |= decoration == Decoration::NoContraction as u32;
                // That of a private variable reaches the code when the variable becomes local.
                self.facts.decorates_code |= decoration == Decoration::RelaxedPrecision as u32;
            }
            (Some(Op::TypeInt | Op::TypeFloat), &[id, bits, ..]) => {
                self.shapes.insert(id, Shape { bits, is_vector: false });
            }
            (Some(Op::TypeVector), &[id, lane, _]) => {
                self.shapes.extend(self.shapes.get(&lane).map(|lane| (id, Shape { is_vector: true, ..*lane })));
            }
            (Some(Op::TypeArray), &[_, element, _]) => {
                self.facts.has_array_of_composites |= self.shapes.get(&element).is_none_or(|shape| shape.is_vector)
            }
            (Some(Op::ConstantCompositeReplicateEXT), &[_, id, _]) => drop(self.replicated.insert(id)),
            (Some(Op::Function), _) => self.is_in_code = true,
            _ => {}
        }
    }

    fn note_use(&mut self, instruction: Instruction) {
        const DEBUG_BUILD_IDENTIFIER: u32 = 105;
        let (facts, result) = (&mut self.facts, instruction.result());
        let shape = instruction.result_type().and_then(|ty| self.shapes.get(&ty)).copied();
        self.shapes.extend(result.zip(shape));
        facts.decorates_code |= self.is_in_code && result.is_some_and(|id| self.decorated.contains(&id));
        match (instruction.op(), instruction.operands, shape) {
            (Some(Op::ExtInst), &[_, _, set, function, ..], Some(shape)) if Some(set) == self.builtin_set => {
                facts.has_unfoldable_builtin |=
                    shape.bits < 32 || self.restricts_folding || !self.replicated.is_empty();
                facts.mixes_halves |= function == GlslStd450Op::FMix as u32 && shape.bits < 32;
            }
            (Some(Op::ExtInst), &[_, _, set, DEBUG_BUILD_IDENTIFIER, ..], _) => {
                facts.has_newer_debug_instructions |= Some(set) == self.debug_set
            }
            (Some(Op::Bitcast), [_, _, value], Some(to)) => {
                facts.packs_lanes |= self.shapes.get(value).is_some_and(|from| from.is_vector && from.bits < to.bits)
            }
            (Some(Op::LoopMerge), &[_, _, control, ..], _) => {
                facts.unrolls |= control & LoopControl::UNROLL.bits() != 0
            }
            (Some(Op::Variable), [_, _, _, value], _) => {
                facts.has_replicated_initializer |= self.replicated.contains(value)
            }
            _ => {}
        }
    }
}
