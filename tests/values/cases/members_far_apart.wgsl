// want: -99 -99 -99 -100 -99 41 3 8 15 26 21
// Offsets and strides that neither std140, std430 nor HLSL's registers would give by themselves.
struct Counter { @size(12) unused: i32, @size(8) least: atomic<i32> }
struct Results { counter: Counter, values: array<i32> }
struct Inner { a: f32, b: vec2f }
struct Settings { @size(32) lead: Inner, @align(16) inners: array<Inner, 2> }
struct Spaced { @size(20) first: f32, @size(28) second: f32 }
@group(0) @binding(0) var<storage, read_write> results: Results;
@group(0) @binding(1) var<storage> integers: array<i32>;
@group(0) @binding(2) var<uniform> settings: Settings;
@group(0) @binding(3) var<storage, read_write> spaced: array<Spaced>;

@compute @workgroup_size(1) fn main() {
    atomicSub(&results.counter.least, integers[1]);
    spaced[0] = spaced[integers[3]];
    let whole = settings;
    results.values[0] = i32(spaced[0].second);
    results.values[1] = i32(settings.lead.b.y);
    results.values[2] = i32(whole.inners[0].a);
    results.values[3] = i32(settings.inners[integers[1]].b[integers[1]]);
    results.values[4] = i32(spaced[2].first + whole.lead.b.x);
    results.values[5] = i32(arrayLength(&spaced));
}
