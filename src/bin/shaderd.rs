// It also replaces malloc, which takes a fifth off the C++ compilers' time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    shaderd_daemon::main(env!("SHADERD_IDENTITY"))
}
