// want: 0 1 2 3 5 9
// Whole arrays and structs go from buffers to variables, through functions, and back.
struct Results { first: array<i32, 4>, rest: array<array<i32, 1>, 2> }
struct Row { @size(32) lead: vec4f, turns: array<mat2x2f, 2> }
@group(0) @binding(0) var<storage, read_write> results: Results;
@group(0) @binding(1) var<storage> integers: array<array<i32, 4>>;
@group(0) @binding(3) var<storage, read_write> rows: array<Row>;
var<workgroup> tile: array<mat2x2f, 2>;

fn second(numbers: array<i32, 4>) -> i32 { return numbers[1]; }

@compute @workgroup_size(1) fn main() {
    results.first = integers[0];
    rows[1] = Row(vec4f(), rows[0].turns);
    tile = rows[1].turns;
    results.rest = array(array(second(integers[1])), array(i32(tile[0][0].y)));
}
