//! Projects that the daemon keeps warm, and the systemd units.

use crate::support::*;
use rustix::process::Signal;
use std::os::unix::net::UnixDatagram;

#[test]
fn a_project_stays_warm_with_no_client_and_across_restarts() {
    let sandbox = Sandbox::with(&[("src/a.comp", &storing_k("#include <k.glsl>")), ("lib/k.glsl", "#define K 4001")]);
    sandbox.run("project add src -O -g -I lib").ok();

    for (value, misses) in [(4002, 2), (4003, 3)] {
        wait_until("the project to be warm", || sandbox.run("project list").ok().stdout.ends_with("src (warm)\n"));
        sandbox.save("lib/k.glsl", format!("#define K {value}"));
        wait_until("the save to be compiled", || sandbox.counter("misses") == misses);

        assert!(!sandbox.exists("src/shaders-out"));
        assert_eq!(sandbox.build("src -O -g -I lib --out out"), (0, 1));
        sandbox.run("stop").ok();
    }
    sandbox.run("project remove src").ok().says(&["no projects"]);
    sandbox.run("project remove src").exits(2).says(&["not a project"]);
}

#[test]
fn the_first_format_of_the_projects_file_still_opens() {
    let sandbox = Sandbox::with(&[("a.comp", &storing_k(""))]);
    let project = serde_json::json!({ "folder": sandbox.root, "working_dir": sandbox.root, "spelled": ".", "flags": { "defines": { "K": "4001" } }, "search_path": "" });
    sandbox.write("../cache/projects.json", format!("{{\"version\": 1, \"projects\": [{project}]}}"));

    wait_until("the project to be warm", || sandbox.run("project list").ok().stdout.ends_with("(warm)\n"));

    assert_eq!(sandbox.build("-DK=4001"), (0, 1));
}

#[test]
#[ignore = "needs systemd-analyze"]
fn the_units_pass_verification_as_shipped_and_as_installed() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SHADERD_CACHE_DIR", sandbox.path("my 100% caché"));
    sandbox.run("service install").ok().says(&["wrote the units", "systemctl --user enable"]);
    let installed = sandbox.home.path().join(".config/systemd/user");

    for folder in [concat!(env!("CARGO_MANIFEST_DIR"), "/systemd").into(), installed.clone()] {
        let units = ["shaderd.socket", "shaderd.service"].map(|name| folder.join(name));
        let verified = sandbox
            .tool("systemd-analyze")
            .args(["verify", "--recursive-errors=no", "--man=no"])
            .args(units)
            .ran()
            .ok();
        assert_eq!(verified.stderr, "");
    }

    let service = std::fs::read_to_string(installed.join("shaderd.service")).unwrap();
    assert!(
        service.contains(&format!("\nExecStart=\"{SHADERD}\"\n")) && service.contains("/my 100%% caché\"\n"),
        "{service}"
    );
    sandbox.run("service uninstall").ok();
    assert_eq!(installed.read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs systemd-socket-activate"]
fn serves_a_build_under_socket_activation_and_reports_to_systemd() {
    let sandbox = Sandbox::with(&[("a.comp", &storing(4001))]);
    let socket = sandbox.cache.join("run/service.sock");
    let manager = UnixDatagram::bind(sandbox.path("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let next_report = || {
        let mut message = [0; 64];
        let length = manager.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).trim().to_owned()
    };
    let script = format!("WATCHDOG_PID=$$ WATCHDOG_USEC=100000 NOTIFY_SOCKET=\"$PWD/notify\" exec '{SHADERD}'");
    let mut service = sandbox
        .tool("systemd-socket-activate")
        .args(["-E", "SHADERD_CACHE_DIR", "-l"])
        .arg(&socket)
        .args(["sh", "-c", &script])
        .started();
    wait_until("the socket", || socket.exists());

    assert_eq!(sandbox.build(""), (1, 0));

    assert_eq!(sandbox.daemon_pid(), service.pid());
    assert_eq!([next_report(), next_report()], ["READY=1", "WATCHDOG=1"]);
    signal(service.pid(), Signal::TERM);
    while next_report() != "STOPPING=1" {}
    service.finish().ok();
}
