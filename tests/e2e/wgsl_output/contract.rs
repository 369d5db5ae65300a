//! WGSL from WGSL or WESL keeps all that host code relies on.

use super::assert_tint_accepts;
use crate::support::*;
use serde_json::{Value, json};

const SHADER: &str = "enable subgroups;
diagnostic(off, derivative_uniformity);
@id(7) override gain = 1.0;
override lanes: u32;
override divisor = 0u;
struct Padded { @align(64) first: u32, @size(32) second: atomic<u32> }

@group(0) @binding(0) var<storage, read_write> o: array<f32>;
@group(0) @binding(1) var<storage, read_write> spare: Padded;
@group(0) @binding(2) var video: texture_external;
var<workgroup> tile: array<u32, lanes - 1>;
@compute @workgroup_size(lanes, 2)
fn pass2() {
    _ = &spare;
    var exchanged = atomicCompareExchangeWeak(&spare.second, 0xFFu, tile[0] / divisor);
    o[0] = subgroupAdd(gain) + textureLoad(video, vec2u()).x + 0x1p4 + 3.40282346e38f + 1.f + .5 + 1e3;
}

@vertex
fn corner(@builtin(vertex_index) at: u32) -> @builtin(position) @invariant vec4f {
    if at == 0 { return vec4(1); }
    return(vec4f(f32(at)));
}

";

fn wgsl(sandbox: &Sandbox, arguments: &str) -> String {
    let text = sandbox.run(&format!("compile {arguments} --emit wgsl -o -")).ok().stdout;
    text.strip_suffix("// Written by shaderd.\n").unwrap().to_owned()
}

fn words(text: &str) -> Vec<&str> {
    text.split(|next: char| !next.is_alphanumeric() && !"_.@".contains(next)).filter(|word| !word.is_empty()).collect()
}

#[test]
fn plain_wgsl_loses_only_its_comments() {
    let commented = SHADER.replace(";\n", "; // Note.\n/* More\0 */\n").replace('\n', "\r\n");
    let sandbox = Sandbox::with(&[("a.wgsl", SHADER), ("b.wgsl", &format!("\u{feff}{commented}"))]);

    assert_eq!(wgsl(&sandbox, "a.wgsl"), SHADER);
    assert_eq!(wgsl(&sandbox, "b.wgsl"), SHADER);
    assert!(wgsl(&sandbox, "b.wgsl -g").starts_with("enable subgroups; // Note.\n/* More  */\n"));
}

