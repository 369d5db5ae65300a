use shaderd_native::spirv_tools::{BUNDLED, Env};
use shaderd_reflect::{Reflection, reflect};

pub const LIT: &str = include_str!("modules/lit.frag.spvasm");

/// Ids that are written as numbers keep them.
pub fn assemble(text: &str) -> Vec<u32> {
    BUNDLED.assemble(Env::Vulkan1_1, text, true).unwrap_or_else(|failure| panic!("{}\n{text}", failure.message))
}

pub fn reflected(text: &str) -> Reflection {
    reflect(&assemble(text), None).unwrap()
}

pub fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "nothing to edit at {old}");
        text.replace(old, new)
    })
}

pub fn without_lines(text: &str, marks: &[&str]) -> String {
    text.lines().filter(|line| !marks.iter().any(|mark| line.contains(mark))).collect::<Vec<_>>().join("\n")
}

/// A compute shader that does nothing, around these annotations and declarations.
pub fn compute(declarations: &str) -> String {
    format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        %void = OpTypeVoid
        %u32 = OpTypeInt 32 0
        %f32 = OpTypeFloat 32
        %one = OpConstant %u32 1
        {declarations}
        %main_fn = OpTypeFunction %void
        %main = OpFunction %void None %main_fn
        %start = OpLabel
        OpReturn
        OpFunctionEnd"#
    )
}

/// A compute shader with one storage buffer, of the type `%Root` that `types` declares.
pub fn with_buffer(types: &str) -> String {
    compute(&format!(
        "{types}\n%root_ptr = OpTypePointer StorageBuffer %Root\n%root = OpVariable %root_ptr StorageBuffer"
    ))
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
