//! What the compiler's identity depends on.

#[path = "../../build/identity.rs"]
mod build;

use crate::support::*;

const WORKSPACE: &str = "[workspace.dependencies]\nalias = { package = 'forked' }\n";
const MANIFEST: &str = "[package]
name = 'shaderd-compiler'
[dependencies]
released = '1'
alias.workspace = true
[target.'cfg(unix)'.build-dependencies]
carried = { version = '1', optional = true }
[dev-dependencies]
tester = '1'
";
const LOCKFILE: &str = "package = [
  { name = 'shaderd-compiler', version = '0.1.0', dependencies = ['carried', 'forked', 'released 1.0.0', 'tester'] },
  { name = 'released', version = '0.9.0', source = 'registry+one', checksum = 'unused-sum' },
  { name = 'released', version = '1.0.0', source = 'registry+one', checksum = 'released-sum', dependencies = ['deep'] },
  { name = 'deep', version = '1.0.0', source = 'registry+one', checksum = 'deep-sum' },
  { name = 'carried', version = '1.0.0', source = 'registry+one', checksum = 'carried-sum' },
  { name = 'forked', version = '1.0.0', source = 'git+file:///forked#revision' },
  { name = 'tester', version = '1.0.0', source = 'registry+one', checksum = 'tester-sum' },
]";

fn identity_after(old: &str, new: &str, architecture: &str) -> String {
    let sandbox = Sandbox::new();
    for (path, text) in [
        ("Cargo.toml", WORKSPACE),
        ("Cargo.lock", LOCKFILE),
        ("compiler/Cargo.toml", MANIFEST),
        ("compiler/src/lib.rs", "source code"),
        ("compiler/tests/one.rs", "test code"),
    ] {
        sandbox.write(path, text.replace(old, new));
    }
    build::identity(&sandbox.root, architecture)
}

#[test]
fn it_changes_with_all_that_can_change_a_result_and_with_nothing_else() {
    let original = identity_after("", "", "x86_64");

    assert_ne!(identity_after("", "", "aarch64"), original);
    for part in ["source code", "released-sum", "deep-sum", "carried-sum", "revision"] {
        assert_ne!(identity_after(part, "other", "x86_64"), original, "{part}");
    }
    for part in ["test code", "tester", "tester-sum", "unused-sum", "0.1.0", "registry+one"] {
        assert_eq!(identity_after(part, "other", "x86_64"), original, "{part}");
    }
    assert_eq!(identity_after("[dev-dependencies]", "[target.'cfg(test)'.dev-dependencies]", "x86_64"), original);
}
