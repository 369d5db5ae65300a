//! What the two command-line parsers share.

use shaderd_platform::files::os_str;
use shaderd_protocol::model::{GlslProfile, GlslVersion, TargetEnv, Version};
use std::ffi::OsStr;

/// Why a call is not compiled here. Each holds the message.
#[derive(Debug)]
pub enum Refusal {
    /// The real compiler would refuse it too.
    Mistake(String),
    /// The real compiler may serve it.
    Lacking(String),
}

impl Refusal {
    /// For something that the real compiler is known to have.
    pub fn needs_real(compiler: &str, what: impl std::fmt::Display) -> Self {
        Self::Lacking(format!("shaderd does not support {what}, and no real {compiler} is on PATH to take the call"))
    }
}

pub fn mistake<T>(message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Mistake(message.into()))
}

/// What follows `flag` in an argument that starts with it. Paths need not be UTF-8.
pub fn after<'a>(flag: &str, argument: &'a OsStr) -> &'a OsStr {
    os_str(argument.as_encoded_bytes().strip_prefix(flag.as_bytes()).unwrap_or_default())
}

/// A path's last component, split at its last dot. Unlike [`std::path::Path`], it gives `.frag` an extension.
pub fn stem_and_extension(path: &OsStr) -> (&OsStr, &str) {
    let name = path.as_encoded_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let (stem, extension) = match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot) => (&name[..dot], str::from_utf8(&name[dot + 1..]).unwrap_or_default()),
        None => (name, ""),
    };
    (os_str(stem), extension)
}

/// A SPIR-V version that glslang can write, from `1.3` or the like.
pub fn spirv_version(text: &str) -> Option<Version> {
    let newest = TargetEnv::Vulkan1_4.spirv_version();
    text.parse().ok().filter(|version: &Version| text.len() == 3 && version.major == 1 && *version <= newest)
}

const GLSL_VERSIONS: [u16; 17] = [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];

/// `450`, `310es` and the like.
pub fn glsl_version(text: &str) -> Option<GlslVersion> {
    let (number, profile) = text.split_at_checked(3)?;
    let profile = match profile {
        "" => None,
        "core" => Some(GlslProfile::Core),
        "compatibility" => Some(GlslProfile::Compatibility),
        "es" => Some(GlslProfile::Es),
        _ => return None,
    };
    Some(GlslVersion { number: number.parse().ok().filter(|number| GLSL_VERSIONS.contains(number))?, profile })
}
