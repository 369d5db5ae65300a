// want: 0
// A zero value stored through a pointer replaces what was there.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
fn clear(rows: ptr<function, array<vec3i, 2>>) { *rows = array<vec3i, 2>(); }

@compute @workgroup_size(1)
fn main() {
    var rows = array(vec3i(1), vec3i(1));
    clear(&rows);
    o[0] = rows[0][0];
}
