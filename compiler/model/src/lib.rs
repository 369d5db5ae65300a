//! What goes into a compilation and what comes out, as plain data.
//!
//! These types are hashed into keys and stored in the cache, so they sit below `compiler/`:
//! changing one changes the compiler's identity.

mod change;
mod diagnostic;
mod glsl;
mod language;
mod limits;
mod options;
mod passes;
mod slots;
mod sources;
mod stage;
mod translation;

pub use change::{Change, Diff};
pub use diagnostic::{Cause, Caveats, Diagnostic, Origin, Refusal, Severity};
pub use glsl::{
    BindingBase, GLSLANG_VERSION, GlslOptions, GlslProfile, GlslVersion, PreambleLine, ResourceClass,
    SPIRV_TOOLS_VERSION, Toolchain,
};
pub use language::Language;
pub use limits::RESOURCE_LIMITS;
pub use options::{DebugInfo, Emit, Optimize, Options, SpirvVersion, TargetEnv, Version};
pub use passes::Pass;
pub use slots::{SlotKey, SlotOverride, SlotOverrides, SlotPacking};
pub use sources::{FileId, Lookup, Search, SourceFile, Sources};
pub use stage::Stage;
pub use translation::{
    DesktopGlslVersion, EsslVersion, GlslDialect, HlslVersion, MslPlatform, MslVersion, TranslationOptions,
};
