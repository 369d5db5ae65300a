enable f16;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

const FIXED = frexp(4h);

@compute @workgroup_size(1)
fn main() {
    var value = vec2h(12, 0.25);
    let parts = frexp(value);
    let exponent: i32 = frexp(value.x).exp;
    out[0] = u32(parts.fract.x * 100h);
    out[1] = u32(exponent - parts.exp.y);
    out[2] = u32(FIXED.exp);
}
