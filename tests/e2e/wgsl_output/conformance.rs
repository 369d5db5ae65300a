//! What the specification forbids and naga allows.

use super::{ask_tint, assert_tint_accepts};
use crate::support::*;
use serde_json::Value;

const HEAD: &str = "enable f16, subgroups;
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var t: texture_2d<f32>;
@group(0) @binding(2) var line: texture_1d<f32>;
@group(0) @binding(3) var depth: texture_depth_2d;
@group(0) @binding(4) var video: texture_external;
@group(0) @binding(5) var s: sampler;
var<private> x: f32;
var<workgroup> tile: u32;
var<workgroup> counter: atomic<u32>;
override lanes = 2u;
fn copy(a: ptr<function, u32>, b: ptr<function, u32>) { *a = *b; }
fn sum(a: ptr<function, u32>, b: ptr<function, u32>) -> u32 { return *a + *b; }
fn repeat(count: u32) { for (var i = 0u; i < count; i++) { workgroupBarrier(); } }
fn set_to_x(a: ptr<private, f32>) { *a = x; }
";

/// A statement or a declaration, and words of the error.
const FORBIDDEN: &[(&str, &str)] = &[
    ("o[0] = o[1] & 1 | 2;", "`|` after `&`"),
    ("o[0] = 1 + 2 & 3;", "`&` after `+`"),
    ("o[0] = o[1] << 1 << 2;", "`<<` after `<<`"),
    ("o[0] = o[1] * 2 >> 1;", "`>>` after `*`"),
    ("if o[0] + 1 < 2 == true {}", "`==` after `<`"),
    ("if x < 1 && x + 1 > 2 || x == 3 {}", "`||` after `&&`"),
    ("var a: array<u32, 1 << 1 + 1>;", "`+` after `<<`"),
    ("o[0] = clamp(o[1], 5, 2);", "low bound"),
    ("const low = vec2(0.0, 3); _ = clamp(vec2(x), low, vec2(2));", "low bound"),
    ("_ = smoothstep(1, 1, x);", "equal edges"),
    ("_ = ldexp(x, 129);", "exponent"),
    ("_ = ldexp(f16(x), 17);", "exponent"),
    ("_ = o[0] / vec2u();", "by zero"),
    ("_ = f16(100000);", "`f16`"),
    ("x = bitcast<f32>(0x7f800000u);", "infinite"),
    ("_ = bitcast<vec2h>(-1i);", "infinite"),
    ("_ = unpack2x16float(0x7c000000);", "infinite"),
    ("counter = 1u;", "assigned"),
    ("_ = subgroupShuffle(x, 128);", "0 to 127"),
    ("_ = quadBroadcast(x, 4);", "0 to 3"),
    ("let lane = 1u; _ = subgroupBroadcast(x, lane);", "constant"),
    ("let one = 1u; switch o[0] { case one {} default {} }", "constant"),
    ("_ = textureSampleLevel(t, s, vec2f(), 0, vec2(8, 0));", "-8 to 7"),
    ("_ = textureSampleGrad(line, s, 0.0, 0.0, 0.0);", "1D"),
    ("_ = textureSampleGrad(depth, s, vec2f(), vec2f(), vec2f());", "depth"),
    ("_ = textureNumLevels(video);", "external"),
    ("loop { o[0] += 1; }", "no way out"),
    ("for (;;) { switch o[0] { default { break; } } }", "no way out"),
    ("loop { continue; break; }", "no way out"),
    ("loop { if x > 1 { continue; } const a = 1; continuing { break if a == 1; } }", "skips the declaration of `a`"),
    ("var a: array<u32, 2>; copy(&a[0], &a[1]);", "two ways"),
    ("set_to_x(&x);", "two ways"),
    ("if x > 1 { workgroupBarrier(); }", "whole workgroup"),
    ("if o[0] > 1 { return; } storageBarrier();", "whole workgroup"),
    ("var a = 1u; for (var i = 0u; i < a; i++) { workgroupBarrier(); a = tile; }", "whole workgroup"),
    ("var a = 1u; var b = o[0]; copy(&a, &b); repeat(a);", "whole workgroup"),
    ("loop { _ = workgroupUniformLoad(&tile); continuing { break if x > 1; } }", "whole workgroup"),
    ("_ = 1lu;", "only wgpu"),
    ("subgroupBarrier();", "only wgpu"),
    ("@id(3) const K = 1;", "only on an `override`"),
    ("@compute var<private> a = 1;", "only on a function"),
    ("@workgroup_size(1) fn f() {}", "only on a `@compute`"),
    ("@compute @workgroup_size(lanes, 1i) fn f() {}", "mix"),
    ("override other = lanes / 0;", "by zero"),
    ("fn f() -> f32 { discard; }", "without returning"),
    ("fn f(a: ptr<function, atomic<u32>>) {}", "atomic"),
    ("@group(1) @binding(0) var<storage> a: array<atomic<u32>>;", "atomic"),
    ("struct A { @location(0) a: bool }", "`@location`"),
    ("@fragment fn f() -> @location(0) @interpolate(linear) u32 { return 1; }", "flat"),
    ("@fragment fn f(@builtin(view_index) a: u32) {}", "only wgpu"),
    ("@fragment fn f() { _ = &tile; }", "workgroup memory"),
    ("fn g() { o[0] = 1; } @vertex fn f() -> @builtin(position) vec4f { g(); return vec4f(); }", "writable"),
    ("@vertex fn f() -> @builtin(position) vec4f { return subgroupAdd(vec4(x)); }", "subgroup"),
];

