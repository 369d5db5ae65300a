// want: 7 5 9 6
// Matrices with two rows are stored whole, by column and by number, in a struct and in an array of them.
@group(0) @binding(0) var<storage, read_write> results: array<i32>;
@group(0) @binding(1) var<storage> integers: array<i32>;
struct Pose { weight: f32, turn: mat2x2f, wide: mat3x2f }
var<private> poses: array<Pose, 2>;

@compute @workgroup_size(1) fn main() {
    var pose: Pose;
    pose.turn = mat2x2f(0, f32(integers[7]), 0, 0);
    pose.turn[integers[1]] = vec2f(5, 0);
    pose.wide[2][integers[1]] = 9;
    poses[integers[1]].turn = pose.turn + mat2x2f(0, 0, 1, 0);
    results[0] = i32(pose.turn[0].y);
    results[1] = i32(pose.turn[1].x);
    results[2] = i32(pose.wide[2].y);
    results[3] = i32(poses[1].turn[1].x);
}
