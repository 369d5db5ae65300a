// want: 5
// The optimiser's removal of dead inserts would drop the write to the lane.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
@group(0) @binding(1) var<storage> n: array<i32>;

@compute @workgroup_size(1)
fn main() {
    var rows = array(vec2f(1), vec2f(1), vec2f(f32(n[2])));
    var row = rows[2];
    row.x = 5;
    rows[2] = row;
    var unused = rows[n[2]];
    o[0] = i32(rows[2].x);
}
