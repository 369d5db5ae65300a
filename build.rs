//! Works out the compiler's identity, and links the clients statically.

#[path = "build/identity.rs"]
mod identity;

use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=compiler");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let architecture = std::env::var("CARGO_CFG_TARGET_ARCH").unwrap();
    println!("cargo::rustc-env=SHADERD_IDENTITY={}", identity::identity(Path::new("."), &architecture));
    link_clients_statically();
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