#[test]
fn wesl_keeps_every_name_and_literal() {
    let sandbox = Sandbox::with(&[("a.wesl", &format!("{SHADER}@if(NEVER) const unwanted = 1;"))]);

    let linked = wgsl(&sandbox, "a.wesl");

    let [mut found, mut expected] = [words(&linked), words(SHADER)];
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn a_comment_edit_is_a_hit_and_a_new_layout_is_not_stale() {
    let sandbox = Sandbox::with(&[("a.wgsl", SHADER)]);
    sandbox.build("--emit wgsl");

    for (text, counts) in [(format!("// Note.\n{SHADER}"), (0, 1)), (SHADER.replace("    ", "\t"), (1, 0))] {
        sandbox.write("a.wgsl", text);

        assert_eq!(sandbox.build("--emit wgsl"), counts);
        assert_eq!(sandbox.tree("shaders-out"), sandbox.uncached("--emit wgsl"));
    }
}

const OPTIONS: [(&str, &[&str], &[&str]); 5] = [
    ("--override 7=2.5", &["const gain: f32 = 2.5;", "override lanes: u32;", "override divisor"], &["@id"]),
    ("--override lanes=0x10", &["const lanes: u32 = 16;", "@id(7) override gain"], &[]),
    ("--entry corner", &["fn corner(", "var video"], &["pass2", "@compute"]),
    ("--slot wgsl:0.1:buffer=9,space=2", &["@group(2) @binding(9) var<storage, read_write> spare"], &["@binding(1)"]),
    ("--flip-y", &["return shaderd_flip_y_1(vec4(1));", "flipped.y = -flipped.y"], &["return(vec4f"]),
];

#[test]
fn an_option_changes_only_what_it_names() {
    let sandbox = Sandbox::with(&[("a.wgsl", SHADER)]);
    for (option, present, absent) in OPTIONS {
        let text = wgsl(&sandbox, &format!("a.wgsl {option}"));

        assert!(present.iter().all(|piece| text.contains(piece)), "{option}: {text}");
        assert!(!absent.iter().any(|piece| text.contains(piece)), "{option}: {text}");
    }
}

#[test]
fn a_bad_option_is_an_error() {
    let sandbox = Sandbox::with(&[("a.wgsl", SHADER)]);
    let cases = [
        ("--override nothing=1", "no override `nothing`"),
        ("--override lanes=-1", "not a value"),
        ("--override lanes=1", "positive size"),
        ("--entry nothing", "no entry point `nothing`"),
    ];
    for (option, words) in cases {
        sandbox.run(&format!("compile a.wgsl -o out.wgsl {option}")).exits(1).says(&[words]);
        assert!(!sandbox.exists("out.wgsl"), "{option}");
    }
}

#[test]
fn only_wgsl_can_do_without_an_overrides_value() {
    let sandbox = Sandbox::with(&[("a.wgsl", SHADER)]);

    sandbox.run("build --emit wgsl,reflection").ok();
    let reflection: Value = serde_json::from_str(&sandbox.text("shaders-out/a.wgsl.json")).unwrap();
    let mut sizes =
        reflection["entry_points"].as_array().unwrap().iter().filter_map(|entry| entry.get("workgroup_size"));
    assert_eq!(sizes.next(), Some(&json!([null, 2, 1])));
    let target = &reflection["targets"]["wgsl"];
    assert_eq!(target["overrides"][1], json!({ "name": "gain", "id": 7, "type": "f32", "has_default": true }));
    assert_eq!(target["external_textures"], json!(["video"]));

    for (other, extension) in [("spirv", "spv"), ("c", "h"), ("msl", "metal")] {
        sandbox.run(&format!("build --emit wgsl,{other}")).exits(1).says(&["`lanes` has no value", "a.wgsl:4:"]);
        assert!(!sandbox.exists(&format!("shaders-out/a.wgsl.{extension}")));
    }
}

const CLASHING: [(&str, &str); 2] = [
    (
        "clashing.wesl",
        "import package::lib::{larger, K as LIMIT, position};
        const K = 1u;
        fn max(a: u32) -> u32 { return a; }
        struct Output { @builtin(position) position: vec4f }
        @vertex fn main() -> Output {
            let larger = larger();
            let other = package::lib::other;
            for (var position = 0; position < 1; position++) {}
            return Output(vec4f(f32(max(K) + LIMIT + larger + other + package::lib::other + position)));
        }",
    ),
    ("lib.wesl", "const K = 20u; const other = 3u; override position = 4u; fn larger() -> u32 { return max(K, 3); }"),
];

#[test]
fn a_linked_name_changes_only_where_it_would_clash() {
    let sandbox = Sandbox::with(&CLASHING);

    let text = wgsl(&sandbox, "clashing.wesl");

    for piece in ["max_2(K) + K_2 + larger + other + other_2 + position", "max(K_2, 3)", "larger = larger()"] {
        assert!(text.contains(piece), "no {piece} in {text}");
    }
}

#[test]
fn a_name_that_host_code_needs_never_changes() {
    let main = "import package::lib::larger;\n@compute @workgroup_size(1) fn max() { _ = larger(); }";
    let sandbox = Sandbox::with(&[("a.wesl", main), CLASHING[1]]);

    sandbox.run("compile a.wesl -o out.spv").ok();
    sandbox.run("compile a.wesl -o out.wgsl").exits(1).says(&["`max` would mean something else", "lib.wesl:1:"]);
}

#[test]
#[ignore = "needs Tint"]
fn tint_accepts_all_of_these() {
    let sandbox = Sandbox::with(&CLASHING);
    sandbox.write("a.wgsl", SHADER);
    sandbox.write("a.wesl", format!("{SHADER}@if(NEVER) const unwanted = 1;"));
    let options = OPTIONS.iter().map(|(option, ..)| *option);
    let calls = options.flat_map(|option| ["a.wgsl", "a.wesl"].map(|file| format!("{file} {option}")));
    let write = |(index, call): (usize, String)| {
        sandbox.write(format!("out{index}"), wgsl(&sandbox, &call));
        format!("out{index}")
    };

    let files: Vec<_> = calls.chain(["clashing.wesl --flip-y".into()]).enumerate().map(write).collect();

    assert_tint_accepts(&sandbox, &files);
}

#[test]
fn a_change_that_host_code_must_follow_is_one_of_interface() {
    let wgsl = |declarations: &str, call: &str| {
        format!(
            "@group(0) @binding(1) var t: texture_depth_2d; @group(0) @binding(2) {declarations}
             @fragment fn main() -> @location(0) f32 {{ return {call}; }}"
        )
    };
    let glsl = |sampler: &str, call: &str| {
        format!(
            "#version 450\nlayout(binding = 1) uniform texture2D t; layout(binding = 2) uniform {sampler} s[2];
             float look({sampler} given) {{ return {call}; }}
             void main() {{ gl_FragDepth = look(s[1]); }}"
        )
    };
    let plain = wgsl("var s: sampler;", "textureSample(t, s, vec2f())");
    let cases = [
        (
            "a.wgsl",
            "spirv",
            plain.clone(),
            wgsl("var s: sampler_comparison;", "textureSampleCompare(t, s, vec2f(), 1)"),
        ),
        ("b.wgsl", "wgsl", plain, wgsl("var s: sampler_comparison;", "textureGatherCompare(t, s, vec2f(), 1).x")),
        (
            "c.frag",
            "spirv",
            glsl("sampler", "texture(sampler2D(t, given), vec2(0)).x"),
            glsl("samplerShadow", "texture(sampler2DShadow(t, given), vec3(0))"),
        ),
        ("d.wgsl", "wgsl", SHADER.into(), SHADER.replace("gain", "volume")),
        (
            "e.wgsl",
            "wgsl",
            SHADER.into(),
            SHADER.replace("texture_external", "texture_2d<f32>").replace("u())", "u(), 0)"),
        ),
    ];
    for (name, target, before, after) in cases {
        let sandbox = Sandbox::with(&[(name, &before)]);
        let build = format!("build --json --emit {target},reflection");
        let compares = || sandbox.text(&format!("shaders-out/{name}.json")).matches("\"comparison\"").count();
        sandbox.run(&build).ok();
        assert_eq!(compares(), 0, "{name}");
        sandbox.write(name, &after);

        let built = sandbox.run(&build).ok().named("built");

        assert!(built.iter().any(|event| event["target"] == target && event["change"] == "interface"), "{built:?}");
        assert_eq!(compares(), usize::from(after.contains("sampler")), "{name}");
    }
}
