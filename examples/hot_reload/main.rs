//! Draws `screen.vert` and `screen.frag` with Vulkan, and again whenever one is saved.
//!
//! `cargo run --example hot_reload [FOLDER]`, with `shaderctl` on `PATH`. It draws off-screen on
//! lavapipe and shows the picture in the terminal, so it needs neither a window nor a GPU.

use shaderd_client::{Change, Event, Shaders};
use shaderd_gpu::{Gpu, Picture, Shader};
use std::collections::HashMap;
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(16);
const SIDE: u32 = 24;

fn main() -> Result<(), shaderd_gpu::Error> {
    let folder = std::env::args_os()
        .nth(1)
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hot_reload/shaders").into());
    let mut gpu = Gpu::open()?;
    let watcher = Shaders::new(folder).watch();
    let mut modules: HashMap<String, Vec<u32>> = HashMap::new();

    loop {
        // A batch is one save, so the two stages are never out of step.
        while let Some(batch) = watcher.poll() {
            for event in batch.events {
                match event {
                    // An engine would also rebuild its layouts on `Change::Interface`, from `built.reflection`.
                    Event::Built(built) if built.change != Change::None => {
                        let words = built.bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word));
                        modules.insert(built.source.display().to_string(), words.collect());
                    }
                    // The last good module stays in use.
                    Event::Failed(failed) => {
                        failed.diagnostics.iter().for_each(|error| println!("{}", error.one_line()))
                    }
                    Event::Notice(notice) => println!("{}", notice.message),
                    _ => {}
                }
            }
            if let (Some(vertex), Some(fragment)) = (modules.get("screen.vert"), modules.get("screen.frag")) {
                let [vertex, fragment] = [vertex, fragment].map(|spirv| Shader { spirv, entry: "main" });
                show(&gpu.draw(vertex, fragment, SIDE, &[])?);
            }
        }
        std::thread::sleep(FRAME);
    }
}

fn show(picture: &Picture) {
    for row in picture {
        let cells: String = row.iter().map(|[r, g, b, _]| format!("\x1b[48;2;{r};{g};{b}m  ")).collect();
        println!("{cells}\x1b[0m");
    }
    println!("centre: {:?}", picture[picture.len() / 2][picture.len() / 2]);
}
