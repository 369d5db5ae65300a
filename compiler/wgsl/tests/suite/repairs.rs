//! For each repair: naga alone fails on its shader, we do not, and the result means what the source says.

use crate::{
    project::Project,
    spirv::{self, CLEAR, WHITE},
};
use naga::{
    back::pipeline_constants::process_overrides,
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{Capabilities, ValidationFlags, Validator},
};
use shaderd_gpu::Binding;
use shaderd_model::{TargetEnv, Version};

/// A test's name is its shader's. The words are from what goes wrong without the repair.
macro_rules! repairs {
    ($($name:ident: $fault:literal $(=> $check:expr)?;)*) => {$(
        mod $name {
            use super::*;

            const SHADER: &str = include_str!(concat!("../repairs/", stringify!($name), ".wgsl"));

            #[test]
            fn naga_still_needs_it() {
                let fault = naga_alone(SHADER).expect_err("naga has mended this fault: remove the repair");
                assert!(fault.contains($fault), "naga now fails in another way: {fault}");
            }

            #[test]
            fn gives_valid_spirv() {
                for &target in targets(SHADER) {
                    let mut project = Project::of(SHADER).with(|options| options.target_env = Some(target));

                    let module = project.link().unwrap().compile(&project.options).unwrap().spirv;

                    assert_eq!(spirv::validate(&module, target), Ok(()), "{target:?}");
                    assert_eq!(shaderd_spirv::version(module[1]), target.spirv_version());
                }
            }

            $(
                #[test]
                #[ignore = "needs lavapipe"]
                fn keeps_the_meaning() {
                    for_each_target(SHADER).for_each($check);
                }
            )?
        }
    )*};
}

repairs! {
    subgroups: "`subgroups` enable-extension" => writes(&[331, 230, 1133, 32]);
    layer_count: "OpImageQuerySizeLod" => writes_given(&[1], &[Binding::StorageLayers { width: 2, texels: &[CLEAR; 6] }]);
    explicit_layout: "explicit layout" => writes(&[1, 0, 0, 0, 2, 3, 0, 0, 1, 0, 0, 0, 2, 12, 0, 0]);
    aliased_arrays: "does not match" => writes(&[3, 4, 7]);
    constant_builtins: "Not implemented as constant expression"
        => writes(&[46, 0x3f80_0000, 150, 5, 34, 18, 0x7f00_817f, 3, 130, 0xffff_fffe, 81, 2053]);
    // lavapipe cannot read an image that has no format.
    formatless_images: "StorageImageReadWithoutFormat";
    // lavapipe has no descriptor indexing.
    unsized_bindings: "OpTypeRuntimeArray";
    shared_memory_pointers: "InvalidArgumentPointerSpace" => writes(&[2, 5, 0, 9]);
    partial_pointers: "panic" => writes(&[391, 2, 42]);
    diagnostic_attributes: "expected `{`" => writes(&[3]);
    let_operands: "DivideByZero" => writes(&[8, 0, 6, 6]);
    external_textures: "panic" => writes_given(&[0x0403_0201, 0x0807_0605, 21], &[
        Binding::Texture { width: 2, texels: &[[1, 2, 3, 4], [5, 6, 7, 8]] },
        Binding::Sampler,
        Binding::Texture { width: 1, texels: &[WHITE] },
    ]);
    unreachable_end: "InvalidReturnType" => writes(&[25, 2]);
    sample_mask: "SampleMask" => paints_the_left_column;
    f16_frexp: "Frexp" => writes(&[75, 5, 3]);
    language_extensions: "language extension" => writes(&[7]);
    subgroup_ids: "InvalidMultiDimensionalSubgroupBuiltIn" => writes(&[5, 5, 6, 6]);
    subgroup_barrier: "04650" => writes(&[4, 3, 2, 1]);
    swizzle_assignment: "left-hand side" => writes(&[11, 64, 30, 14, 1]);
    assertion_brackets: "expected `;`" => writes(&[3]);
    capability_extensions: "requires extension" => writes(&[0x4000_4000]);
    double_minus: "found \"--\"" => writes(&[12]);
    f16_hex_literals: "not representable" => writes(&[10]);
    continuing_discard: "continue construct" => paints_the_left_column;
    discard: "a derivative after" => paints_the_left_column;
    shift_amounts: "unmasked" => writes(&[4, 16]);
    nested_vectors: "OpConstantComposite" => writes(&[1, 6, 7, 10]);
    nested_arrays: "convert" => writes(&[203]);
    struct_alignment: "misplaced" => writes(&[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]);
    late_initializers: "panic" => writes(&[6, 0x4000_0000]);
    clamped_bytes: "SClamp" => writes(&[0x80fd_7f01]);
    coherence: "incoherent" => writes(&[1, 2, 2, 1]);
    plain_blocks: "needless blocks" => writes(&[1, 2, 0]);
    override_parts: "is invalid" => writes(&[2, 6, 7, 0]);
    // lavapipe has no descriptor indexing.
    binding_arrays: "array length";
}

