//! A discarded fragment is a helper for as long as a neighbour may need it, and writes nothing.

use crate::{
    project::Project,
    spirv::{self, CLEAR, WHITE},
};
use shaderd_gpu::Binding;

const PRELUDE: &str = "
    @group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>, 2>;
    @group(0) @binding(1) var<storage, read_write> marks: array<u32, 2>;
    @group(0) @binding(2) var image: texture_storage_2d<rgba8unorm, read_write>;";

/// The right column is discarded, by `test(x)` where the body calls that.
fn fragment(body: &str) -> Vec<u32> {
    let test = if body.contains("test(") { "fn test(x: f32) { if x > 1 { discard; } }" } else { "" };
    let mark = if body.contains("mark(") { "fn mark(x: f32) { marks[u32(x)] = 1; }" } else { "" };
    let main = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f";
    Project::of(&format!("{PRELUDE} {test} {mark} {main} {{ let x = at.x; let count = &counts[u32(x)]; {body} }}"))
        .compile()
        .spirv
}

/// lavapipe's derivatives often survive `OpKill`, so its pixels cannot show this.
#[test]
fn it_ends_only_after_the_last_derivative() {
    let cases = [
        "if x > 1 { discard; } _ = dpdx(x);",
        "test(x); _ = dpdx(x);",
        "test(x); atomicAdd(count, 1); _ = dpdx(x);",
        "test(x); mark(x); textureStore(image, vec2(0), vec4(x)); _ = dpdx(x);",
        "loop { if x > 1 { discard; } if x < 9 { break; } } _ = dpdx(x);",
        "loop { test(x); if x < 9 { break; } } _ = dpdx(x);",
        "for (var i = 0; i < 2; i++) { _ = dpdx(x); test(x); }",
        "loop { continuing { if x > 1 { discard; } break if x < 9; } } _ = dpdx(x);",
    ];
    for body in cases {
        let order = spirv::order_of(&["OpKill", "OpDPdx"], &fragment(&format!("{body} return vec4(1);")));

        assert!(order.starts_with("OpDPdx OpKill"), "{body}: {order}");
    }
}

#[test]
fn it_ends_at_once_where_no_derivative_follows() {
    let module = fragment("let slope = dpdx(x); test(x); atomicAdd(count, 1); return vec4(slope);");

    assert!(!spirv::disassemble(&module).contains("discarded"));
}

/// Each body is true for the left column.
#[test]
#[ignore = "needs lavapipe"]
fn it_computes_for_its_neighbours_and_leaves_no_trace() {
    let cases = [
        "test(x); atomicAdd(count, 1); let right = dpdx(x * 2) == 2 && atomicLoad(&counts[1]) == 0;",
        "test(x); let old = atomicAdd(count, 1); let right = dpdx(x) == 1 && old < 2 && atomicLoad(count) > old;",
        "test(x); mark(x); let right = dpdx(x) == 1 && marks[0] == 1 && marks[1] == 0;",
        "test(x); textureStore(image, vec2(i32(x), 0), vec4(1)); let right = dpdx(x) == 1 && textureLoad(image, vec2(1, 0)).r == 0;",
        "var sum = 0f; for (var i = 0; i < 3; i++) { test(x); sum += x; } let right = dpdx(sum) == 3;",
        "var sum = 0f; for (var i = 0; i < 3; i++) { sum += x; sum += dpdx(sum); test(x); } let right = sum == 7.5;",
        // The helper must get out of these loops.
        "test(x); loop { let old = atomicLoad(count); if atomicCompareExchangeWeak(count, old, old + 1).exchanged { break; } }
         let right = dpdx(x) == 1 && atomicLoad(&counts[1]) == 0;",
        "test(x); let right = dpdx(x) == 1; loop { test(x); if x < 1 { break; } }",
        "test(x); if marks[0] == 0 { return vec4(1); } else { _ = dpdx(x); } let right = false;",
    ];
    for body in cases {
        let image = Binding::StorageTexture { width: 2, texels: &[CLEAR; 2] };
        let bindings = [Binding::Storage(&[0, 0]), Binding::Storage(&[0, 0]), image];

        let picture = spirv::paint(&fragment(&format!("{body} return vec4(select(0.5, 1, right));")), &bindings);

        assert_eq!(picture, [[WHITE, CLEAR], [WHITE, CLEAR]], "{body}");
    }
}
