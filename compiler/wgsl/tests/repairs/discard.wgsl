fn on_the_left(x: f32) -> f32 {
    if x < 1 {
        return x;
    }
    discard;
}

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    _ = on_the_left(position.x);
    return vec4(dpdx(position.x));
}
