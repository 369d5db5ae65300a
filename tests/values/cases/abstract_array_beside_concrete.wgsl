// want: 2 0 7 1
// An abstract array takes its type from a concrete one beside it.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
struct Pair { a: i32, b: i32 }
var<private> rows: array<array<i32, 2>, 2> = array(array(1, 2), array<i32, 2>());

@compute @workgroup_size(1)
fn main() {
    let columns = array(array(Pair(7, 8).a), array(1));
    o[0] = rows[0][1];
    o[1] = rows[1][1];
    o[2] = columns[0][0];
    o[3] = columns[1][0];
}
