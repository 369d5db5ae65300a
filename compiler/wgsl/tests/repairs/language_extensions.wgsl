requires pointer_composite_access, unrestricted_pointer_parameters;
requires subgroup_id, swizzle_assignment,;

@group(0) @binding(0) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(1)
fn main() {
    out[0] = 7;
}
