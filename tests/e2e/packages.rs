use crate::support::*;
use std::path::Path;
use std::process::Command;

#[test]
#[ignore = "needs jq, micromamba, strip and dpkg-dev"]
fn each_package_unpacks_to_a_whole_installation_that_builds() {
    for (kind, unpack) in
        [("deb", "dpkg-deb -x \"$0\" . && mv usr prefix"), ("tarball", "tar -xf \"$0\" && mv shaderd-*-linux prefix")]
    {
        let sandbox = Sandbox::with(&[("src/a.comp", &storing(4001)), ("src/new.comp", TOO_NEW)]);
        let mut build = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/build"));
        let package =
            build.arg(kind).arg(sandbox.home.path()).arg(Path::new(SHADERCTL).parent().unwrap()).ran().ok().stdout;

        sandbox.tool("sh").args(["-c", unpack, package.trim()]).ran().ok();

        let built = sandbox.command(sandbox.path("prefix/bin/shaderctl")).args(["build", "src", "-O", "--json"]).ran();
        let summary = built.ok().named("summary").remove(0);
        assert!(summary["unchecked"] == 0 && summary["unoptimized"] == 0, "{summary}");
        assert_eq!(stored(&sandbox.read("src/shaders-out/a.comp.spv")), 4001);
        let files: String = sandbox.tree("prefix").into_keys().map(|path| format!("{}\n", path.display())).collect();
        let parts = [
            "bin/shaderd-glslang",
            "user/shaderd.socket",
            "shaderctl-build.1.gz",
            "completions/shaderctl",
            ".cmake",
            "glslang/LICENSE.txt",
            "SPIRV-Tools/LICENSE",
            "naga-",
        ];
        parts.iter().for_each(|part| assert!(files.contains(part), "{kind} lacks {part}"));
    }
}
