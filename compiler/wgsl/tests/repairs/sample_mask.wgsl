struct Output {
    @location(0) color: vec4f,
    @builtin(sample_mask) mask: u32,
}

@fragment
fn main(@builtin(position) position: vec4f, @builtin(sample_mask) covered: u32) -> Output {
    return Output(vec4(f32(covered)), u32(position.x < 1));
}