#[test]
fn shift_amounts_are_masked() {
    // lavapipe masks them by itself, so its values cannot show this.
    assert!(for_each_target(include_str!("../repairs/shift_amounts.wgsl")).all(|module| !has_unmasked_shift(&module)));
}

#[test]
fn scopes_cost_no_blocks() {
    let module = Project::of(include_str!("../repairs/plain_blocks.wgsl")).compile().spirv;

    assert_eq!(spirv::order_of(&["OpLabel"], &module), "OpLabel OpLabel");
}

/// lavapipe has no caches, so its values cannot show this.
#[test]
fn only_what_a_workgroup_can_share_is_coherent() {
    let text = spirv::disassemble(&Project::of(include_str!("../repairs/coherence.wgsl")).compile().spirv);
    let id_of =
        |name: &str| text.lines().find_map(|line| line.strip_prefix("OpName ")?.strip_suffix(&format!(" \"{name}\"")));

    let marked =
        ["out", "scratch", "given", "canvas"].map(|name| text.contains(&format!("{} Coherent", id_of(name).unwrap())));

    assert_eq!(marked, [true, true, false, false], "{text}");
}

#[test]
fn a_member_named_like_a_swizzle_is_left_alone_among_many_swizzles() {
    let many = "v.zx = vec2(1); v.wy *= 2;".repeat(100);
    let shader = format!(
        "struct Pair {{ xy: u32 }} @compute @workgroup_size(1) fn main() {{ var v = vec4f(); var p = Pair(); {many} p.xy = 1; }}"
    );

    assert!(spirv::disassemble(&Project::of(&shader).compile().spirv).matches("OpStore").count() > 400);
}

/// A pass over the shader for each of these would take minutes.
#[test]
fn thousands_of_constants_may_each_need_the_next() {
    let chain: String = (0..4000).map(|n| format!("const k{n} = mix(k{}, 1.0, 0.0) + 1;", n + 1)).collect();
    let shader =
        format!("{chain} const k4000 = 0.0; const_assert k0 == 4000; @compute @workgroup_size(1) fn main() {{}}");

    // As in a worker.
    let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(move || drop(Project::of(&shader).compile()));

    worker.unwrap().join().unwrap();
}

#[test]
fn operators_without_their_parentheses_bind_as_naga_has_them() {
    let shader = "
        const bits = bitcast<u32>(1u | 6u & 3u << 1 + 0);
        const_assert bits == 7 && bitcast<u32>(u32(true || true && false)) == 1;
        @compute @workgroup_size(1) fn main() {}";

    assert!(!Project::of(shader).compile().warnings.is_empty());
}

#[test]
fn a_zero_vector_is_found_however_it_is_spelled() {
    let zeros = [
        "vec4<i32,>(vec2i(), 3, 4,)[1]",
        "vec3((vec2()), i32(3 > (2)))[1]",
        "vec3(array<array<vec2<i32>, 2>, 1 + 1>()[1][0], 4).y",
        "Quad(Pair().second, 3, 4).y",
        "vec3(ZERO.yx, 4)[1]",
    ];
    for zero in zeros {
        let declarations = "alias Quad = vec4i; struct Pair { first: i32, second: vec2i } const ZERO = vec2i();";
        // A failed assertion would call in the repairs by itself.
        let shader = format!("{declarations} @compute @workgroup_size({zero} + 1) fn main() {{}}");

        assert_eq!(Project::of(&shader).compile().module.entry_points[0].workgroup_size, [1, 1, 1], "{zero}");
    }
}

