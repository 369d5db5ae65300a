//! Which SPIRV-Tools optimises, and what keeps the bundled one right. `tests/values` runs what it makes.

use crate::support::*;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

const DECORATE: u16 = 71;

fn optimizer(sandbox: &Sandbox) -> String {
    sandbox.status()["optimizer"].as_str().unwrap().to_owned()
}

/// An optimiser that changes nothing.
fn install_program(sandbox: &Sandbox, folder: &str, release: &str) {
    let body = format!("[ \"$1\" = --version ] && echo SPIRV-Tools v{release} || exec /bin/cat");
    sandbox.script(&format!("{folder}/spirv-opt"), &body);
}

fn search_path(sandbox: &Sandbox, folders: &[&str]) -> std::ffi::OsString {
    std::env::join_paths(folders.iter().map(|folder| sandbox.path(folder))).unwrap()
}

/// The folder above the `bin` of the SPIRV-Tools that the tests were given.
fn real_prefix() -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap();
    let bin = std::env::split_paths(&folders).find(|folder| folder.join("spirv-opt").exists());
    bin.expect("spirv-opt is on PATH").parent().unwrap().to_owned()
}

fn install_library(sandbox: &Sandbox, folder: &str) {
    for name in ["libSPIRV-Tools.so", "libSPIRV-Tools-opt.so"] {
        sandbox.write(format!("{folder}/{name}"), std::fs::read(real_prefix().join("lib").join(name)).unwrap());
    }
}

#[test]
fn the_newest_that_works_is_chosen_unless_one_is_pinned() {
    let mut sandbox = Sandbox::new();
    for (folder, release) in [("old", "2023.1"), ("new", "2030.2"), ("newer", "2030.10-dev"), ("sdk/bin", "2031.1")] {
        install_program(&sandbox, folder, release);
    }
    sandbox.script("broken/spirv-opt", "echo SPIRV-Tools v2040.1; exit 1");
    sandbox.write("broken/libSPIRV-Tools-opt.so", "not a library");
    let steps = [
        ("PATH", search_path(&sandbox, &["old", "broken"]), "2025.3, bundled"),
        ("PATH", "new".into(), "2025.3, bundled"),
        ("PATH", search_path(&sandbox, &["old", "broken", "new", "newer"]), "2030.10, "),
        ("VULKAN_SDK", sandbox.path("sdk").into(), "2031.1, "),
        ("SHADERD_SPIRV_TOOLS", "2030.2".into(), "2030.2, "),
        ("SHADERD_SPIRV_TOOLS", "old/spirv-opt".into(), "2023.1, "),
        ("SHADERD_SPIRV_TOOLS", "sdk".into(), "2031.1, "),
        ("SHADERD_SPIRV_TOOLS", "bundled".into(), "2025.3, bundled"),
        ("SHADERD_SPIRV_TOOLS", "2025.3".into(), "2025.3, bundled"),
    ];
    for (variable, value, expected) in steps {
        sandbox.set(variable, &value);

        assert!(optimizer(&sandbox).contains(expected), "{variable}={value:?}: {}", optimizer(&sandbox));
    }
}

#[test]
fn a_pin_that_cannot_be_met_fails_only_what_is_optimised() {
    let mut sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.build("-O");

    sandbox.set("SHADERD_SPIRV_TOOLS", "2030.1");

    sandbox.run("build -O").exits(1).says(&["a.comp", "SHADERD_SPIRV_TOOLS", "2030.1"]);
    assert_eq!(sandbox.build(""), (1, 0));
}

#[test]
fn the_optimiser_is_in_the_key_of_what_it_touched_and_of_nothing_else() {
    let mut sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    sandbox.set("PATH", search_path(&sandbox, &["tools"]));
    let builds = |sandbox: &Sandbox| ["--out plain", "-O --out optimised"].map(|flags| sandbox.build(flags).0);
    let is_unchanged = |sandbox: &Sandbox| sandbox.read("plain/a.comp.spv") == sandbox.read("optimised/a.comp.spv");
    assert_eq!((builds(&sandbox), is_unchanged(&sandbox)), ([1, 1], false));

    install_program(&sandbox, "tools", "2030.1");
    assert_eq!((builds(&sandbox), is_unchanged(&sandbox)), ([0, 1], true));

    install_program(&sandbox, "elsewhere", "2030.1");
    sandbox.set("PATH", search_path(&sandbox, &["elsewhere"]));
    assert_eq!(builds(&sandbox), [0, 0], "the same tool in another folder");

    sandbox.script("elsewhere/spirv-opt", "[ \"$1\" = --version ] && echo SPIRV-Tools v2030.1 || /bin/cat");
    assert_eq!(builds(&sandbox), [0, 1], "another build with the same version");

    sandbox.set("PATH", "");
    assert_eq!((builds(&sandbox), is_unchanged(&sandbox)), ([0, 0], false));
}

