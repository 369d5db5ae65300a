// want: 3 9 13
// skip: wgsl (it has no scalar layout)
// A uniform block with no padding at all, and a matrix in rows.
#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { int results[]; };
layout(binding = 1) readonly buffer Integers { int integers[]; };
layout(binding = 2, scalar) uniform Packed { float weights[5]; layout(row_major) mat2x3 turn; vec3 ends[2]; };

void main() {
    results[0] = int(weights[integers[3]]);
    results[1] = int(turn[integers[0]][integers[2]]);
    results[2] = int(ends[0].z);
}
