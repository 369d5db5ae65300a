@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    loop {
        continuing {
            if position.x > 1 {
                discard;
            }
            break if true;
        }
    }
    return vec4(1);
}