#[test]
fn every_failure_under_optimisation_has_the_words_of_glslc() {
    let mut sandbox = Sandbox::with(&[
        ("a.comp", &storing_k("uint twice(uint x) { return x * 2; }\n#define K twice(value)")),
        ("invalid.spvasm", "OpCapability Linkage\nOpMemoryModel Logical OpenCL"),
    ]);
    sandbox.command(GLSLC).args(["-O", "-fmax-id-bound=5", "a.comp"]).ran().exits(1).says(&["failed to optimize"]);
    sandbox.run("compile invalid.spvasm -O -o a.spv").exits(1).says(&["failed to optimize", "not valid"]);

    sandbox.script("tools/spirv-opt", "[ \"$1\" = --version ] && echo v2030.1 || { echo out of luck >&2; exit 1; }");
    sandbox.set("PATH", sandbox.path("tools"));

    sandbox.run("compile a.comp -O -o a.spv").exits(1).says(&["failed to optimize: out of luck"]);
}

#[test]
fn an_unrolled_loop_keeps_what_its_body_is_marked_with() {
    const NO_CONTRACTION: u32 = 42;
    const NON_UNIFORM: u32 = 5300;
    const F_ADD: u16 = 129;
    const SAMPLE: u16 = 87;
    let source = "#version 460
        #extension GL_EXT_control_flow_attributes : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D tiles[];
        layout(location = 0) flat in ivec3 picks;
        layout(location = 0) out vec4 sum;
        vec4 tile(int pick) { return texture(tiles[nonuniformEXT(pick)], vec2(0.5)); }
        void main() { precise vec4 total = vec4(1); [[unroll]] for (int i = 0; i < 3; i++) total += tile(picks[i]); sum = total; }";
    let sandbox = Sandbox::with(&[("a.frag", source)]);
    for level in ["-O", "-Os"] {
        let module =
            instructions(&sandbox.run(&format!("compile a.frag {level} --target-env=vulkan1.2 -o -")).ok().bytes);

        for (opcode, operand, decoration) in [(F_ADD, 1, NO_CONTRACTION), (SAMPLE, 2, NON_UNIFORM)] {
            let ids: Vec<_> = module.iter().filter(|found| found.0 == opcode).map(|found| found.1[operand]).collect();
            let is_marked = |&id: &u32| module.contains(&(DECORATE, vec![id, decoration]));
            assert!(!ids.is_empty() && ids.iter().all(is_marked), "{level}: {opcode} lost {decoration}");
        }
    }
}

#[test]
fn unrolling_does_not_lower_the_precision_of_another_value() {
    const I_MUL: u16 = 132;
    let source = "#version 460
        #extension GL_EXT_control_flow_attributes : require
        layout(binding = 0) buffer Data { int seed, first, large; };
        void main() {
            int product = seed * 70000;
            mediump int small = 1;
            [[unroll]] for (int turn = 0; turn < 2; turn++) { if (turn == 0) first = small; small = product; }
            large = product;
        }";
    let module = instructions(&Sandbox::with(&[("a.comp", source)]).run("compile a.comp -O -o -").ok().bytes);

    let product = module.iter().find(|found| found.0 == I_MUL).unwrap().1[1];
    assert!(!module.contains(&(DECORATE, vec![product, 0])), "the product became RelaxedPrecision");
}

