//! Compiles HLSL for lavapipe, with the `slangc` and `spirv-val` on `PATH`.

use crate::Error;
use std::{path::Path, process::Command};

/// Register N of every kind is binding N, and constant buffers are packed as Direct3D packs them.
const FLAGS: &str = "-target spirv -stage compute -entry main -O0 -fvk-use-dx-layout \
    -fvk-b-shift 0 all -fvk-t-shift 0 all -fvk-u-shift 0 all";

/// The SPIR-V of the compute shader `main` in an HLSL file. It is also left beside the file.
pub fn compile_hlsl(file: &Path) -> Result<Vec<u32>, Error> {
    let module = file.with_added_extension("spv");
    run(Command::new("slangc").arg(file).args(FLAGS.split_whitespace()).arg("-o").arg(&module))?;
    // Slang sometimes writes invalid control flow, on which a driver may crash.
    run(Command::new("spirv-val").args(["--target-env", "vulkan1.3", "--scalar-block-layout"]).arg(&module))?;
    crate::read_spirv(&module)
}

/// Compiles one entry point of any stage, and keeps nothing.
pub fn check_hlsl(file: &Path, entry: &str, stage: &str) -> Result<(), Error> {
    run(Command::new("slangc")
        .arg(file)
        .args(["-target", "spirv", "-O0", "-entry", entry, "-stage", stage, "-o"])
        .arg(file.with_added_extension("spv")))
}

pub(crate) fn run(command: &mut Command) -> Result<(), Error> {
    let program = command.get_program().display().to_string();
    match command.output() {
        Ok(ran) if ran.status.success() => Ok(()),
        Ok(ran) => Err(Error::Program(program, format!("{}\n{}", ran.status, String::from_utf8_lossy(&ran.stderr)))),
        Err(error) => Err(Error::Program(program, format!("{error}; .ci/run installs it"))),
    }
}
