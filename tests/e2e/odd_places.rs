//! Caches that are deleted, full or shared between hosts, and sources that are hard to reach.

use crate::support::*;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_cache_deleted_under_a_watch_goes_to_the_next_daemon() {
    let sandbox = Sandbox::with(&[("w/a.wgsl", &wgsl_storing(4001)), ("s/b.wgsl", &wgsl_storing(4009))]);
    let (watch, _) = sandbox.watch("w --out out");
    let first = sandbox.daemon_pid();

    fs::rename(&sandbox.cache, sandbox.path("deleted")).unwrap();
    sandbox.save("w/a.wgsl", wgsl_storing(4002));
    watch.batch();

    assert_eq!(sandbox.build("s"), (1, 0));
    wait_for_exit(first);
    sandbox.run("stop").ok();
    assert_eq!(sandbox.build("s"), (0, 1));
    sandbox.save("w/a.wgsl", wgsl_storing(4003));
    wait_until("the watch to go on", || stored(&sandbox.read("out/a.wgsl.spv")) == 4003);
}

#[test]
fn a_cache_whose_locks_are_all_held_still_gives_hits() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    sandbox.build("");
    sandbox.run("stop").ok();
    let locks = sandbox.tree(&sandbox.cache).into_keys().filter(|path| path.to_str().unwrap().ends_with("lock"));
    let held: Vec<_> = locks.map(|path| File::open(sandbox.cache.join(path)).unwrap()).collect();
    held.iter().for_each(|file| file.lock().unwrap());
    sandbox.write("a.wgsl", wgsl_storing(4002));

    assert_eq!((held.len(), sandbox.build(""), sandbox.build("")), (2, (1, 0), (0, 1)));
}

#[test]
fn old_locks_that_nobody_holds_are_removed() {
    let sandbox = Sandbox::new();
    let lock = |name: &str| sandbox.cache.join("run").join(name).with_extension("lock");
    ["old", "held", "recent"].iter().for_each(|name| sandbox.write(lock(name), ""));
    let aged = ["old", "held"].map(|name| File::open(lock(name)).unwrap());
    aged.iter().for_each(|file| file.set_modified(std::time::UNIX_EPOCH).unwrap());
    aged[1].lock().unwrap();

    sandbox.status();
    sandbox.run("stop").ok();

    assert_eq!(["old", "held", "recent"].map(|name| lock(name).exists()), [false, true, true]);
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn each_host_has_a_daemon_and_a_store_of_its_own() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001)), ("boot_id", "0123abcd-0000\n")]);
    let elsewhere = |arguments: &str| {
        let script = format!("mount --bind boot_id /proc/sys/kernel/random/boot_id && exec \"$0\" {arguments}");
        sandbox
            .tool("unshare")
            .args(["--user", "--map-root-user", "--mount", "sh", "-c", &script, SHADERCTL])
            .ran()
            .ok()
    };
    sandbox.build("");
    let here = sandbox.status();

    let first = elsewhere("build --json").counts();
    let there = elsewhere("status --json").events().remove(0);
    elsewhere("stop");
    let second = elsewhere("build --json").counts();
    elsewhere("stop");

    assert_eq!([first, second, sandbox.build("")], [(1, 0), (0, 1), (0, 1)]);
    assert!(there["socket"].is_string() && there["socket"] != here["socket"] && there["cache_problem"].is_null());
    assert_eq!(sandbox.daemon_pid(), here["pid"]);
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn clearing_succeeds_on_a_disk_that_stays_full() {
    let sandbox = Sandbox::with(&[("a.wgsl", &wgsl_storing(4001))]);
    let script = r#"set -e
        mkdir "$SHADERD_CACHE_DIR" && mount -t tmpfs -o size=8m none "$SHADERD_CACHE_DIR"
        for before in status stop; do
            "$0" warm --json
            "$0" $before > /dev/null
            ! cat /dev/zero > "$SHADERD_CACHE_DIR/filler"
            "$0" cache clear > /dev/null
            rm "$SHADERD_CACHE_DIR/filler"
        done
        "$0" warm --json && "$0" stop > /dev/null"#;

    let ran =
        sandbox.tool("unshare").args(["--user", "--map-root-user", "--mount", "sh", "-c", script, SHADERCTL]).ran();

    let compiled: Vec<_> = ran.ok().named("summary").iter().map(|summary| summary["compiled"].as_u64()).collect();
    assert_eq!(compiled, [Some(1); 3]);
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn includes_are_found_below_and_past_folders_that_cannot_be_searched() {
    let sandbox = Sandbox::with(&[
        ("closed/work/src/a.comp", &storing_k("#include \"../near.glsl\"")),
        ("closed/work/near.glsl", "#include <k.glsl>"),
        ("closed/work/barred/k.glsl", "#define K 4002"),
        ("closed/work/lib/k.glsl", "#define K 4001"),
    ]);
    let script = r#"set -e
        cd closed/work && chmod 0 barred ..
        "$1" -Ibarred -Ilib src/a.comp -o glslc.spv
        "$0" compile -Ibarred -Ilib src/a.comp -o compile.spv"#;

    // In a namespace of its own and with another id there, even root has no special rights.
    let ran =
        sandbox.tool("unshare").args(["--map-user=1", "--map-group=1", "sh", "-c", script, SHADERCTL, GLSLC]).ran();

    for folder in ["closed", "closed/work/barred"] {
        fs::set_permissions(sandbox.path(folder), Permissions::from_mode(0o700)).unwrap();
    }
    ran.ok();
    for output in ["glslc.spv", "compile.spv"] {
        assert_eq!(stored(&sandbox.read(format!("closed/work/{output}"))), 4001);
    }
}

#[test]
fn names_in_includes_need_not_be_utf8() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k("#include \"both.glsl\"\n#define K (A + B)"))]);
    let write = |name: &[u8], text: &str| sandbox.write(std::ffi::OsStr::from_bytes(name), text);
    // These differ only in a stray byte.
    sandbox.write("both.glsl", b"// \xff\n#include \"\xe8/in.glsl\"\n#include \"\xe9/in.glsl\"\n");
    write(b"\xe8/in.glsl", "#include \"k.glsl\"");
    write(b"\xe9/in.glsl", "#include \"k.glsl\"");
    write(b"\xe8/k.glsl", "#define A 4000");

    for (value, flags) in [(1, ""), (2, ""), (3, "-g")] {
        write(b"\xe9/k.glsl", &format!("#define B {value}"));

        assert_eq!(stored(&sandbox.run(&format!("compile a.comp {flags} -o -")).ok().bytes), 4000 + value);
    }
}
