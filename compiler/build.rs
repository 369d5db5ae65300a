//! Builds the glslang shim against the headers of the glslang that `glslang-sys` builds.

fn main() {
    let metadata = cargo_metadata::MetadataCommand::new()
        .other_options(["--locked", "--filter-platform", &std::env::var("TARGET").unwrap()].map(String::from))
        .exec()
        .expect("cargo metadata runs");
    let glslang = metadata.packages.iter().find(|package| package.name == "glslang-sys").expect("a dependency");
    let native = glslang.manifest_path.with_file_name("native");

    // The defines change the layout of glslang's classes, so they match those of glslang-sys.
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .define("ENABLE_SPIRV", "ON")
        .define("ENABLE_HLSL", "ON")
        .define("ENABLE_OPT", "OFF")
        .flag("-fno-exceptions")
        .flag(format!("-isystem{}", native.join("glslang")))
        .flag(format!("-isystem{}", native.join("build_info")))
        .file("src/ffi/glslang_shim.cpp")
        .compile("glslang_shim");
    println!("cargo::rerun-if-changed=src/ffi/glslang_shim.cpp");

    println!("cargo::rerun-if-env-changed=CXXFLAGS");
    let fast = std::env::var("CXXFLAGS").is_ok_and(|flags| flags.contains("-USPIRV_CHECK_CONTEXT"));
    println!("cargo::rustc-env=FAST_CXX_FLAGS={}", u8::from(fast));
}
