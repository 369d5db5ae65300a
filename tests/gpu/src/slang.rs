//! Compiles HLSL for lavapipe, with the `slangc` on `PATH`.

use crate::Error;
use std::{path::Path, process::Command};

/// Register N of every kind is binding N, and constant buffers are packed as Direct3D packs them.
const FLAGS: &str = "-target spirv -stage compute -entry main -O0 -fvk-use-dx-layout \
    -fvk-b-shift 0 all -fvk-t-shift 0 all -fvk-u-shift 0 all";

/// The SPIR-V of the compute shader `main` in an HLSL file. It is also left beside the file.
pub fn compile_hlsl(file: &Path) -> Result<Vec<u32>, Error> {
    let module = file.with_added_extension("spv");
    let ran = Command::new("slangc").arg(file).args(FLAGS.split_whitespace()).arg("-o").arg(&module).output();
    let ran = ran.map_err(Error::NoSlang)?;
    if !ran.status.success() {
        return Err(Error::Slang(format!("{}\n{}", ran.status, String::from_utf8_lossy(&ran.stderr))));
    }
    crate::read_spirv(&module)
}
