@group(0) @binding(0) var<storage, read_write> out: array<u32>;

var<private> calls = 0;

fn next() -> i32 {
    calls++;
    return calls;
}

@compute @workgroup_size(1)
fn main() {
    var list = array(vec4u(), vec4u(1, 2, 3, 4));
    list[next()].zx = vec2(30, 10);
    let item = &list[1];
    item.wy += item.xz;
    item.rgb.bg[1] *= 2;
    (*item).xy.x++;
    for (var i = 0; i < 4; i++) {
        out[i] = item[i];
    }
    out[4] = u32(calls);
}
