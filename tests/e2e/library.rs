//! The client library's watcher, and the example that draws with it.

use crate::support::*;
use rustix::process::Signal;
use shaderd_client::{Change, Event, Shaders, Watcher};
use std::path::Path;

/// The library passes its process's environment on, so a script gives it the sandbox's cache.
fn watcher(sandbox: &Sandbox) -> Watcher {
    let script = format!(
        "echo $$ > \"$0.pid\"; exec env -i HOME=/ SHADERD_CACHE_DIR='{}' '{SHADERCTL}' \"$@\"",
        sandbox.cache.display()
    );
    sandbox.script("bin/shaderctl", &script);
    Shaders::new(sandbox.path("src")).program(sandbox.path("bin/shaderctl")).flags(["-DBASE=4000"]).watch()
}

fn next_module(watcher: &Watcher) -> (u32, Change, bool) {
    let batch = watcher.wait(PATIENCE).unwrap();
    let built = batch.built().next().unwrap();
    (stored(&built.bytes), built.change, batch.summary.snapshot)
}

#[test]
fn the_watcher_polls_without_blocking_and_reconnects_by_itself() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing_k("#define K (BASE + 1)"))]);
    let relay = || sandbox.text("bin/shaderctl.pid").trim().parse().unwrap();
    let watcher = watcher(&sandbox);
    assert_eq!(next_module(&watcher), (4001, Change::New, true));
    assert!(watcher.poll().is_none());

    for (victim, value) in [(sandbox.daemon_pid(), 4002), (relay(), 4003)] {
        signal(victim, Signal::KILL);
        assert_eq!(next_module(&watcher), (value - 1, Change::New, true));
        sandbox.save("src/a.comp", storing(value));
        assert_eq!(next_module(&watcher), (value, Change::Code, false));
    }

    drop(watcher);
    wait_for_exit(relay());
    assert!(!sandbox.exists("src/shaders-out"));
}

#[test]
fn a_missing_shaderctl_is_a_notice() {
    let batch = Shaders::new(".").program("/nonexistent/shaderctl").watch().wait(PATIENCE).unwrap();

    assert!(matches!(&batch.events[..], [Event::Notice(notice)] if notice.message.contains("install shaderd")));
}

#[test]
#[ignore = "needs lavapipe, and the example built (`cargo test` does that)"]
fn the_example_redraws_on_an_edit_and_keeps_its_picture_on_an_error() {
    let fragment = |colour: &str| {
        format!("#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() {{ colour = vec4({colour}, 1); }}")
    };
    let sandbox = Sandbox::with(&[
        ("screen.vert", include_str!("../../examples/hot_reload/shaders/screen.vert")),
        ("screen.frag", &fragment("1, 0, 0")),
    ]);
    let programs = Path::new(SHADERCTL).parent().unwrap();
    let example = Events::of(sandbox.command(programs.join("examples/hot_reload")).arg(".").env("PATH", programs));
    let centre = || std::iter::repeat_with(|| example.line()).find(|line| line.starts_with("centre")).unwrap();
    assert_eq!(centre(), "centre: [255, 0, 0, 255]");

    for (colour, pixel) in
        [("0, 1, 0", "[0, 255, 0, 255]"), ("broken", "[0, 255, 0, 255]"), ("0, 0, 1", "[0, 0, 255, 255]")]
    {
        sandbox.save("screen.frag", fragment(colour));

        assert_eq!(centre(), format!("centre: {pixel}"));
    }
}