#[test]
fn a_constant_that_would_be_folded_into_an_invalid_one_is_left_unfolded() {
    let source = "#version 460\n#extension GL_EXT_shader_16bit_storage : require
        layout(binding = 0) buffer Out { uint16_t narrow; };\nvoid main() { uint wide = 4001u; narrow = uint16_t(wide); }";
    let sandbox = Sandbox::with(&[("a.comp", source)]);

    let [plain, optimised] = ["-O0", "-O"].map(|level| sandbox.run(&format!("compile a.comp {level} -o -")).ok().bytes);

    assert!(stored(&optimised) == 4001 && optimised.len() < plain.len());
}

#[test]
fn source_level_debug_information_survives_optimising_or_goes_whole() {
    let source = "#version 460\nlayout(location = 0) out vec4 colour;
        void main() { if (gl_FragCoord.x > 1.0) return; colour = vec4(1); }";
    let sandbox = Sandbox::with(&[("a.frag", source)]);
    let glslang = |flags: &str| {
        sandbox.command(env!("CARGO_BIN_EXE_shaderd-glslang")).args(flags.split(' ')).arg("a.frag").ran().ok();
    };
    glslang("-V -gVS -o plain.spv");
    glslang("-V -gVS -Os -o kept.spv");

    // As an input, a module is validated with its debug instructions.
    sandbox.run("compile kept.spv -o checked.spv").ok();
    let stripped = sandbox.run("compile plain.spv -O -o -").ok();
    assert!(stripped.stderr.is_empty() && !stripped.stdout.contains("DebugInfo"), "{}", stripped.stderr);
    sandbox.run("compile plain.spv -o out.wgsl").ok();
}

#[test]
fn flip_y_changes_no_byte_of_a_module_with_no_position() {
    let sandbox = Sandbox::with(&[
        ("a.comp", "#version 450\nlayout(local_size_x_id = 3) in;\nvoid main() {}"),
        ("b.comp", TOO_NEW),
    ]);
    for name in ["a.comp", "b.comp"] {
        let compile = |flags| sandbox.run(&format!("compile {name} {flags} -g --target-env=vulkan1.3 -o -")).ok().bytes;

        assert_eq!(compile("--flip-y"), compile(""));
    }
}

#[test]
#[ignore = "needs a current SPIRV-Tools with its shared libraries"]
fn a_library_is_found_beside_each_program_and_gives_the_bytes_of_spirv_opt() {
    let mut sandbox = Sandbox::with(&[("a.comp", TOO_NEW)]);
    let optimised = |sandbox: &Sandbox| sandbox.run("compile a.comp -O -o -").ok().bytes;
    sandbox.set("SHADERD_SPIRV_TOOLS", real_prefix().join("bin/spirv-opt"));
    let by_program = optimised(&sandbox);
    sandbox.set("SHADERD_SPIRV_TOOLS", "");

    install_library(&sandbox, "prefix/lib");
    sandbox.script("prefix/bin/glslc", "exit 1");
    sandbox.write("links/.keep", "");
    symlink(sandbox.path("prefix/bin/glslc"), sandbox.path("links/glslc")).unwrap();
    for (variable, folder) in [("PATH", "prefix/bin"), ("PATH", "links"), ("VULKAN_SDK", "prefix")] {
        sandbox.set("PATH", "");
        sandbox.set(variable, sandbox.path(folder));

        assert!(optimizer(&sandbox).ends_with("prefix/lib/libSPIRV-Tools-opt.so"), "{folder}: {}", optimizer(&sandbox));
        assert_eq!(optimised(&sandbox), by_program);
    }
    assert_eq!((sandbox.counter("unchecked"), sandbox.counter("unoptimized")), (0, 0));
}

#[test]
#[ignore = "needs a current SPIRV-Tools with its shared libraries"]
fn an_upgraded_library_gets_a_new_worker() {
    let mut sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    install_library(&sandbox, "tools");
    sandbox.set("SHADERD_SPIRV_TOOLS", "tools");
    sandbox.set("SHADERD_JOBS", "1");
    sandbox.build("-O");
    let workers = sandbox.worker_pids();

    sandbox.save("tools/libSPIRV-Tools-opt.so", [sandbox.read("tools/libSPIRV-Tools-opt.so"), vec![0]].concat());

    assert_eq!((sandbox.build("-O"), sandbox.counter("crashes")), ((1, 0), 0));
    assert_ne!(sandbox.worker_pids(), workers);
}
