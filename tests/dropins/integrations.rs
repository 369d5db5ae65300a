//! Each example in `integrations/` under its real tool: build, find nothing to do, follow a header's edit.

use crate::calls::*;
use std::path::{Path, PathBuf};
use std::process::Command;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const PALETTE: &str = "my game/shaders/include/palette.glsl";

/// Copies the examples to a folder with a space in its name.
fn examples() -> Sandbox {
    let (sandbox, source) = (Sandbox::new(), Path::new(REPOSITORY).join("integrations"));
    let is_source = |entry: &walkdir::DirEntry| entry.file_name() != "target" && entry.file_name() != "build";
    for file in walkdir::WalkDir::new(&source).into_iter().filter_entry(is_source).map(Result::unwrap) {
        if file.file_type().is_file() {
            let copy = Path::new("my game").join(file.path().strip_prefix(&source).unwrap());
            sandbox.write(copy, std::fs::read(file.path()).unwrap());
        }
    }
    sandbox
}

/// `made` gives the files that hold the fragment shader, then the vertex shader's, which includes nothing.
#[track_caller]
fn follows_edits(sandbox: &Sandbox, mut build: Command, made: impl Fn() -> (Vec<PathBuf>, PathBuf)) {
    let requests = || ["misses", "hits_inputs", "hits_tokens"].map(|name| sandbox.counter(name));
    let colour = 0.4375_f32.to_le_bytes();
    let has_colour = |path: &PathBuf| sandbox.read(path).windows(4).any(|window| window == colour);
    sandbox.tick();
    build.ran().ok();
    let (fragments, vertex) = made();
    assert!(!fragments.iter().any(has_colour));
    let dates = || fragments.iter().chain([&vertex]).map(|path| sandbox.date(path)).collect::<Vec<_>>();
    let before = (dates(), requests());

    sandbox.tick();
    build.ran().ok();
    assert_eq!((dates(), requests()), before, "there was nothing to do");

    sandbox.edit(PALETTE, "const vec3 SKY = vec3(0.4375);");
    build.ran().ok();
    assert!(fragments.iter().all(has_colour));
    assert_eq!(dates().last(), before.0.last());

    sandbox.edit(PALETTE, "\nconst vec3 SKY = absent;");
    let failed = build.ran().says(&["palette.glsl:2"]);
    assert_ne!(failed.code, 0);
}

fn in_folder(modules: &str, program: &str) -> (Vec<PathBuf>, PathBuf) {
    (vec![format!("{modules}/sky.frag.spv").into(), program.into()], format!("{modules}/sky.vert.spv").into())
}

