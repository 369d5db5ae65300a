struct Aligned {
    @align(16) value: u32,
}

struct Buffer {
    first: u32,
    middle: Aligned,
    last: u32,
}

@group(0) @binding(0) var<storage, read_write> out: Buffer;

@compute @workgroup_size(1)
fn main() {
    out.first = 1;
    out.middle.value = 2;
    out.last = 3;
}
