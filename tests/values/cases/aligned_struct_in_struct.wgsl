// want: 8 24 32 56 72
// A member's `@align` is its struct's too, through arrays, aliases and further structs.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
struct Scene { time: f32, group: Group, scale: f32 }
struct Group { count: f32, lights: Lights }
alias Lights = array<Light, 2>;
struct Light { @align(WORDS * 4) power: f32 }
const WORDS = 8;
@group(0) @binding(3) var<storage> scenes: array<Scene>;

@compute @workgroup_size(1)
fn main() {
    results[0] = i32(scenes[0].group.count);
    results[1] = i32(scenes[0].group.lights[1].power);
    results[2] = i32(scenes[0].scale);
    results[3] = i32(scenes[1].group.lights[0].power);
    results[4] = i32(scenes[1].scale);
}