fn command(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> Command {
    let mut command = sandbox.builder(program);
    command.args(arguments);
    command
}

#[test]
#[ignore = "needs cmake, ninja, make and a C compiler"]
fn cmake() {
    for (generator, config) in [("Ninja", ""), ("Unix Makefiles", ""), ("Ninja Multi-Config", "Debug")] {
        let sandbox = examples();
        command(&sandbox, "cmake", &["-S", "my game/cmake/example", "-B", "my build", "-G", generator]).ran().ok();
        let (modules, program) = (format!("my build/modules/{config}"), format!("my build/{config}/sky"));

        follows_edits(&sandbox, command(&sandbox, "cmake", &["--build", "my build"]), || in_folder(&modules, &program));

        let module = sandbox.read(format!("{modules}/sky.frag.spv"));
        assert_eq!(holds(&module, "palette.glsl"), config == "Debug");
        assert_eq!(sandbox.command(sandbox.path(&program)).ran().ok().bytes == module, config != "Debug");
    }
}

#[test]
#[ignore = "needs cmake and ninja"]
fn the_cmake_module_builds_each_variant_or_the_one_that_is_picked() {
    let sandbox = examples();
    sandbox.write("a.comp", storing_k("#ifndef K\n#define K 4000\n#endif"));
    sandbox.write("shaderd.toml", "[[group]]\nsources = ['a.comp']\nmatrix.defines.K = [4001, 4002]");
    let build = |arguments: &str| {
        let start = "cmake_minimum_required(VERSION 3.21)\nproject(own NONE)\ninclude([[my game/cmake/Shaderd.cmake]])";
        sandbox.write("CMakeLists.txt", format!("{start}\nshaderd_add_shaders(out SOURCES a.comp {arguments})"));
        command(&sandbox, "cmake", &["-B", "build", "-G", "Ninja"]).ran().ok();
        command(&sandbox, "cmake", &["--build", "build"]).ran()
    };

    build("").ok();
    assert_eq!([4001, 4002].map(|k| stored(&sandbox.read(format!("build/out/a.comp.K-{k}.spv")))), [4001, 4002]);
    assert!(!sandbox.exists("build/out/a.comp.spv"));
    build("EMBED").ok();
    assert!(sandbox.text("build/out/a.comp.K-4002.h").contains(" a_comp_K_4002_spv[]"));

    sandbox.edit("shaderd.toml", "[[group]]\nsources = ['a.comp']\nmatrix.defines.K = [4001, 4002, 4003]");
    command(&sandbox, "cmake", &["--build", "build"]).ran().ok();
    assert!(sandbox.exists("build/out/a.comp.K-4003.h"));
    for (arguments, value) in [("FLAGS --variant K-4001", 4001), ("DEFINES K=4002", 4002)] {
        build(arguments).ok();
        assert_eq!(stored(&sandbox.read("build/out/a.comp.spv")), value);
    }
}

#[test]
#[ignore = "needs cmake and ninja"]
fn the_cmake_module_passes_text_as_it_is_and_follows_the_project_file() {
    let lists = |arguments: &str| {
        format!(
            "cmake_minimum_required(VERSION 3.21)\nproject(own NONE)\ninclude([[my game/cmake/Shaderd.cmake]])
             shaderd_add_shaders(shaders {arguments})"
        )
    };
    let sandbox = examples();
    sandbox.write("deep/a.comp", storing_k(""));
    sandbox.write("b.wgsl", wgsl_storing(4009));
    sandbox
        .write("CMakeLists.txt", lists("SOURCES deep/a.comp b.wgsl DEFINES [[K=(BASE | 1 & 3)]] OUTPUT_DIRECTORY out"));
    let configure = || command(&sandbox, "cmake", &["-B", "build", "-G", "Ninja"]).ran();
    configure().ok();

    for base in [4000, 5000] {
        sandbox.edit(
            "shaderd.toml",
            format!("version = 1\n[[group]]\nsources = [\"deep/*\"]\ndefines = {{ BASE = {base} }}"),
        );
        command(&sandbox, "cmake", &["--build", "build"]).ran().ok();
        assert_eq!(stored(&sandbox.read("build/out/deep/a.comp.spv")), base + 1);
    }
    assert_eq!(stored(&sandbox.read("build/out/b.wgsl.spv")), 4009);

    for (arguments, complaint) in
        [("a.comp", "unknown arguments"), ("", "SOURCES"), ("SOURCES ../a.comp", "BASE_DIRECTORY")]
    {
        sandbox.write("CMakeLists.txt", lists(arguments));
        configure().exits(1).says(&[complaint]);
    }
}

#[test]
#[ignore = "needs meson, ninja and a C compiler"]
fn meson() {
    let sandbox = examples();
    command(&sandbox, "meson", &["setup", "my build", "my game/meson"]).ran().ok();

    follows_edits(&sandbox, command(&sandbox, "ninja", &["-C", "my build"]), || in_folder("my build", "my build/sky"));
}

#[test]
#[ignore = "needs make and a C compiler"]
fn make() {
    let sandbox = examples();
    let make = || command(&sandbox, "make", &["-C", "my game/make"]);

    follows_edits(&sandbox, make(), || in_folder("my game/make/build", "my game/make/build/sky"));

    std::fs::remove_file(sandbox.path(PALETTE)).unwrap();
    sandbox.edit("my game/shaders/sky.frag", "#version 450\nvoid main() {}");
    make().ran().ok();
}

#[test]
#[ignore = "builds the client library again with cargo"]
fn cargo() {
    let sandbox = examples();
    let manifest = sandbox.text("my game/cargo/Cargo.toml").replace("../../client", &format!("{REPOSITORY}/client"));
    sandbox.write("my game/cargo/Cargo.toml", manifest);
    sandbox.write("my game/cargo/Cargo.lock", include_str!("../../Cargo.lock"));
    // Kept from run to run, for the dependencies' sake.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-example");
    let mut build = command(&sandbox, env!("CARGO"), &["build", "--offline", "--message-format=json"]);
    build.current_dir(sandbox.path("my game/cargo")).env("CARGO_TARGET_DIR", &target);
    build.env("XDG_CONFIG_HOME", sandbox.home.path());
    build.envs(std::env::vars_os().filter(|(name, _)| {
        ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"].iter().any(|wanted| name == wanted)
    }));
    let events = build.ran().ok().events();
    let script = events.iter().rfind(|event| event["reason"] == "build-script-executed").unwrap();
    let shaders = Path::new(script["out_dir"].as_str().unwrap()).join("shaders");

    follows_edits(&sandbox, build, || {
        (vec![shaders.join("sky.frag.spv"), target.join("debug/libsky.rlib")], shaders.join("sky.vert.spv"))
    });
}