/// Each is close to something above.
const ALLOWED: &[&str] = &[
    "o[0] = (o[1] & 1) | 2 | o[o[2] + 1]; o[1] <<= o[0] + 1; o[2] &= o[0] | 1;",
    "if o[0] << 1 < o[1] + 1 && x * -x >= 1 && !(x < 1 || x > 2) {}",
    "var a = 1; let p = &a; a = *p & *p & -a; a = a * *p - -1;",
    "var a: array<vec2<u32>, 2>= array<vec2<u32>, 2>(); _ = bitcast<u32>(x) & vec2<u32>(a[0]).x;",
    "let texture_size = 4u; if texture_size < 8 && o[0] > 1 << 2 {}",
    "let low = 5u; o[0] = clamp(o[1], low, 2) + clamp(o[1], 2, 2) + clamp(o[1], lanes, 1);",
    "_ = smoothstep(2, 1, x) + ldexp(x, 128) + x / 0.0;",
    "let lane = 1u; { const lane = 2u; _ = subgroupBroadcast(x, lane); switch o[0] { case lane: {} default {} } }",
    "_ = textureSampleLevel(t, s, vec2f(), 0, vec2(-8, 7));",
    "let bits = 0x7f800000u; x = bitcast<f32>(bits) + bitcast<f32>(0xff7fffffu); atomicStore(&counter, 1);",
    "while true {} loop { return; } ",
    "loop { let a = 1; if x > 1 { continue; } let b = 2; continuing { break if a == 1; } }",
    "loop { for (;;) { if x > 1 { continue; } break; } let a = 1; continuing { break if a == 1; } }",
    "var a: u32; var b: u32; copy(&a, &b); _ = sum(&a, &a);",
    "if x > 1 { tile = 1; } for (var i = 0u; i < tile; i++) { if x > 1 { break; } } workgroupBarrier();",
    "var a = o[0]; var b = lanes; copy(&a, &b); repeat(a); repeat(workgroupUniformLoad(&tile) + arrayLength(&o));",
    "@compute @workgroup_size(8) fn f(@builtin(workgroup_id) at: vec3u) { if at.x > 1 { return; } repeat(at.y); }",
    "fn subgroupBarrier() {} alias i64 = vec2i; fn f() -> i64 { subgroupBarrier(); return i64(); }",
    "@compute @workgroup_size(lanes, 1, 2u) fn f() {}",
];

