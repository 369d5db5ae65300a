//! Names that the source language allows, but that mean something in another language or to a compiler.

use super::Maker;

const FOR_BOTH: &str = "frac lerp rsqrt mad rcp asuint asfloat mul ddx fmod countbits firstbithigh clip average \
    kernel thread device constant threadgroup vertex fragment metal access main0 line point linear vector matrix \
    string technique sampler_state float4 int2 uint3 float2x2 half3 min16float numthreads cbuffer \
    ByteAddressBuffer Texture2D SV_Position NAN INFINITY M_PI_F assert size_t ptrdiff_t popcount as_type and or xor \
    char signed naga_div naga_mod spvMod spvFindUMSB spvUnsafeArray param type_1 local_1 _e2 _12 _m0 main_1 a_ a_1 \
    pass2 pass2_ loop_init NagaConstants";

const FOR_WGSL: &str = "float int uint half double void ivec2 uvec3 bvec4 mat2 in out inout buffer flat \
    sample input output texture inversesqrt findMSB bitCount lessThan equal not roundEven floatBitsToInt \
    gl_Position gl_x GL_ES a__b größe 值 long short unsigned";

const FOR_GLSL: &str = "pass groupshared new delete operator register auto let var fn loop continuing override alias array ptr f32 \
    i32 u32 vec2f select bitcast saturate target ref self set type mod_ final nullptr typename virtual friend \
    private protected try catch countOneBits inverseSqrt atan2 function storage workgroup";

impl Maker {
    /// One that the program does not have yet.
    pub(super) fn name(&mut self, prefix: &str) -> String {
        let own = if self.is_wgsl() { FOR_WGSL } else { FOR_GLSL };
        let awkward: Vec<_> = FOR_BOTH.split_whitespace().chain(own.split_whitespace()).collect();
        let name = match self.pick(&awkward).map(str::to_owned) {
            Some(name) if self.one_in(4) && !self.names.contains(&name) => name,
            _ => format!("{prefix}_{}", self.names.len()),
        };
        self.names.push(name.clone());
        name
    }
}