#[test]
fn a_name_of_the_shaders_own_is_never_taken_for_a_built_in_one() {
    let shader = "
        fn mix(a: f32) -> f32 { return a; }
        @compute @workgroup_size(1) fn main() {
            const one = bitcast<f32>(0x3f800000);
            let vec2 = mix(one);
            let pair = vec2f(1, 2);
            let ptr = 0;
            if ptr < 8 && one > 0 {}
        }";

    assert!(spirv::disassemble(&Project::of(shader).compile().spirv).contains("OpFunctionCall"));
}

fn naga_alone(shader: &str) -> Result<(), String> {
    let compile = || {
        let module = naga::front::wgsl::parse_str(shader).map_err(|error| error.to_string())?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.validate(&module).map_err(|error| format!("{error:?}"))?;
        let no_values = Default::default();
        let (module, info) = process_overrides(&module, &info, None, &no_values).map_err(|error| error.to_string())?;
        targets(shader).iter().try_for_each(|&target| {
            let Version { major, minor } = target.spirv_version();
            let bounds_check_policies =
                BoundsCheckPolicies { buffer: BoundsCheckPolicy::Restrict, ..Default::default() };
            let options =
                naga::back::spv::Options { lang_version: (major, minor), bounds_check_policies, ..Default::default() };
            let words =
                naga::back::spv::write_vec(&module, &info, &options, None).map_err(|error| error.to_string())?;
            spirv::validate(&words, target)?;
            if has_unmasked_shift(&words) {
                Err("an unmasked shift".into())
            } else if shader.contains("Aligned") && spirv::disassemble(&words).contains("Offset 4") {
                Err("a misplaced member".into())
            } else if spirv::disassemble(&words).contains("SClamp") {
                Err("an SClamp".into())
            } else if shader.contains("storageBarrier") && !spirv::disassemble(&words).contains("Coherent") {
                Err("an incoherent buffer".into())
            } else if shader.contains("scoped") && spirv::disassemble(&words).matches("OpLabel").count() > 2 {
                Err("needless blocks".into())
            } else if spirv::order_of(&["OpKill", "OpDPdx"], &words) == "OpKill OpDPdx" {
                Err("a derivative after OpKill".into())
            } else {
                Ok(())
            }
        })
    };
    std::panic::catch_unwind(compile).unwrap_or_else(|_| Err("panic".into()))
}

fn has_unmasked_shift(module: &[u32]) -> bool {
    let text = spirv::disassemble(module);
    text.matches("OpShift").count() > text.matches("OpBitwiseAnd").count()
}

/// Those that lavapipe runs and that have the shader's features.
fn targets(shader: &str) -> &'static [TargetEnv] {
    let all = &[TargetEnv::Vulkan1_0, TargetEnv::Vulkan1_1, TargetEnv::Vulkan1_2, TargetEnv::Vulkan1_3];
    if shader.contains("subgroup") { &all[1..] } else { all }
}

fn for_each_target(shader: &str) -> impl Iterator<Item = Vec<u32>> {
    targets(shader)
        .iter()
        .map(|&target| Project::of(shader).with(|options| options.target_env = Some(target)).compile().spirv)
}

fn writes(expected: &[u32]) -> impl Fn(Vec<u32>) {
    writes_given(expected, &[])
}

fn writes_given(expected: &[u32], others: &[Binding]) -> impl Fn(Vec<u32>) {
    move |module| assert_eq!(spirv::run(&module, expected.len(), others), expected)
}

fn paints_the_left_column(fragment: Vec<u32>) {
    assert_eq!(spirv::paint(&fragment, &[]), [[WHITE, CLEAR], [WHITE, CLEAR]]);
}
