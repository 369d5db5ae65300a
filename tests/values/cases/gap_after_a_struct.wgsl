// want: 6
// A uniform buffer with a gap after a struct needs no extension that OpenGL lacks.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
struct Inner { a: f32, b: vec2f }
struct Outer { @size(24) inner: Inner, after: f32, last: f32 }
@group(0) @binding(2) var<uniform> outer: Outer;

@compute @workgroup_size(1)
fn main() {
    o[0] = i32(outer.after);
}
