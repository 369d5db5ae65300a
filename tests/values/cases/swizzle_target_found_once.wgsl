// want: 5 7 20 1 9 8
// The vector of an assigned swizzle is found once, before the value is computed.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
struct Named { xy: vec2i }
var<private> calls = 0;

fn one() -> i32 {
    calls += 1;
    return 1;
}

@compute @workgroup_size(1)
fn main() {
    var list = array<vec3i, 2>();
    (list[one()]).xy = vec2(7, 8);
    (*(&list[one()])).zy += vec2(1, 2);
    list[one()].zyx[one()] *= 2;
    var named = array(Named(), Named());
    named[one()].xy.yx = vec2(8, 9);
    results[0] = calls;
    results[1] = list[1].x;
    results[2] = list[1].y;
    results[3] = list[1].z;
    results[4] = named[1].xy.x;
    results[5] = named[1].xy.y;
}
