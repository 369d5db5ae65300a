// want: 0 5
// Abstract arrays, three deep, take their type from one element that is known only at run time.
@group(0) @binding(0) var<storage, read_write> o: array<i32>;
struct Cube { cells: array<array<array<i32, 1>, 2>, 2> }
var<workgroup> count: atomic<i32>;

@compute @workgroup_size(1)
fn main() {
    var cube = Cube(array(array(array(atomicLoad(&count)), array(5)), array(array(1), array(1))));
    o[0] = cube.cells[0][0][0];
    o[1] = cube.cells[0][1][0];
}