/// The case is on the line after `HEAD`.
fn shader(case: &str) -> String {
    let is_declaration = ["@", "fn ", "override ", "struct "].iter().any(|start| case.starts_with(start));
    let (declaration, statement) = if is_declaration { (case, "") } else { ("", case) };
    format!("{HEAD}{declaration} @compute @workgroup_size(1) fn main() {{ {statement} }}\n")
}

fn with_shaders<'a>(cases: impl Iterator<Item = &'a str>) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    let write = |(index, case)| {
        let name = format!("{index}.wgsl");
        sandbox.write(&name, shader(case));
        name
    };
    let names = cases.enumerate().map(write).collect();
    (sandbox, names)
}

#[test]
fn what_browsers_refuse_is_an_error_for_wgsl_and_a_warning_for_the_rest() {
    let (sandbox, names) = with_shaders(FORBIDDEN.iter().map(|(case, _)| *case));

    for (target, code, event, severity) in [("wgsl", 1, "failed", "error"), ("spirv", 0, "built", "warning")] {
        let events = sandbox.run(&format!("build --json --emit {target}")).exits(code).named(event);

        for (name, (case, words)) in names.iter().zip(FORBIDDEN) {
            let event = events.iter().find(|event| event["source"] == **name);
            let first = event.map_or(&Value::Null, |event| &event["diagnostics"][0]);
            assert!(first["message"].as_str().is_some_and(|message| message.contains(words)), "{case}: {first}");
            assert_eq!((&first["severity"], &first["line"]), (&severity.into(), &(HEAD.lines().count() + 1).into()));
            assert!(!sandbox.exists(&format!("shaders-out/{name}.wgsl")), "{case}");
        }
    }
}

#[test]
fn what_is_only_close_to_it_passes() {
    let (sandbox, _) = with_shaders(ALLOWED.iter().copied());

    assert_eq!(sandbox.build("--emit wgsl"), (ALLOWED.len() as u64, 0));
}

#[test]
#[ignore = "needs Tint"]
fn tint_agrees_with_both_lists() {
    let (sandbox, names) = with_shaders(FORBIDDEN.iter().map(|(case, _)| *case).chain(ALLOWED.iter().copied()));
    let (forbidden, allowed) = names.split_at(FORBIDDEN.len());

    for ((case, _), error) in FORBIDDEN.iter().zip(ask_tint(&sandbox, forbidden)) {
        assert!(error.is_some(), "{case}");
    }
    assert_tint_accepts(&sandbox, allowed);
}

#[test]
fn the_error_fails_wgsl_alone_and_follows_its_line_into_an_import() {
    let main = "import package::bits::mask;\n@compute @workgroup_size(1) fn main() { _ = mask(1); }";
    let bits = "fn mask(a: u32) -> u32 { return clamp(a, 5, 2); }";
    let sandbox = Sandbox::with(&[("a.wesl", main), ("bits.wesl", bits)]);

    sandbox.run("build --emit spirv,wgsl").exits(1).says(&["bits.wesl:1:"]);
    sandbox.write("bits.wesl", format!("// One line more.\n{bits}"));
    sandbox.run("build --emit spirv,wgsl").exits(1).says(&["bits.wesl:2:"]);

    assert!(sandbox.exists("shaders-out/a.wesl.spv") && !sandbox.exists("shaders-out/a.wesl.wgsl"));
}

#[test]
fn a_shader_for_wgpu_alone_can_say_so() {
    let body = "var<private> x: u32; @compute @workgroup_size(1) fn main() { x = subgroupAdd(x); }";
    let sandbox = Sandbox::with(&[("a.wgsl", body)]);

    sandbox.run("compile a.wgsl -o out.wgsl").exits(1).says(&["`enable subgroups;`", "shaderd.conformance"]);
    for directive in ["diagnostic(off, shaderd.conformance);", "enable wgpu_binding_array;"] {
        sandbox.write("a.wgsl", format!("{directive}\n{body}"));
        assert_eq!(sandbox.run("compile a.wgsl -o out.wgsl").ok().stderr, "");
    }
}
