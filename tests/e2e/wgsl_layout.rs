//! Reflection gives a WGSL buffer the layout that the WGSL specification does.

use crate::support::Sandbox;

#[test]
fn a_members_alignment_moves_what_follows_its_struct() {
    let shader = "
        struct Light { @align(32) power: f32 }
        struct Scene { time: f32, lights: array<Light, 2>, scale: f32 }
        @group(0) @binding(0) var<storage, read_write> scene: Scene;
        @compute @workgroup_size(1) fn main() { scene.scale = 1; }";

    let reflection = Sandbox::with(&[("a.wgsl", shader)]).run("reflect a.wgsl --json").ok().events().remove(0);

    let scene = reflection["structs"].as_array().unwrap().iter().find(|it| it["name"] == "Scene").unwrap();
    assert_eq!([0, 1, 2].map(|at| &scene["members"][at]["offset"]), [0, 32, 96]);
}
