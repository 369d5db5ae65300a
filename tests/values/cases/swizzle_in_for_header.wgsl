// want: 4 8 5 4 3
// A swizzle may be assigned in the header of a `for`, and `continue` still reaches the update.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
var<private> calls = 0;

fn first() -> i32 {
    calls += 1;
    return 0;
}

@compute @workgroup_size(1)
fn main() {
    var list = array(vec3(9));
    var total = 0;
    for (list[first()].xy = vec2(0); list[0].x < 4; list[first()].yx += vec2(2, 1)) {
        if list[0].x == 2 {
            continue;
        }
        total += list[0].x;
    }
    for (var v = vec2(0); ; v.yx = v + vec2(1, 0)) {
        if v.y == 3 {
            results[4] = v.y;
            break;
        }
    }
    results[0] = list[0].x;
    results[1] = list[0].y;
    results[2] = calls;
    results[3] = total;
}
