//! Whole builds on the drop-ins.

use crate::calls::*;

#[test]
#[ignore = "needs ninja"]
fn a_second_clean_build_is_all_hits_though_no_daemon_outlives_its_clients() {
    const SHADERS: u32 = 48;
    let mut rules = "rule glslc\n command = shaderd-glslc -O -DK=$k $in -o $out\n\
                     rule glslang\n command = shaderd-glslang -V -DK=$k $in -o $out\n"
        .to_owned();
    for value in (4000..).take(SHADERS as usize) {
        rules += &format!("build out/{value}: {} a.comp\n k = {value}\n", ["glslc", "glslang"][value % 2]);
    }
    let mut sandbox = Sandbox::with(&[("a.comp", &storing_k("")), ("build.ninja", &rules)]);
    sandbox.set("SHADERD_IDLE_EXIT", "0");

    for hits in [0, SHADERS] {
        sandbox.builder("ninja").arg("-j16").ran().ok();

        assert_eq!((sandbox.counter("misses"), sandbox.counter("hits_inputs")), (SHADERS.into(), hits.into()));
        (4000..4000 + SHADERS).for_each(|value| assert_eq!(stored(&sandbox.read(format!("out/{value}"))), value));
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}

#[test]
#[ignore = "needs cmake and make"]
fn cmake_s_vulkan_package_accepts_the_drop_ins() {
    let lists = "cmake_minimum_required(VERSION 3.24)
        project(found NONE)
        find_package(Vulkan QUIET)
        add_custom_target(shaders ALL
            COMMAND ${Vulkan_GLSLC_EXECUTABLE} a.comp -o c.spv
            COMMAND ${Vulkan_GLSLANG_VALIDATOR_EXECUTABLE} -V a.comp -o v.spv)";
    let sandbox = Sandbox::with(&[("CMakeLists.txt", lists), ("a.comp", &storing(4001))]);
    let paths =
        [format!("-DVulkan_GLSLC_EXECUTABLE={GLSLC}"), format!("-DVulkan_GLSLANG_VALIDATOR_EXECUTABLE={GLSLANG}")];

    sandbox.tool("cmake").arg(".").args(paths).ran().ok();
    sandbox.tool("cmake").args(["--build", "."]).ran().ok();

    assert_eq!([sandbox.read("c.spv"), sandbox.read("v.spv")].map(|module| stored(&module)), [4001; 2]);
    assert_eq!(sandbox.counter("misses"), 2);
}
