//! Checks, reads and runs the modules that tests make.

use crate::project::Project;
use rspirv::{binary::Disassemble, dr};
use shaderd_gpu::{Binding, Gpu, Picture, Shader};
use shaderd_model::TargetEnv;
use shaderd_native::spirv_tools::{BUNDLED, Env};

pub const WHITE: [u8; 4] = [255; 4];
pub const CLEAR: [u8; 4] = [0; 4];

pub fn validate(spirv: &[u32], target: TargetEnv) -> Result<(), String> {
    BUNDLED.validate(Env::new(target, shaderd_spirv::version(spirv[1])), spirv).map_err(|failure| failure.message)
}

pub fn disassemble(spirv: &[u32]) -> String {
    dr::load_words(spirv).unwrap().disassemble()
}

/// What `main` leaves in a buffer of zeros at binding 0. The other bindings follow it.
pub fn run(spirv: &[u32], words: usize, others: &[Binding]) -> Vec<u32> {
    let zeros = vec![0; words];
    let bindings = [&[Binding::Storage(&zeros)], others].concat();
    Gpu::open().unwrap().compute(Shader { spirv, entry: "main" }, 1, &bindings).unwrap().remove(0)
}

/// Two pixels by two, from the `main` of each module.
pub fn draw(vertex: &[u32], fragment: &[u32]) -> Picture {
    draw_given(vertex, fragment, &[])
}

/// [`draw`], with a triangle that covers all four.
pub fn paint(fragment: &[u32], bindings: &[Binding]) -> Picture {
    let whole_screen = "@vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4(array(vec2f(-1, -1), vec2f(3, -1), vec2f(-1, 3))[i], 0, 1);
    }";
    draw_given(&Project::of(whole_screen).compile().spirv, fragment, bindings)
}

fn draw_given(vertex: &[u32], fragment: &[u32], bindings: &[Binding]) -> Picture {
    let [vertex, fragment] = [vertex, fragment].map(|spirv| Shader { spirv, entry: "main" });
    Gpu::open().unwrap().draw(vertex, fragment, 2, bindings).unwrap()
}

/// Those of these opcodes that the module has, in its order.
pub fn order_of(opcodes: &[&str], module: &[u32]) -> String {
    disassemble(module).split_whitespace().filter(|word| opcodes.contains(word)).collect::<Vec<_>>().join(" ")
}
