use shaderd_client::dropin::{self, Tool};

fn main() -> std::process::ExitCode {
    dropin::main(Tool::Glslang, env!("SHADERD_IDENTITY"))
}
