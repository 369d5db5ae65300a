// want: 11
// skip: glsl essl hlsl wgsl (an execution mode that only SPIR-V has)
#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Counting { int counting[]; };
// SignedZeroInfNanPreserve for 32 bits.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
void main() {
    int low = 4, high = 11, chosen = 20;
    if (counting[2] == 2) chosen = max(low, high);
    results[0] = chosen;
}
