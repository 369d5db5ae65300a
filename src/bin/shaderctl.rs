fn main() -> std::process::ExitCode {
    shaderd_client::ctl::main(env!("SHADERD_IDENTITY"))
}
