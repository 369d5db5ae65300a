@group(0) @binding(0) var<storage, read_write> out: array<u32>;

const LOW = 2;
const SHARES = vec2(0.25, 0.5);
const BLEND = mix(vec2(LOW), vec2(10), SHARES);
const ONE = bitcast<u32>(1f);
const GRID = mat2x3(1, 2, 3, 4, 5, 6);
const PARTS = frexp(48.0);

@compute @workgroup_size(1)
fn main() {
    const LOW = 100;
    var shadowed = mix(LOW, 200, 0.5);
    var eased = smoothstep(0, 4, 1) * 32;
    var turned = transpose(GRID);
    var volume = determinant(mat3x3(2, 0, 1, 1, 3, 2, 1, 1, 4));
    const packed = pack4x8snorm(vec4(1, -1, 0, 2));
    const halves = unpack2x16float(0xc0003c00);
    const small = unpack4xI8(0x80ff0102);
    let results = array(
        u32(BLEND.x * 10 + BLEND.y), ONE, u32(shadowed), u32(eased), u32(turned[2][0] * 10 + turned[0][1]),
        u32(volume), packed, u32(halves.x - halves.y), u32(small.x - small.w), bitcast<u32>(-2),
        u32(PARTS.fract * 100) + PARTS_EXPONENT, WHOLE,
    );
    for (var i = 0; i < 12; i++) {
        switch i {
            case bitcast<i32>(0xffffffffu): {}
            default: { out[i] = results[i]; }
        }
    }
}

const PARTS_EXPONENT = u32(PARTS.exp);
const WHOLE = u32(modf(ldexp(1.375, 2)).whole + quantizeToF16(2049.0));
