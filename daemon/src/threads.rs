/// Starts a thread that the daemon cannot do without. If it panics, the daemon ends, and clients start another.
pub fn spawn_vital(name: &str, body: impl FnOnce() + Send + 'static) {
    let guarded =
        || std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::exit(70));
    std::thread::Builder::new().name(name.to_owned()).spawn(guarded).unwrap_or_else(|_| std::process::exit(71));
}
