//! Works out the compiler's identity, and links the clients statically.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(serde::Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(serde::Deserialize)]
struct Package {
    name: String,
    version: String,
    source: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
}

fn main() {
    println!("cargo::rustc-env=SHADERD_IDENTITY={}", identity());
    link_clients_statically();
}

/// A hash of the sources below `compiler/` and of their locked dependencies. It cannot go stale,
/// and two people who build one commit share cache entries.
fn identity() -> String {
    println!("cargo::rerun-if-changed=compiler");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let mut hasher = blake3::Hasher::new();
    let files = walkdir::WalkDir::new("compiler").sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        name != "tests" && !name.starts_with('.') && !name.ends_with('~')
    });
    for file in files.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        hasher.update(file.path().as_os_str().as_encoded_bytes());
        hasher.update(blake3::hash(&std::fs::read(file.path()).unwrap()).as_bytes());
    }

    let lockfile: Lockfile = toml::from_str(&std::fs::read_to_string("Cargo.lock").unwrap()).unwrap();
    let mut reached = BTreeSet::new();
    let mut queue = vec!["shaderd-compiler"];
    while let Some(wanted) = queue.pop() {
        // A dependency is a name, and a version too where several are locked.
        let is_wanted =
            |package: &&Package| wanted.split(' ').zip([&package.name, &package.version]).all(|(a, b)| a == b);
        let package = lockfile.package.iter().find(is_wanted).unwrap();
        // Our own crates are covered by their sources, and a release alone must not empty the cache.
        let version = if package.source.is_some() { &package.version } else { "" };
        if reached.insert(format!("{} {version}\n", package.name)) {
            queue.extend(package.dependencies.iter().map(String::as_str));
        }
    }
    hasher.update(reached.into_iter().collect::<String>().as_bytes());
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Loading shared libraries would be a third of a cache hit. `crt-static` cannot be set for single
/// programs, so the linker is shown scripts that stand in for the shared libraries that std asks for.
fn link_clients_statically() {
    let is_installed = |library: &str| {
        let found = cc::Build::new().get_compiler().to_command().arg(format!("-print-file-name={library}")).output();
        found.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_absolute())
    };
    if !std::env::var("TARGET").unwrap().ends_with("-linux-gnu")
        || !["libc.a", "libgcc_eh.a"].into_iter().all(is_installed)
    {
        return;
    }
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    for library in ["c", "gcc_s", "m", "util", "rt", "pthread", "dl"] {
        std::fs::write(
            folder.join(format!("lib{library}.so")),
            "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)",
        )
        .unwrap();
    }
    for program in ["shaderctl", "shaderd-glslc", "shaderd-glslang"] {
        for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
            println!("cargo::rustc-link-arg-bin={program}={argument}");
        }
    }
}
