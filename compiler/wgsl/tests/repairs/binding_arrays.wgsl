enable wgpu_binding_array;

struct Row {
    cells: array<u32>,
}

@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(1) var<storage> rows: binding_array<Row>;

@compute @workgroup_size(1)
fn main() {
    out[0] = rows[out[1]].cells[out[2]];
}
